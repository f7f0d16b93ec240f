"""NumPy and MATLAB files as named arrays, without unpickling."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import file_error, quoted, reading
from .names import as_text, match_key
from .table import find_names

ARRAY_SUFFIXES = (".npy", ".npz", ".mat")


@dataclass
class Arrays:
    path: Path
    stored: dict[str, NDArray[Any] | None]  # None for Python objects, which are left unread.

    def has(self, name: str) -> bool:
        return match_key(name) in map(match_key, self.stored)

    def get(self, name: str) -> NDArray[Any]:
        (place,) = find_names(self.path, list(self.stored), [name], "array")
        array = list(self.stored.values())[place]
        if array is None:
            cause = f"{quoted(name)} holds Python objects, which are never unpickled"
            raise file_error(self.path, f"{cause}; save it with .astype(str) or .astype(float)")
        return array

    def text(self, name: str) -> list[str]:
        array = self.get(name)
        if array.size != max(array.shape, default=1):
            raise file_error(self.path, f"{quoted(name)} has shape {array.shape}, not one column")
        with reading(self.path, f"names in {quoted(name)}"):
            texts = [as_text(_unwrap(value)) for value in array.ravel().tolist()]
        if "" in texts:
            raise file_error(self.path, f"{quoted(name)} is empty", texts.index("") + 1)
        return texts


def read_arrays(path: Path, sole_name: str) -> Arrays:
    """The one array of a .npy file is called `sole_name`."""
    suffix = path.suffix.lower()
    with reading(path, f"a {suffix} file"):
        return Arrays(path, _read_mat(path) if suffix == ".mat" else _read_numpy(path, sole_name))


def _read_numpy(path: Path, sole_name: str) -> dict[str, NDArray[Any] | None]:
    with path.open("rb") as stream:
        try:
            loaded = np.load(stream, allow_pickle=False)
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            # NumPy's own message would advise allowing pickles.
            cause = "is not a NumPy array of numbers or text, and is never unpickled"
            raise file_error(path, cause) from None
        if isinstance(loaded, np.ndarray):
            return {sole_name: loaded}
        stored: dict[str, NDArray[Any] | None] = {}
        for name in loaded.files:
            try:
                stored[name] = np.asarray(loaded[name])
            except ValueError as error:
                if "pickle" not in str(error):
                    raise
                stored[name] = None
        return stored


def _read_mat(path: Path) -> dict[str, NDArray[Any] | None]:
    import scipy.io  # Slow to import, and only needed here.
    import scipy.sparse

    with path.open("rb") as stream:
        try:
            stored = scipy.io.loadmat(stream)
        except NotImplementedError:
            raise file_error(path, "is in MATLAB's 7.3 format; save it with '-v7'") from None
    return {
        name: value.toarray() if scipy.sparse.issparse(value) else value
        for name, value in stored.items()
        if not name.startswith("__")
    }


def _unwrap(value: object) -> object:
    """Each element of a MATLAB cell array is an array of its own."""
    if isinstance(value, np.ndarray):
        return value.item() if value.size else None
    return value
