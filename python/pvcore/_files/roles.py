"""Which columns of a table are features, when no model says so."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import file_error
from .names import match_key
from .table import Cells, Table

# These match whole headers, as match_key spells them.
_INDEX = re.compile(r"|#|unnamed: \d+|(index )?level \d+|index|idx|row|line|no\.?|nr\.?|number")
SAMPLE_NAME = re.compile(
    r"(image|img|picture|photo|file|sample|utterance|utt) ?(name|path|file|id)?|path|name"
)
BOOKKEEPING = re.compile(
    r"(.* )?(id|pid|uid|uuid)|(identity|identities|person|subject|speaker|user|label|class|target"
    r"|camera|cam|view|session|fold|split|group|frame|track|tracklet|row|record|seq|sequence)"
    r"s? ?(id|index|idx|no\.?|nr\.?|num|number)?"
)
_TIME = re.compile(r"time ?stamp|date|date ?time")
# Meant as a number though it is not one: 1,234.5, 12%, $3, 4 kg, N/A, TRUE.
_NUMBER_LIKE = re.compile(
    r"[^\w/]{0,3}\d+([,'\u2019\s]\d+)*(\.\d+)?([,']\d+)?(\W{0,2}|\s[^\W\d]{1,3})"
    r"|-?(nan|inf)|true|false",
    re.IGNORECASE,
)


def choose_features(
    table: Table, values: Mapping[int, NDArray[Any]], keep: Collection[int]
) -> tuple[list[int], list[str]]:
    """The features among the columns in `values`, and a note on each judgement made.

    A column with any number in it is a feature unless it is known to be something else, so a bad
    cell ends in an error and not in a dropped column.
    """
    numeric = [column for column in values if np.isfinite(values[column]).any()]
    stems = Counter(_stem(table, column) for column in numeric)
    features, notes = [], []
    for column, numbers in values.items():
        stem = _stem(table, column)
        in_series = stem is not None and stems[stem] > np.isfinite(numbers).any()
        reason = None if column in keep or in_series else _why_not(table, column, numbers)
        if reason is None:
            features.append(column)
        elif reason:
            notes.append(f"{table.describe(column)} is not used as a feature: {reason}")
    if not features:
        raise file_error(table.path, "has no columns of numbers to use as features")

    whole = [column for column in features if _is_whole(values[column])]
    fractional = set(features) - set(whole)
    fractional_stems = {_stem(table, column) for column in fractional}
    for column in whole:
        stem = _stem(table, column)
        if column in keep or (stem is not None and stems[stem] > 1):
            continue
        if table.has_header:
            stands_out = len(fractional) > 1 and None not in fractional_stems
        else:
            at_edge = column in (features[0], features[-1])
            stands_out = at_edge and (len(fractional) > len(whole) or _counts_rows(values[column]))
        doubt = f"{table.describe(column)} holds only whole numbers, as an index or a label would"
        if stands_out:
            raise file_error(table.path, f"{doubt}; say whether to ignore or keep it")
        if fractional and table.has_header:
            notes.append(f"{doubt}, and is used as a feature")
    return features, notes


def choose_name_column(table: Table, others: Mapping[int, NDArray[Any]]) -> int | None:
    """Of the columns with no other use, the one that gives each sample a name of its own."""
    ranked = []
    for column, numbers in others.items():
        cells, key = table.columns[column], match_key(table.header[column])
        by_header = bool(SAMPLE_NAME.fullmatch(key))
        is_text = not isinstance(cells, np.ndarray)
        complete = all(cells) if is_text else np.isfinite(numbers).all()
        unique = len(set(cells)) == len(numbers)
        if complete and (by_header or (unique and not np.isfinite(numbers).any())):
            ranked.append((not unique, not by_header, column))
    return min(ranked)[-1] if ranked else None


def _why_not(table: Table, column: int, numbers: NDArray[Any]) -> str | None:
    """Why a column is no feature; None if it is one, and "" if there is nothing to tell."""
    cells, key = table.columns[column], match_key(table.header[column])
    finite = numbers[np.isfinite(numbers)]
    if not isinstance(cells, np.ndarray) and not any(cells):
        return "it is empty" if table.has_header and key else ""
    if _is_whole(finite):
        if _INDEX.fullmatch(key) and (key or column == 0):
            return "it is an index"
        if SAMPLE_NAME.fullmatch(key) or BOOKKEEPING.fullmatch(key):
            return "it labels the samples"
    if _TIME.fullmatch(key):
        return "it holds times"
    if not finite.size:
        return None if _looks_numeric(cells) else "it holds text"
    if not key:
        raise file_error(table.path, f"{table.describe(column)} has numbers but no name")
    if table.has_header and _counts_rows(numbers):
        return "it counts the rows"
    return None


def _stem(table: Table, column: int) -> str | None:
    """What f0, f1, f2... share; None for a name that is not numbered."""
    key = match_key(table.header[column])
    stem, numbered = re.subn(r"\d+", "", key)
    return stem if numbered and table.has_header and not _INDEX.fullmatch(key) else None


def _looks_numeric(cells: Cells) -> bool:
    return isinstance(cells, np.ndarray) or all(map(_NUMBER_LIKE.fullmatch, filter(None, cells)))


def _is_whole(numbers: NDArray[Any]) -> bool:
    return bool(np.all(np.isfinite(numbers) & (np.trunc(numbers) == numbers)))


def _counts_rows(numbers: NDArray[Any]) -> bool:
    """Whether these are consecutive whole numbers, in any order: a table may have been sorted."""
    return len(numbers) > 2 and _is_whole(numbers) and bool(np.all(np.diff(np.sort(numbers)) == 1))
