"""Named arrays, each loaded only when it is asked for."""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._column import Column
from ._errors import ROW_BYTES, Allowance, FileError, quoted, reading, the_only
from ._names import as_text, match_key, natural_key
from ._table import find_names

UNNAMED = "array"  # The name of the array in a file that holds just one, as .npy does.
EVERY_ARRAY = "*"
Load = Callable[[], NDArray[Any]]


class Entry(NamedTuple):
    shape: tuple[int, ...]
    is_numeric: bool
    load: Load
    n_bytes: int = 0  # That loading it takes.

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Entry":
        return cls(array.shape, array.dtype.kind in "iuf", array.view)

    @classmethod
    def stored(cls, shape: tuple[int, ...], dtype: Any, load: Load) -> "Entry":
        # Narrow numbers become floats, so take more room than their own.
        return cls(shape, dtype.kind in "iuf", load, math.prod(shape) * max(dtype.itemsize, 8))

    @classmethod
    def refused(cls, path: Path, cause: str) -> "Entry":
        """An array that we cannot read, which is no fault unless it is needed."""

        def refuse() -> NoReturn:
            raise FileError(path, cause)

        return cls((), False, refuse)

    @property
    def axes(self) -> tuple[int, ...]:
        """The shape without its axes of length 1. MATLAB has no vectors, and networks add axes."""
        return tuple(length for length in self.shape if length != 1)


@dataclass
class Arrays:
    path: Path
    entries: dict[str, Entry]
    is_keyed: bool = False  # By its format: each array is one sample, and is named after it.
    is_matlab: bool = False
    has_order: bool = True  # Whether the arrays are surely in the order that their writer meant.

    def __post_init__(self) -> None:
        self._allowance = Allowance(self.path)

    def in_natural_order(self) -> "Arrays":
        """For a format that does not keep the order of writing. Numbered names have their own."""
        self.entries = {name: self.entries[name] for name in sorted(self.entries, key=natural_key)}
        self.has_order = len({re.sub(r"\d+", "", name) for name in self.entries}) == 1
        return self

    def has(self, name: str) -> bool:
        return not self.is_keyed and match_key(name.lstrip("/")) in map(match_key, self.entries)

    def find(self, name: str) -> str:
        """The name as the file spells it."""
        if name in self.entries:
            return name
        names, wanted = list(self.entries), name.lstrip("/")  # As HDF5 writes a path.
        return names[find_names(self.path, names, [wanted], "array")[0]]

    def or_unnamed(self, name: str) -> str:
        return UNNAMED if list(self.entries) == [UNNAMED] else name

    def get(self, name: str) -> NDArray[Any]:
        entry = self.entries[self.find(name)]
        self._allowance.use(entry.n_bytes)
        with reading(self.path, f"the array {quoted(name)}"):
            return entry.load()

    def column(self, name: str) -> Column:
        array = self.get(name)
        if not array.size or array.size != max(array.shape, default=1):
            raise FileError(self.path, f"{quoted(name)} has shape {array.shape}, not one column")
        self._allowance.use(ROW_BYTES * array.size)
        with reading(self.path, f"names in {quoted(name)}"):
            is_numeric = array.dtype.kind in "iuf"
            cells = array.ravel() if is_numeric else tuple(map(_as_name, array.ravel().tolist()))
        return Column(self.path, range(1, array.size + 1), 1, name, cells, True)

    def matrix(self, name: str) -> NDArray[Any]:
        """One sample a row. A single vector is one sample."""
        array = self.get(name)
        if array.dtype == object and self.entries[self.find(name)].is_numeric:
            with reading(self.path, f"numbers in {quoted(name)}"):
                array = array.astype(np.float64)
        matrix = np.atleast_2d(array if array.ndim == 2 else array.squeeze())
        if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
            found = f"{quoted(name)} is {array.dtype} of shape {array.shape}"
            raise FileError(self.path, f"{found}, not real numbers of shape (samples, features)")
        return matrix

    def beside(self, matrix: str, used: Iterable[str]) -> list[Column]:
        """The other arrays with a value for each row, unless they may be another matrix's."""
        own, taken = self.entries[self.find(matrix)], set(map(match_key, [matrix, *used]))
        others = {name: e.axes for name, e in self.entries.items() if match_key(name) not in taken}
        has_rival = any(len(axes) > 1 and axes[:1] == own.axes[:1] for axes in others.values())
        columns = []
        for name, axes in others.items():
            if match_key(name) == "name" or (axes == own.axes[:1] and not has_rival):
                with suppress(FileError):  # Nobody asked for it.
                    columns.append(self.column(name))
        return columns

    def feature_array(self, is_labelled: bool) -> str | None:
        """The name of the features, or None if each array is one sample."""
        if self.is_keyed:
            return None
        if self.has("features") or list(self.entries) == [UNNAMED]:
            return self.or_unnamed("features")
        numeric = {n: e for n, e in self.entries.items() if e.is_numeric and n != "pairs"}
        matrices = [name for name, entry in numeric.items() if len(entry.axes) > 1]
        if not is_labelled and not matrices and 2 * len(numeric) > len(self.entries):
            return None
        if not is_labelled and len(numeric) == len(self.entries) > 2 * len(matrices):
            # Labels stand beside a matrix too, but are as long as it is, not as wide.
            widths = {(numeric[name].axes[-1],) for name in matrices}
            n_like_rows = sum(entry.axes in widths for entry in numeric.values())
            if n_like_rows > 2 and not self.is_matlab:
                return None
        candidates = matrices or [name for name, entry in numeric.items() if len(entry.shape) == 2]
        fix = f"say which array holds them, or '{EVERY_ARRAY}' for all"
        return the_only(self.path, "the features", candidates or list(self.entries), fix)

    def stack(self, *, several_rows: bool) -> tuple[NDArray[Any], Column]:
        """The vectors of all the arrays, and their names: the key, or key/row of `several_rows`."""
        blocks: list[NDArray[Any]] = []
        names: list[str] = []
        stored = (entry for entry in self.entries.values() if entry.n_bytes)
        n_bytes = sum(e.n_bytes + ROW_BYTES * math.prod(e.axes[:-1]) for e in stored)
        Allowance(self.path).use(n_bytes)  # Before any is loaded.
        for key, entry in self.entries.items():
            if len(entry.axes) > 1 and not several_rows:
                fix = f"if each row is a sample, give '{EVERY_ARRAY}' as the array"
                cause = f"{quoted(key)} has shape {entry.shape}, so is not one vector; {fix}"
                raise FileError(self.path, cause)
            block = self.matrix(key)
            blocks.append(block if len(entry.axes) > 1 else block.reshape(1, -1))
            if (width := blocks[-1].shape[1]) != blocks[0].shape[1]:
                first = f"{quoted(next(iter(self.entries)))} has {blocks[0].shape[1]}"
                raise FileError(self.path, f"{quoted(key)} has {width} values, but {first}")
            names += [f"{key}/{row}" for row in range(len(blocks[-1]))] if several_rows else [key]
        if not blocks:
            raise FileError(self.path, "holds no vectors")
        lines = range(1, len(names) + 1)
        return np.concatenate(blocks), Column(self.path, lines, 1, "key", tuple(names), True)


def _as_name(value: object) -> str:
    """Each element of a MATLAB cell array is an array of its own."""
    return as_text((value.item() if value.size else "") if isinstance(value, np.ndarray) else value)
