"""From delimited text to a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from ._delimited import HEAD_ROWS, Row, Text, usual_width
from ._errors import FileError
from ._header import Clues, find_header
from ._limits import check_table_size
from ._names import as_text, match_key, unguard
from ._numeric import THOUSANDS
from ._table import Cells, Table, TextColumn
from ._vectors import NUMBER

_BLOCK_ROWS = 32  # Few enough to stay in the cache while they are transposed.
_SWAP_MARKS = str.maketrans(",.", ".,")


def read_table(path: Path, rows: list[Row], delimiter: str, clues: Clues) -> Table:
    start, has_header = find_header(path, rows, delimiter, clues)
    return table_from_rows(path, rows[start:], has_header, delimiter)


def read_feature_table(text: Text, labels: Sequence[str], expected: Sequence[str]) -> Table:
    """A row with all the `expected` names is the header. The columns of `labels` stay text."""
    clues = Clues(lambda cells: has_names(cells, expected), counting_is_data=False)
    head = text.rows(2 * HEAD_ROWS + 1)
    if len(head) > 2 * HEAD_ROWS:
        start, has_header = find_header(text.path, head, text.delimiter, clues)
        sample = table_from_rows(text.path, head[start:], has_header, text.delimiter)
        if table := _read_regular_rows(text, sample, labels):
            return table
    return read_table(text.path, text.rows(), text.delimiter, clues)


def has_names(cells: list[str], names: Sequence[str]) -> bool:
    if len(names) < 3 and all(map(NUMBER.fullmatch, names)):
        return False  # A row of data could hold these too.
    return set(map(match_key, names)) <= {match_key(unguard(cell)) for cell in cells}


def table_from_rows(path: Path, rows: list[Row], has_header: bool, delimiter: str) -> Table:
    body = rows[1:] if has_header else rows
    if not body:
        raise FileError(path, "has a header but no rows below it", rows[0].line)
    names = list(rows[0].cells)
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    if delimiter == " " and names[0] == "#" and len(names) > usual_width(body):
        del names[0]
    width = len(names) if has_header else usual_width(rows)
    for row in body:
        if len(row.cells) > width:
            standard = "the header has" if has_header else "other rows have"
            cause = f"has {len(row.cells)} cells, but {standard} {width}"
            raise FileError(path, cause, row.line)
    check_table_size(path, len(body), width, sum(len(row.cells) for row in body))
    header = [str(number + 1) for number in range(width)]
    if has_header:
        header = [as_text(unguard(cell)) for cell in names]
    columns = _to_columns(body, width)
    return Table(path, header, columns, [row.line for row in body], has_header, delimiter)


def _to_columns(rows: Sequence[Row], width: int) -> list[TextColumn]:
    """Short rows are filled with empty cells."""
    blocks = []
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = [row.cells for row in rows[start : start + _BLOCK_ROWS]]
        columns = zip_longest([""] * width, *block, fillvalue="")
        blocks.append([TextColumn(column[1:]).packed for column in columns])
    return [TextColumn(pieces) for pieces in zip(*blocks, strict=True)]


def _read_regular_rows(text: Text, head: Table, labels: Sequence[str]) -> Table | None:
    """The whole table through NumPy's parser, if every row is like those of its `head`.

    This is several times faster than the csv module, which is left to find and name any fault.
    """
    label_keys = set(map(match_key, labels))
    numeric = {
        at: list(head.columns[at])
        for at, name in enumerate(head.header)
        if re.search(r"\d", name) and match_key(name) not in label_keys
        if all(map(NUMBER.fullmatch, head.columns[at]))
    }
    clear = (cell for cells in numeric.values() for cell in cells if not THOUSANDS.fullmatch(cell))
    mark = next((mark for cell in clear for mark in ".," if mark in cell), None)
    if not numeric or text.delimiter == mark or (mark is None and text.delimiter == ";"):
        return None
    first = head.lines[0]
    lines = [row for row, line in enumerate(text.lines[first - 1 :], first) if not line.isspace()]

    def swapped(cells: Iterator[str]) -> Iterator[str]:
        return (cell.translate(_SWAP_MARKS) for cell in cells) if mark == "," else cells

    try:
        records = np.loadtxt(
            swapped(text.lines[row - 1] for row in lines),
            dtype=[(str(at), float if at in numeric else object) for at in range(len(head.header))],
            delimiter=None if text.delimiter == " " else text.delimiter,
            comments=None,
            quotechar='"',
        )
    except ValueError:
        return None
    columns: list[Cells] = [
        records[str(at)].copy()
        if at in numeric
        else TextColumn(swapped(map(str.strip, records[str(at)])))
        for at in range(len(head.header))
    ]
    # The two parsers differ on quotes after spaces, and a quoted line break shifts the row numbers.
    if records.size != len(lines) or any('"' in getattr(cells, "packed", "") for cells in columns):
        return None
    return Table(text.path, head.header, columns, lines, head.has_header, text.delimiter, mark)
