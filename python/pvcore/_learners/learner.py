"""A model that learns from labelled data alone."""

from typing import Any, ClassVar, TypeVar

from numpy.typing import ArrayLike

from .._data.labelled import LabelledData
from .._data.training import training_data
from .._model.model import Model

Self = TypeVar("Self", bound="Learner")


class Learner(Model):
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}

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
        return self._fit(self._data(X, y, cameras))

    def _data(self, X: Any, y: Any, cameras: Any) -> LabelledData:
        return training_data(X, y, cameras)

    def _fit(self: Self, data: LabelledData) -> Self:
        raise NotImplementedError
