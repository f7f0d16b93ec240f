"""Labelled data in its two forms, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Floats, Ints, as_array, as_floats
from .._base.warn import warn
from .pairs import Pairs

Self = TypeVar("Self", bound="LabelledData")
Population = Callable[[_core.FeatureMap], _core.SufficientStatistics]


class LabelFindings(NamedTuple):
    """As in the core, with the label that looks like junk as the user spelt it."""

    n_repeats: int
    n_same: int = 0
    n_junk_pairs: int = 0
    junk_label: Any = None

    def warn(self) -> None:
        for text in _core.label_warnings(*self[:3], repr(self.junk_label)):
            warn(text)


class SampleOfPopulation(np.ndarray[Any, Any]):
    """The X that takes a population through any `fit`, a user's too. A copy or a slice has none."""

    population: Population | None = None


@dataclass(frozen=True, eq=False)
class LabelledData(ABC):
    """Samples with identities, or listed pairs with labels. A row is a sample or a pair.

    Attributes
    ----------
    samples : array of shape (m, d)
    y : array
        The label of each row.
    cameras : array of shape (m,), optional
        If given, only pairs across cameras count.
    privileged : array of shape (m, k), optional
        Features of each sample that exist only in training.
    columns : list of str, optional
        The names of the features.
    classes : two labels
        How the user spelt "different" and "same".
    population : callable, optional
        If the samples stand for a Dask array, it gives a fit the means and covariances of all its
        rows. A part of the samples, or other features of them, stand for nobody else.
    """

    __module__ = "pvcore.data"

    samples: Floats
    y: NDArray[Any]
    _: KW_ONLY
    cameras: NDArray[Any] | None = None
    privileged: Floats | None = None
    columns: list[str] | None = None
    classes: Sequence[Any] = (False, True)
    population: Population | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def X(self) -> Any:
        """What an estimator's `fit` takes beside `y`."""
        if not self.population:
            return self.arranged(self.samples)
        rows = self.samples.view(SampleOfPopulation)
        rows.population = self.population
        return rows

    @property
    def listed(self) -> Ints | None:
        """The two samples of each row, if the rows are pairs."""
        return None

    @property
    def fit_arguments(self) -> dict[str, Any]:
        """The keywords of `fit`: `cameras` and `privileged`, where there are any."""
        privileged = None if self.privileged is None else self.arranged(self.privileged)
        given = {"cameras": self.cameras, "privileged": privileged}
        return {name: value for name, value in given.items() if value is not None}

    def with_samples(self: Self, samples: Floats) -> Self:
        """The same labels over other features of the same samples.

        Parameters
        ----------
        samples : array of shape (m, k)

        Returns
        -------
        LabelledData
        """
        return replace(self, samples=as_floats(as_array(samples)), columns=None, population=None)

    @abstractmethod
    def arranged(self, table: Floats) -> Any:
        """A table with a row for each sample, in the form of `X`.

        Parameters
        ----------
        table : array of shape (m, k)

        Returns
        -------
        array or Pairs
        """

    @abstractmethod
    def take(self: Self, rows: Ints) -> Self:
        """Some rows. No other sample remains in the result.

        Parameters
        ----------
        rows : array of int

        Returns
        -------
        LabelledData
        """

    @property
    @abstractmethod
    def people(self) -> Ints:
        """A number for the person in each sample, as far as the labels tell."""

    def dataset(self) -> _core.Dataset:
        """The C++ core's view of the data."""
        if "_dataset" not in vars(self):
            vars(self)["_dataset"] = self._new_dataset()
        own: _core.Dataset = vars(self)["_dataset"]
        return _core.standing_for(own, self.population) if self.population else own

    def distinct(self: Self) -> Self:
        """The data without same pairs of equal samples, which show no error rate."""
        self.dataset().without_repeats()  # It has none already, or else refuses.
        return self

    @abstractmethod
    def _new_dataset(self) -> _core.Dataset: ...

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_dataset"}

    def _of_samples(self, rows: Ints) -> dict[str, Any]:
        fields = {"samples": self.samples, "cameras": self.cameras, "privileged": self.privileged}
        kept = {name: values[rows] for name, values in fields.items() if values is not None}
        return kept | {"population": None}


@dataclass(frozen=True, eq=False)
class SampleData(LabelledData):
    """Samples, with a number for the identity of each in `y`. Every pair of them counts.

    Parameters
    ----------
    samples, y, cameras, privileged, columns, classes, population
        As in `LabelledData`.
    """

    __module__ = "pvcore.data"

    def arranged(self, table: Floats) -> Floats:
        return table

    def take(self, rows: Ints) -> "SampleData":
        return replace(self, y=self.y[rows], **self._of_samples(rows))

    @property
    def people(self) -> Ints:
        return self.y

    def _new_dataset(self) -> _core.Dataset:
        return _core.Dataset(self.samples, self.y, self.cameras)


@dataclass(frozen=True, eq=False)
class PairData(LabelledData):
    """Listed pairs: two rows of `samples` in each row of `index`, and in `y` whether they match.

    Parameters
    ----------
    index : array of shape (n, 2)
    samples, y, cameras, privileged, columns, classes, population
        As in `LabelledData`.
    """

    __module__ = "pvcore.data"

    index: Ints

    @property
    def listed(self) -> Ints:
        return self.index

    def arranged(self, table: Floats) -> Pairs:
        return Pairs(table, self.index)

    def take(self, rows: Ints) -> "PairData":
        used, index = np.unique(self.index[rows], return_inverse=True)
        return replace(self, y=self.y[rows], index=index.reshape(-1, 2), **self._of_samples(used))

    @cached_property
    def people(self) -> Ints:
        """Equal samples, and those joined by a chain of same pairs, are one person."""
        people = np.zeros(len(self.samples), np.int64)
        ends = _core.sample_ends((self.samples, self.index))
        people[self.index] = _core.person_ends(ends, self.y.view(np.uint8))
        return people

    def distinct(self) -> "PairData":
        rest = self.dataset().without_repeats()
        if not (n_repeats := self.dataset().n_same - rest.n_same):
            return self
        LabelFindings(n_repeats).warn()
        index, same = rest.listed()
        return replace(self, y=np.array(same, bool), index=index)

    def _new_dataset(self) -> _core.Dataset:
        return _core.Dataset((self.samples, self.index), self.y.view(np.uint8))
