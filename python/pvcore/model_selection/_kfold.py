"""K-fold cross-validation on people who were not seen in training."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Ints, as_array, as_labels, encode_labels
from .._base.parameters import integer, own_seed
from .._data.checks import as_pair_labels, as_pairs
from ._base import IdentitySplitter, Split, holds_pairs, identities_of


class IdentityKFold(IdentitySplitter):
    """K folds with no identity on both sides of a split.

    **Samples** take their identities from `groups` or, without them, from `y`. Each is tested
    once, and the folds' numbers of identities differ by one at most.

    **Listed pairs** reveal identities only in part: equal rows are one sample, and samples joined
    by positive pairs are one person. Pairs that share a person stay in one fold. Where too many
    hang together for that, the people are divided, and a negative pair with one person on each
    side of a split is left out of that split. Too few people to give each fold both classes are
    refused. Known identities can be given as `groups`: shape (n, 2) for the two ends, or (n,) for
    whole pairs.

    Parameters
    ----------
    n_splits : int
        Number of folds, at least 2.
    shuffle : bool
        Assign identities to folds at random.
    random_state : int, RandomState or None
        Seeds the shuffle.

    Examples
    --------
    >>> import pvcore
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> folds = pvcore.model_selection.IdentityKFold(3).split(X, y)
    >>> sorted(test.tolist() for _, test in folds)
    [[0, 1], [2, 3], [4, 5]]
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        shuffle: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        if random_state is not None and not shuffle:
            raise ValueError("random_state has no effect unless shuffle=True")
        self.n_splits = integer(n_splits, "n_splits", 2)
        self.shuffle = shuffle
        self.random_state = random_state

    def split(
        self, X: Any, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[Split]:
        """Yield the training rows and the test rows of each fold.

        Parameters
        ----------
        X : samples, or listed pairs
        y : array, optional
            The samples' identities, or the pairs' labels.
        groups : array, optional
            The identities, in place of what `y` reveals.

        Yields
        ------
        train, test : arrays of int
        """
        if holds_pairs(X):
            folds = self._pair_folds(X, y, groups)
        else:
            identities, names = identities_of(X, y, groups)
            self._check_enough(len(names), "identities")
            folds = _core.sample_folds(identities, self.n_splits, self._seed())[:, None]
        for fold in range(self.n_splits):
            inside = folds == fold
            yield np.flatnonzero(~inside.any(axis=1)), np.flatnonzero(inside.all(axis=1))

    def _seed(self) -> int | None:
        return own_seed(self.random_state) if self.shuffle else None

    def _pair_folds(self, pairs: Any, y: ArrayLike | None, groups: ArrayLike | None) -> Ints:
        """The fold of each end of each pair."""
        n_pairs = len(pairs)
        self._check_enough(n_pairs, "pairs")
        same = np.zeros(n_pairs, bool) if y is None else as_pair_labels(y, "y", n_pairs)[0]
        if groups is None:
            people = _core.person_ends(_core.sample_ends(as_pairs(pairs, "X")), same.view(np.uint8))
            cause = f"{same.sum()} positive and {(~same).sum()} negative pairs have too few people"
        else:
            people, cause = _group_ends(groups, n_pairs), "groups has too few identities"
        folds = _core.pair_folds(people, same.view(np.uint8), self.n_splits, self._seed())
        if not len(folds):
            raise ValueError(
                f"{cause} to give each of {self.n_splits} folds its own, in both classes; "
                "lower n_splits"
            )
        return folds

    def _check_enough(self, count: int, what: str) -> None:
        if count < self.n_splits:
            raise ValueError(f"n_splits={self.n_splits} exceeds the number of {what}, {count}")


def _group_ends(groups: ArrayLike, n_pairs: int) -> Ints:
    labels = as_array(groups)
    if labels.shape not in [(n_pairs,), (n_pairs, 2)]:
        raise ValueError(
            f"groups must have shape ({n_pairs},) or ({n_pairs}, 2); got {labels.shape}"
        )
    codes = encode_labels(as_labels(labels.ravel(), "groups"))[0]
    return np.broadcast_to(codes.reshape(n_pairs, -1), (n_pairs, 2)).copy()
