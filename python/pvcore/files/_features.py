"""The features and the labels within one file, be it a table or named arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import EVERY_ARRAY, UNNAMED, Arrays
from ._column import Column
from ._errors import FileError
from ._names import as_text, match_key, numbered
from ._roles import choose_features, choose_name_column
from ._table import Table, find_names
from ._vectors import vectors_in

# The array in which each field of Samples is stored, and looked for when none is named.
STORED_AS = {"identities": "identity", "cameras": "camera", "names": "image"}


@dataclass(frozen=True)
class Request:
    """The arguments of `read_samples` that bear on the feature file."""

    fields: dict[str, str]  # The column or array of each field of Samples that was named.
    array: str | None
    ignore: Sequence[str]
    keep: Sequence[str]
    columns: Sequence[str] | None = None
    decimal: str | None = None


@dataclass
class Content:
    features: NDArray[Any]
    header: list[str] | None
    labels: dict[str, list[str]]  # By field of Samples.
    others: list[Column]  # Unused. An identity file may share one, such as `id`.
    notes: list[str]
    may_transpose: bool
    is_matlab: bool = False
    has_order: bool = True


def assign_columns(
    table: Table, request: Request
) -> tuple[list[Column], dict[str, Column], list[Column], list[str]]:
    """The features, the labels by field, the other columns that are not ignored, and notes."""
    fields = ({"identities": "identity"} if table.has("identity") else {}) | request.fields
    labels = dict(zip(fields, table.find(*fields.values()), strict=True))
    taken = {*labels.values(), *table.find(*request.ignore)}
    free = [column for column in table.columns if column not in taken]
    chosen, notes = _named_features(table, free, request), list[str]()
    for column in taken.intersection(chosen):
        raise column.error("is a feature, so has no other use")
    if not chosen:
        chosen, notes = choose_features(table.path, free, set(table.find(*request.keep)))
    taken.update(chosen)
    return chosen, labels, [column for column in free if column not in taken], notes


def feature_names(columns: list[Column]) -> list[str] | None:
    """The values of a lone vector have no names, nor have those of a table without a header."""
    if columns[0].heading is None or (len(columns) == 1 and columns[0].length):
        return None
    return [name for column in columns for name in numbered(column.name, column.length)]


def feature_matrix(columns: list[Column]) -> NDArray[Any]:
    # Writing down the columns of a wide matrix is far slower than transposing.
    blocks = [column.values().T for column in columns]
    return (np.vstack(blocks) if blocks[1:] else np.atleast_2d(blocks[0])).T


def read_content(table: Table | Arrays, request: Request) -> Content:
    if isinstance(table, Arrays):
        return _from_arrays(table, request)
    notes = []
    if table.ends_in_totals():
        notes.append(f"row {table.lines[-1]} is not used as a sample: it totals the rows above")
        table = table.take(range(len(table.lines) - 1))
    chosen, named, others, judgements = assign_columns(table, request)
    first = chosen[0]
    vectors = list(map(vectors_in, first.cells)) if type(first.cells) is list else []
    if len(chosen) == 1 and any(own[1:] for own in vectors):
        table = table.take([row for row, own in enumerate(vectors) for _ in own])
        cells = [vector for own in vectors for vector in own]
        table.columns[first.number - 1] = replace(first, lines=table.lines, cells=cells)
        chosen, named, others, judgements = assign_columns(table, request)
        judgements.append(f"each vector in {first} is read as a sample")
    features, header = feature_matrix(chosen), feature_names(chosen)
    table.check_decimal_mark(chosen, request.decimal)
    if header is not None:  # A model could not tell twins apart.
        find_names(table.path, header, header, "column")
    if "names" not in named and (naming := choose_name_column(others)):
        named["names"] = naming
        judgements = [note for note in judgements if not note.startswith(f"{naming} ")]
    labels = {kind: column.text for kind, column in named.items()}
    is_bare = not (table.has_header or labels or any(column.length for column in table.columns))
    return Content(features, header, labels, others, notes + judgements, is_bare)


def _named_features(table: Table, free: list[Column], request: Request) -> list[Column]:
    """The columns that the user or the model names as the features, if any."""
    if request.array is not None and table.has(request.array):
        return table.find(request.array)
    if request.columns is None or not table.has_header:
        return []
    within = {match_key(name): c for c in free if c.length for name in numbered(c.name, c.length)}
    vectors = {within[key]: None for key in map(match_key, request.columns) if key in within}
    loose = [name for name in request.columns if match_key(name) not in within]
    if within and not vectors and not table.has(loose[0]):
        return []  # The values in a cell have no names, so they are matched by position.
    return [*vectors, *table.find(*loose)]


def _from_arrays(arrays: Arrays, request: Request) -> Content:
    path = arrays.path
    if request.fields and (arrays.is_keyed or list(arrays.entries) == [UNNAMED]):
        raise FileError(path, "holds features only; labels come from a second file, or from names")
    fields = {kind: name for kind, name in STORED_AS.items() if arrays.has(name)}
    fields |= request.fields
    name = request.array or arrays.feature_array(is_labelled=bool(fields))
    header = arrays.column("columns").text if arrays.has("columns") else None
    if name is None or name == EVERY_ARRAY:
        features, keys = arrays.stack(several_rows=name is not None)
        content = Content(features, header, {"names": keys.text}, [], [], False)
        content.has_order = arrays.has_order
    else:
        features, others = arrays.matrix(name), arrays.beside(name, [*fields.values(), "columns"])
        labels = {kind: arrays.column(array).text for kind, array in fields.items()}
        content = Content(features, header, labels, others, [], header is None, arrays.is_matlab)
        # As in a table, the only text without repeats names the samples too.
        naming = [column for column in others if match_key(column.name) == "name"]
        naming = naming or [c for c in others if isinstance(c.cells, tuple) and c.is_key]
        if len(naming) == 1 and "names" not in labels:
            counts, cells = features.shape[: 1 + arrays.is_matlab], naming[0].cells
            if len(cells) in counts and all(map(as_text, cells)):
                labels["names"] = naming[0].text
            else:  # It may hold the name of the data set, say.
                content.notes.append(f"the samples are not named: {naming[0]} lacks some of them")
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        cell = f"{name}[{row}, {column}]" if name else f"{keys.text[row]}[{column}]"
        cause = f"{cell} is {features[row, column]}, which is not a finite number"
        raise FileError(path, cause, int(row) + 1)
    if header is not None and len(header) != features.shape[1]:
        raise FileError(path, f"names {len(header)} columns, but has {features.shape[1]} features")
    if request.ignore and header is None:
        raise FileError(path, "has no column names, so none can be ignored")
    if request.ignore and header is not None and request.columns is None:
        dropped = find_names(path, header, request.ignore, "column")
        content.features = np.delete(features, dropped, axis=1)
        content.header = np.delete(header, dropped).tolist()
    return content
