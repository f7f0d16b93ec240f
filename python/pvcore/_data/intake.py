"""The one check of what `fit`, `score` and `calibrate` are given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Ints, as_labels, as_numbers, check_columns, column_names, encode_labels
from .._base.warn import warn
from .checks import as_pair_labels, as_pairs, as_samples
from .labelled import LabelFindings, LabelledData, PairData, SampleData
from .pairs import Pairs


def check_data(
    X: Any,
    y: Any,
    cameras: Any = None,
    width: int | None = None,
    columns: Sequence[str] | None = None,
) -> LabelledData:
    """Check either form of labelled data, as every `fit` does.

    Parameters
    ----------
    X, y
        Samples and their identities, or pairs and their labels. There must be both same and
        different pairs. A sample that repeats another of its person exactly is in no pair.
    cameras : array, optional
        The camera of each sample.
    width, columns : int and list of str, optional
        The number of features to expect, and their names.

    Returns
    -------
    SampleData or PairData
        Identities and cameras are numbered by first appearance, and pair labels are bool.
    """
    names = column_names(X)
    check_columns(names, columns, "X")
    X = _as_rows(X)
    if y is None:
        raise ValueError("This requires y to be passed, but the target y is None")
    if X.ndim >= 3:
        if cameras is not None:
            raise ValueError("cameras goes with identity labels: omit it for listed pairs")
        samples, index = as_pairs(X, "X", width)
        same, classes = as_pair_labels(y, "y", len(index))
        return PairData(samples, same, index, columns=names, classes=classes)

    samples = as_samples(X, "X", width)
    identities, people = encode_labels(as_labels(y, "y", len(samples)))
    data = SampleData(samples, identities, cameras=_camera_codes(cameras, X), columns=names)
    check_not_side_by_side(samples.shape, people)
    _check_identities(data, people)
    return data


def check_unlabelled(X: Any, cameras: Any = None) -> LabelledData:
    """Either form of data, as if everybody in it were different."""
    names = column_names(X)
    X = _as_rows(X)
    if X.ndim >= 3:
        samples, index = as_pairs(X, "X")
        return PairData(samples, np.zeros(len(index), dtype=bool), index, columns=names)
    people = np.arange(len(X), dtype=np.int64)
    return SampleData(as_samples(X), people, cameras=_camera_codes(cameras, X), columns=names)


def _camera_codes(cameras: Any, X: Any) -> Ints | None:
    return None if cameras is None else encode_labels(as_labels(cameras, "cameras", len(X)))[0]


def per_sample(privileged: Any, y: Any, data: LabelledData) -> Any:
    """Privileged features that were given per person, with a row for each sample of `data`.

    `y` has the identities as the user spelt them. What is not per person is returned as it is.
    """
    if data.listed is not None:
        if isinstance(privileged, Mapping):
            raise ValueError("privileged per person needs identities, which listed pairs lack")
        return privileged
    people = encode_labels(as_labels(y, "y"))[1]  # in the order of the numbers in data.y
    table: Any
    if isinstance(privileged, Mapping):
        keys, table = list(privileged), [np.atleast_1d(row) for row in privileged.values()]
    else:
        table = as_numbers(privileged, "privileged")
        if table.ndim == 1:
            table = table[:, None]
        if table.ndim != 2 or len(table) == len(data):
            return table
        keys = _row_names(privileged) or (sorted(people) if len(table) == len(people) else [])
        if not keys:
            raise ValueError(
                f"privileged has {len(table)} rows, but X has {len(data)}, of {len(people)} people"
            )
    rows = {key: row for row, key in enumerate(keys)}
    if len(rows) < len(keys):
        raise ValueError("privileged is not per sample, but names a person in more than one row")
    if missing := [person for person in people if person not in rows]:
        raise ValueError(f"privileged is not per sample, but has no row for {missing[0]!r} of y")
    places = np.array([rows[person] for person in people])
    return as_numbers(table, "privileged")[places[data.y]]


def _row_names(table: Any) -> list[Any]:
    """A data frame's index, unless it is just row numbers."""
    index: Any = getattr(table, "index", None)
    is_named = hasattr(index, "dtype") and (index.name is not None or index.dtype.kind not in "iu")
    return list(index) if is_named else []


def with_privileged(data: LabelledData, privileged: Any) -> LabelledData:
    """The data, with privileged features that were given in the form of its X."""
    if data.listed is None:
        table = as_samples(privileged, "privileged")
        if len(table) != len(data):
            raise ValueError(f"privileged has {len(table)} rows, but X has {len(data)}")
        return replace(data, privileged=table)
    table, index = as_pairs(privileged, "privileged")
    if len(index) != len(data):
        raise ValueError(f"privileged has {len(index)} pairs, but X has {len(data)}")
    if np.array_equal(index, data.listed):
        return replace(data, privileged=table)
    # Each combination of a row of one table with a row of the other becomes a sample.
    joint, places = np.unique((data.listed * len(table) + index).ravel(), return_inverse=True)
    rows, other_rows = np.divmod(joint, len(table))
    joined: dict[str, Any] = {"samples": data.samples[rows], "index": places.reshape(-1, 2)}
    return replace(data, privileged=table[other_rows], **joined)


def _as_rows(X: Any) -> Pairs | NDArray[Any]:
    rows = X if isinstance(X, Pairs) else as_numbers(X, "X")
    if rows.shape[:1] == (0,):
        raise ValueError(f"X is empty: it has shape {rows.shape}")
    return rows


def check_not_side_by_side(given: tuple[int, ...], people: list[Any]) -> None:
    n, width = given
    shape = f"({n}, 2, {width // 2 if width % 2 == 0 else 'd'})"
    advice = f"X must be Pairs or have shape (n, 2, d), here {shape}, not {given}"
    if all(isinstance(label, bool | np.bool_) for label in people):
        raise ValueError(f"y is bool, which labels pairs, so {advice}")
    if set(people) in ({0, 1}, {-1, 1}):
        warn(f"y was read as two identities, {sorted(people)}. If it labels pairs, {advice}")


def _check_identities(data: SampleData, people: list[Any]) -> None:
    if len(people) == 1:
        raise ValueError(
            f"y has only one identity (one class), {people[0]!r}: different pairs need at least two"
        )
    if len(people) == len(data):
        raise ValueError("No identity in y has two samples, so there is no same pair")
    if data.cameras is not None and not data.cameras.any():
        raise ValueError("All samples are from one camera, so no pair is left: omit cameras")
    n_repeats, n_same, n_junk_pairs, junk_row = _core.label_findings(data.dataset())
    if not n_same:
        raise ValueError("No identity is seen by two cameras, so there is no same pair")
    LabelFindings(n_repeats, n_same, n_junk_pairs, people[data.y[junk_row]]).warn()
