"""Lists of pairs and trials, with each entry resolved to a sample or a person."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays
from ._column import Column
from ._errors import FileError, PathName, listed, quoted, unclear
from ._formats import open_source
from ._names import NameLookup
from ._pair_table import call_sides, column_roles, has_unknown_header, pair_table, read_labels
from ._samples import Samples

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
    lookups = [NameLookup(names[0])] * 2 if against is None else list(map(NameLookup, names))
    with open_source(Path(path)) as source:
        table = pair_table(source, lookups[1])
    (first, second), label, fold = column_roles(table)
    is_typed = isinstance(first.cells, np.ndarray) and first.cells.dtype.kind in "iuf"
    if by is None and isinstance(source, Arrays) and is_typed:
        by = "row1" if source.is_matlab else "row0"
    counts, people = [len(side) for side in sets], None
    if by in ("name", "person") or (by is None and _holds_names([first, second], lookups, counts)):
        identities = [] if samples.identities is None else samples.identities.tolist()
        if by == "person" or _names_people(first, lookups[0], identities, by):
            people = np.unique(identities)
            places = {person: place for place, person in enumerate(people.tolist())}
            rows = first.decode(lambda person: places.get(person, "who is not enrolled"))
        else:
            rows = _by_name(first, lookups[0])
        second = _with_sides(second, call_sides(table), lookups[1])
        index = np.column_stack([rows, _by_name(second, lookups[1])])
    else:
        index = _by_number([first, second], counts, by)
    notes = (f"the row {listed(table.header)} is read as a header",) * has_unknown_header(table)
    labels = None if label is None else read_labels(label)
    return PairList(index, labels, None if fold is None else _numbers(fold, "fold"), people, notes)


def _numbers(column: Column, kind: str) -> NDArray[np.int64]:
    cause = f"which is not a {kind} number"
    return column.decode(lambda text: int(text) if _ROW_NUMBER.fullmatch(text) else cause)


def _holds_names(sides: list[Column], lookups: list[NameLookup], counts: list[int]) -> bool:
    """If the entries are not names, they are row numbers."""
    entries = {(side, text) for side in (0, 1) for text in set(sides[side].text)}
    n_numbers = sum(bool(_ROW_NUMBER.fullmatch(text)) for _, text in entries)
    n_names = sum(bool(lookups[side].rows(text)) for side, text in entries)
    are_rows = (int(text) <= counts[side] and not re.match(r"0\d", text) for side, text in entries)
    if n_names == n_numbers == len(entries) and all(are_rows):
        raise unclear(sides[0].path, "the entries", ["sample names", "row numbers"])
    return 2 * n_numbers < len(entries) or 2 * n_names >= len(entries)


def _names_people(column: Column, lookup: NameLookup, people: list[str], by: str | None) -> bool:
    """`people` has the identity of each sample."""
    counts, rows = Counter(people), {entry: lookup.rows(entry) for entry in sorted({*column.text})}
    n_people, n_samples = len(rows.keys() & counts), sum(len(own) == 1 for own in rows.values())
    for entry, found in rows.items() if by is None and n_people == n_samples == len(rows) else ():
        if counts[entry] > 1 or people[found[0]] != entry:  # Else the two are one.
            raise unclear(column.path, quoted(entry), ["a person", "a sample"])
    return n_people > n_samples


def _with_sides(segments: Column, sides: list[str], lookup: NameLookup) -> Column:
    """Each side of a call is a sample of its own, such as `call_a` or `call-A`."""
    trials, names, sides_of = list(zip(segments.text, sides, strict=False)), {}, dict[str, str]()
    for segment, side in dict.fromkeys(trials):
        forms = (f"{segment}{mark}{end}" for mark in "_-:" for end in (side, side.upper()))
        name = names[segment, side] = next(filter(lookup.rows, forms), segment)
        if sides_of.setdefault(name, side) != side:
            fix = f"name them as in {quoted(f'{name}_{side}')}"
            raise FileError(segments.path, f"tests both sides of {quoted(name)}; {fix}")
    cells = tuple(names[trial] for trial in trials)
    return replace(segments, cells=cells, is_typed=True) if cells else segments


def _by_name(column: Column, lookup: NameLookup) -> NDArray[np.int64]:
    def row(name: str) -> int | str:
        if len(found := lookup.rows(name)) == 1:
            return found[0]
        cause = f"which names {len(found) or 'none'} of the samples"
        return cause if lookup else "but the samples have no names"

    return column.decode(row)


def _by_number(sides: list[Column], counts: list[int], by: str | None) -> NDArray[np.int64]:
    numbers = np.column_stack([_numbers(side, "row") for side in sides])
    if by is None and numbers.min() > 0 and (numbers < counts).all():
        raise unclear(sides[0].path, "the row numbers", ["from 0", "from 1"])
    first = int(by == "row1" or (by is None and numbers.min() > 0))
    index = numbers - first
    for row, side in np.argwhere((index < 0) | (index >= counts))[:1]:
        span = f"{first} to {counts[side] - 1 + first}"
        raise sides[side].error(f"holds {numbers[row, side]}, but the samples are {span}", int(row))
    return index
