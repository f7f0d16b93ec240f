"""Privileged features for ERMML+, their controls, and tuning inside the training identities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import AttributeDetectors
from ..data import LabelledData, PairData, SampleData
from ..metrics import retrieval_from_model
from ..model_selection import IdentityKFold
from ._learners import Fitted, Learner, fit, fitted
from ._types import Floats

Source = Callable[[LabelledData], Floats]

INNER_FOLDS = 3


def attributes(train: LabelledData) -> Floats:
    """Pedestrians' attributes are per person, so detectors are needed; faces' are per image."""
    assert train.privileged is not None
    if isinstance(train, SampleData):
        return AttributeDetectors().fit_transform(train.samples, train.privileged, train.y)
    known = np.nan_to_num(train.privileged - np.nanmean(train.privileged, axis=0))
    return _scaled_like(known, train.samples)


def shuffled(train: LabelledData) -> Floats:
    return attributes(exchanged(train))


def exchanged(train: LabelledData) -> LabelledData:
    """Each person (on LFW, each image) has received another's privileged features."""
    assert train.privileged is not None
    owners = train.y if isinstance(train, SampleData) else np.arange(len(train.samples))
    _, first_rows, places = np.unique(owners, return_index=True, return_inverse=True)
    donors = np.random.default_rng(0).permutation(first_rows)[places]
    return replace(train, privileged=train.privileged[donors])


def noise(train: LabelledData) -> Floats:
    assert train.privileged is not None
    return _scaled_like(np.random.default_rng(0).normal(size=train.privileged.shape), train.samples)


def _scaled_like(values: Floats, table: Floats) -> Floats:
    return np.asarray(values * np.sqrt(table.var(axis=0).sum() / values.var(axis=0).sum()))


def supplied(train: LabelledData, source: Source | None) -> LabelledData:
    return replace(train, privileged=None if source is None else source(train))


def informed(estimator: Any, source: Source) -> Learner:
    return lambda train: fitted(fit(estimator, supplied(train, source), informed=True))


def tuned(
    estimator: Any, candidates: Sequence[Mapping[str, Any]], source: Source | None = None
) -> Learner:
    """The settings that do best on held-out training identities, refitted on all of them.

    Detectors are fitted anew inside each fold, so the held-out people's attributes stay unseen.
    The setting `scale` multiplies the training features. A metric ranks alike without it.
    """

    def fit_with(data: LabelledData, scale: float = 1, **settings: Any) -> Any:
        return fit(
            clone(estimator).set_params(**settings),
            data.with_samples(scale * data.samples),
            informed=True,
        )

    def learn(train: LabelledData) -> Fitted:
        merits = np.zeros(len(candidates))
        for rows, other_rows in IdentityKFold(INNER_FOLDS).split(train.X, train.y):
            inner, held_out = supplied(train.take(rows), source), train.take(other_rows)
            for place, settings in enumerate(candidates):
                merits[place] += merit(fit_with(inner, **settings), held_out)
        best = candidates[int(merits.argmax())]
        return replace(fitted(fit_with(supplied(train, source), **best)), settings=best)

    return learn


def merit(model: Any, data: LabelledData) -> float:
    """AUC on pairs. On samples mAP, which follows rank-1 with less noise."""
    if isinstance(data, PairData):
        return float(model.score(data.X, data.y))
    # With a camera of its own, a sample is kept from finding itself.
    views = np.arange(len(data.y)) if data.cameras is None else data.cameras
    if data.cameras is None:
        return retrieval_from_model(model, data.X, data.X, data.y, data.y, views, views).mean_ap
    first = views == views[0]
    sides = data.take(np.flatnonzero(first)), data.take(np.flatnonzero(~first))
    return sum(
        retrieval_from_model(model, queries.X, gallery.X, queries.y, gallery.y).mean_ap / 2
        for queries, gallery in (sides, sides[::-1])
    )
