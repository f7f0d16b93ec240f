"""Columns of text as numbers, with either decimal mark but never a guess between them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .errors import quoted
from .table import Cells, Table

DecimalMark = Literal[".", ","]

_THOUSANDS = re.compile(r"[+\-\u2212]?[1-9]\d{0,2}[.,]\d{3}")


def to_numbers(cells: Cells) -> NDArray[Any]:
    """The values of a column, with NaN for each cell that is not a number."""
    if isinstance(cells, np.ndarray):
        return cells
    try:
        if "_" not in cells.packed:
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


def check_finite(table: Table, column: int, values: NDArray[Any]) -> None:
    bad = np.flatnonzero(~np.isfinite(values))
    if bad.size:
        cell = str(list(table.columns[column])[bad[0]])
        cause = f"holds {quoted(cell)}, which is not a finite number" if cell else "is empty"
        if 2 * bad.size > len(values):
            cause += "; if it is not a feature, ignore the column"
        raise table.error(column, bad[0], cause)


def check_decimal_mark(table: Table, columns: Sequence[int], decimal: DecimalMark | None) -> None:
    """Refuse numbers in which a point or a comma may be separating thousands."""

    def cells_with(mark: str) -> Iterator[tuple[int, int, str]]:
        for column in columns:
            cells = table.columns[column]
            if not isinstance(cells, np.ndarray) and mark in cells.packed:
                yield from ((column, row, cell) for row, cell in enumerate(cells) if mark in cell)

    first = {mark: found for mark in ".," if (found := next(cells_with(mark), None))}
    usual: str | None = decimal
    if usual is None and len(first) == 2:
        counts = {mark: sum(1 for _ in cells_with(mark)) for mark in first}
        usual = max(counts, key=counts.__getitem__)
    for mark, (column, row, cell) in first.items():
        if usual is not None and mark != usual:
            cause = f"holds {quoted(cell)}, but the file's decimal mark is {usual!r}"
            raise table.error(column, row, cause)
        may_group = usual is None and (mark == "," or table.delimiter == ";")
        if may_group and all(_THOUSANDS.fullmatch(text) for _, _, text in cells_with(mark)):
            cause = f"holds {quoted(cell)}, where {mark!r} may mark decimals or thousands"
            fix = "state the decimal mark, or save without thousands separators"
            raise table.error(column, row, f"{cause}; {fix}")
