"""Fits a recipe's candidates, with their scores on a common scale."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from .. import _core
from .._base.arrays import Floats
from .._base.runtime import running
from .._base.warn import muted
from .._data.checks import as_pairs
from .._data.labelled import LabelledData, PairData
from .._data.pairs import Pairs
from .._learners import LADF, Cosine, ERMMLPlus
from .._learners.attributes import AttributeDetectors
from .._learners.ermml_plus import is_constant_within_people
from .._learners.whitener import Whitener
from .._model.estimator import core_of
from .._model.model import Model
from .._model.transformer import feature_map_of
from .candidates import Candidate
from .folds import Fold, reference_pairs

_SCALE_SCORES = 50_000


def anchors(impostor: Floats) -> tuple[float, float]:
    """The median, and the distance from it to the mean of the top 5%."""
    median = float(np.median(impostor))
    tail = float(impostor[impostor >= np.quantile(impostor, 0.95)].mean())
    return median, tail - median if tail - median > 1e-9 * abs(median) else abs(median) or 1.0


def held_out_scores(
    data: LabelledData,
    whitener: Whitener | None,
    candidates: list[Candidate],
    fold: Fold,
    privileged: Floats | None,
) -> list[NDArray[np.float32] | ValueError]:
    """Each candidate's scores on the fold's pairs, or its reason for refusing the data.

    It runs on one thread, so that the result is the same wherever joblib sends it.
    """
    trial = Trial(data.take(fold.train), whitener, privileged, n_threads=1)
    held_out = as_pairs(trial.prepared(Pairs(data.samples, fold.index)))
    results: list[NDArray[np.float32] | ValueError] = []
    for candidate in candidates:
        try:
            model = trial.fit(candidate)
        except ValueError as refusal:
            results.append(refusal)
            continue
        with running(1) as execution:
            scores = _core.pair_scores(model, held_out, execution)
        results.append(scores.astype(np.float32))
    return results


class Trial:
    """A whitener fitted on some data, and then learners on its output."""

    def __init__(
        self,
        data: LabelledData,
        whitener: Whitener | None,
        privileged: Floats | None,
        n_threads: int | None = None,
    ) -> None:
        self._n_threads, self._privileged, self._whitener = n_threads, privileged, None
        self._last: tuple[Model, Model] | None = None  # A learner, and its fitted copy.
        if whitener is not None:
            self._whitener = self._fitted(clone(whitener), data)
            data = replace(data, samples=self._whitener.transform(data.samples))
        self._data = data
        self._reference = reference_pairs(data)

    def prepared(self, pairs: Pairs) -> Pairs:
        """The pairs, as the models from `fit` take them."""
        return pairs if self._whitener is None else self._whitener.transform(pairs)

    def fit(self, candidate: Candidate) -> _core.Model:
        """A model whose different training pairs have their `anchors` at 0 and 1.

        On this scale the scores of different folds can be pooled, and those of the refit are close.
        """
        learner: Any = self._learner(candidate.learner)
        model: _core.Model = core_of(learner)
        if not candidate.anchored:
            return model
        if candidate.then_cosine and learner.rank_ > 0:
            mapped = replace(self._data, samples=learner.transform(self._data.samples))
            model = self._behind(core_of(self._fitted(Cosine(), mapped)), learner)
        with running(self._n_threads) as execution:
            roc = _core.evaluate(model, self._reference.dataset(), execution, _SCALE_SCORES)
        median, spread = anchors(roc.impostor)
        return _core.fuse([model], [1 / spread], -median / spread)

    def complete(self, model: _core.Model) -> _core.Model:
        """A model from `fit`, with the whitener before it."""
        return model if self._whitener is None else self._behind(model, self._whitener)

    def _behind(self, model: _core.Model, step: Any) -> _core.Model:
        with running(self._n_threads) as execution:
            return model.after(feature_map_of(step), step.n_features_in_, execution)

    def _learner(self, learner: Model) -> Model:
        previous, fitted = self._last or (None, None)
        if fitted is not None and previous is learner:
            return fitted
        if isinstance(fitted, LADF) and isinstance(learner, LADF):
            fitted.set_params(**learner.get_params() | {"warm_start": True})
        else:
            fitted = clone(learner)
        self._last = None
        self._last = learner, self._fitted(fitted, self._data)
        return self._last[1]

    def _fitted(self, estimator: Any, data: LabelledData) -> Any:
        if "n_threads" in estimator.get_params():
            estimator.set_params(n_threads=self._n_threads)
        with muted():
            extra = {}
            if isinstance(estimator, ERMMLPlus):
                extra["privileged"] = _in_form_of(data, self._per_sample_privileged(data))
            return estimator.fit(data.X, data.y, cameras=data.cameras, **extra)

    def _per_sample_privileged(self, data: LabelledData) -> Floats:
        """Attributes given per person become the outputs of detectors."""
        table = data.privileged
        assert table is not None
        if isinstance(data, PairData) or not is_constant_within_people(data):
            return table
        detectors = AttributeDetectors(n_splits=min(5, len(np.unique(data.y))))
        return detectors.fit_transform(data.samples, table, data.y)


def _in_form_of(data: LabelledData, table: Floats) -> Floats | Pairs:
    return table if not isinstance(data, PairData) else Pairs(table, data.index)
