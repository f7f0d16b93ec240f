"""Delimited text as numbered rows of cells, through the csv module."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ._errors import MAX_COLUMNS, FileError, check_table_size
from ._vectors import NUMBER, vector_length

HEAD_ROWS = 30  # How far down a header is looked for.
_DELIMITERS = "\t;|,"
_WRAPPING = ("```", "sep=")  # Lines that count as blank: Markdown's fence, and a hint for Excel.


class Row(NamedTuple):
    line: int  # As an editor counts: from 1, with blank lines.
    cells: list[str]  # Stripped, without trailing empty cells.


@dataclass
class Text:
    path: Path
    lines: list[str]
    delimiter: str  # A space stands for any run of spaces and tabs.

    def rows(self, limit: int | None = None) -> list[Row]:
        """The first rows that are not blank."""
        rows = list(islice(self._split(), limit))
        if not rows:
            raise FileError(self.path, "is empty")
        return rows

    def by_spaces_if(self, is_known: Callable[[str], bool], *, is_usual: bool = False) -> "Text":
        """Kaldi's keys may hold commas, semicolons and bars. Splitting there leaves none whole."""
        last = next(filter(None, map(str.strip, reversed(self.lines))), "")
        words, cells = last.split(), [cell.strip(' "') for cell in last.split(self.delimiter)]
        fits = len(words) > 1 and self.delimiter != "\t" and (is_usual or any(map(is_known, words)))
        return replace(self, delimiter=" ") if fits and not any(map(is_known, cells)) else self

    def _split(self) -> Iterator[Row]:
        lines: Iterable[str] = self.lines
        if self.delimiter == " ":
            lines = (line.replace("\t", " ").lstrip(" ") for line in lines)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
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
            cause = f"has a misplaced or unclosed quote, or too long a cell: {error}"
            raise FileError(self.path, cause, line) from None


def read_lines(path: Path, stream: BinaryIO) -> list[str]:
    try:
        with io.TextIOWrapper(stream, encoding="utf-8-sig", newline="") as text:
            # Each of several files that were joined may start with a byte-order mark.
            lines = ["\n" if s.startswith(_WRAPPING) else s.lstrip("\ufeff") for s in text]
    except UnicodeDecodeError:
        cause = "is not UTF-8 text; save it as UTF-8 (in a spreadsheet: CSV UTF-8)"
        raise FileError(path, cause) from None
    if any("\0" in line for line in lines):
        raise FileError(path, "holds NUL bytes, so is not UTF-8 text; save it as CSV UTF-8")
    return lines


def read_text(path: Path, stream: BinaryIO) -> Text:
    lines = read_lines(path, stream)
    longest = max(lines, key=len, default="")
    width = max(len(longest.split(None, MAX_COLUMNS)), *map(longest.count, _DELIMITERS))
    check_table_size(path, 1, width, width)
    return Text(path, lines, _choose_delimiter(lines))


def repeats_header(cells: list[str], header: list[str]) -> bool:
    """As in files that were joined. A few numbers could be a row of data too."""
    return cells == header and (len(cells) > 3 or not cells[-1].isdecimal())


def usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _choose_delimiter(lines: list[str]) -> str:
    """Of those that split the rows, the one that yields most numbers: `1,5;2,5` has two."""
    last = next(filter(None, map(str.strip, reversed(lines))), "")
    if last.startswith("[") and vector_length(last):  # Each line is one cell.
        return "\t"
    merits = {}
    for delimiter in _DELIMITERS:
        try:
            head = [*islice(csv.reader(filter(str.strip, lines), delimiter=delimiter), HEAD_ROWS)]
        except csv.Error:  # A wide row, left whole by the wrong delimiter.
            continue
        rows = [row for row in head if len(row) > 1]
        numbers = sum(_count_numbers(cell.strip()) for row in rows for cell in row)
        if 2 * len(rows) > len(head) or (len(rows) > 1 and numbers):
            merits[delimiter] = (numbers, len(rows))
    return max(merits, key=merits.__getitem__, default=" ")


def _count_numbers(cell: str) -> int:
    if NUMBER.fullmatch(cell):
        return 1
    is_whole_cell = cell.endswith("]") or not any(mark in cell for mark in "\t;")
    return vector_length(cell) if is_whole_cell else 0
