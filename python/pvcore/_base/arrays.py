"""From whatever holds numbers or labels to the arrays that the core takes."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Doubles: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

MAX_MAGNITUDE = 1e30  # Fourth powers of features, squared, must not overflow.
# Gathering a Dask array takes twice its size, and most calls then make a copy in doubles.
_MOST_GATHERED_BYTES = 2**30


def is_dask(values: Any) -> bool:
    """Whether it is a Dask array, data frame or series."""
    return hasattr(type(values), "__dask_graph__") and type(values).__module__.startswith("dask")


def with_known_shape(values: Any) -> Any:
    """A Dask array from one, or from a Dask data frame or series."""
    if not hasattr(type(values), "to_dask_array"):
        return values.copy().compute_chunk_sizes() if np.isnan(values.size) else values
    if values.ndim == 1 and not isinstance(values.dtype, np.dtype):
        values = values.astype(object)  # Dask would do so too, with a warning.
    return values.to_dask_array(lengths=True)


def _gathered(values: Any, name: str) -> Any:
    lazy = with_known_shape(values)
    if lazy.nbytes > _MOST_GATHERED_BYTES:
        raise ValueError(
            f"{name} is a Dask array of {lazy.nbytes / 1e9:,.1f} GB, too large to gather into "
            "memory. Only pvcore.dask.search and the fit of Verifier, PLDA, Whitener, LADF and "
            "ERMML leave it on the workers: pass a part of it, use map_blocks, or call compute()"
        )
    return lazy.compute()


def as_array(values: Any, name: str = "The input") -> NDArray[Any]:
    """`np.asarray`, for tensors and bfloat16 too. What is masked becomes NaN or None."""
    if type(values) is not np.ndarray:
        if is_dask(values):
            values = _gathered(values, name)
        if np.ma.is_masked(values):
            gap: Any = np.nan if values.dtype.kind in "fiub" else None
            return np.asarray(np.where(values.mask, gap, values.data))
        if hasattr(type(values), "detach"):  # A torch tensor, perhaps on a GPU or with a gradient.
            values = values.detach().cpu()
            values = values.float() if "bfloat16" in str(values.dtype) else values
    array = np.asarray(values)
    is_extension = array.dtype.kind == "V" and np.can_cast(array.dtype, np.float32)  # as in JAX
    return array.astype(np.float32) if is_extension else array


def as_numbers(values: Any, name: str, ndim: int | None = None) -> NDArray[Any]:
    """An array of real numbers, in its own dtype and without a copy if it is one already."""
    if type(values) is not np.ndarray:
        if is_dask(values):
            values = _gathered(values, name)
        sparse = sys.modules.get("scipy.sparse")  # Slow to import. Whoever has such data has it.
        if sparse and sparse.issparse(values):
            raise TypeError(f"{name} is sparse, which is not supported: pass {name}.toarray()")
    try:
        array = as_array(values)
        if array.dtype.kind in "OUS":
            array = _parsed(array)
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} must hold only numbers, in rows of one length: {error}") from None
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but {name} is {array.dtype}")
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold numbers, not {array.dtype}")
    if ndim not in (None, array.ndim):
        wanted = "a vector" if ndim == 1 else "a matrix"
        raise ValueError(f"{name} must be {wanted}, not of shape {array.shape}")
    return array


def _parsed(cells: NDArray[Any]) -> Doubles:
    try:
        return cells.astype(np.float64)
    except TypeError:  # A gap such as pandas.NA becomes NaN, to be reported with its row.
        missing = np.reshape([_is_missing(cell) for cell in cells.flat], cells.shape)
        return np.where(missing, np.nan, cells).astype(np.float64)


def as_floats(array: NDArray[Any]) -> Floats:
    """C-contiguous float64, or float32 if that is what it was."""
    dtype = np.float32 if array.dtype == np.float32 else np.float64
    array = np.ascontiguousarray(array, dtype=dtype)
    return array if array.flags.aligned else array.copy()


def check_finite(array: NDArray[Any], name: str, rows: Ints | None = None) -> None:
    """Name the first bad row, by its number in `rows` if the array is an extract."""
    if array.size == 0 or array.dtype.kind != "f":
        return
    if float(array.min()) >= -MAX_MAGNITUDE and float(array.max()) <= MAX_MAGNITUDE:
        return
    peaks = np.abs(array).reshape(len(array), -1).max(axis=1).astype(np.float64)
    row = int(np.argmin(peaks <= MAX_MAGNITUDE))
    peak = peaks[row]
    what = "NaN" if np.isnan(peak) else "infinity" if np.isinf(peak) else "a value beyond 1e30"
    raise ValueError(f"{name} has {what} in row {row if rows is None else rows[row]}")


def column_names(table: Any) -> list[str] | None:
    """The feature names of a data frame, if they are all text."""
    columns = getattr(table, "columns", None)
    if columns is not None:  # Those of an Arrow table hold its values.
        columns = table.column_names if hasattr(type(table), "column_names") else columns
    if columns is None or not all(isinstance(column, str) for column in columns):
        return None
    return [str(column) for column in columns]


def check_columns(found: Sequence[str] | None, expected: Sequence[str] | None, name: str) -> None:
    """Names are compared only where both sides have them; widths are checked elsewhere."""
    for place, (given, wanted) in enumerate(zip(found or (), expected or (), strict=False)):
        if given != wanted:
            raise ValueError(
                f"The feature names should match, in the same order: column {place} of {name} is "
                f"{given!r}, where {wanted!r} is expected"
            )


def _is_missing(label: Any) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value.
        return True


def as_labels(
    values: Any, name: str, length: int | None = None, first_row: int = 0
) -> NDArray[Any]:
    """One label a row, none of them missing."""
    labels = as_array(values, name)
    if labels.dtype.kind in "USf" and isinstance(values, list | tuple):
        # NumPy would turn a NaN among names into "nan", and round huge integers to floats.
        labels = np.asarray(values, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must have one label a row, but has shape {labels.shape}")
    if length is not None and len(labels) != length:
        raise ValueError(f"{name} has {len(labels)} labels, but there are {length} rows of data")
    if labels.dtype.kind in "fmMO":
        missing = list(map(_is_missing, labels)) if labels.dtype == object else ~np.isfinite(labels)
        if np.any(missing):
            row = first_row + np.argmax(missing)
            raise ValueError(f"{name} has a missing label (None, NaN or infinity) in row {row}")
    return labels


def label_set(values: Any) -> set[Any]:
    """One label or a collection of them, as `encode_labels` gives them."""
    if is_single(values) or not isinstance(values, Iterable):
        values = [values]
    return {_plain(label) for label in values if label is not np.ma.masked}


def _plain(label: Any) -> Any:
    """In a set, an item of a tensor or of an Arrow array equals no Python value."""
    if hasattr(label, "as_py"):
        return label.as_py()
    return label.item() if hasattr(label, "item") else label


def is_single(values: Any) -> bool:
    """Whether it is one label or number, such as an item of a tensor, and not a list of them."""
    return bool(np.isscalar(values) or getattr(values, "ndim", None) == 0)


def encode_labels(labels: NDArray[Any]) -> tuple[Ints, list[Any]]:
    """Codes by first appearance, so that spelling cannot change a model; and each code's label."""
    codes: dict[Hashable, int] = {}
    encoded = [codes.setdefault(label, len(codes)) for label in labels.tolist()]
    return np.array(encoded, dtype=np.int64), list(codes)
