"""Long tables of text at the speed of a compiled parser, if every row is like the first few.

Anything irregular is left to the csv module, which is several times slower but names the fault.
"""

import importlib.util
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ._column import Cells
from ._delimited import Text
from ._names import match_key
from ._table import THOUSANDS, Table
from ._vectors import NUMBER

_SWAP_MARKS = str.maketrans(",.", ".,")
# Arrow parses full-precision numbers four times as fast as NumPy, which repays its import here.
_ARROW_FROM_CHARACTERS = 10_000_000
_ARROW_BLOCK_BYTES = 1 << 23  # Holds the widest row.


def read_regular_rows(text: Text, head: Table, labels: Sequence[str]) -> Table | None:
    """The whole table that starts with `head`, or None. Only numbered columns become numbers."""
    label_keys = set(map(match_key, labels))
    is_numeric = [
        bool(re.search(r"\d", column.name))
        and match_key(column.name) not in label_keys
        and all(map(NUMBER.fullmatch, column.cells))
        for column in head.columns
    ]
    numbers = (cell for column in compress(head.columns, is_numeric) for cell in column.cells)
    marks = (m for cell in numbers for m in ".," if m in cell and not THOUSANDS.fullmatch(cell))
    mark = next(marks, None)
    if not any(is_numeric) or text.delimiter == mark or (mark is None and text.delimiter == ";"):
        return None

    def swapped(cells: Iterable[str]) -> list[str]:
        return [cell.translate(_SWAP_MARKS) for cell in cells] if mark == "," else list(cells)

    first = head.lines[0]
    rows = [row for row, line in enumerate(text.lines[first - 1 :], first) if not line.isspace()]
    above = set(map(str.strip, text.lines[: first - 1]))
    if above and any(text.lines[row - 1].strip() in above for row in rows):
        return None  # The header stands again, and may pass for numbers.
    lines = swapped(text.lines[row - 1] for row in rows)
    suits_arrow = text.delimiter != " " and sum(map(len, lines)) >= _ARROW_FROM_CHARACTERS
    parse = _with_arrow if suits_arrow and importlib.util.find_spec("pyarrow") else _with_numpy
    try:
        parsed = parse(lines, text.delimiter, is_numeric)
    except ValueError:
        return None
    columns: list[Cells] = [
        cells if numeric else tuple(swapped(map(str.strip, cells)))
        for cells, numeric in zip(parsed, is_numeric, strict=True)
    ]
    # Parsers differ on a quote after a space, and a quoted line break shifts the row numbers.
    has_quotes = any(isinstance(cells, tuple) and '"' in "".join(cells) for cells in columns)
    if has_quotes or len(parsed[0]) != len(rows):
        return None
    header = head.header if head.has_header else None
    return replace(Table.of(text.path, header, columns, rows, text.delimiter), decimal_mark=mark)


def _with_numpy(lines: list[str], delimiter: str, is_numeric: list[bool]) -> list[Any]:
    fields = [(str(at), float if numeric else object) for at, numeric in enumerate(is_numeric)]
    separator = None if delimiter == " " else delimiter
    records = np.loadtxt(lines, fields, comments=None, delimiter=separator, quotechar='"', ndmin=1)
    return [records[name].copy() for name, _ in fields]


def _with_arrow(lines: list[str], delimiter: str, is_numeric: list[bool]) -> list[Any]:
    import pyarrow.csv

    types = {str(at): "float64" if numeric else "string" for at, numeric in enumerate(is_numeric)}
    table = pyarrow.csv.read_csv(
        pyarrow.BufferReader("".join(lines).encode()),
        pyarrow.csv.ReadOptions(
            column_names=list(types), block_size=_ARROW_BLOCK_BYTES, use_threads=False
        ),
        pyarrow.csv.ParseOptions(delimiter=delimiter),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[]),
    )
    # to_numpy would import pandas, which takes longer than the parsing.
    return [
        np.from_dlpack(column.combine_chunks()) if numeric else column.to_pylist()
        for column, numeric in zip(table.columns, is_numeric, strict=True)
    ]
