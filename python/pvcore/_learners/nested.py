"""An estimator that is a parameter of another."""

from typing import Any

import numpy as np

from .. import _core
from .._base.arrays import check_columns
from .._base.scikit_learn import BaseEstimator, is_instance, named
from .._data.labelled import LabelledData
from .._model.compose import as_model
from .._model.estimator import core_of
from .._model.model import Model


def is_estimator(value: Any) -> bool:
    return isinstance(value, BaseEstimator) or is_instance(value, "base.BaseEstimator")


def is_fitted(estimator: Any) -> bool:
    if is_instance(estimator, "frozen.FrozenEstimator"):
        estimator = estimator.estimator
    if isinstance(estimator, Model):  # One that `fuse` made has no `fit`, which scikit-learn wants.
        return estimator.__sklearn_is_fitted__()
    try:
        named("utils.validation.check_is_fitted")(estimator)
    except named("exceptions.NotFittedError"):
        return False
    return True


class KeepsFittedParameters:
    """A parameter that is a fitted model is used as it is, so `clone` must not reset it."""

    def __sklearn_clone__(self: Any) -> Any:
        parameters = self.get_params(deep=False)
        fitted = {k: v for k, v in parameters.items() if is_estimator(v) and is_fitted(v)}
        rest = object.__new__(type(self))
        vars(rest).update(vars(self) | dict.fromkeys(fitted))
        return BaseEstimator.__sklearn_clone__(rest).set_params(**fitted)


def inner_model(
    estimator: Any, data: LabelledData, name: str, labelled: bool = True
) -> _core.Model:
    """The model of a fitted estimator, or else of a copy fitted on the data."""
    if not is_estimator(estimator):
        raise ValueError(f"{name} must be an estimator or a fitted model, not {estimator!r}")
    if not is_fitted(estimator):
        return core_of(as_model(_fitted(estimator, data, data.y if labelled else None)))
    model = core_of(as_model(estimator))
    check_columns(data.columns, model.columns, "X")
    if model.n_features != data.samples.shape[1]:
        raise ValueError(
            f"The {name} takes {model.n_features} features, but X has {data.samples.shape[1]}"
        )
    return model


def _fitted(estimator: Any, data: LabelledData, y: Any) -> Any:
    """A fitted copy. Every step of a pipeline that takes the cameras gets them."""
    if not is_instance(estimator, "pipeline.Pipeline"):
        given, takes = data.fit_arguments.items(), named("utils.validation.has_fit_parameter")
        keywords = {name: value for name, value in given if takes(estimator, name)}
        return named("base.clone")(estimator).fit(data.X, y, **keywords)
    steps: list[tuple[str, Any]] = []
    for name, step in estimator.steps:
        if is_estimator(step):
            if steps:
                data = data.with_samples(np.ascontiguousarray(steps[-1][1].transform(data.samples)))
            steps.append((name, _fitted(step, data, y)))
    return named("pipeline.Pipeline")(steps)
