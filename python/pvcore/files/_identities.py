"""Identities from outside the feature file: from a second file, or from the samples' names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays
from ._column import Column
from ._delimited import Row, Text
from ._errors import FileError, listed, quoted, the_only
from ._features import Content
from ._formats import open_source
from ._names import BOOKKEEPING, INDEX, SAMPLE_NAME, NameLookup, as_text, match_key, unguard
from ._table import Table
from ._text_table import has_names, read_table, table_from_rows
from ._vectors import NUMBER

_PERSON = re.compile(r"(person|subject|speaker|label)s?( ?id)?")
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


def add_identity_file(content: Content, path: Path, fields: Mapping[str, str]) -> None:
    """The files are joined by the samples' names, or else by a key that both have, or by row."""
    names, count = content.labels.get("names"), len(content.features)
    lookup = NameLookup(names or ())
    with open_source(path) as table:
        if isinstance(table, Text):
            table = _from_text(table, list(fields.values()), lookup, count)
        elif isinstance(table, Arrays):
            table = _from_arrays(table, fields, content.others)
    fields = {"identities": "identity", **fields} if table.has("identity") else fields
    roles = dict(zip(fields, table.find(*fields.values()), strict=True))
    free = [c for c in table.columns if c not in roles.values() and not c.holds_vectors]
    has_spare = len(free) > ("identities" not in roles)
    if "names" not in roles and has_spare and (found := _name_column(free, lookup)):
        roles["names"] = found
    # An index is no key, as one file may have been numbered afresh.
    shared = (c for c in content.others if c.heading and not c.is_headed(INDEX))
    usable = {match_key(c.name) for c in [*free, roles.get("names")] if c and c.heading}
    keys = (column for column in shared if match_key(column.name) in usable and column.is_key)
    if not (names and "names" in roles) and len(table.columns) > 1 and (key := next(keys, None)):
        names, (roles["names"],) = key.text, table.find(key.name)
        content.notes.append(f"{path} is joined by {quoted(key.name)}")
    if table.has_header and table.header == ["0"]:
        content.notes.append(f"the first row of {path}, '0', is read as pandas' header")
    if "identities" not in roles:
        free = [column for column in free if column.name and column is not roles.get("names")]
        readings = [column for column in free if column.is_headed(_PERSON)] or free
        fix = "say which holds the identities"
        roles["identities"] = the_only(path, "the identities", readings, fix)
        if len(table.columns) > 1 + bool(names and "names" in roles):
            content.notes.append(f"the identities are {roles['identities']} of {path}")
    labels = {field: column.text for field, column in roles.items()}
    people = labels["identities"]
    if names and "names" in labels:
        rows = _join(table, labels.pop("names"), people, names)
        labels = {field: [texts[row] for row in rows] for field, texts in labels.items()}
    elif names and people != names and sorted(people) == sorted(names):
        raise FileError(path, "lists the samples' names, but no identity beside each")
    elif names and not content.has_order:
        cause = "names no samples, and they could be in the order of writing or of their names"
        raise FileError(path, f"{cause}; put each sample's name beside its identity")
    elif len(people) not in content.features.shape[: 1 + content.may_transpose]:
        raise FileError(path, f"has {len(people)} identities for {count} samples")
    elif names:
        content.notes.append(f"{path} names no samples, so it is matched row by row")
    content.labels |= labels


def _from_arrays(arrays: Arrays, fields: Mapping[str, str], keys: list[Column]) -> Table:
    """The arrays that were named, and those as long that may name the samples."""
    heading = fields.get("identities", "identity")
    people = replace(arrays.column(arrays.or_unnamed(heading)), heading=heading)
    names = ["image", "name", *(key.name for key in keys), *fields.values()]
    wanted = {match_key(name): name for name in names if arrays.has(name) and name != heading}
    others = map(arrays.column, wanted.values())
    fitting = (c for c in others if len(c.cells) == len(people.cells) or c.name in fields.values())
    return Table.joined(arrays.path, [people, *fitting])


def _from_text(text: Text, asked: list[str], lookup: NameLookup, count: int) -> Table:
    is_kaldis = text.path.name in ("utt2spk", "spk2utt")
    text = text.by_spaces_if(lambda cell: bool(lookup.rows(cell)), is_usual=is_kaldis)
    path, rows = text.path, text.rows()
    lists_samples = (len(cells) > 1 and all(map(lookup.rows, cells[1:])) for _, cells in rows)
    if "spk2utt" in path.name or (max(len(row.cells) for row in rows) > 2 and all(lists_samples)):
        pairs = [Row(line, [name, cells[0]]) for line, cells in rows for name in cells[1:]]
        if not (lookup and pairs):
            raise FileError(path, "should list each speaker's samples by name, and they need names")
        return table_from_rows(text, ["name", "identity"], pairs)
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

    if len(rows) > count + 1 and is_known_header(last := rows[-count - 1].cells) and len(last) == 1:
        rows = rows[-count - 1 :]  # Above a single column, a title looks like an identity.
    return read_table(text, rows, is_known_header, lambda cell: True)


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
    has_identities = any(1 < len(set(cells)) <= (len(cells) + 1) / 2 for cells in columns)
    return has_identities and any(map(_are_sample_names, columns))


def _are_sample_names(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(re.search(r"[\d/]", cell) for cell in cells)


def _name_column(columns: list[Column], lookup: NameLookup) -> Column | None:
    """The column that names most of the samples, or else one that is meant to name samples."""
    ranks = {}
    for column in columns:
        cells = [as_text(unguard(cell) if isinstance(cell, str) else cell) for cell in column.cells]
        is_headed, is_numeric = column.is_headed(SAMPLE_NAME), all(map(str.isdecimal, cells))
        is_unique = len(set(cells)) == len(cells)
        n_named = len({row for cell in set(cells) for row in lookup.rows(cell)})
        is_index = column.name and column.is_headed(INDEX)
        if is_numeric and not is_headed and (not is_unique or is_index):
            continue  # A camera's number, say, may be the name of a sample too.
        if n_named or (is_unique and (is_headed or (not is_numeric and _are_sample_names(cells)))):
            ranks[column] = n_named, is_headed
    return max(ranks, key=ranks.__getitem__, default=None)


def _join(table: Table, listed_names: list[str], people: list[str], names: list[str]) -> list[int]:
    """For each sample, its row of the identity file. Either side may have the shorter names."""
    if listed_names == names:
        return list(range(len(names)))
    lookup, listed_lookup = NameLookup(names), NameLookup(listed_names)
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
