"""The features and the labels within one file, be it a table or named arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import EVERY_ARRAY, UNNAMED, Arrays
from ._delimited import Text
from ._errors import FileError, quoted
from ._formats import open_source
from ._identities import Labels
from ._names import match_key, numbered
from ._numeric import (
    DecimalMark,
    check_decimal_mark,
    ends_in_totals,
    read_numbers,
    read_vectors,
    to_numbers,
    without_last_row,
)
from ._roles import choose_features, choose_name_column
from ._table import Table, find_names
from ._text_table import read_feature_table
from ._vectors import vectors_in

# The array in which each field of Samples is stored, and looked for when none is named.
STORED_AS = {"identities": "identity", "cameras": "camera", "names": "image"}


@dataclass(frozen=True)
class Request:
    """The arguments of `read_samples` that bear on the feature file."""

    fields: Mapping[str, str]  # The column or array of each field of Samples that was named.
    has_identity_file: bool
    array: str | None
    columns: Sequence[str] | None
    ignore: Sequence[str]
    keep: Sequence[str]
    decimal: DecimalMark | None

    def fields_in(self, source: Table | Arrays) -> dict[str, str]:
        """With an identity file, a name, camera or group may be on either side."""
        if not self.has_identity_file:
            return dict(self.fields)
        return {
            kind: name
            for kind, name in self.fields.items()
            if kind != "identities" and not name.isdecimal() and source.has(name)
        }


@dataclass
class Content:
    path: Path
    features: NDArray[Any]
    header: list[str] | None
    labels: Labels
    found: set[str]  # The named fields that this file has.
    notes: list[str]
    may_transpose: bool
    is_matlab: bool = False
    has_order: bool = True
    # Unused columns or arrays without repeats, such as `id`, which an identity file may share.
    keys: Labels = field(default_factory=dict)


def read_content(path: Path, request: Request) -> Content:
    with open_source(path) as source:
        if isinstance(source, Arrays):
            return _from_arrays(source, request)
    if isinstance(source, Text):
        labels = list(request.fields.values())
        expected = [*(() if request.has_identity_file else labels), *(request.columns or ())]
        source = read_feature_table(source, labels, expected)
    return _from_table(source, request)


def _from_table(table: Table, request: Request) -> Content:
    found = request.fields_in(table)
    fields = {"identities": "identity", **found} if table.has("identity") else found
    places = dict(zip(fields, table.find(list(fields.values())), strict=True))
    taken = {*places.values(), *table.find(request.ignore)}
    values = {at: to_numbers(cells) for at, cells in enumerate(table.columns) if at not in taken}
    notes: list[str] = []
    if ends_in_totals(table, values):
        notes.append(f"row {table.lines[-1]} is not used as a sample: it totals the rows above")
        table = without_last_row(table)
        values = {at: numbers[:-1] for at, numbers in values.items()}
    lengths = {at: length for at in values if (length := table.vector_length(at))}
    chosen = _named_features(table, request, lengths)
    for column in taken.intersection(chosen):
        raise FileError(table.path, f"{table.describe(column)} is a feature, so has no other use")
    if not chosen:
        chosen, judgements = choose_features(table, values, table.find(request.keep))
        notes += judgements
    cells = table.columns[chosen[0]]
    if len(chosen) == 1 and isinstance(cells, list) and any(vectors_in(c)[1:] for c in cells):
        content = _from_table(_with_a_row_for_each_vector(table, chosen[0]), request)
        content.notes.append(f"each vector in {table.describe(chosen[0])} is read as a sample")
        return content
    blocks = [
        read_vectors(table, at).T if at in lengths else read_numbers(table, at, values[at])
        for at in chosen
    ]
    # Writing down the columns of a wide matrix is far slower than transposing.
    features = (np.vstack(blocks) if blocks[1:] else np.atleast_2d(blocks[0])).T
    check_decimal_mark(table, [at for at in chosen if at not in lengths], request.decimal)

    others = {at: values[at] for at in sorted(values.keys() - set(chosen))}
    if "names" not in places and (naming := choose_name_column(table, others)) is not None:
        places["names"] = naming
        notes = [note for note in notes if not note.startswith(f"{table.describe(naming)} ")]
    header = None
    if table.has_header and not (len(chosen) == 1 and lengths.keys() >= set(chosen)):
        header = [name for at in chosen for name in _feature_names(table, at, lengths)]
        find_names(table.path, header, header, "column")  # A model could not tell twins apart.
    labels = {kind: table.text(column) for kind, column in places.items()}
    is_bare = not (table.has_header or lengths or labels)
    spare = [table.header[at] for at in others if table.has_header and request.has_identity_file]
    keys = _without_repeats(spare, lambda name: table.text(*table.find([name])))
    return Content(table.path, features, header, labels, set(found), notes, is_bare, keys=keys)


def _with_a_row_for_each_vector(table: Table, column: int) -> Table:
    listed = list(map(vectors_in, table.columns[column]))
    rows = [row for row, vectors in enumerate(listed) for _ in vectors]
    columns = [
        cells[rows] if isinstance(cells, np.ndarray) else type(cells)(cells[row] for row in rows)
        for cells in table.columns
    ]
    columns[column] = [vector for vectors in listed for vector in vectors]
    return replace(table, columns=columns, lines=[table.lines[row] for row in rows])


def _feature_names(table: Table, column: int, lengths: Mapping[int, int]) -> list[str]:
    name = table.header[column]
    return numbered(name, lengths[column]) if column in lengths else [name]


def _named_features(table: Table, request: Request, lengths: Mapping[int, int]) -> list[int]:
    """The columns that the user or the model names as the features, if any."""
    if request.array is not None and table.has(request.array):
        return table.find([request.array])
    if request.columns is None or not table.has_header:
        return []
    within = {match_key(name): at for at in lengths for name in _feature_names(table, at, lengths)}
    vectors = {within[key]: None for key in map(match_key, request.columns) if key in within}
    loose = [name for name in request.columns if match_key(name) not in within]
    if lengths and not vectors and not table.has(loose[0]):
        return []  # The values in a cell have no names, so they are matched by position.
    return [*vectors, *table.find(loose)]


def _from_arrays(arrays: Arrays, request: Request) -> Content:
    path, found = arrays.path, request.fields_in(arrays)
    if found and (arrays.is_keyed or list(arrays.entries) == [UNNAMED]):
        raise FileError(path, "holds features only; labels come from a second file, or from names")
    fields = {kind: name for kind, name in STORED_AS.items() if arrays.has(name)} | found
    name = request.array or arrays.feature_array(is_labelled=bool(fields))
    notes: list[str] = []
    keys: Labels = {}
    if name is None or name == EVERY_ARRAY:
        features, names = arrays.stack(several_rows=name is not None)
        labels = {"names": names}
    else:
        features = arrays.matrix(name)
        labels = {kind: arrays.text(array) for kind, array in fields.items()}
        keys = _without_repeats(arrays.beside(name, [*fields.values(), "columns"]), arrays.text)
        if "names" not in labels:
            labels |= _optional_names(arrays, features, keys, notes)
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        cell = f"{name}[{row}, {column}]" if name else f"{labels['names'][row]}[{column}]"
        cause = f"{cell} is {features[row, column]}, which is not a finite number"
        raise FileError(path, cause, int(row) + 1)
    header = arrays.text("columns") if arrays.has("columns") else None
    if header is not None and len(header) != features.shape[1]:
        raise FileError(path, f"names {len(header)} columns, but has {features.shape[1]} features")
    if request.ignore and header is None:
        raise FileError(path, "has no column names, so none can be ignored")
    if request.ignore and header is not None and request.columns is None:
        dropped = set(find_names(path, header, request.ignore, "column"))
        features = np.delete(features, list(dropped), axis=1)
        header = [column for at, column in enumerate(header) if at not in dropped]
    may_transpose = header is None and name not in (None, EVERY_ARRAY)
    layout = may_transpose, arrays.is_matlab, arrays.has_order or name not in (None, EVERY_ARRAY)
    return Content(path, features, header, labels, set(found), notes, *layout, keys)


def _without_repeats(names: Iterable[str], read: Callable[[str], list[str]]) -> Labels:
    found = {}
    for name in names:
        with suppress(FileError):  # Nobody asked for it, so a gap in it is no fault.
            if len(texts := read(name)) == len(set(texts)) > 1:
                found[name] = texts
    return found


def _optional_names(
    arrays: Arrays, features: NDArray[Any], keys: Labels, notes: list[str]
) -> Labels:
    """The array `name` or, as in a table, the only text without repeats."""
    if not arrays.has("name"):
        texts = [keys[name] for name in keys if not arrays.entries[name].is_numeric]
        return {"names": texts[0]} if len(texts) == 1 else {}
    try:  # It may also hold the name of the data set, say.
        names = arrays.text("name")
    except FileError as error:
        notes.append(f"the samples are not named: {error.cause}")
        return {}
    is_complete = len(names) == len(features) or (arrays.is_matlab and len(names) in features.shape)
    if not is_complete:
        notes.append(f"the samples are not named: {quoted('name')} has {len(names)} values")
    return {"names": names} if is_complete else {}
