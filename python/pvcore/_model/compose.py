"""One model out of several parts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import as_numbers
from .._base.parameters import adjacent_columns, number
from .._base.runtime import running
from .._base.scikit_learn import is_instance
from .model import Model
from .transformer import Transformer


def as_model(fitted: Any) -> Model:
    """A fitted `Pipeline` of pvcore's steps, or a search over one, as a single `Model`.

    It takes raw features, and can be saved, calibrated or given to a `Gallery`. What is already a
    single model is returned as it is.

    Parameters
    ----------
    fitted : a fitted model, Pipeline or search

    Returns
    -------
    Model
    """
    if isinstance(fitted, Model) and fitted.__sklearn_is_fitted__():
        return fitted
    *steps, last = _flatten(fitted) or [None]
    if not isinstance(last, Model):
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
    model.training = steps[0]._model.training
    return _wrap(model, [last])


def _flatten(fitted: Any) -> list[Any]:
    if is_instance(fitted, "pipeline.Pipeline"):
        return [part for _, step in fitted.steps for part in _flatten(step)]
    if is_instance(fitted, "frozen.FrozenEstimator"):
        return _flatten(fitted.estimator)
    if hasattr(fitted, "best_estimator_"):
        return _flatten(fitted.best_estimator_)
    return (
        [] if fitted is None or (isinstance(fitted, str) and fitted == "passthrough") else [fitted]
    )


def fuse(
    models: Iterable[Any],
    weights: ArrayLike | None = None,
    bias: float = 0.0,
    *,
    columns: Sequence[slice] | None = None,
) -> Model:
    """One model whose score is `bias` plus the weighted sum of the models' scores.

    Parameters
    ----------
    models : fitted models, or anything else that `as_model` takes
    weights : array, optional
        One for each model; by default 1.
    bias : float
    columns : list of slices, optional
        For models of different descriptors, laid side by side: the adjacent columns that each
        reads. The result takes as many features as the slices reach.

    Returns
    -------
    Model
        Its threshold is the same sum of the models' thresholds. It is not calibrated.

    Examples
    --------
    >>> import pvcore
    >>> first = pvcore.Model.from_mahalanobis([[1, 0], [0, 0]])
    >>> second = pvcore.Model.from_mahalanobis([[0, 0], [0, 1]])
    >>> pvcore.fuse([first, second], [1, 10]).pair_score([[[0, 0], [2, 1]]]).tolist()
    [-14.0]
    """
    parts = [as_model(model) for model in models]
    weights = np.ones(len(parts)) if weights is None else as_numbers(weights, "weights")
    if weights.ndim != 1:
        raise ValueError(f"weights must have a number for each model, not shape {weights.shape}")
    cores, bias = [part._model for part in parts], number(bias, "bias")
    if columns is None:
        return _wrap(_core.fuse(cores, weights, bias), parts)
    closed = all(isinstance(part, slice) and part.stop is not None for part in columns)
    if len(columns) != len(parts) or not closed:
        raise ValueError(f"columns must have a slice with an end for each model, not {columns!r}")
    width = max((part.stop for part in columns), default=0)
    spans = [adjacent_columns(part, width) for part in columns]
    with running() as execution:
        return _wrap(_core.fuse_side_by_side(cores, spans, weights, bias, execution), parts)


def _wrap(core: _core.Model, parts: list[Model]) -> Model:
    model = Model(n_threads=getattr(parts[0], "n_threads", None))
    model._install(core, {"_with_cameras": any(part._with_cameras for part in parts)})
    return model
