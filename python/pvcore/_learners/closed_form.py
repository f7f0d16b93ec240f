"""Learners that need no iterations."""

from typing import TypeVar

from numpy.typing import ArrayLike

from .. import _core
from .._base.runtime import Execution
from .._data.labelled import LabelledData
from .._data.training import training_data
from .._model.input_checks import warn_of_training_problems
from .learner import Learner

Self = TypeVar("Self", bound="ClosedForm")
Plain = TypeVar("Plain", bound="PlainScore")


class ClosedForm(Learner):
    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        raise NotImplementedError

    def _fit(self: Self, data: LabelledData) -> Self:
        warn_of_training_problems(data)
        with self._running() as execution:
            self._adopt(self._solve(data.dataset(), execution), data)
        return self


class PlainScore(ClosedForm):
    """A score that needs labels only for its threshold."""

    _needs_labels = False

    def fit(
        self: Plain, X: ArrayLike, y: ArrayLike | None = None, *, cameras: ArrayLike | None = None
    ) -> Plain:
        """Fit, with labels or without.

        Parameters
        ----------
        X, y
            Samples of shape (m, d) and their identities, or pairs and their labels.
            Without `y`, `threshold_` is infinite: nobody is accepted until it is calibrated.
        cameras : array of shape (m,), optional
            The camera of each sample. Only pairs across cameras then count.

        Returns
        -------
        self
        """
        if y is not None:
            return super().fit(X, y, cameras=cameras)
        return self._fit(training_data(X, None, labelled=False))
