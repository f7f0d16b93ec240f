"""Learners that need no iterations."""

from typing import ClassVar, TypeVar

from numpy.typing import ArrayLike

from .. import _core
from .._base.runtime import Execution
from .._data.intake import check_data
from .._model.model import Model

Self = TypeVar("Self", bound="ClosedForm")


class ClosedForm(Model):
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        raise NotImplementedError

    def fit(self: Self, X: ArrayLike, y: ArrayLike, *, cameras: ArrayLike | None = None) -> Self:
        """Fit on samples and their identities, or on pairs and their labels."""
        data = check_data(X, y, cameras)
        with self._running() as execution:
            self._adopt(self._solve(data.dataset(), execution), data)
        return self
