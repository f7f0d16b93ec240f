"""Text and Parquet files as named columns."""

import importlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .delimited import (
    HEAD_ROWS,
    NUMBER,
    Row,
    TextColumn,
    is_title,
    read_rows,
    to_columns,
    usual_width,
)
from .errors import FileError, file_error, listed, quoted, reading
from .names import as_text, match_key, unguard

PARQUET_SUFFIXES = (".parquet", ".pq")
_SPREADSHEET_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")

# How pandas and numpy.savetxt write a whole number that is held as a float.
_WHOLE_AS_FLOAT = re.compile(r"-?((0|[1-9]\d*)\.0+|\d(\.\d+)?[eE]\+\d\d)")
_ROUNDED_BY_SPREADSHEET = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")

Cells = TextColumn | NDArray[Any]  # Text, or numbers that the file stores as numbers.


@dataclass
class Table:
    path: Path
    header: list[str]  # Without a header row, the column numbers from 1.
    columns: Sequence[Cells]
    lines: Sequence[int]
    has_header: bool = True
    delimiter: str | None = None

    def error(self, column: int, row: int, cause: str) -> FileError:
        return file_error(self.path, f"{self.describe(column)} {cause}", self.lines[row])

    def describe(self, column: int) -> str:
        named = self.has_header and self.header[column]
        return f"column {quoted(named) if named else column + 1}"

    def find(self, names: Sequence[str]) -> list[int]:
        return find_names(self.path, self.header, names, "column", numbered=not self.has_header)

    def text(self, column: int) -> list[str]:
        stored = self.columns[column]
        cells = stored.tolist() if isinstance(stored, np.ndarray) else list(stored)
        if self.delimiter:
            cells = [self._restore(column, row, cell) for row, cell in enumerate(cells)]
        texts = list(map(as_text, cells))
        if "" in texts:
            raise self.error(column, texts.index(""), "is empty")
        return texts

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
        raise file_error(path, f"has no {kind} {listed(missing)}; {there}")
    found = []
    for name in wanted:
        alike = places[match_key(name)]
        exact = [place for place in alike if present[place] == name] or alike
        if len(exact) > 1:
            raise file_error(path, f"has {len(exact)} {kind}s named {quoted(name)}; rename them")
        found.append(exact[0])
    return found


def read_table(path: Path, expected: Sequence[str] = ()) -> Table:
    """A row that holds all the `expected` column names is known to be the header."""
    suffix = path.suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        return _read_parquet(path)
    if suffix in _SPREADSHEET_SUFFIXES:
        raise file_error(path, "is a spreadsheet; save it as CSV UTF-8")
    if suffix in _PICKLE_SUFFIXES:
        raise file_error(path, "is a pickle, which can run code when read; save it as .npz")
    rows, delimiter = read_rows(path)
    start = _row_with(rows, expected)
    if start is not None:
        return table_from_rows(path, rows[start:], True, delimiter)
    width = usual_width(rows)
    start = next(i for i, row in enumerate(rows) if len(row.cells) >= width)
    for place in range(start, min(len(rows) - 1, HEAD_ROWS)):  # Titles as wide as the header.
        if not (_is_phrase(rows[place], delimiter) and _is_header(path, rows[place + 1 :])):
            break
        start += 1
    has_header = _is_header(path, rows[start:])
    for row in rows[:start]:
        if not has_header and not _is_phrase(row, delimiter):
            cause = f"has {len(row.cells)} cells, but the rows below have {width}"
            raise file_error(path, cause, row.line)
    return table_from_rows(path, rows[start:], has_header, delimiter)


def table_from_rows(path: Path, rows: list[Row], has_header: bool, delimiter: str) -> Table:
    body = rows[1:] if has_header else rows
    if not body:
        raise file_error(path, "has a header but no rows below it", rows[0].line)
    names = list(rows[0].cells)
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    if delimiter == " " and names[0] == "#" and len(names) > usual_width(body):
        del names[0]
    width = len(names) if has_header else usual_width(rows)
    for row in body:
        if len(row.cells) > width:
            standard = "the header has" if has_header else "other rows have"
            cause = f"has {len(row.cells)} cells, but {standard} {width}"
            raise file_error(path, cause, row.line)
    header = [str(number + 1) for number in range(width)]
    if has_header:
        header = [as_text(unguard(cell)) for cell in names]
    columns = to_columns(body, width)
    return Table(path, header, columns, [row.line for row in body], has_header, delimiter)


def import_pyarrow(path: Path) -> tuple[ModuleType, ModuleType]:
    try:
        return importlib.import_module("pyarrow"), importlib.import_module("pyarrow.parquet")
    except ImportError:
        raise file_error(path, "Parquet needs pyarrow: pip install 'pvcore[parquet]'") from None


def _row_with(rows: list[Row], names: Sequence[str]) -> int | None:
    if len(names) < 3 and all(map(NUMBER.fullmatch, names)):
        return None  # A row of data could hold these too.
    keys = set(map(match_key, names))
    for place, row in enumerate(rows[:HEAD_ROWS]):
        if len(row.cells) > 1 and keys <= {match_key(unguard(cell)) for cell in row.cells}:
            return place
    return None


def _is_phrase(row: Row, delimiter: str) -> bool:
    unsplit = len(row.cells) == 1 or row.cells[0].startswith("#") or delimiter == " "
    return unsplit and is_title(row)


def _is_header(path: Path, rows: list[Row]) -> bool:
    """A header holds no numbers, except the 0, 1, 2... that pandas gives to unnamed columns."""
    first = rows[0].cells
    places = [place for place, cell in enumerate(first) if NUMBER.fullmatch(cell)]
    if not places:
        return not any(cell.lower() == "nan" for cell in first)
    counting = [str(number) for number in range(len(places) + 1)]
    if len(places) < 2 or [first[place] for place in places] not in (counting[:-1], counting[1:]):
        return False
    below = (row.cells[at] for row in rows[1:HEAD_ROWS] for at in places if at < len(row.cells))
    if first[0] and all(cell.lstrip("-").isdecimal() for cell in below):
        cause = "could be column numbers or a sample; give the columns names that are not numbers"
        raise file_error(path, cause, rows[0].line)
    return True


def _read_parquet(path: Path) -> Table:
    arrow, parquet = import_pyarrow(path)
    header: list[str] = []
    columns: list[Cells] = []
    with reading(path, "Parquet"), path.open("rb") as stream:
        stored = parquet.ParquetFile(stream).read()
        if not stored.num_rows:
            raise file_error(path, "has no rows")
        for name, column in zip(map(as_text, stored.column_names), stored.columns, strict=True):
            if hasattr(column.type, "value_field"):  # A whole vector in each cell.
                vectors = _stack_vectors(path, name, column.to_numpy())
                header += [f"{name}_{place}" for place in range(vectors.shape[1])]
                columns += list(vectors.T)
                continue
            header.append(name)
            if arrow.types.is_boolean(column.type):
                column = column.cast(arrow.int8())
            if arrow.types.is_integer(column.type) or arrow.types.is_floating(column.type):
                columns.append(column.to_numpy())
            else:
                texts = (as_text(value).replace("\0", "") for value in column.to_pylist())
                columns.append(TextColumn(texts))
    return Table(path, header, columns, range(1, stored.num_rows + 1))


def _stack_vectors(path: Path, name: str, vectors: NDArray[Any]) -> NDArray[Any]:
    sizes = [0 if vector is None else len(vector) for vector in vectors]
    for row, size in enumerate(sizes, start=1):
        if size != sizes[0]:
            cause = f"column {quoted(name)} has {size} values, but {sizes[0]} in row 1"
            raise file_error(path, cause, row)
    stacked = np.stack(list(vectors))
    if stacked.dtype.kind not in "biuf":
        return np.empty((len(vectors), 0))  # Lists of tags, say, are not features.
    return stacked
