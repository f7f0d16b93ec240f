"""Checks of samples, pairs, pair labels and weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import (
    Bools,
    Floats,
    Ints,
    as_floats,
    as_labels,
    as_numbers,
    check_columns,
    check_finite,
    column_names,
    encode_labels,
)
from .pairs import Pairs


def _check_width(shape: tuple[int, ...], name: str, width: int | None) -> None:
    if shape[-1] == 0:
        raise ValueError(
            f"{name} is empty: 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    if width is not None and shape[-1] != width:
        raise ValueError(
            f"{name} has {shape[-1]} features, but pvcore is expecting {width} features as input"
        )


def as_samples(
    X: Any, name: str = "X", width: int | None = None, columns: Sequence[str] | None = None
) -> Floats:
    """A finite (m, d) table, perhaps of no rows. `width` and `columns` are those of a model."""
    array = X if isinstance(X, Pairs) else as_numbers(X, name)
    if width is not None and array.shape == (0,):
        return np.empty((0, width))
    if isinstance(array, Pairs) or array.ndim != 2:
        hint = ". Reshape your data: one sample x is x[None]" if array.ndim == 1 else ""
        raise ValueError(f"{name} must have shape (samples, features), not {array.shape}{hint}")
    _check_width(array.shape, name, width)
    check_columns(column_names(X), columns, name)
    samples = as_floats(array)
    check_finite(samples, name)
    return samples


def as_pairs(
    X: Any,
    name: str = "pairs",
    width: int | None = None,
    columns: Sequence[str] | None = None,
    *,
    check_values: bool = True,
) -> tuple[Floats, Ints]:
    """A table of just the samples referred to, and an (n, 2) index into it; n may be 0.

    The core checks values too. Without `check_values` that is left to it, which saves a pass and
    any copy, but a bad row is then numbered as in the table.
    """
    array = X if isinstance(X, Pairs) else as_numbers(X, name)
    if width is not None and array.shape == (0,):
        array = np.empty((0, 2, width))
    if array.ndim != 3 or array.shape[1] != 2:
        raise ValueError(
            f"{name} must be Pairs or have shape (n, 2, {width or 'd'}), not {array.shape}"
        )
    _check_width(array.shape, name, width)
    if not isinstance(array, Pairs):
        stacked = as_floats(array)
        if check_values:
            check_finite(stacked, name)
        index = np.arange(2 * len(stacked), dtype=np.int64).reshape(-1, 2)
        return stacked.reshape(-1, stacked.shape[2]), index

    check_columns(array.columns, columns, name)
    if array.other is not None:
        first, left = _referred_rows(array.X, array.index[:, 0], f"{name}.X")
        second, right = _referred_rows(array.other, array.index[:, 1], f"{name}.other")
        return np.concatenate([first, second]), np.column_stack([left, right + len(first)])
    if (
        not check_values
        and array.X.dtype in (np.float32, np.float64)
        and array.X.flags.c_contiguous
    ):
        return as_floats(array.X), array.index
    return _referred_rows(array.X, array.index, name)


def _referred_rows(table: NDArray[Any], index: Ints, name: str) -> tuple[Floats, Ints]:
    used = np.zeros(len(table), dtype=bool)
    used[index] = True
    rows = np.flatnonzero(used)
    samples = as_floats(table if len(rows) == len(table) else table[rows])
    check_finite(samples, name, rows)
    return samples, (np.cumsum(used, dtype=np.int64) - 1)[index]


def as_pair_labels(y: Any, name: str = "y", length: int | None = None) -> tuple[Bools, list[Any]]:
    """Which pairs are the same person; and the labels in use for [different, same]."""
    labels = as_labels(y, name, length)
    if len(labels) == 0:
        raise ValueError(f"{name} is empty")
    # Sorting millions of flags would take as long as their ROC.
    enough = np.array([labels.min(), labels.max()]) if labels.dtype == bool else labels
    found = encode_labels(labels)[1] if labels.dtype == object else np.unique(enough).tolist()
    if len(found) == 1 and found[0] in (-1, 0, 1):
        raise ValueError(
            f"{name} has only one class, {found[0]!r}: both same and different pairs are needed"
        )
    if set(found) not in ({0, 1}, {-1, 1}):
        raise ValueError(
            f"Pair labels must have two values (bool, 0/1 or -1/+1), but {name} has "
            f"{len(found)}: {', '.join(map(repr, found[:5]))}{', ...' * (len(found) > 5)}"
        )
    return np.asarray(labels == 1), np.array(sorted(found)).tolist()


def as_weights(sample_weight: Any, length: int) -> Floats:
    weights = as_floats(as_numbers(sample_weight, "sample_weight"))
    if weights.shape != (length,):
        raise ValueError(f"sample_weight must have shape ({length},), not {weights.shape}")
    check_finite(weights, "sample_weight")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative in row {np.argmax(weights < 0)}")
    return weights
