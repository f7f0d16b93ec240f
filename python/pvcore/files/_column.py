"""One column of a table, read as names, numbers or vectors."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Allowance, FileError, quoted
from ._names import INDEX, as_text, match_key, unguard
from ._vectors import parse_vector, vector_length

# How pandas and numpy.savetxt write a whole number that is held as a float.
_WHOLE_AS_FLOAT = re.compile(r"-?((0|[1-9]\d*)\.0+|\d(\.\d+)?[eE]\+\d\d)")
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")

# A tuple of text; an array of numbers, or of a vector in each row; or a list of any vectors.
Cells = tuple[str, ...] | NDArray[Any] | list[Any]


def cells_of(values: list[Any]) -> Cells:
    """From typed values, as JSON and Parquet have them."""
    if any(vector_length(value) for value in values if not isinstance(value, str)):
        return values
    if all(type(value) is float for value in values):
        return np.array(values)
    return tuple(str(cell) if isinstance(cell, np.ndarray) else as_text(cell) for cell in values)


@dataclass(eq=False)
class Column:
    path: Path
    lines: Sequence[int]
    number: int  # From 1.
    heading: str | None  # None in a table without a header.
    cells: Cells
    is_typed: bool  # Else it is from delimited text.

    def __str__(self) -> str:
        return f"column {quoted(self.heading) if self.heading else self.number}"

    def error(self, cause: str, row: int | None = None) -> FileError:
        return FileError(self.path, f"{self} {cause}", None if row is None else self.lines[row])

    @property
    def name(self) -> str:
        return str(self.number) if self.heading is None else self.heading

    def is_headed(self, *patterns: re.Pattern[str]) -> bool:
        """Whether one of them matches its whole name, as `match_key` spells it."""
        return any(pattern.fullmatch(match_key(self.name)) for pattern in patterns)

    @cached_property
    def stem(self) -> str | None:
        """What f0, f1, f2... share; None for a heading that is not numbered."""
        stem, is_numbered = re.subn(r"\d+", "", match_key(self.heading or ""))
        return stem if is_numbered and not self.is_headed(INDEX) else None

    @cached_property
    def length(self) -> int:
        """Of the vector in each cell, going by the first; 0 for any other column."""
        if isinstance(self.cells, tuple):
            return vector_length(next(filter(None, self.cells), ""))
        cells = self.cells if isinstance(self.cells, list) else self.cells[:1]
        return next(filter(None, map(vector_length, cells)), 0)

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """With NaN for each cell that is not a number."""
        if self.holds_vectors:
            return np.full(len(self.cells), np.nan)
        if isinstance(self.cells, np.ndarray):
            return self.cells
        with suppress(ValueError):
            if "_" not in "".join(self.cells):
                return np.fromiter(map(float, self.cells), np.float64)
        return np.fromiter(map(_to_number, self.cells), np.float64)

    @property
    def holds_vectors(self) -> bool:
        """As its type says. Text may spell vectors too."""
        return not isinstance(self.cells, tuple) and self.length > 0

    def values(self) -> NDArray[Any]:
        """Its finite numbers, or a row of them for each vector."""
        if isinstance(self.cells, np.ndarray) and np.isfinite(self.cells).all():
            return self.cells
        if self.length:
            return np.stack([self._vector(row, cell) for row, cell in enumerate(self.cells)])
        if (bad := np.flatnonzero(~np.isfinite(self.numbers))).size:
            cell = str(self.cells[bad[0]])
            cause = f"holds {quoted(cell)}, which is not a finite number" if cell else "is empty"
            fix = "; if it is not a feature, ignore the column" * (2 * bad.size > len(self.cells))
            raise self.error(cause + fix, int(bad[0]))
        return self.numbers

    def _vector(self, row: int, cell: Any) -> NDArray[Any]:
        try:
            vector = parse_vector(cell)
        except (ValueError, OverflowError):
            cause = f"holds {quoted(str(cell))}, which is not a vector of numbers"
            if "..." in str(cell):
                cause = "holds a vector that was cut to '...' when printed; save it with tolist()"
            raise self.error(cause, row) from None
        if vector.ndim != 1 or not vector.size:
            raise self.error("holds no vector", row)
        if len(vector) != self.length:
            cause = f"has {len(vector)} values, but {self.length} in row {self.lines[0]}"
            raise self.error(cause, row)
        if not np.isfinite(vector).all():
            raise self.error("holds a value that is not a finite number", row)
        return vector

    @cached_property
    def text(self) -> list[str]:
        """Its cells as names, each as it was before the program that wrote the file had its way."""
        if self.holds_vectors:
            raise self.error("holds vectors, not names", 0)
        cells = self.cells.tolist() if isinstance(self.cells, np.ndarray) else self.cells
        texts = {}
        for cell in dict.fromkeys(cells):  # A trial list has each name hundreds of times.
            name = cell
            if isinstance(cell, str) and not self.is_typed:
                if _ROUNDED_BY_SPREADSHEET.fullmatch(cell):  # Different people may now share it.
                    cause = "which a spreadsheet has rounded; format it as text"
                    raise self.error(f"holds {quoted(cell)}, {cause}", cells.index(cell))
                is_whole = _WHOLE_AS_FLOAT.fullmatch(cell) and float(cell).is_integer()
                name = int(Decimal(cell)) if is_whole else unguard(cell)
            texts[cell] = as_text(name)
            if not texts[cell]:
                raise self.error("is empty", cells.index(cell))
        names, longest = [texts[cell] for cell in cells], max(texts.values(), key=len, default="")
        fix = f"shorten the name {quoted(longest)}, of {len(longest):,} characters"
        # In an array, each name takes four bytes for each character of the longest.
        Allowance(self.path, sum(map(len, names)), fix).use(4 * len(longest) * len(names))
        return names

    @property
    def is_key(self) -> bool:
        """Whether it has a name for each row, and none twice."""
        with suppress(FileError):
            return len(set(self.text)) == len(self.cells) > 1
        return False

    def decode(self, meaning: Callable[[str], int | str]) -> NDArray[np.int64]:
        """The number that each name stands for. `meaning` gives that, or says why it has none."""
        found = {text: meaning(text) for text in dict.fromkeys(self.text)}
        for text, cause in found.items():
            if isinstance(cause, str):
                raise self.error(f"holds {quoted(text)}, {cause}", self.text.index(text))
        return np.array([found[text] for text in self.text], np.int64)


def _to_number(cell: str) -> float:
    try:  # float() would read the file name 0001_002 as 1002.
        return np.nan if "_" in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return np.nan
