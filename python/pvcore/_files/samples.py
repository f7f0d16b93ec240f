"""Feature vectors with their identities, cameras and names, from any supported file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import ARRAY_SUFFIXES, Arrays, read_arrays
from .delimited import read_rows
from .errors import file_error, listed, quoted
from .names import match_key
from .numeric import DecimalMark, as_features, check_decimal_mark, check_finite, to_numbers
from .roles import BOOKKEEPING, choose_features, choose_name_column
from .table import PARQUET_SUFFIXES, Table, find_names, read_table, table_from_rows
from .totals import ends_in_totals, without_last_row

# The name under which each field of Samples is stored, and looked for when none is given.
STORED_AS = {"identities": "identity", "cameras": "camera", "names": "image"}

Labels = dict[str, NDArray[np.str_]]  # By field of Samples.


@dataclass(frozen=True, eq=False)
class Samples:
    """One sample a row. `notes` tell the user which columns were set aside, and why."""

    features: NDArray[np.floating[Any]]
    columns: tuple[str, ...] | None = None
    identities: NDArray[np.str_] | None = None
    cameras: NDArray[np.str_] | None = None
    names: NDArray[np.str_] | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.features)


def read_samples(
    path: str | PathLike[str],
    *,
    identity: str | None = None,
    camera: str | None = None,
    name: str | None = None,
    columns: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    decimal: DecimalMark | None = None,
    array: str | None = None,
    identity_file: str | PathLike[str] | None = None,
) -> Samples:
    """Read samples from .npy, .npz, .mat, Parquet or delimited text.

    Parameters
    ----------
    identity, camera, name
        The columns or arrays that hold these, in any letter case.
    columns
        A model's feature names, matched by name; by position if the file names none.
    ignore, keep
        Columns of a table that are not features, and doubtful ones that are.
    decimal
        The decimal mark, for a table that leaves it ambiguous.
    array
        The array of features in a .npz or .mat file that has several.
    identity_file
        A second file with one row per sample. `identity`, `camera` and `name` then refer to it.
    """
    path = Path(path)
    asked = {"identities": identity, "cameras": camera, "names": name}
    fields = {field: column for field, column in asked.items() if column is not None}
    own_fields = fields if identity_file is None else {}
    if path.suffix.lower() in ARRAY_SUFFIXES:
        samples = _from_arrays(read_arrays(path, "features"), own_fields, array)
        samples = _select(path, samples, columns, ignore)
    else:
        table = read_table(path, [*own_fields.values(), *(() if columns is None else columns)])
        samples = _from_table(table, own_fields, columns, ignore, keep, decimal)
    if identity_file is not None:
        labels = _read_identity_file(Path(identity_file), fields)
        _check_counts(Path(identity_file), labels, len(samples))
        samples = _labelled(samples, labels)
    return samples


def _labelled(samples: Samples, labels: Labels) -> Samples:
    return replace(
        samples,
        identities=labels.get("identities", samples.identities),
        cameras=labels.get("cameras", samples.cameras),
        names=labels.get("names", samples.names),
    )


def _from_table(
    table: Table,
    fields: Mapping[str, str],
    columns: Sequence[str] | None,
    ignore: Sequence[str],
    keep: Sequence[str],
    decimal: DecimalMark | None,
) -> Samples:
    places = _label_columns(table, fields)
    taken = {*places.values(), *table.find(ignore)}
    values = {at: to_numbers(cells) for at, cells in enumerate(table.columns) if at not in taken}
    notes: list[str] = []
    if ends_in_totals(table, values):
        notes.append(f"row {table.lines[-1]} is not used as a sample: it totals the rows above")
        table = without_last_row(table)
        values = {at: numbers[:-1] for at, numbers in values.items()}
    if columns is not None and table.has_header:
        chosen = table.find(columns)
        for column in taken.intersection(chosen):
            cause = f"{table.describe(column)} is one of the model's features, so has no other use"
            raise file_error(table.path, cause)
    else:
        chosen, judgements = choose_features(table, values, table.find(keep))
        notes += judgements
    features = [values.pop(column) for column in chosen]
    for column, numbers in zip(chosen, features, strict=True):
        check_finite(table, column, numbers)
    check_decimal_mark(table, chosen, decimal)

    if "names" not in places and (found := choose_name_column(table, values)) is not None:
        places["names"] = found
        notes = [note for note in notes if not note.startswith(f"{table.describe(found)} ")]
    header = tuple(table.header[column] for column in chosen) if table.has_header else None
    table.find(header or ())  # A model could not match features that share a name.
    samples = Samples(as_features(np.stack(features, axis=1)), header, notes=tuple(notes))
    labels = {field: np.array(table.text(column)) for field, column in places.items()}
    return _select(table.path, _labelled(samples, labels), columns, ())


def _label_columns(table: Table, fields: Mapping[str, str]) -> dict[str, int]:
    if "identity" in map(match_key, table.header):
        fields = {"identities": "identity", **fields}
    return dict(zip(fields, table.find(list(fields.values())), strict=True))


def _from_arrays(arrays: Arrays, fields: Mapping[str, str], name: str | None) -> Samples:
    path = arrays.path
    if fields and path.suffix.lower() == ".npy":
        raise file_error(path, "holds features only; identities come from a second file")
    labels = _array_labels(arrays, fields)
    name = name or _feature_array(arrays)
    matrix = arrays.get(name)
    if matrix.ndim == 1 and path.suffix.lower() == ".npy":
        matrix = matrix[None]  # One saved embedding.
    if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "biuf":
        found = f"{quoted(name)} is {matrix.dtype} of shape {matrix.shape}"
        raise file_error(path, f"{found}, not real numbers of shape (samples, features)")
    notes = []
    counts = {len(texts) for texts in labels.values()}
    if counts == {matrix.shape[1]} != {matrix.shape[0]} and path.suffix.lower() == ".mat":
        matrix = matrix.T
        notes.append(f"{quoted(name)} is read as one sample a column, to match its labels")
    _check_counts(path, labels, len(matrix))
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        cause = f"{name}[{row}, {column}] is {matrix[row, column]}, which is not a finite number"
        raise file_error(path, cause, row + 1)
    header = tuple(arrays.text("columns")) if arrays.has("columns") else None
    if header is not None and len(header) != matrix.shape[1]:
        raise file_error(path, f"names {len(header)} columns, but has {matrix.shape[1]} features")
    return _labelled(Samples(as_features(matrix), header, notes=tuple(notes)), labels)


def _array_labels(arrays: Arrays, fields: Mapping[str, str]) -> Labels:
    present = {field: name for field, name in STORED_AS.items() if arrays.has(name)}
    return {field: np.array(arrays.text(name)) for field, name in {**present, **fields}.items()}


def _feature_array(arrays: Arrays) -> str:
    if arrays.has("features"):
        return "features"
    matrices = {
        name: array.shape
        for name, array in arrays.stored.items()
        if array is not None and array.ndim == 2 and array.dtype.kind in "iuf" and name != "pairs"
    }
    # MATLAB has no vectors, so its labels are matrices too.
    candidates = [name for name, shape in matrices.items() if min(shape) > 1] or list(matrices)
    if len(candidates) != 1:
        there = listed(candidates or list(arrays.stored)) or "none"
        raise file_error(arrays.path, f"say which array holds the features; it has {there}")
    return candidates[0]


def _select(
    path: Path, samples: Samples, columns: Sequence[str] | None, ignore: Sequence[str]
) -> Samples:
    width = samples.features.shape[1]
    if samples.columns is None:
        if ignore:
            raise file_error(path, "has no column names, so none can be ignored")
        if columns is not None and len(columns) != width:
            raise file_error(path, f"has {width} unnamed features; the model needs {len(columns)}")
        return samples
    if columns is None:
        dropped = find_names(path, samples.columns, ignore, "column")
        columns = [name for place, name in enumerate(samples.columns) if place not in dropped]
    order = find_names(path, samples.columns, columns, "column")
    unchanged = order == list(range(width))
    features = samples.features if unchanged else samples.features.take(order, axis=1)
    return replace(samples, features=features, columns=tuple(columns))


def _read_identity_file(path: Path, fields: Mapping[str, str]) -> Labels:
    suffix = path.suffix.lower()
    if suffix in ARRAY_SUFFIXES:
        return _array_labels(read_arrays(path, "identity"), {"identities": "identity", **fields})
    if fields or suffix in PARQUET_SUFFIXES:
        fields = {"identities": "identity", **fields}
        table = read_table(path, list(fields.values()))
        places = _label_columns(table, fields)
    else:
        rows, delimiter = read_rows(path, split_spaces=False)
        has_header = bool(BOOKKEEPING.fullmatch(match_key(rows[0].cells[0])))
        table = table_from_rows(path, rows, has_header, delimiter)
        if len(table.columns) > 1:
            raise file_error(path, "has several columns; say which holds the identities")
        places = {"identities": 0}
    return {field: np.array(table.text(column)) for field, column in places.items()}


def _check_counts(path: Path, labels: Labels, count: int) -> None:
    for field, texts in labels.items():
        if len(texts) != count:
            raise file_error(path, f"has {len(texts)} {field} for {count} samples")
