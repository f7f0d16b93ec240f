"""Warnings about training samples that would spoil a fit, and served ones unlike them.

A muted fit is part of a larger one, which has checked the data. So nothing is checked there.
"""

from weakref import WeakKeyDictionary

from .. import _core
from .._base.arrays import Floats, Ints
from .._base.warn import is_muted, warn
from .._data.labelled import LabelledData, PairData

# For scores, each model gives each kind of warning once, so that a server's log does not fill.
_given: WeakKeyDictionary[_core.Model, set[str]] = WeakKeyDictionary()


def check_served(model: _core.Model, samples: Floats, name: str) -> None:
    """Warn of rows that are zero, or unlike those that the model was trained on."""
    if not is_muted():
        _warn_once(model, _core.sample_problems(model, samples), name)


def check_served_pairs(model: _core.Model, pairs: tuple[Floats, Ints], name: str) -> None:
    if not is_muted():
        _warn_once(model, _core.pair_problems(model, pairs), name)


def check_labelled(model: _core.Model, data: LabelledData) -> None:
    if isinstance(data, PairData):
        check_served_pairs(model, (data.samples, data.index), "X")
    else:
        check_served(model, data.samples, "X")


def _warn_once(model: _core.Model, problems: list[_core.InputProblem], name: str) -> None:
    for problem in problems:
        # A failed enrolment must not silence the warning of a failed query, nor one odd row that
        # of a whole batch.
        if problem.is_zero:
            kind = f"zero in {name}"
        else:
            kind = "odd rows" if len(problem.rows) else "odd batch"
        if kind not in _given.setdefault(model, set()):
            warn(f"{name} {problem.message}")
            _given[model].add(kind)


def warn_of_refused(problems: list[_core.InputProblem], name: str) -> None:
    """Every decision that refuses samples gives its cause."""
    for problem in problems:
        warn(f"{name} {problem.message}")


def attach_statistics(model: _core.Model, data: LabelledData, *, learned: bool = True) -> None:
    """Let a model that was put together from parts know its data, and if it `learned` from them."""
    _core.set_training(model, _core.training_statistics(data.dataset(), learned))


def warn_of_training_problems(data: LabelledData, *, columns: bool = True) -> None:
    """Name the rows that are zero or wild and, unless the fit evens them out, ruling `columns`."""
    if not is_muted() and len(data.samples) > 1:
        listed = data.index if isinstance(data, PairData) else None
        for text in _core.training_warnings(data.samples, listed, data.columns or [], columns):
            warn(text)


def warn_if_too_small(model: _core.Model, C: float) -> None:
    for text in _core.scale_warnings(model, C):
        warn(text)
