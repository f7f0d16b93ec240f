"""Warnings about training samples that would spoil a fit, and served ones unlike them.

A muted fit is part of a larger one, which has checked the data. So nothing is checked there.
"""

from weakref import WeakKeyDictionary

from .. import _core
from .._base.arrays import Floats, Ints
from .._base.warn import is_muted, warn
from .._data.labelled import LabelledData

# For scores, each model gives each kind of warning once, so that a server's log does not fill.
_given: WeakKeyDictionary[_core.Model, set[str]] = WeakKeyDictionary()


def check_served(
    model: _core.Model, samples: Floats, name: str, listed: Ints | None = None
) -> None:
    """Warn of rows, or `listed` pairs, that are zero or unlike the training samples."""
    for problem in () if is_muted() else _core.input_problems(model, samples, listed):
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
    model.training = _core.training_statistics(data.dataset(), learned)


def warn_of_training_problems(data: LabelledData, *, columns: bool = True) -> None:
    """Name the rows that are zero or wild and, unless the fit evens them out, ruling `columns`."""
    if not is_muted() and len(data.samples) > 1:
        rows = not data.population  # Those of a population have been named, by their numbers in X.
        for text in _core.training_warnings(
            data.samples, data.listed, data.columns or [], rows, columns
        ):
            warn(text)
