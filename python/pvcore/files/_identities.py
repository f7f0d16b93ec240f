"""Identities from outside the feature file: from a second file, or from the samples' names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._base.spelling import spelling_key
from ._arrays import Arrays
from ._delimited import Row, Text
from ._errors import FileError, listed, quoted, the_only
from ._formats import open_source
from ._names import NameLookup, as_text, match_key, unguard
from ._roles import BOOKKEEPING, INDEX, SAMPLE_NAME
from ._table import Table
from ._text_table import Clues, has_names, read_table, table_from_rows
from ._vectors import NUMBER

Labels = dict[str, list[str]]  # By field of Samples.

_RULES = {
    "folder": r"([^/]+)/[^/]+$",
    "top-folder": r"^([^/]+)/",
    "prefix": r"(?:^|/)([^/_]+)_[^/]*$",
    "stem": r"([^/]+)_[^/_]*$",
    "name": r"([^/]+?)(?:\.[A-Za-z][A-Za-z0-9]{1,4})?$",
}


def labels_from_names(names: Iterable[str], rule: str) -> NDArray[np.str_]:
    """Take an identity or a camera from each sample's name.

    Parameters
    ----------
    names : iterable of str
    rule : str
        From ``cam_a/day1/Ann_Lee_0003.jpg``, "folder" takes ``day1``, "top-folder" ``cam_a``,
        "prefix" ``Ann``, "stem" ``Ann_Lee`` and "name" ``Ann_Lee_0003``. Any other rule is a
        regular expression with one group.

    Returns
    -------
    array of str

    Examples
    --------
    >>> import pvcore
    >>> pvcore.files.labels_from_names(["0002_c1s1_000451.jpg"], "_c(.)").tolist()
    ['1']
    """
    try:
        pattern = re.compile(_RULES.get(rule, rule))
    except re.error as error:
        raise ValueError(f"{rule!r} is no regular expression: {error}") from None
    if pattern.groups != 1:
        raise ValueError(f"{rule!r} is not {', '.join(_RULES)} or an expression with one (group)")
    labels = []
    for name in map(str, names):
        found = pattern.search(name.replace("\\", "/") if rule in _RULES else name)
        if not (found and found[1]):
            raise ValueError(f"the rule {rule!r} finds nothing in {quoted(name)}")
        labels.append(found[1])
    return np.array(labels, dtype=np.str_)


def read_identity_file(
    path: Path,
    fields: Mapping[str, str],
    names: list[str] | None,
    keys: Labels,
    count: int,
    *,
    has_order: bool,
) -> tuple[Labels, list[str]]:
    """The labels of `count` samples, and notes.

    The files are joined by the samples' names, or else by one of `keys` that both have, or by row.
    """
    lookup = NameLookup(names or ())
    with open_source(path) as source:
        if isinstance(source, Text):
            table = _from_text(source, list(fields.values()), lookup, count)
        else:
            table = _from_arrays(source, fields, keys) if isinstance(source, Arrays) else source
    places = dict(zip(fields, table.find(list(fields.values())), strict=True))
    if "identities" not in places and table.has("identity"):
        (places["identities"],) = table.find(["identity"])
    if "names" not in places and (found := _name_column(table, places, lookup)) is not None:
        places["names"] = found
    notes = []
    if not (names and "names" in places) and (key := _shared_key(table, places, keys)):
        names, lookup = keys[key], NameLookup(keys[key])
        (places["names"],) = table.find([key])
        notes.append(f"{path} is joined by {quoted(key)}")
    if table.has_header and table.header == ["0"]:
        notes.append(f"the first row of {path}, '0', is read as the header that pandas writes")
    if "identities" not in places:
        places["identities"] = _identity_column(table, places)
        if len(table.columns) > 2 or (len(table.columns) == 2 and not names):
            notes.append(f"the identities are {table.describe(places['identities'])} of {path}")
    labels = {field: table.text(column) for field, column in places.items()}
    if names and "names" in labels:
        rows = _join(table, labels.pop("names"), labels["identities"], names, lookup)
        labels = {field: [texts[row] for row in rows] for field, texts in labels.items()}
    elif names:
        if labels["identities"] != names and sorted(labels["identities"]) == sorted(names):
            raise FileError(path, "lists the samples' names, but no identity beside each")
        if not has_order:
            cause = "names no samples, and they could be in the order of writing or of their names"
            raise FileError(path, f"{cause}; put each sample's name beside its identity")
        notes.append(f"{path} names no samples, so it is matched row by row")
    return labels, notes


def look_alikes(identities: Iterable[str]) -> list[str]:
    """A note on two identities that are probably one person, typed in two ways."""
    seen: dict[tuple[str, ...], str] = {}
    for identity in dict.fromkeys(identities):
        if (first := seen.setdefault(spelling_key(identity), identity)) != identity:
            return [f"{quoted(first)} and {quoted(identity)} look alike, but count as two people"]
    return []


def _shared_key(table: Table, places: Mapping[str, int], keys: Labels) -> str | None:
    """An index is no key, as one file may have been numbered afresh."""
    shared = [key for key in keys if table.has(key) and not INDEX.fullmatch(match_key(key))]
    taken = {column for kind, column in places.items() if kind != "names"}
    free = [key for key in shared if len(table.columns) > 1 and table.find([key])[0] not in taken]
    return free[0] if free else None


def _from_arrays(arrays: Arrays, fields: Mapping[str, str], keys: Labels) -> Table:
    stored = {"identity": arrays.or_unnamed("identity")} if "identities" not in fields else {}
    stored |= {name: name for name in ("camera", "image", "name", *keys) if arrays.has(name)}
    stored |= {name: name for name in fields.values()}
    texts = {name: arrays.text(array) for name, array in stored.items()}
    count = len(texts[fields.get("identities", "identity")])
    header = [name for name in texts if len(texts[name]) == count or name in fields.values()]
    for name in header:
        if len(texts[name]) != count:
            raise FileError(arrays.path, f"has {len(texts[name])} of {quoted(name)}, not {count}")
    return Table(arrays.path, header, [np.array(texts[n]) for n in header], range(1, count + 1))


def _from_text(text: Text, asked: list[str], lookup: NameLookup, count: int) -> Table:
    is_kaldis = text.path.name in ("utt2spk", "spk2utt")
    text = text.by_spaces_if(lambda cell: bool(lookup.rows(cell)), is_usual=is_kaldis)
    path, rows = text.path, text.rows()
    lists_samples = (len(cells) > 1 and all(map(lookup.rows, cells[1:])) for _, cells in rows)
    if "spk2utt" in path.name or (max(len(row.cells) for row in rows) > 2 and all(lists_samples)):
        if not lookup:
            raise FileError(path, "lists each speaker's samples by name, but the samples have none")
        pairs = [Row(line, [name, cells[0]]) for line, cells in rows for name in cells[1:]]
        return table_from_rows(path, [Row(1, ["name", "identity"]), *pairs], True, text.delimiter)
    is_one_column = not (asked or "utt2" in path.name or _has_sample_column(rows, lookup))
    if text.delimiter == " " and is_one_column:  # Ann Lee is one name.
        text = replace(text, delimiter="\t")
        rows = text.rows()

    def is_known_header(cells: list[str]) -> bool:
        if any(map(lookup.rows, cells)) and cells != ["", "0"]:
            return False
        if asked and not any(map(str.isdecimal, asked)):
            return has_names(cells, asked)
        keys = map(match_key, cells)
        if any(BOOKKEEPING.fullmatch(key) or SAMPLE_NAME.fullmatch(key) for key in keys):
            return len(cells) == 1 or len(rows) != count or has_names(cells, ["identity"])
        is_spare = len(rows) == count + 1 and cells is rows[0].cells
        return cells == ["", "0"] or (is_spare and (cells == ["0"] or _stands_out(rows)))

    return read_table(path, rows, text.delimiter, Clues(is_known_header, lambda cell: True))


def _stands_out(rows: list[Row]) -> bool:
    """Whether the first row has a word above numbers, or the only value that is not repeated."""
    for first, *rest in zip(*(row.cells for row in rows), strict=False):
        if NUMBER.fullmatch(first) or first in rest:
            continue
        if all(map(NUMBER.fullmatch, rest)) or min(Counter(rest).values()) > 1:
            return True
    return False


def _has_sample_column(rows: list[Row], lookup: NameLookup) -> bool:
    """Whether words between spaces are columns, of which one lists samples."""
    if len(rows[-1].cells) > 1 and any(map(lookup.rows, rows[-1].cells)):
        return True
    columns = list(zip(*(row.cells for row in rows[1:]), strict=False))
    return any(map(_are_sample_names, columns)) and any(map(_are_identities, columns))


def _are_sample_names(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(re.search(r"[\d/]", cell) for cell in cells)


def _are_identities(cells: Sequence[str]) -> bool:
    return 1 < len(set(cells)) <= (len(cells) + 1) / 2


def _free_columns(table: Table, places: Mapping[str, int]) -> dict[int, list[str]]:
    return {
        at: [as_text(unguard(cell) if isinstance(cells, tuple) else cell) for cell in cells]
        for at, cells in enumerate(table.columns)
        if at not in places.values() and not isinstance(cells, list)
    }


def _name_column(table: Table, places: Mapping[str, int], lookup: NameLookup) -> int | None:
    """The column that names most of the samples, or else one that is meant to name samples."""
    free = _free_columns(table, places)
    if len(free) <= ("identities" not in places):
        return None
    ranked = []
    for at, cells in free.items():
        key = match_key(table.header[at])
        is_headed, is_numeric = bool(SAMPLE_NAME.fullmatch(key)), all(map(str.isdecimal, cells))
        is_unique = len(set(cells)) == len(cells)
        n_named = len({row for cell in set(cells) for row in lookup.rows(cell)})
        if is_numeric and not is_headed and (not is_unique or (key and INDEX.fullmatch(key))):
            continue  # A camera's number, say, may be the name of a sample too.
        if n_named or (is_unique and (is_headed or (not is_numeric and _are_sample_names(cells)))):
            ranked.append((n_named, is_headed, -at))
    return -max(ranked)[-1] if ranked else None


def _identity_column(table: Table, places: Mapping[str, int]) -> int:
    free = {table.describe(at): at for at in _free_columns(table, places) if table.header[at]}
    return the_only(table.path, "the identities", free, "say which holds the identities")


def _join(
    table: Table, listed_names: list[str], people: list[str], names: list[str], lookup: NameLookup
) -> list[int]:
    """For each sample, its row of the identity file. Either side may have the shorter names."""
    if listed_names == names:
        return list(range(len(names)))
    listed_lookup = NameLookup(listed_names)
    shortened = {
        rows[0]: at for at, name in enumerate(listed_names) if len(rows := lookup.rows(name)) == 1
    }
    joined = []
    for sample, name in enumerate(names):
        rows = listed_lookup.rows(name) or ([shortened[sample]] if sample in shortened else [])
        if not rows:
            cause = f"has no row for the sample {quoted(name)}; it has {listed(listed_names, 2)}"
            raise FileError(table.path, cause)
        if other := next((row for row in rows if people[row] != people[rows[0]]), None):
            cause = f"gives the sample {quoted(name)} a second identity"
            raise FileError(table.path, cause, table.lines[other])
        joined.append(rows[0])
    return joined
