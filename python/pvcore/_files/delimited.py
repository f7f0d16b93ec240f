"""Delimited text as numbered rows of cells, through the csv module."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from .errors import file_error, reading

NUMBER = re.compile(r"[+\-\u2212]?(\d+([.,]\d+)?|[.,]\d+|\d+\.)([eE][+-]?\d+)?")
HEAD_ROWS = 30  # How far down a header is looked for.
_BLOCK_ROWS = 32  # Few enough to stay in the cache while they are transposed.


class Row(NamedTuple):
    line: int  # As an editor counts: from 1, with blank lines.
    cells: list[str]  # Stripped, without trailing empty cells.


class TextColumn:
    """Cells packed into one string. Separate strings would lie in row order in memory, and going
    down a column of a wide table would miss the cache at every cell."""

    def __init__(self, cells: Iterable[str]) -> None:
        self.packed = "\0".join(cells)

    def __iter__(self) -> Iterator[str]:
        return iter(self.packed.split("\0"))

    def last(self) -> str:
        return self.packed.rpartition("\0")[2]


def to_columns(rows: Sequence[Row], width: int) -> list[TextColumn]:
    """Short rows are filled with empty cells."""
    blocks = []
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = [row.cells for row in rows[start : start + _BLOCK_ROWS]]
        columns = zip_longest([""] * width, *block, fillvalue="")
        blocks.append([TextColumn(column[1:]).packed for column in columns])
    return [TextColumn(pieces) for pieces in zip(*blocks, strict=True)]


def read_rows(path: Path, *, split_spaces: bool = True) -> tuple[list[Row], str]:
    """The rows that are not blank, and the delimiter."""
    with reading(path, "text"):
        try:
            with path.open(encoding="utf-8-sig", newline="") as stream:
                lines = stream.readlines()
        except UnicodeDecodeError:
            cause = "is not UTF-8 text; save it as UTF-8 (in a spreadsheet: CSV UTF-8)"
            raise file_error(path, cause) from None
    head = list(islice(filter(str.strip, lines), HEAD_ROWS))
    if any("\0" in line for line in lines):
        raise file_error(path, "holds NUL bytes, so is not UTF-8 text; save it as CSV UTF-8")
    delimiter = _choose_delimiter(head) or (" " if split_spaces else "\t")
    rows = list(_split(path, lines, delimiter))
    if not rows:
        raise file_error(path, "is empty")
    return rows, delimiter


def usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def is_title(row: Row) -> bool:
    """Whether a row above the data is a title or a comment, and not a sample cut short."""
    return row.cells[0].startswith("#") or not any(map(NUMBER.fullmatch, row.cells))


def _choose_delimiter(head: list[str]) -> str | None:
    """Of those that split the rows, the one that yields most numbers: `1,5;2,5` has two."""
    merits = {}
    for delimiter in "\t;|,":
        try:
            rows = [row for row in csv.reader(head, delimiter=delimiter) if len(row) > 1]
        except csv.Error:  # A wide row, left whole by the wrong delimiter.
            continue
        numbers = sum(bool(NUMBER.fullmatch(cell.strip())) for row in rows for cell in row)
        if 2 * len(rows) > len(head) or (len(rows) > 1 and numbers):
            merits[delimiter] = (numbers, len(rows))
    return max(merits, key=merits.__getitem__, default=None)


def _split(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").lstrip(" ") for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            cells = list(map(str.strip, record))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise file_error(path, f"has a misplaced or unclosed quote ({error})", line) from None
