"""Pairs of samples by row number."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._base.arrays import Ints, as_array, as_numbers, check_columns, column_names


class Pairs:
    """Stands for the (n, 2, d) array `X[index]`, without copying it.

    Parameters
    ----------
    X : array of shape (m, d)
        The samples. Rows that `index` does not refer to are never read.
    index : integers of shape (n, 2)
        The two rows of each pair.
    other : array of shape (k, d), optional
        If given, the second column of `index` refers to this table.

    Examples
    --------
    >>> import pvcore
    >>> pairs = pvcore.Pairs([[0, 0], [3, 4], [0, 1]], [[0, 1], [0, 2]])
    >>> pairs.shape
    (2, 2, 2)
    >>> pvcore.Model.from_mahalanobis([[1, 0], [0, 1]]).pair_score(pairs).tolist()
    [-25.0, -1.0]
    """

    __module__ = "pvcore"
    ndim = 3

    def __init__(self, X: ArrayLike, index: ArrayLike, other: ArrayLike | None = None) -> None:
        self.X = _as_table(X, "X")
        self.other = None if other is None else _as_table(other, "other")
        self.columns = column_names(X) or column_names(other)
        if self._second.shape[1] != self.X.shape[1]:
            raise ValueError(
                f"X has {self.X.shape[1]} features, but other has {self._second.shape[1]}"
            )
        check_columns(column_names(other), self.columns, "other")
        self.index = self._checked(as_array(index))

    @property
    def _second(self) -> NDArray[Any]:
        return self.X if self.other is None else self.other

    def _checked(self, index: NDArray[Any]) -> Ints:
        if index.shape in ((0,), (0, 2)):
            return np.empty((0, 2), dtype=np.int64)
        if index.ndim != 2 or index.shape[1] != 2:
            raise ValueError(f"index must have shape (n, 2), not {index.shape}")
        if index.dtype.kind not in "iu":
            raise ValueError(f"index must hold row numbers as integers, not {index.dtype}")
        sizes = np.array([len(self.X), len(self._second)])
        outside = (index < 0) | (index >= sizes)
        if outside.any():
            row, side = np.argwhere(outside)[0]
            table = "other" if side == 1 and self.other is not None else "X"
            raise ValueError(
                f"index refers to sample {index[row, side]} in row {row}, but {table} has "
                f"{sizes[side]} samples"
            )
        return np.require(index, np.int64, ["C", "A"])

    @property
    def shape(self) -> tuple[int, int, int]:
        """(n, 2, d)."""
        return len(self.index), 2, self.X.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the array which it stands for."""
        return np.result_type(self.X, self._second)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, key: Any) -> Any:
        """Rows give `Pairs` over the same tables; anything else gives what the array would."""
        rows, *rest = key if isinstance(key, tuple) else (key,)
        index = self.index[rows]
        whole = all(
            part is ... or (isinstance(part, slice) and part == slice(None)) for part in rest
        )
        if whole and index.ndim == 2:
            subset = Pairs(self.X, index, self.other)
            subset.columns = self.columns
            return subset
        if index.ndim == 1:
            return self._gather(index)[tuple(rest)]
        if isinstance(rows, slice):
            return self._gather(index)[(slice(None), *rest)]
        return np.asarray(self)[key]

    def _gather(self, index: Ints) -> NDArray[Any]:
        first, second = index[..., 0], index[..., 1]
        sides = self.X[first], self._second[second]
        return np.stack(sides, axis=-2)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("Pairs cannot become an array without a copy")
        return np.asarray(self._gather(self.index), dtype=dtype)

    def __repr__(self) -> str:
        return f"<Pairs of shape {self.shape}>"


def _as_table(values: ArrayLike, name: str) -> NDArray[Any]:
    table = as_numbers(values, name)
    if table.ndim != 2:
        raise ValueError(f"{name} must have shape (samples, features), not {table.shape}")
    return table
