"""The user's `learner` and `whitener`, as options of the core."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.parameters import choice
from .._base.warn import muted
from .._data.labelled import LabelledData, SampleData
from .._learners import ERMMLPlus, Whitener
from .._learners.ermml_plus import is_constant_within_people
from .._learners.own_learner import OwnLearner, column_groups
from .._model.estimator import core_of
from .._model.model import Model

_DETECTOR_FOLDS = 5
_KINDS = _core.LearnerKind.__members__ | {"ermml+": _core.LearnerKind.__members__["ermml"]}


def pin_whitener(options: _core.VerifierOptions, whitener: Any, blocks: Any, width: int) -> None:
    if not (whitener is None or isinstance(whitener, Whitener) or whitener == "auto"):
        raise ValueError(f"whitener must be 'auto', None or a Whitener, not {whitener!r}")
    options.choose_whitener = whitener == "auto"
    options.descriptors = column_groups(blocks, width, getattr(whitener, "columns", None))
    if isinstance(whitener, Whitener):
        options.whitener = whitener._options(labelled=True)  # noqa: SLF001


def pin_learner(
    options: _core.VerifierOptions, learner: Any, resources: dict[str, Any]
) -> AbstractContextManager[_core.OwnLearner | None]:
    """The core has every named kind but ERMML+, whose attributes need scikit-learn's detectors."""
    is_users = isinstance(learner, Model)  # Only then do its warnings mean something to the user.
    if is_users:
        name = type(learner).__name__.lower().replace("plus", "+")
        options.learner = _KINDS.get(name, _KINDS["auto"])
    else:
        options.learner = choice(learner, "learner", _KINDS)
        if learner != "ermml+":
            return nullcontext()
        learner = ERMMLPlus(max_iter=30, tol=3e-3)  # Stopping early regularises.

    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    def fit(data: LabelledData) -> _core.Model:
        estimator = clone(learner)
        estimator.set_params(**{k: v for k, v in resources.items() if k in estimator.get_params()})
        with nullcontext() if is_users else muted():
            data = _with_detectors(data)
            return core_of(estimator.fit(data.X, data.y, **data.fit_arguments))

    name = " ".join(repr(learner).split())
    return OwnLearner(name, fit, has_fit_parameter(learner, "privileged"))


def _with_detectors(data: LabelledData) -> LabelledData:
    """Privileged features that were given per person become detectors' outputs."""
    from .._learners.attributes import AttributeDetectors

    if data.privileged is None or not isinstance(data, SampleData):
        return data
    if not is_constant_within_people(data):
        return data
    detectors = AttributeDetectors(n_splits=min(_DETECTOR_FOLDS, len(np.unique(data.y))))
    return replace(data, privileged=detectors.fit_transform(data.samples, data.privileged, data.y))
