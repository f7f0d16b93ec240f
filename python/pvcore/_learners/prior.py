"""A model for an iterative learner to start from."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _core
from .._base.arrays import Ints
from .._base.warn import muted
from .._data.labelled import LabelledData
from .nested import inner_model, is_estimator, is_fitted


def prior_learner(prior: Any, data: LabelledData) -> Callable[[Ints], _core.Model]:
    """What the core calls, with the rows of the samples that the prior may learn from."""
    if not is_estimator(prior) or is_fitted(prior):
        model = inner_model(prior, data, "prior")
        return lambda rows: model

    def learn(rows: Ints) -> _core.Model:
        if data.listed is not None:
            rows = np.flatnonzero(np.isin(data.listed, rows).all(axis=1))
        if len(rows) == len(data):
            return inner_model(prior, data, "prior")
        with muted():  # The fit on all the data gives the same warnings.
            return inner_model(prior, data.take(rows), "prior")

    return learn
