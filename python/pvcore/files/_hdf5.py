"""HDF5, and MATLAB's version 7.3, which is built on it, through h5py."""

from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays, Entry
from ._errors import FileError, import_extra, quoted
from ._limits import check_unpacked_size
from ._names import as_text

MATLAB_NUMBERS = {"double", "single", "sparse"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read_hdf5(path: Path, stream: BinaryIO) -> Arrays:
    """An array within a group is named by its path. Links to other files are not followed."""
    h5py = import_extra(path, "h5py", "hdf5")
    arrays = Arrays(path, {})

    def visit(name: str, node: Any) -> None:
        if "pandas_type" in node.attrs:
            raise FileError(path, "is a pandas store, which holds pickles; save it with to_parquet")
        kind = _matlab_class(node)
        arrays.is_matlab |= bool(kind)
        if name.startswith("#"):  # Where MATLAB keeps the contents of cells and objects.
            return
        if "MATLAB_object_decode" in node.attrs:
            arrays.entries[name] = matlab_object(path, name)
        elif "MATLAB_sparse" in node.attrs:
            cause = f"{quoted(name)} is sparse; save it with full(), or with '-v7'"
            arrays.entries[name] = Entry.refused(path, cause)
        elif isinstance(node, h5py.Dataset) and node.shape is not None:
            shape = node.shape[::-1] if kind else node.shape
            is_numeric = kind in MATLAB_NUMBERS if kind else node.dtype.kind in "iuf"
            arrays.entries[name] = Entry(shape, is_numeric, partial(_load, path, node))

    h5py.File(stream, "r").visititems(visit)
    return arrays


def matlab_object(path: Path, name: str) -> Entry:
    what = "a MATLAB string array, table or other object, which only MATLAB reads"
    return Entry.refused(path, f"{quoted(name)} is {what}; save it with cellstr() or double()")


def _matlab_class(node: Any) -> str:
    return as_text(node.attrs.get("MATLAB_class"))


def _load(path: Path, dataset: Any, *, in_cell: bool = False) -> NDArray[Any]:
    check_unpacked_size(path, dataset.size * dataset.dtype.itemsize, quoted(dataset.name))
    array, kind = np.asarray(dataset[()]), _matlab_class(dataset)
    if not kind:
        return array
    if "MATLAB_empty" in dataset.attrs:  # It holds the shape.
        return np.empty(0)
    array = array.T  # MATLAB stores column by column.
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
    if kind == "cell" and not in_cell:
        cells = np.empty(array.shape, object)
        for place, reference in np.ndenumerate(array):
            cells[place] = _load(path, dataset.file[reference], in_cell=True)
        return cells
    return array
