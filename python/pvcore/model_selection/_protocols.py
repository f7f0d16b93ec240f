"""The splits that re-identification and face benchmarks prescribe."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from .._base.arrays import as_labels
from .._base.parameters import integer
from ._base import IdentitySplitter, Split, identities_of


class IdentityShuffleSplit(IdentitySplitter):
    """Independent random divisions of the identities, as on VIPeR, iLIDS and CAVIAR4REID.

    Parameters
    ----------
    n_splits : int
        Number of divisions.
    test_size : int or float
        The number of test identities, or their share, rounded up.
    random_state : int, RandomState or None
        Seeds the divisions.
    """

    def __init__(
        self,
        n_splits: int = 10,
        *,
        test_size: float = 0.5,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_splits = integer(n_splits, "n_splits", 1)
        self.test_size = test_size
        self.random_state = random_state

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Split]:
        """Yield the training rows and the test rows of each division.

        Parameters
        ----------
        X : array with a row for each sample
        y, groups : arrays of shape (m,), optional
            The identities: `groups` if given, or else `y`.

        Yields
        ------
        train, test : arrays of int
        """
        identities, names = identities_of(X, y, groups)
        size = self.test_size
        # Rounding first keeps 0.07 of 100 at 7.
        n_test = int(size if isinstance(size, Integral) else np.ceil(round(size * len(names), 9)))
        if not 0 < n_test < len(names):
            raise ValueError(f"test_size={size} leaves a side empty, with {len(names)} identities")
        rng = check_random_state(self.random_state)
        for _ in range(self.n_splits):
            tested = np.isin(identities, rng.permutation(len(names))[:n_test])
            yield np.flatnonzero(~tested), np.flatnonzero(tested)


class PredefinedIdentitySplit(IdentitySplitter):
    """Divisions whose test identities are listed; all others are for training.

    Parameters
    ----------
    test_identities : iterable of array-like
        The test identities of each division.
    """

    def __init__(self, test_identities: Iterable[ArrayLike]) -> None:
        self.test_identities = [np.asarray(listed) for listed in test_identities]
        if not self.test_identities or any(listed.ndim != 1 for listed in self.test_identities):
            raise ValueError("test_identities must hold a list of identities for each split")
        self.n_splits = len(self.test_identities)

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Split]:
        """Yield the training rows and the test rows of each division.

        Parameters
        ----------
        X : array with a row for each sample
        y, groups : arrays of shape (m,), optional
            The identities: `groups` if given, or else `y`.

        Yields
        ------
        train, test : arrays of int
        """
        identities, names = identities_of(X, y, groups)
        places = {name: place for place, name in enumerate(names)}
        for number, listed in enumerate(self.test_identities):
            if unknown := [name for name in listed.tolist() if name not in places]:
                raise ValueError(f"test identity {unknown[0]!r} of split {number} has no sample")
            tested = np.isin(identities, [places[name] for name in listed.tolist()])
            if tested.all() or not tested.any():
                raise ValueError(f"test_identities leaves a side of split {number} empty")
            yield np.flatnonzero(~tested), np.flatnonzero(tested)


class SingleShotSplit(IdentitySplitter):
    """Random galleries of one sample for each identity; the other samples are the queries.

    It divides test samples, so every query's identity is on both sides. It is not for training.

    Parameters
    ----------
    n_splits : int
        Number of draws.
    random_state : int, RandomState or None
        Seeds the draws.
    """

    def __init__(
        self, n_splits: int = 10, *, random_state: int | np.random.RandomState | None = None
    ) -> None:
        self.n_splits = integer(n_splits, "n_splits", 1)
        self.random_state = random_state

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Split]:
        """Yield the gallery's rows and the queries' rows of each draw.

        Parameters
        ----------
        X : array with a row for each sample
        y, groups : arrays of shape (m,), optional
            The identities: `groups` if given, or else `y`.

        Yields
        ------
        gallery, queries : arrays of int
        """
        identities, names = identities_of(X, y, groups)
        if len(names) == len(identities):
            raise ValueError("no identity has two samples, so none is left as a query")
        rng = check_random_state(self.random_state)
        for _ in range(self.n_splits):
            rows = rng.permutation(len(identities))
            gallery = np.sort(rows[np.unique(identities[rows], return_index=True)[1]])
            yield gallery, np.setdiff1d(rows, gallery)


class PredefinedFoldSplit(BaseCrossValidator):  # type: ignore[misc]
    """Given folds, as on LFW: train on a number of them, and test on the others.

    There are as many splits as folds. Split i trains on the folds just before fold i, in a
    circle, so that each fold serves equally often.

    Parameters
    ----------
    folds : array-like of shape (n,)
        The fold of each pair or sample.
    n_train_folds : int or None
        By default all but one, and split i tests fold i.
    """

    def __init__(self, folds: ArrayLike, *, n_train_folds: int | None = None) -> None:
        self.folds = np.asarray(folds)
        self.n_train_folds = n_train_folds
        names, self._codes = np.unique(as_labels(folds, "folds"), return_inverse=True)
        self.n_splits = len(names)
        n_train = 1 if n_train_folds is None else integer(n_train_folds, "n_train_folds", 1)
        if n_train >= self.n_splits:
            raise ValueError(f"training on {n_train} of {self.n_splits} folds leaves none to test")

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits.

        Parameters
        ----------
        X, y, groups
            Ignored.

        Returns
        -------
        int
        """
        return self.n_splits

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training rows and the test rows of each split.

        Parameters
        ----------
        X, y, groups : optional
            Only the length of `X` is checked.

        Yields
        ------
        train, test : arrays of int
        """
        if X is not None and len(X) != len(self.folds):
            raise ValueError(f"X has {len(X)} rows, but folds has {len(self.folds)}")
        n_test = self.n_splits - (self.n_train_folds or self.n_splits - 1)
        for first in range(self.n_splits):
            tested = (self._codes - first) % self.n_splits < n_test
            yield np.flatnonzero(~tested), np.flatnonzero(tested)
