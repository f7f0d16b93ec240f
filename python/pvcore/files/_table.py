"""Named columns, which is what text, Parquet and JSON records come to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ._column import Cells, Column
from ._errors import FileError, listed, quoted
from ._names import match_key

THOUSANDS = re.compile(r"[+\-\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?")
_FEWEST_UNTITLED = 6  # Among fewer rows, the last could be the sum of the rest by chance.


@dataclass
class Table:
    path: Path
    columns: list[Column]
    lines: Sequence[int]
    has_header: bool
    delimiter: str | None
    decimal_mark: str | None = None  # Of text that has already been read as numbers.

    @classmethod
    def of(
        cls,
        path: Path,
        header: Sequence[str] | None,
        cells: Sequence[Cells],
        lines: Sequence[int] | None = None,
        delimiter: str | None = None,
    ) -> "Table":
        lines = lines or range(1, len(cells[0]) + 1)
        columns = [
            Column(path, lines, at + 1, header[at] if header else None, own, delimiter is None)
            for at, own in enumerate(cells)
        ]
        return cls(path, columns, lines, bool(header), delimiter)

    @classmethod
    def joined(cls, path: Path, columns: list[Column]) -> "Table":
        if len({len(column.cells) for column in columns}) != 1:
            counts = ", ".join(f"{len(c.cells)} of {quoted(c.name)}" for c in columns[:8])
            raise FileError(path, f"is no table: it has {counts or 'no arrays'}")
        return cls(path, columns, columns[0].lines, True, None)

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    def has(self, name: str) -> bool:
        return self.has_header and match_key(name) in map(match_key, self.header)

    def find(self, *names: str) -> list[Column]:
        places = find_names(self.path, self.header, names, "column", numbered=not self.has_header)
        return [self.columns[place] for place in places]

    def headed(self, *patterns: re.Pattern[str]) -> list[Column]:
        return [column for column in self.columns if column.is_headed(*patterns)]

    def take(self, rows: Sequence[int]) -> "Table":
        def taken(old: Cells) -> Cells:
            return old[rows] if isinstance(old, np.ndarray) else type(old)(old[at] for at in rows)

        lines = [self.lines[row] for row in rows]
        columns = [replace(old, lines=lines, cells=taken(old.cells)) for old in self.columns]
        return replace(self, columns=columns, lines=lines)

    def ends_in_totals(self, *, needs_title: bool = False) -> bool:
        """Whether most columns of numbers end in their sum or, in a row that says so, the mean."""
        texts = (column.cells[-1] for column in self.columns if isinstance(column.cells, tuple))
        is_titled = any(_TOTAL.fullmatch(match_key(text)) for text in texts)
        if self.delimiter is None or len(self.lines) < 3 or (needs_title and not is_titled):
            return False
        columns = [x for c in self.columns if np.isfinite(x := c.numbers).all() and x.any()]
        last, sums = np.array([x[-1] for x in columns]), np.array([x[:-1].sum() for x in columns])
        if is_titled and columns:
            rounding = 0.02 * np.array([np.abs(x[:-1]).mean() for x in columns])
            gaps = np.minimum(np.abs(last - sums), np.abs(last - sums / (len(self.lines) - 1)))
            return bool(np.mean(gaps <= rounding) >= 0.5)
        n_sums = np.isclose(last, sums, rtol=1e-4, atol=0).sum()
        return len(self.lines) >= _FEWEST_UNTITLED and bool(n_sums > max(1, len(columns) / 2))

    def check_decimal_mark(self, columns: Iterable[Column], decimal: str | None) -> None:
        """Refuse numbers in which a point or a comma may be separating thousands."""
        texts = [c for c in columns if isinstance(c.cells, tuple) and not c.length]

        def cells_with(mark: str) -> Iterator[tuple[Column, int, str]]:
            for column in (column for column in texts if mark in "".join(column.cells)):
                yield from ((column, row, x) for row, x in enumerate(column.cells) if mark in x)

        first = {mark: found for mark in ".," if (found := next(cells_with(mark), None))}
        usual = decimal or self.decimal_mark
        if self.decimal_mark not in (None, usual):
            raise FileError(self.path, f"has the decimal mark {self.decimal_mark!r}, not {usual!r}")
        if usual is None and len(first) == 2:
            usual = Counter(mark for mark in first for _ in cells_with(mark)).most_common()[0][0]
        for mark, (column, row, cell) in first.items():
            if usual not in (None, mark):
                cause = f"but the file's decimal mark is {usual!r}"
                raise column.error(f"holds {quoted(cell)}, {cause}", row)
            may_group = usual is None and (mark == "," or self.delimiter == ";")
            if may_group and all(THOUSANDS.fullmatch(text) for _, _, text in cells_with(mark)):
                cause = f"holds {quoted(cell)}, where {mark!r} may mark decimals or thousands"
                fix = "state the decimal mark, or save without thousands separators"
                raise column.error(f"{cause}; {fix}", row)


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
