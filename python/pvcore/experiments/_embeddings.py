"""Five sets of network embeddings: their files, their protocols, and what is measured on them."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import cluster
from ..data import LabelledData, SampleData
from ..metrics import audit, retrieval_from_model, verification_between, verification_from_model
from ..model_selection import IdentityShuffleSplit
from ._benchmark import Benchmark, as_table, per_row
from ._learners import Fitted
from ._measures import LOW_FAR_GRID, MAX_RANK, Outcome
from ._types import Split

Arrays = Mapping[str, Any]

_GROUP_FAR = 1e-3  # The overall rate at which the groups are compared.


def _everybody(arrays: Arrays, cameras: bool = False) -> SampleData:
    table = as_table(arrays["features"], "features")
    people = per_row(arrays["identity"], "identity", len(table))
    views = per_row(arrays["camera"], "camera", len(table)) if cameras else None
    return SampleData(table, people, cameras=views)


def _one_split(is_test: NDArray[np.bool_]) -> list[Split]:
    return [(np.flatnonzero(~is_test), np.flatnonzero(is_test))]


def _market(arrays: Arrays) -> Benchmark:
    data = _everybody(arrays, cameras=True)
    part = per_row(arrays["split"], "split", len(data))
    measure = partial(_reidentification, part[part != "train"] == "query")
    return Benchmark(data, fixed_splits=_one_split(part != "train"), measure=measure)


def _faces(arrays: Arrays) -> Benchmark:
    data = _everybody(arrays)
    is_test = data.y % 2 == 1
    groups = per_row(arrays["group"], "group", len(data))[is_test]
    return Benchmark(data, fixed_splits=_one_split(is_test), measure=partial(_face_rates, groups))


def _speechocean(arrays: Arrays) -> Benchmark:
    data = _everybody(arrays)
    is_test = per_row(arrays["is_test"], "is_test", len(data)).astype(bool)
    return Benchmark(data, fixed_splits=_one_split(is_test))


def _voxceleb(arrays: Arrays) -> Benchmark:
    data = _everybody(arrays)
    halves = IdentityShuffleSplit(random_state=0).split(data.X, data.y)
    return Benchmark(data, fixed_splits=list(halves))


LOADERS: dict[str, Callable[[Arrays], Benchmark]] = {
    "embeddings/market1501": _market,
    "embeddings/lfw": _faces,
    "embeddings/speechocean": _speechocean,
    "embeddings/voxceleb1": _voxceleb,
}


def all_pairs(fitted: Fitted, test: LabelledData) -> Outcome:
    result = verification_from_model(fitted.model, test.X, test.y, test.cameras)
    figures = {"EER": 100 * result.eer}
    figures |= {f"TAR at 1e-{k}": 100 * result.tar_at_far(10.0**-k) for k in (3, 4)}
    return Outcome(figures, np.array([result.tar_at_far(far) for far in LOW_FAR_GRID]))


def _reidentification(is_query: NDArray[np.bool_], fitted: Fitted, test: LabelledData) -> Outcome:
    """Queries against the gallery. Identity 0 marks distractors, who match nobody."""
    queries, gallery = test.take(np.flatnonzero(is_query)), test.take(np.flatnonzero(~is_query))
    sides = queries.X, gallery.X, queries.y, gallery.y, queries.cameras, gallery.cameras
    rank = partial(retrieval_from_model, fitted.model, *sides, max_rank=MAX_RANK)
    plain = rank()
    figures = {"Rank-1": 100 * plain.rank(1), "mAP": 100 * plain.mean_ap}
    figures["TAR at 1e-3"] = 100 * verification_between(fitted.model, *sides).tar_at_far(1e-3)
    figures["mAP, re-ranked"] = 100 * rank(rerank=True).mean_ap
    return Outcome(figures, plain.cmc)


def _face_rates(groups: NDArray[Any], fitted: Fitted, test: LabelledData) -> Outcome:
    outcome, model = all_pairs(fitted, test), fitted.model
    threshold = verification_from_model(model, test.X, test.y).threshold_at_far(_GROUP_FAR)
    by_group = audit(model, test.X, test.y, groups, threshold=threshold).groups
    worst = max(rates.far for rates in by_group.values() if rates.n_different)
    figures = outcome.figures | {"Worst group's FAR": 100 * worst}
    if model.calibration_ is not None:  # The cut follows from it.
        with suppress(ValueError):  # Too few people give none.
            figures["BCubed F"] = 100 * bcubed_f(cluster(model, test.X), test.y)
    return replace(outcome, figures=figures)


def bcubed_f(found: NDArray[Any], truth: NDArray[Any]) -> float:
    """The harmonic mean of the samples' mean precision and recall (Bagga and Baldwin, 1998)."""

    def sizes(*labels: NDArray[Any]) -> NDArray[np.int64]:
        _, places, counts = np.unique(np.column_stack(labels), False, True, True, axis=0)
        return counts[places.ravel()]

    shared = sizes(found, np.unique(truth, return_inverse=True)[1])
    precision, recall = np.mean(shared / sizes(found)), np.mean(shared / sizes(truth))
    return float(2 * precision * recall / (precision + recall))
