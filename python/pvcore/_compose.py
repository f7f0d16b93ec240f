"""One model out of several parts."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from . import _core
from ._arrays import as_numbers
from ._model import Model, PairModel
from ._parameters import number
from ._transformer import Transformer


def as_model(fitted: Any) -> PairModel:
    """A fitted `Pipeline` of pvcore's steps, or a search over one, as a single `Model`.

    It takes raw features, and can be saved, calibrated or given to a `Gallery`. What is already a
    single model is returned as it is.
    """
    if isinstance(fitted, PairModel) and fitted.__sklearn_is_fitted__():
        return fitted
    *steps, last = _flatten(fitted) or [None]
    if not isinstance(last, PairModel):
        raise ValueError(
            f"Expected a fitted pvcore model, or a Pipeline or refitted search that ends in one, "
            f"but found {type(last).__name__}"
        )
    model = last._model.copy()
    if not steps:
        return last
    for step in reversed(steps):
        if not isinstance(step, Transformer):
            raise ValueError(
                f"The step {type(step).__name__} cannot become part of a model: only Whitener and "
                "pvcore's metric learners can. Apply it to the features beforehand"
            )
        with last._running() as execution:
            model = model.after(step._feature_map(), step.n_features_in_, execution)
    model.columns = steps[0]._model.columns
    return _wrap(model, [last])


def _flatten(fitted: Any) -> list[Any]:
    if isinstance(fitted, Pipeline):
        return [part for _, step in fitted.steps for part in _flatten(step)]
    if isinstance(fitted, FrozenEstimator):
        return _flatten(fitted.estimator)
    if hasattr(fitted, "best_estimator_"):
        return _flatten(fitted.best_estimator_)
    return (
        [] if fitted is None or (isinstance(fitted, str) and fitted == "passthrough") else [fitted]
    )


def fuse(models: Iterable[Any], weights: ArrayLike | None = None, bias: float = 0.0) -> Model:
    """One model whose score is `bias` plus the weighted sum of the models' scores.

    The weights are 1 by default. The threshold is the same sum of the models' thresholds, and the
    result is not calibrated.
    """
    parts = [as_model(model) for model in models]
    weights = np.ones(len(parts)) if weights is None else as_numbers(weights, "weights")
    if weights.ndim != 1:
        raise ValueError(f"weights must have a number for each model, not shape {weights.shape}")
    cores = [part._model for part in parts]
    return _wrap(_core.fuse(cores, weights, number(bias, "bias")), parts)


def _wrap(core: _core.Model, parts: list[PairModel]) -> Model:
    model = Model(n_threads=getattr(parts[0], "n_threads", None))
    model._install(core, {"_with_cameras": any(part._with_cameras for part in parts)})
    return model
