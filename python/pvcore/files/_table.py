"""Named columns, which is what text, Parquet and JSON records come to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import FileError, checked_names, listed, quoted
from ._names import as_text, match_key, unguard
from ._vectors import vector_length

# How pandas and numpy.savetxt write a whole number that is held as a float.
_WHOLE_AS_FLOAT = re.compile(r"-?((0|[1-9]\d*)\.0+|\d(\.\d+)?[eE]\+\d\d)")
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")
SIDE = re.compile(r"side|channel")


Cells = tuple[str, ...] | NDArray[Any] | list[Any]  # Text, numbers, or vectors.


def column_of(values: list[Any]) -> Cells:
    """A column from typed values, as JSON and Parquet have them."""
    if any(vector_length(value) for value in values if not isinstance(value, str)):
        return values
    if all(type(value) is float for value in values):
        return np.array(values)
    return tuple(str(cell) if isinstance(cell, np.ndarray) else as_text(cell) for cell in values)


@dataclass
class Table:
    path: Path
    header: list[str]  # Without a header row, the column numbers from 1.
    columns: Sequence[Cells]
    lines: Sequence[int]
    has_header: bool = True
    delimiter: str | None = None
    decimal_mark: str | None = None  # Of text that has already been read as numbers.

    def error(self, column: int, row: int, cause: str) -> FileError:
        return FileError(self.path, f"{self.describe(column)} {cause}", self.lines[row])

    def describe(self, column: int) -> str:
        named = self.has_header and self.header[column]
        return f"column {quoted(named) if named else column + 1}"

    def has(self, name: str) -> bool:
        return self.has_header and match_key(name) in map(match_key, self.header)

    def find(self, names: Sequence[str]) -> list[int]:
        return find_names(self.path, self.header, names, "column", numbered=not self.has_header)

    def headed(self, pattern: re.Pattern[str]) -> list[int]:
        """The columns whose whole header matches, as `match_key` spells it."""
        return [at for at, name in enumerate(self.header) if pattern.fullmatch(match_key(name))]

    def sides(self) -> list[str]:
        """Which side of a call each trial tests, if the table says."""
        return [text.lower() for at in self.headed(SIDE)[:1] for text in self.text(at)]

    def vector_length(self, column: int) -> int:
        """The length of the vector in each cell, going by the first; 0 for any other column."""
        cells = self.columns[column]
        if isinstance(cells, list):
            return next(filter(None, map(vector_length, cells)))
        return vector_length(next(filter(None, cells), "")) if isinstance(cells, tuple) else 0

    def text(self, column: int) -> list[str]:
        stored = self.columns[column]
        if isinstance(stored, list):
            raise self.error(column, 0, "holds vectors, not names")
        cells = stored.tolist() if isinstance(stored, np.ndarray) else list(stored)
        texts: dict[Any, str] = {}  # A trial list has each name hundreds of times.
        for row, cell in enumerate(cells):
            if cell not in texts:
                is_typed = self.delimiter is None or not isinstance(cell, str)
                texts[cell] = as_text(cell if is_typed else self._restore(column, row, cell))
                if not texts[cell]:
                    raise self.error(column, row, "is empty")
        return checked_names(self.path, [texts[cell] for cell in cells])

    def _restore(self, column: int, row: int, cell: str) -> str:
        """A name as it was before the program that wrote the file had its way."""
        if _ROUNDED_BY_SPREADSHEET.fullmatch(cell):  # Different people may now share it.
            cause = f"holds {quoted(cell)}, which a spreadsheet has rounded; format it as text"
            raise self.error(column, row, cause)
        if _WHOLE_AS_FLOAT.fullmatch(cell) and float(cell).is_integer():
            return str(int(Decimal(cell)))
        return unguard(cell)


def find_names(
    path: Path, present: Sequence[str], wanted: Sequence[str], kind: str, *, numbered: bool = False
) -> list[int]:
    """Where each wanted name is. Letter case only matters between names that differ by it."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(present):
        places.setdefault(match_key(name), []).append(place)
    if missing := [name for name in wanted if match_key(name) not in places]:
        there = f"it has {listed(present)}" if present else "it has none"
        if numbered:
            there = f"no header row was found, so columns go by number, 1 to {len(present)}"
        raise FileError(path, f"has no {kind} {listed(missing)}; {there}")
    found = []
    for name in wanted:
        alike = places[match_key(name)]
        exact = [place for place in alike if present[place] == name] or alike
        if len(exact) > 1:
            raise FileError(path, f"has {len(exact)} {kind}s named {quoted(name)}; rename them")
        found.append(exact[0])
    return found
