"""The user's `learner` and `whitener`, as options of the core."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.imports import imported
from .._base.parameters import choice
from .._base.scikit_learn import named
from .._base.warn import muted
from .._data.labelled import LabelledData
from .._learners.ermml_plus import ERMMLPlus, is_constant_within_people
from .._learners.own_learner import OwnLearner, column_groups
from .._learners.whitener import Whitener
from .._model.compose import as_model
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


def pin_learners(
    options: _core.VerifierOptions, learner: Any, resources: dict[str, Any], informed: bool
) -> list[OwnLearner]:
    """The core has every named kind but ERMML+, whose attributes need scikit-learn's detectors."""
    if isinstance(learner, Model | Mapping | list | tuple) or callable(learner):
        given = _by_name(learner)
        kinds = {type(one).__name__.lower().replace("plus", "+") for one in given.values()}
        options.learner = _KINDS.get(kinds.pop() if len(kinds) == 1 else "auto", _KINDS["auto"])
        return [
            _of_estimator(name, one, resources)
            if isinstance(one, Model)
            else _of_function(name, one, informed)
            for name, one in given.items()
        ]
    options.learner = choice(learner, "learner", _KINDS)
    if learner != "ermml+":
        return []
    brief = ERMMLPlus(max_iter=30, tol=3e-3)  # Stopping early regularises.
    return [_of_estimator(repr(brief), brief, resources, quiet=True)]


def _by_name(given: Any) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        listed = given if isinstance(given, list | tuple) else [given]
        given = {
            " ".join(repr(one).split()) if isinstance(one, Model) else f"function {place}": one
            for place, one in enumerate(listed, 1)
        }
    for one in given.values() or [given]:
        if isinstance(one, type) or not (isinstance(one, Model) or callable(one)):
            raise ValueError(f"learner must hold learners, such as LADF(), or functions, not {one}")
    return {str(name): one for name, one in given.items()}


def _of_function(name: str, fit: Callable[[LabelledData], Any], informed: bool) -> OwnLearner:
    return OwnLearner(name, lambda data: core_of(as_model(fit(data))), informed)


def _of_estimator(
    name: str, learner: Model, resources: dict[str, Any], *, quiet: bool = False
) -> OwnLearner:
    """`quiet` is for one that the user did not set, and whose warnings they cannot act on."""

    def fit(data: LabelledData) -> _core.Model:
        estimator = named("base.clone")(learner)
        estimator.set_params(**{k: v for k, v in resources.items() if k in estimator.get_params()})
        with muted() if quiet else nullcontext():
            data = _with_detectors(data)
            return core_of(estimator.fit(data.X, data.y, **data.fit_arguments))

    return OwnLearner(name, fit, named("utils.validation.has_fit_parameter")(learner, "privileged"))


def _with_detectors(data: LabelledData) -> LabelledData:
    """Privileged features that were given per person become detectors' outputs."""
    if data.privileged is None or data.listed is not None:
        return data
    if not is_constant_within_people(data):
        return data
    n_splits = min(_DETECTOR_FOLDS, len(np.unique(data.y)))
    detectors = imported("pvcore._learners.attributes").AttributeDetectors(n_splits=n_splits)
    return replace(data, privileged=detectors.fit_transform(data.samples, data.privileged, data.y))
