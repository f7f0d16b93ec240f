"""HDF5, and MATLAB's version 7.3, which is built on it, through h5py."""

import math
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays, Entry
from ._errors import Allowance, FileError, import_extra, quoted
from ._names import as_text

_MATLAB_NUMBERS = {"double", "single", "sparse"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def read_hdf5(path: Path, stream: BinaryIO) -> Arrays:
    """An array within a group is named by its path. Nothing is read from another file."""
    h5py = import_extra(path, "h5py", "hdf5")
    file, arrays = h5py.File(stream, "r"), Arrays(path, {})
    names: list[bytes] = []
    file.id.links.visit(names.append)  # Unlike visititems, it shows links and second names.
    # MATLAB keeps the contents of cells and objects under #refs# and #subsystem#.
    for name in (name.decode() for name in names if not name.startswith(b"#")):
        is_link = not isinstance(file.get(name, getlink=True), h5py.HardLink)
        node = file if is_link else file[name]
        is_array = isinstance(node, h5py.Dataset) and node.shape is not None
        if "pandas_type" in node.attrs:
            raise FileError(path, "is a pandas store, which holds pickles; save it with to_parquet")
        kind = _matlab_class(node)
        arrays.is_matlab |= bool(kind)
        if is_link or (is_array and (node.is_virtual or node.external)):
            what = "a link" if is_link else "a virtual dataset, or is stored in another file"
            cause = f"{quoted(name)} is {what}; read its source, or copy its values into this file"
            # It could be the features, so no other matrix is taken for them in its place.
            shape = (0, 0) if is_link else node.shape
            arrays.entries[name] = Entry(shape, True, Entry.refused(path, cause).load)
        elif "MATLAB_object_decode" in node.attrs:
            arrays.entries[name] = matlab_object(path, name)
        elif "MATLAB_sparse" in node.attrs:
            cause = f"{quoted(name)} is sparse; save it with full(), or with '-v7'"
            arrays.entries[name] = Entry.refused(path, cause)
        elif is_array:
            entry = Entry.stored(node.shape, node.dtype, partial(_load, path, node))
            if kind:
                entry = entry._replace(shape=node.shape[::-1], is_numeric=kind in _MATLAB_NUMBERS)
            # A chunk is unpacked whole, however little of it the array fills.
            chunk_bytes = math.prod(node.chunks or [0]) * node.dtype.itemsize
            arrays.entries[name] = entry._replace(n_bytes=max(entry.n_bytes, chunk_bytes))
    return arrays.in_natural_order()


def matlab_object(path: Path, name: str) -> Entry:
    what = "a MATLAB string array, struct, table or other object, which only MATLAB reads"
    return Entry.refused(path, f"{quoted(name)} is {what}; save it with cellstr() or double()")


def _matlab_class(node: Any) -> str:
    return as_text(node.attrs.get("MATLAB_class"))


def _load(path: Path, dataset: Any, *, in_cell: bool = False) -> NDArray[Any]:
    array, kind = np.asarray(dataset[()]), _matlab_class(dataset)
    if not kind:
        return array
    if "MATLAB_empty" in dataset.attrs:  # It holds the shape.
        return np.empty(0)
    array = array.T  # MATLAB stores column by column.
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in array])
    if kind == "cell" and not in_cell:
        nodes = [dataset.file[reference] for reference in array.flat]
        Allowance(path).use(sum(node.nbytes for node in nodes))
        cells = (_load(path, node, in_cell=True) for node in nodes)
        return np.fromiter(cells, object, array.size).reshape(array.shape)
    return array
