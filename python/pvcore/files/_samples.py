"""Feature vectors with their identities, cameras and names, from any supported file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import FileError, PathName
from ._features import Content, Request, read_content
from ._identities import labels_from_names, look_alikes, read_identity_file
from ._kaldi import find_speaker_file
from ._numeric import DecimalMark, as_features
from ._table import find_names

_FEWEST_TRANSPOSED = 4  # Fewer labels could be as many as the features by chance.


@dataclass(frozen=True, eq=False)
class Samples:
    """What a feature file holds. It can be given to any model as `X`, and brings its column names.

    Attributes
    ----------
    features : array of shape (n, d)
        float32 where that loses nothing, or else float64.
    columns : tuple of d str, or None
    identities, cameras, names, groups : arrays of n str, or None
    notes : tuple of str
        What was set aside or decided in reading, for the user to see.
    """

    __module__ = "pvcore.files"

    features: NDArray[np.floating[Any]]
    columns: tuple[str, ...] | None = None
    identities: NDArray[np.str_] | None = None
    cameras: NDArray[np.str_] | None = None
    names: NDArray[np.str_] | None = None
    groups: NDArray[np.str_] | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.features)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.features, dtype) if copy else np.asarray(self.features, dtype)

    def select(self, rows: NDArray[Any]) -> "Samples":
        """The samples at these indices, or where this mask is true.

        Parameters
        ----------
        rows : array of int or bool

        Returns
        -------
        Samples
        """
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)


def read_samples(
    path: PathName,
    *,
    identity: str | None = None,
    camera: str | None = None,
    name: str | None = None,
    group: str | None = None,
    identity_file: PathName | None = None,
    identity_from: str | None = None,
    camera_from: str | None = None,
    array: str | None = None,
    columns: Sequence[str] | None = None,
    n_features: int | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    decimal: DecimalMark | None = None,
) -> Samples:
    r"""Read samples from a table, an array file, JSON, Kaldi's files or a folder.

    Parameters
    ----------
    path : path
        The end of its name gives the format.
    identity, camera, name, group : str, optional
        The columns or arrays that hold these, in any letter case.
    identity_file : path, optional
        A second file with the labels, such as ``utt2spk``; the four names above then refer to it.
        It is joined by name if both files name their samples, and else row by row.
    identity_from, camera_from : str, optional
        Rules of `labels_from_names`.
    array : str, optional
        The array, or the column of vectors, that holds the features; "*" for all arrays.
    columns : sequence of str, optional
        A model's feature names, matched by name; by position if the file names none.
    n_features : int, optional
        A model's width. Any other is refused.
    ignore, keep : sequence of str
        Columns of a table that are not features, and doubtful ones that are.
    decimal : "." or ",", optional
        The decimal mark, for a table that leaves it open.

    Returns
    -------
    Samples

    Examples
    --------
    >>> import pathlib, pvcore
    >>> _ = pathlib.Path("staff.csv").write_text("person,f0,f1\nann,0.5,1.5\nbo,2.5,0.5")
    >>> samples = pvcore.files.read_samples("staff.csv", identity="person")
    >>> samples.features.shape, samples.identities.tolist()
    ((2, 2), ['ann', 'bo'])
    """
    path = Path(path)
    if identity_file is None and identity_from is None:
        identity_file = find_speaker_file(path)
    asked = {"identities": identity, "cameras": camera, "names": name, "groups": group}
    fields = {field: column for field, column in asked.items() if column is not None}
    columns = None if columns is None else list(columns)
    request = Request(fields, identity_file is not None, array, columns, ignore, keep, decimal)
    content = read_content(path, request)
    if identity_file is not None:
        _add_identity_file(content, Path(identity_file), fields)
    width = n_features if columns is None else len(columns)
    _orient(content, width)
    labels = {field: np.array(texts) for field, texts in content.labels.items()}
    for field, rule in ("identities", identity_from), ("cameras", camera_from):
        if rule is not None:
            labels[field] = _apply_rule(path, labels, rule)
    features, header = _select_columns(path, content, columns, width)
    notes = content.notes + (
        look_alikes(labels["identities"].tolist()) if "identities" in labels else []
    )
    return Samples(as_features(features), header, notes=tuple(notes), **labels)


def _add_identity_file(content: Content, path: Path, fields: Mapping[str, str]) -> None:
    elsewhere = {field: name for field, name in fields.items() if field not in content.found}
    count = len(content.features)
    names = content.labels.get("names")
    labels, notes = read_identity_file(
        path, elsewhere, names, content.keys, count, has_order=content.has_order
    )
    n_labels = len(labels["identities"])
    if n_labels != count and not _labels_columns(content, n_labels):
        raise FileError(path, f"has {n_labels} identities for {count} samples")
    content.labels |= labels
    content.notes += notes


def _labels_columns(content: Content, n_labels: int) -> bool:
    """Whether so many labels must belong to the columns, and not to the rows."""
    n_rows, n_columns = content.features.shape
    is_telling = content.is_matlab or n_labels >= _FEWEST_TRANSPOSED
    return content.may_transpose and is_telling and n_labels == n_columns != n_rows


def _orient(content: Content, width: int | None) -> None:
    """Read one sample a column, if only that agrees with the labels or with the model."""
    n_rows, n_columns = content.features.shape
    counts = {len(texts) for texts in content.labels.values()}
    if counts:
        reason, in_columns = "labels", all(_labels_columns(content, count) for count in counts)
    else:
        is_usual = content.may_transpose and (content.is_matlab or n_columns == 1)
        reason, in_columns = "model", is_usual and n_rows == width != n_columns
    if in_columns:
        content.features = content.features.T
        content.notes.append(f"each column is read as a sample, to match the {reason}")
    for field, texts in content.labels.items():
        if len(texts) != len(content.features):
            raise FileError(
                content.path, f"has {len(texts)} {field} for {len(content.features)} samples"
            )


def _apply_rule(path: Path, labels: Mapping[str, NDArray[np.str_]], rule: str) -> NDArray[np.str_]:
    if "names" not in labels:
        raise FileError(
            path, f"has no sample names for the rule {rule!r}; say which column has them"
        )
    try:
        return labels_from_names(labels["names"], rule)
    except ValueError as error:
        raise FileError(path, str(error)) from None


def _select_columns(
    path: Path, content: Content, columns: Sequence[str] | None, width: int | None
) -> tuple[NDArray[Any], tuple[str, ...] | None]:
    features, header = content.features, content.header
    if header is not None and columns is not None:
        order = find_names(path, header, columns, "column")
        unchanged = order == list(range(len(header)))
        return features if unchanged else features.take(order, axis=1), tuple(columns)
    if width is not None and features.shape[1] != width:
        kind = "unnamed features" if header is None else "features"
        raise FileError(path, f"has {features.shape[1]} {kind}; the model needs {width}")
    return features, None if header is None else tuple(header)
