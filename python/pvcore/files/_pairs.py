"""Lists of pairs and trials, with each entry resolved to a sample or a person."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays
from ._errors import FileError, PathName, listed, quoted
from ._formats import open_source
from ._lookup import NameLookup
from ._pair_table import column_roles, has_unknown_header, pair_table, read_labels
from ._samples import Samples
from ._table import Table

Reference = Literal["name", "row0", "row1"]

_ROW_NUMBER = re.compile(r"\d{1,18}")


@dataclass(frozen=True, eq=False)
class PairList:
    """What a list of pairs or trials holds.

    Attributes
    ----------
    index : array of shape (n, 2)
        The rows of the two samples, from 0.
    labels : array of n bool, or None
        True for the same person.
    folds : array of n int, or None
    people : array of str, or None
        If each trial sets a person against a sample: the identities that `index[:, 0]` points into.
    notes : tuple of str
        What was decided in reading, for the user to see.
    """

    __module__ = "pvcore.files"

    index: NDArray[np.int64]
    labels: NDArray[np.bool_] | None = None
    folds: NDArray[np.int64] | None = None
    people: NDArray[np.str_] | None = None
    notes: tuple[str, ...] = ()


def read_pairs(
    path: PathName, samples: Samples, against: Samples | None = None, *, by: Reference | None = None
) -> PairList:
    """Read a list of pairs or trials, with its labels and folds if it has them.

    Parameters
    ----------
    path : path
        A table, a trial list, LFW's or CPLFW's list, or a file with the array ``pairs``.
    samples : Samples
        What the first of each pair refers to: one of these samples, or one of their identities.
    against : Samples, optional
        What the second refers to; by default `samples`.
    by : "name", "row0" or "row1", optional
        Whether the list holds names, or row numbers from 0 or from 1, where that is unclear.

    Returns
    -------
    PairList

    Examples
    --------
    >>> import pvcore
    >>> pvcore.files.write_json("faces.json", {"a.jpg": [1, 0], "b.jpg": [0, 1]})
    >>> pvcore.files.write_bytes("trials", b"b.jpg a.jpg nontarget")
    >>> trials = pvcore.files.read_pairs("trials", pvcore.files.read_samples("faces.json"))
    >>> trials.index.tolist(), trials.labels.tolist()
    ([[1, 0]], [False])
    """
    sets = samples, samples if against is None else against
    names: list[list[str]] = [[] if side.names is None else side.names.tolist() for side in sets]
    people = [] if samples.identities is None else np.unique(samples.identities).tolist()
    lookups = [NameLookup(names[0])] * 2 if against is None else list(map(NameLookup, names))
    with open_source(Path(path)) as source:
        table = pair_table(source, lookups[1])
    if (
        by is None
        and isinstance(source, Arrays)
        and np.asarray(table.columns[0]).dtype.kind in "iuf"
    ):
        by = "row1" if source.is_matlab else "row0"
    sides, label, fold = column_roles(table)
    texts = [table.text(side) for side in sides]
    counts = [len(side) for side in sets]
    claimed = None
    if (by or _reference(table, texts, lookups, counts)) == "name":
        if _names_people(set(texts[0]), lookups[0], set(people)):
            claimed = np.array(people)
            first = _by_person(table, sides[0], people)
        else:
            first = _by_name(table, sides[0], lookups[0])
        index = np.column_stack([first, _by_name(table, sides[1], lookups[1])])
    else:
        index = _by_number(table, sides, counts, by)
    notes = [f"the row {listed(table.header)} is read as a header"] * has_unknown_header(table)
    return PairList(
        index.astype(np.int64),
        None if label is None else read_labels(table, label),
        None if fold is None else _whole_numbers(table, fold, "a fold number"),
        claimed,
        tuple(notes),
    )


def _whole_numbers(table: Table, column: int, meaning: str) -> NDArray[np.int64]:
    numbers = []
    for row, text in enumerate(table.text(column)):
        if not _ROW_NUMBER.fullmatch(text):
            raise table.error(column, row, f"holds {quoted(text)}, which is not {meaning}")
        numbers.append(int(text))
    return np.array(numbers, dtype=np.int64)


def _reference(
    table: Table, texts: list[list[str]], lookups: list[NameLookup], counts: list[int]
) -> Literal["name"] | None:
    """Whether the entries are names. If not, they are row numbers."""
    entries = {(side, text) for side in (0, 1) for text in set(texts[side])}
    n_numbers = sum(bool(_ROW_NUMBER.fullmatch(text)) for _, text in entries)
    n_names = sum(bool(lookups[side].rows(text)) for side, text in entries)
    if n_names == n_numbers == len(entries) and all(
        int(text) <= counts[side] and not re.match(r"0\d", text) for side, text in entries
    ):
        cause = "the entries could be sample names or row numbers; say which"
        raise FileError(table.path, cause, table.lines[0])
    return "name" if 2 * n_numbers < len(entries) or 2 * n_names >= len(entries) else None


def _names_people(entries: set[str], lookup: NameLookup, people: set[str]) -> bool:
    return len(entries & people) > sum(len(lookup.rows(entry)) == 1 for entry in entries)


def _by_person(table: Table, column: int, people: list[str]) -> list[int]:
    places, texts = {person: place for place, person in enumerate(people)}, table.text(column)
    for row, person in enumerate(texts):
        if person not in places:
            raise table.error(column, row, f"holds {quoted(person)}, who is not enrolled")
    return [places[person] for person in texts]


def _by_name(table: Table, column: int, lookup: NameLookup) -> list[int]:
    texts = table.text(column)
    if not lookup:
        raise table.error(column, 0, f"holds {quoted(texts[0])}, but the samples have no names")
    rows = {name: lookup.rows(name) for name in dict.fromkeys(texts)}
    for name, found in rows.items():
        if len(found) != 1:
            cause = f"holds {quoted(name)}, which names {len(found) or 'none'} of the samples"
            raise table.error(column, texts.index(name), cause)
    return [rows[name][0] for name in texts]


def _by_number(
    table: Table, sides: list[int], counts: list[int], by: Reference | None
) -> NDArray[np.int64]:
    numbers = np.stack([_whole_numbers(table, side, "a row number") for side in sides], axis=1)
    if by is None and numbers.min() > 0 and (numbers < counts).all():
        cause = "the row numbers could count from 0 or from 1; say which, or use sample names"
        raise FileError(table.path, cause, table.lines[0])
    first = int(by == "row1" or (by is None and numbers.min() > 0))
    index = numbers - first
    for row, side in np.argwhere((index < 0) | (index >= counts))[:1]:
        last = counts[side] - 1 + first
        cause = f"holds {numbers[row, side]}, but the samples are {first} to {last}"
        raise table.error(sides[side], int(row), cause)
    return index
