"""Feature vectors with their identities, cameras and names, from any supported file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._base.spelling import spelling_key
from ._delimited import Text
from ._errors import FileError, PathName, quoted
from ._features import Content, Request, read_content
from ._formats import open_source
from ._identities import add_identity_file, labels_from_names
from ._table import find_names
from ._text_table import read_feature_table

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
    decimal: Literal[".", ","] | None = None,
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
    if identity_file is None and identity_from is None:  # A Kaldi folder has its own.
        identity_file = next(filter(Path.is_file, [path / "utt2spk", path / "spk2utt"]), None)
    asked = {"identities": identity, "cameras": camera, "names": name, "groups": group}
    fields = {field: column for field, column in asked.items() if column is not None}
    columns = None if columns is None else list(columns)
    with open_source(path) as source:
        if isinstance(source, Text):
            expected = [*(() if identity_file else fields.values()), *(columns or ())]
            source = read_feature_table(source, list(fields.values()), expected)
        own = fields
        if identity_file is not None:  # A name, camera or group may be in either file.
            own = {f: n for f, n in own.items() if source.has(n) and not n.isdecimal()}
            own.pop("identities", None)
        content = read_content(source, Request(own, array, ignore, keep, columns, decimal))
    del source  # A table is as large as the features, which are copied once more.
    if identity_file is not None:
        elsewhere = {field: name for field, name in fields.items() if field not in own}
        add_identity_file(content, Path(identity_file), elsewhere)
    width = n_features if columns is None else len(columns)
    features, header = _oriented(path, content, width), content.header
    if header is not None and columns is not None:
        if (order := find_names(path, header, columns, "column")) != list(range(len(header))):
            features = features.take(order, axis=1)
        header = columns
    elif width is not None and features.shape[1] != width:
        kind = "unnamed features" if header is None else "features"
        raise FileError(path, f"has {features.shape[1]} {kind}; the model needs {width}")
    labels = {field: np.array(texts) for field, texts in content.labels.items()}
    for field, rule in ("identities", identity_from), ("cameras", camera_from):
        try:
            labels |= {} if rule is None else {field: labels_from_names(labels["names"], rule)}
        except (KeyError, ValueError) as error:
            cause = f"has no sample names for the rule {rule!r}; say which column has them"
            raise FileError(path, str(error) if "names" in labels else cause) from None
    notes = content.notes + _look_alikes(labels.get("identities", np.empty(0)).tolist())
    dtype = np.float32 if np.can_cast(features.dtype, np.float32) else np.float64
    features = np.ascontiguousarray(features, dtype)
    return Samples(features, tuple(header) if header else None, notes=tuple(notes), **labels)


def _oriented(path: Path, content: Content, width: int | None) -> NDArray[Any]:
    """The features, with a sample in each column if only that fits the labels or the model."""
    features, (n_rows, n_columns) = content.features, content.features.shape
    if counts := {len(texts) for texts in content.labels.values()}:
        fits = counts == {n_columns} and (content.is_matlab or n_columns >= _FEWEST_TRANSPOSED)
    else:
        fits = n_rows == width and (content.is_matlab or n_columns == 1)
    if content.may_transpose and fits and n_rows != n_columns:
        features, reason = features.T, "labels" if counts else "model"
        content.notes.append(f"each column is read as a sample, to match the {reason}")
    for field, texts in content.labels.items():
        if len(texts) != len(features):
            raise FileError(path, f"has {len(texts)} {field} for {len(features)} samples")
    return features


def _look_alikes(identities: list[str]) -> list[str]:
    """A note on two identities that are probably one person, typed in two ways."""
    seen: dict[tuple[str, ...], str] = {}
    for identity in dict.fromkeys(identities):
        if (first := seen.setdefault(spelling_key(identity), identity)) != identity:
            return [f"{quoted(first)} and {quoted(identity)} look alike, but count as two people"]
    return []
