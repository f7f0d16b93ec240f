"""MATLAB's .mat files up to version 7, through SciPy. Version 7.3 is HDF5."""

from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from ._arrays import Arrays, Entry
from ._hdf5 import MATLAB_NUMBERS, matlab_object, read_hdf5
from ._names import as_text


def read_mat(path: Path, stream: BinaryIO) -> Arrays:
    from scipy.io import matlab  # Slow to import, and only needed here.
    from scipy.io.matlab._mio5 import varmats_from_mat  # The oldest SciPy has it only there.
    from scipy.sparse import issparse

    if matlab.matfile_version(stream)[0] == 2:
        return read_hdf5(path, stream)

    def load(part: BinaryIO, name: str) -> NDArray[Any]:
        value = matlab.loadmat(part, variable_names=[name])[name]
        array: NDArray[Any] = value.toarray() if issparse(value) else value
        return array

    try:
        matlab.whosmat(stream)
        parts = [("", stream)]
    except TypeError:  # SciPy cannot list a file that holds an object, only its other variables.
        parts = varmats_from_mat(stream)
    entries = {}
    for variable, part in parts:
        try:
            listed = matlab.whosmat(part)
        except TypeError:
            # An older SciPy calls any object "None", and has its name in its first field.
            name = as_text(matlab.loadmat(part)["None"][0][0]) if variable == "None" else variable
            entries[name], listed = matlab_object(path, name), []
        for name, shape, kind in listed:
            if not name.startswith("__"):
                entries[name] = Entry(shape, kind in MATLAB_NUMBERS, partial(load, part, name))
    return Arrays(path, entries, is_matlab=True)
