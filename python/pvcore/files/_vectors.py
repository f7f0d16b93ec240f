"""A whole vector in one cell, as programs print it: `[1, 2]`, `[1 2]`, `array([1., 2.])`, `1 2`."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

NUMBER = re.compile(r"[+\-\u2212]?(\d+([.,]\d+|\.)?|[.,]\d+)([eE][+-]?\d+)?")
_CALL = re.compile(
    r"\b(np\.|numpy\.)?(array|tensor|float\d\d)\(|, ?(dtype|device|grad_fn)=.*", re.S
)
_FEWEST_BARE = 4  # Without brackets, fewer numbers could be a date or 1,234,567.


def vector_length(cell: Any) -> int:
    """How many numbers a cell holds, even if some are missing; 0 if it is no vector."""
    if not isinstance(cell, str):
        values = _flat(cell)
        first = values[0] if len(values) else None
        is_number = isinstance(first, int | float | np.number) or NUMBER.fullmatch(str(first))
        return len(values) if is_number else 0
    words = _split(cell)
    is_bracketed = cell.endswith(("]", ")", "}"))
    if len(words) < (2 if is_bracketed else _FEWEST_BARE):
        return 0
    is_numeric = all(
        NUMBER.fullmatch(word) or word in ("nan", "inf", "-inf", "...") for word in words
    )
    return len(words) if is_numeric else 0


def parse_vector(cell: Any) -> NDArray[Any]:
    """The numbers in a cell. Anything else raises ValueError."""
    if not isinstance(cell, str):
        vector = np.asarray(_flat(cell))
        if vector.dtype.kind == "U":  # Some programs write their numbers as strings.
            return vector.astype(np.float64)
        if vector.dtype.kind not in "iuf":
            raise ValueError("not numbers")
        return vector
    words = _split(cell)
    try:
        return np.array(words, np.float64)
    except ValueError:
        return np.array([word.replace(",", ".") for word in words], np.float64)


def _flat(values: Any) -> Any:
    while isinstance(values, list | np.ndarray):
        if len(values) != 1 or not isinstance(values[0], list | np.ndarray):
            return values
        values = values[0]
    return []


def _split(cell: str) -> list[str]:
    if "(" in cell:
        cell = _CALL.sub("", cell).replace(")", "")
    cell = cell.strip("[](){} \t\r\n")
    # A comma is a separator before a space, or if there is no other. Else it marks decimals.
    if ";" in cell:
        return [word.strip() for word in cell.split(";")]
    words = cell.split()
    if len(words) == 1 or (words and words[0].endswith(",")):
        return [word.strip() for word in cell.split(",")]
    return words
