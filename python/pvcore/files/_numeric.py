"""Columns as numbers: with either decimal mark but never a guess, and without a row of totals."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._errors import FileError, quoted
from ._names import match_key
from ._table import Cells, Table
from ._vectors import parse_vector

DecimalMark = Literal[".", ","]

THOUSANDS = re.compile(r"[+\-\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?")
_FEWEST_UNTITLED = 6  # Among fewer rows, the last could be the sum of the rest by chance.


def to_numbers(cells: Cells) -> NDArray[Any]:
    """The values of a column, with NaN for each cell that is not a number."""
    if isinstance(cells, np.ndarray):
        return cells
    if isinstance(cells, list):
        return np.full(len(cells), np.nan)
    try:
        if "_" not in "".join(cells):
            return np.fromiter(map(float, cells), np.float64)
    except ValueError:
        pass
    return np.fromiter(map(_to_number, cells), np.float64)


def _to_number(cell: str) -> float:
    if "_" in cell:  # float() would read the file name 0001_002 as 1002.
        return np.nan
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return np.nan


def as_features(values: NDArray[Any]) -> NDArray[np.floating[Any]]:
    """float32 where that loses nothing, else float64."""
    exact = np.can_cast(values.dtype, np.float32)
    return np.ascontiguousarray(values, dtype=np.float32 if exact else np.float64)


def read_numbers(table: Table, column: int, values: NDArray[Any]) -> NDArray[Any]:
    """The `values` of a column, once they are known to be finite."""
    bad = np.flatnonzero(~np.isfinite(values))
    if bad.size:
        cell = str(table.columns[column][bad[0]])
        cause = f"holds {quoted(cell)}, which is not a finite number" if cell else "is empty"
        if 2 * bad.size > len(values):
            cause += "; if it is not a feature, ignore the column"
        raise table.error(column, int(bad[0]), cause)
    return values


def read_vectors(table: Table, column: int) -> NDArray[Any]:
    """The vectors in the cells of a column, one a row."""
    vectors: list[NDArray[Any]] = []
    for row, cell in enumerate(table.columns[column]):
        try:
            vector = parse_vector(cell)
        except (ValueError, OverflowError):
            cause = f"holds {quoted(str(cell))}, which is not a vector of numbers"
            if "..." in str(cell):
                cause = "holds a vector that was cut to '...' when printed; save it with tolist()"
            raise table.error(column, row, cause) from None
        if vector.ndim != 1 or not vector.size:
            raise table.error(column, row, "holds no vector")
        if vectors and len(vector) != len(vectors[0]):
            cause = f"has {len(vector)} values, but {len(vectors[0])} in row {table.lines[0]}"
            raise table.error(column, row, cause)
        if not np.isfinite(vector).all():
            raise table.error(column, row, "holds a value that is not a finite number")
        vectors.append(vector)
    return np.stack(vectors)


def check_decimal_mark(table: Table, columns: Sequence[int], decimal: DecimalMark | None) -> None:
    """Refuse numbers in which a point or a comma may be separating thousands."""

    def cells_with(mark: str) -> Iterator[tuple[int, int, str]]:
        for column in columns:
            cells = table.columns[column]
            if isinstance(cells, tuple) and mark in "".join(cells):
                yield from ((column, row, cell) for row, cell in enumerate(cells) if mark in cell)

    first = {mark: found for mark in ".," if (found := next(cells_with(mark), None))}
    usual = decimal or table.decimal_mark
    if table.decimal_mark not in (None, usual):
        raise FileError(table.path, f"has the decimal mark {table.decimal_mark!r}, not {usual!r}")
    if usual is None and len(first) == 2:
        counts = {mark: sum(1 for _ in cells_with(mark)) for mark in first}
        usual = max(counts, key=counts.__getitem__)
    for mark, (column, row, cell) in first.items():
        if usual is not None and mark != usual:
            cause = f"holds {quoted(cell)}, but the file's decimal mark is {usual!r}"
            raise table.error(column, row, cause)
        may_group = usual is None and (mark == "," or table.delimiter == ";")
        if may_group and all(THOUSANDS.fullmatch(text) for _, _, text in cells_with(mark)):
            cause = f"holds {quoted(cell)}, where {mark!r} may mark decimals or thousands"
            fix = "state the decimal mark, or save without thousands separators"
            raise table.error(column, row, f"{cause}; {fix}")


def ends_in_totals(table: Table, values: Mapping[int, NDArray[Any]]) -> bool:
    """Whether most columns of numbers end in their sum or, in a row that says so, their mean."""
    columns = [numbers for numbers in values.values() if np.isfinite(numbers).all()]
    columns = [numbers for numbers in columns if numbers.any()]
    if table.delimiter is None or not columns or len(table.lines) < 3:
        return False
    last = np.array([numbers[-1] for numbers in columns])
    sums = np.array([numbers[:-1].sum() for numbers in columns])
    if any(
        _TOTAL.fullmatch(match_key(cells[-1])) for cells in table.columns if type(cells) is tuple
    ):
        rounding = 0.02 * np.array([np.abs(numbers[:-1]).mean() for numbers in columns])
        means = sums / (len(table.lines) - 1)
        agree = np.minimum(np.abs(last - sums), np.abs(last - means)) <= rounding
        return bool(agree.mean() >= 0.5)
    agree = np.isclose(last, sums, rtol=1e-4, atol=0)
    return len(table.lines) >= _FEWEST_UNTITLED and bool(agree.sum() > max(1, len(agree) / 2))


def without_last_row(table: Table) -> Table:
    return replace(table, columns=[cells[:-1] for cells in table.columns], lines=table.lines[:-1])
