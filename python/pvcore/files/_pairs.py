"""Lists of pairs and trials, with each entry resolved to a sample or a person."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays
from ._errors import FileError, PathName, listed, quoted, the_only
from ._formats import open_source
from ._names import NameLookup
from ._pair_table import column_roles, has_unknown_header, pair_table, read_labels
from ._samples import Samples
from ._table import Table

Reference = Literal["name", "person", "row0", "row1"]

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
    by : "name", "person", "row0" or "row1", optional
        Whether the list holds samples' names, a person and a name, or row numbers from 0 or from
        1, where that is unclear.

    Returns
    -------
    PairList

    Examples
    --------
    >>> import pathlib, pvcore
    >>> _ = pathlib.Path("faces.json").write_text('{"a.jpg": [1, 0], "b.jpg": [0, 1]}')
    >>> _ = pathlib.Path("trials").write_text("b.jpg a.jpg nontarget")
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
    if by in ("name", "person") or (by is None and _holds_names(table, texts, lookups, counts)):
        if by == "person" or _names_people(table, set(texts[0]), lookups[0], samples, by):
            claimed = np.array(people)
            first = _by_person(table, sides[0], people)
        else:
            first = _by_name(table, sides[0], texts[0], lookups[0])
        second = _by_name(table, sides[1], _with_sides(table, texts[1], lookups[1]), lookups[1])
        index = np.column_stack([first, second])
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


def _holds_names(
    table: Table, texts: list[list[str]], lookups: list[NameLookup], counts: list[int]
) -> bool:
    """If the entries are not names, they are row numbers."""
    entries = {(side, text) for side in (0, 1) for text in set(texts[side])}
    n_numbers = sum(bool(_ROW_NUMBER.fullmatch(text)) for _, text in entries)
    n_names = sum(bool(lookups[side].rows(text)) for side, text in entries)
    readings = {"sample names": True, "row numbers": False}
    if n_names == n_numbers == len(entries) and all(
        int(text) <= counts[side] and not re.match(r"0\d", text) for side, text in entries
    ):
        return the_only(table.path, "the entries", readings, "say which")
    return 2 * n_numbers < len(entries) or 2 * n_names >= len(entries)


def _names_people(
    table: Table, entries: set[str], lookup: NameLookup, samples: Samples, by: Reference | None
) -> bool:
    identities = [] if samples.identities is None else samples.identities.tolist()
    counts, rows = Counter(identities), {entry: lookup.rows(entry) for entry in sorted(entries)}
    n_people, n_samples = len(entries & set(counts)), sum(len(r) == 1 for r in rows.values())
    for entry, found in rows.items() if by is None and n_people == n_samples == len(rows) else ():
        if counts[entry] > 1 or identities[found[0]] != entry:  # Else the two are one.
            return the_only(
                table.path, quoted(entry), {"a person": True, "a sample": False}, "say which"
            )
    return n_people > n_samples


def _with_sides(table: Table, segments: list[str], lookup: NameLookup) -> list[str]:
    """Each side of a call is a sample of its own, such as `call_a` or `call-A`."""
    sides, names, sides_of = table.sides(), {}, dict[str, str]()
    for segment, side in dict.fromkeys(zip(segments, sides, strict=False)):
        forms = (f"{segment}{mark}{end}" for mark in "_-:" for end in (side, side.upper()))
        name = names[segment, side] = next(filter(lookup.rows, forms), segment)
        if sides_of.setdefault(name, side) != side:
            cause = (
                f"tests both sides of {quoted(name)}; name them as in {quoted(f'{name}_{side}')}"
            )
            raise FileError(table.path, cause)
    return [names[trial] for trial in zip(segments, sides, strict=False)] or segments


def _by_person(table: Table, column: int, people: list[str]) -> list[int]:
    places, texts = {person: place for place, person in enumerate(people)}, table.text(column)
    for row, person in enumerate(texts):
        if person not in places:
            raise table.error(column, row, f"holds {quoted(person)}, who is not enrolled")
    return [places[person] for person in texts]


def _by_name(table: Table, column: int, texts: list[str], lookup: NameLookup) -> list[int]:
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
        the_only(table.path, "the row numbers", {"from 0": 0, "from 1": 1}, "say which")
    first = int(by == "row1" or (by is None and numbers.min() > 0))
    index = numbers - first
    for row, side in np.argwhere((index < 0) | (index >= counts))[:1]:
        last = counts[side] - 1 + first
        cause = f"holds {numbers[row, side]}, but the samples are {first} to {last}"
        raise table.error(sides[side], int(row), cause)
    return index
