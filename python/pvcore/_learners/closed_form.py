"""Learners that need no iterations."""

from typing import Any, ClassVar, TypeVar

from numpy.typing import ArrayLike

from .. import _core
from .._base.runtime import Execution
from .._data.labelled import LabelledData
from .._data.training import training_data, without_reported_rows
from .._model.input_checks import warn_of_training_problems
from .._model.model import Model

Self = TypeVar("Self", bound="ClosedForm")
Plain = TypeVar("Plain", bound="PlainScore")


class ClosedForm(Model):
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        raise NotImplementedError

    def fit(self: Self, X: ArrayLike, y: ArrayLike, *, cameras: ArrayLike | None = None) -> Self:
        """Learn the model, and a first threshold.

        Parameters
        ----------
        X, y
            Samples of shape (m, d) and their identities, or pairs and their labels.
            A Dask array of samples stays on its workers.
        cameras : array of shape (m,), optional
            The camera of each sample. Only pairs across cameras then count.

        Returns
        -------
        self
        """
        return self._fit(training_data(X, y, cameras))

    def _fit(self: Self, data: LabelledData) -> Self:
        warn_of_training_problems(without_reported_rows(data))
        with self._running() as execution:
            self._adopt(self._solve(data.dataset(), execution), data)
        return self


class PlainScore(ClosedForm):
    """A score that needs labels only for its threshold."""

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
