"""A model for an iterative learner to start from."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .. import _core
from .._base.arrays import Ints, check_columns
from .._base.warn import muted
from .._data.labelled import LabelledData, PairData
from .._model.compose import as_model
from .._model.estimator import core_of


def is_estimator(prior: Any) -> bool:
    return isinstance(prior, BaseEstimator)


def prior_learner(prior: Any, data: LabelledData) -> Callable[[Ints], _core.Model]:
    """What the core calls, with the rows of the samples that the prior may learn from."""
    if not is_estimator(prior):
        raise ValueError(f"prior must be an estimator or a fitted model, not {prior!r}")
    if _is_fitted(prior):
        model = core_of(as_model(prior))
        check_columns(data.columns, model.columns, "X")
        return lambda rows: model

    def learn(rows: Ints) -> _core.Model:
        if isinstance(data, PairData):
            rows = np.flatnonzero(np.isin(data.index, rows).all(axis=1))
        if len(rows) == len(data):
            return core_of(as_model(_fitted(prior, data)))
        with muted():  # The fit on all the data gives the same warnings.
            return core_of(as_model(_fitted(prior, data.take(rows))))

    return learn


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _fitted(estimator: Any, data: LabelledData) -> Any:
    """A fitted copy. Every step of a pipeline that takes the cameras gets them."""
    if not isinstance(estimator, Pipeline):
        given = data.fit_arguments.items()
        keywords = {name: value for name, value in given if has_fit_parameter(estimator, name)}
        return clone(estimator).fit(data.X, data.y, **keywords)
    steps: list[tuple[str, Any]] = []
    for name, step in estimator.steps:
        if is_estimator(step):
            if steps:
                data = data.with_samples(np.ascontiguousarray(steps[-1][1].transform(data.samples)))
            steps.append((name, _fitted(step, data)))
    return Pipeline(steps)
