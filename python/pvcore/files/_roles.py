"""Which columns of a table are features, when no model says so."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._column import Column
from ._errors import FileError, listed
from ._names import BOOKKEEPING, INDEX, LONGEST_NAME, SAMPLE_NAME
from ._vectors import NUMBER, VECTOR_HEADER

_TIME = re.compile(r"time ?stamp|date|date ?time")
_STRUCTURE = re.compile(r"[\[{].*[\]}]", re.DOTALL)
_ENCODED = re.compile(r"[\w+/=\\\n-]{32,}|b['\"].{16,}")  # Base64, hex, or Python's bytes.
# Meant as a number though it is not one: 1,234.5, 12%, $3, 4 kg, N/A, TRUE, tensor(0.5).
_NUMBER_LIKE = re.compile(
    r"([^\w/]{0,3}|tensor\(-?)\d+([,'\u2019\s]\d+)*(\.\d+)?([,']\d+)?(\W{0,2}|\s[^\W\d]{1,3})"
    r"|-?(nan|inf)|true|false",
    re.IGNORECASE,
)
# Beside an embedding, these many values are something else: the corners of a box in numbered
# columns, or a face's five landmarks and its pose in one cell.
_LONGEST_STRAY_RUN = 4
_LONGEST_STRAY_VECTOR = 16
_STRAY_RATIO = 4  # How many times longer a run of numbered columns must be, to be the embedding.


def choose_features(
    path: Path, columns: list[Column], keep: Collection[Column]
) -> tuple[list[Column], list[str]]:
    """The features among these columns, and a note on each judgement made.

    A column with any number in it is a feature unless it is known to be something else, so a bad
    cell ends in an error and not in a dropped column.
    """
    numeric = {column for column in columns if np.isfinite(column.numbers).any()}
    stems = Counter(column.stem for column in numeric)
    unused = {}
    for column in columns:
        in_series = column.stem is not None and stems[column.stem] > (column in numeric)
        if not (column in keep or column.length or in_series) and (reason := _why_not(column)):
            unused[column] = reason
    strays = _strays([column for column in columns if column not in unused])
    unused |= {stray: "it is not part of the feature vector" for stray in strays.difference(keep)}
    features = [column for column in columns if column not in unused]
    aside = [c for c in columns if c in unused and (c.heading or unused[c] != "it is empty")]
    notes = [f"{column} is not used as a feature: {unused[column]}" for column in aside]
    _refuse_unread_vectors(aside, features)
    if not features:
        raise FileError(path, "has no columns of numbers to use as features")
    if len(features) > 1 and any(column.length for column in features):
        joined = listed([column.name for column in features])
        notes.append(f"the columns {joined} are joined; to use one alone, give it as the array")
    return features, notes + _doubt_whole_numbers([c for c in features if not c.length], keep)


def _why_not(column: Column) -> str | None:
    """Why a column is no feature, if it is none."""
    cells, finite = column.cells, column.numbers[np.isfinite(column.numbers)]
    if isinstance(cells, tuple) and not any(cells):
        return "it is empty"
    if _is_whole(finite) and column.is_headed(INDEX) and (column.name or column.number == 1):
        return "it is an index"
    if _is_whole(finite) and column.is_headed(SAMPLE_NAME, BOOKKEEPING):
        return "it labels the samples"
    if column.is_headed(_TIME):
        return "it holds times"
    if not finite.size:
        is_text = isinstance(cells, tuple) and not all(map(_NUMBER_LIKE.fullmatch, {*cells} - {""}))
        return "it holds text" if is_text else None
    if not column.name:
        raise column.error("has numbers but no name")
    return "it counts the rows" if column.heading and _counts_rows(column.numbers) else None


def _refuse_unread_vectors(unused: list[Column], features: list[Column]) -> None:
    """Measurements must not pass for the features because the vectors are in an unknown form."""
    if sum(column.length or 1 for column in features) > _LONGEST_STRAY_VECTOR:
        return
    kinds = {"" if column.length else column.stem for column in features}
    is_one_vector = len(kinds) == 1 and None not in kinds
    for column in unused:
        if (VECTOR_HEADER.search(column.name) or not is_one_vector) and _is_code(column):
            cause = "seems to hold the vectors, in a form such as base64 that pvcore does not read"
            raise column.error(f"{cause}; save them as lists of numbers, or ignore the column")


def _is_code(column: Column) -> bool:
    """Whether it holds long runs of bytes, or many numbers within some other structure."""
    cells = column.cells
    if not isinstance(cells, tuple) or column.length or column.is_headed(SAMPLE_NAME, BOOKKEEPING):
        return False
    if _ENCODED.fullmatch(first := next(filter(None, cells), "")):
        return bool(VECTOR_HEADER.search(column.name)) or len({*map(len, cells)} - {0}) == 1
    return bool(_STRUCTURE.fullmatch(first) and NUMBER.findall(first)[_LONGEST_STRAY_VECTOR:])


def _strays(columns: list[Column]) -> set[Column]:
    """The few measurements beside an embedding: a detector's score, a box, an age."""
    loose = {column for column in columns if not column.length}
    longest = max([len(loose), *(column.length for column in columns)])
    short = {c for c in columns if 0 < c.length < min(longest, _LONGEST_STRAY_VECTOR + 1)}
    if len(loose) < longest:
        return short | loose
    runs = Counter[str | None](column.stem for column in loose if column.stem is not None)
    most = min(_LONGEST_STRAY_RUN, max(runs.values(), default=0) // _STRAY_RATIO)
    apart = {column for column in loose if runs.get(column.stem, 1) <= most}
    return short | apart if 2 * len(apart) < len(loose) else short


def _doubt_whole_numbers(features: list[Column], keep: Collection[Column]) -> list[str]:
    """Refuse whole numbers that stand out among the features, and note any others."""
    stems = Counter(column.stem for column in features)
    whole = [column for column in features if _is_whole(column.numbers)]
    fractional = Counter(column.stem for column in set(features).difference(whole))
    notes, doubt = [], "holds only whole numbers, as an index or a label would"
    for column in whole:
        if column in keep or (column.stem is not None and stems[column.stem] > 1):
            continue
        stands_out = fractional.total() > 1 and None not in fractional
        if column.heading is None and column in (features[0], features[-1]):
            stands_out = fractional.total() > len(whole) or _counts_rows(column.numbers)
        if stands_out:
            raise column.error(f"{doubt}; say whether to ignore or keep it")
        if fractional and column.heading:
            notes.append(f"{column} {doubt}, and is used as a feature")
    return notes


def choose_name_column(others: list[Column]) -> Column | None:
    """Of the columns with no other use, the one that gives each sample a name of its own."""
    ranks = {}
    for column in others:
        cells, is_number = column.cells, np.isfinite(column.numbers)
        if column.length or (isinstance(cells, tuple) and _is_no_name(column)):
            continue
        by_header, is_unique = column.is_headed(SAMPLE_NAME), len(set(cells)) == len(cells)
        is_complete = all(cells) if isinstance(cells, tuple) else is_number.all()
        if is_complete and (by_header or (is_unique and not is_number.any())):
            ranks[column] = is_unique, by_header
    return max(ranks, key=ranks.__getitem__, default=None)


def _is_no_name(column: Column) -> bool:
    is_long = max(map(len, column.cells)) > LONGEST_NAME and not column.is_headed(SAMPLE_NAME)
    is_vector = VECTOR_HEADER.search(column.name) and _is_code(column)
    return bool(is_long or is_vector or all(map(_STRUCTURE.fullmatch, column.cells)))


def _is_whole(numbers: NDArray[Any]) -> bool:
    return bool(np.all(np.isfinite(numbers) & (np.trunc(numbers) == numbers)))


def _counts_rows(numbers: NDArray[Any]) -> bool:
    """Whether these are consecutive whole numbers, in any order: a table may have been sorted."""
    return len(numbers) > 2 and _is_whole(numbers) and bool(np.all(np.diff(np.sort(numbers)) == 1))
