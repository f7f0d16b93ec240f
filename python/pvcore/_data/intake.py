"""The one check of what `fit`, `score` and `calibrate` are given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import (
    Bools,
    Floats,
    Ints,
    as_labels,
    as_numbers,
    check_columns,
    column_names,
    encode_labels,
)
from .._base.warn import warn
from .checks import as_pair_labels, as_pairs, as_samples
from .labelled import LabelledData, PairData, SampleData
from .pairs import Pairs
from .repeats import count_repeats, note_repeats

_COMPARED_ROWS = 200  # Enough for a mean squared distance.
# The mean squared distance within a label, over that to other labels. It is near 1 for junk, and
# 0.3 to 0.5 for a person's face or voice embeddings.
_ONE_PERSON = 0.6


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
    if cameras is not None:
        cameras = encode_labels(as_labels(cameras, "cameras", len(samples)))[0]
    check_not_side_by_side(samples.shape, people)
    _check_identities(samples, identities, people, cameras)
    data = SampleData(samples, identities, cameras=cameras, columns=names)
    note_repeats(count_repeats(data))
    return data


def check_unlabelled(X: Any) -> LabelledData:
    """Either form of data, as if everybody in it were different."""
    names = column_names(X)
    X = _as_rows(X)
    if X.ndim >= 3:
        samples, index = as_pairs(X, "X")
        return PairData(samples, np.zeros(len(index), dtype=bool), index, columns=names)
    return SampleData(as_samples(X), np.arange(len(X), dtype=np.int64), columns=names)


def per_sample(privileged: Any, y: Any, data: LabelledData) -> Any:
    """Privileged features that were given per person, with a row for each sample of `data`.

    `y` has the identities as the user spelt them. What is not per person is returned as it is.
    """
    if isinstance(data, PairData):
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
    if not isinstance(data, PairData):
        table = as_samples(privileged, "privileged")
        if len(table) != len(data):
            raise ValueError(f"privileged has {len(table)} rows, but X has {len(data)}")
        return replace(data, privileged=table)
    table, index = as_pairs(privileged, "privileged")
    if len(index) != len(data):
        raise ValueError(f"privileged has {len(index)} pairs, but X has {len(data)}")
    if np.array_equal(index, data.index):
        return replace(data, privileged=table)
    # Each combination of a row of one table with a row of the other becomes a sample.
    joint, places = np.unique((data.index * len(table) + index).ravel(), return_inverse=True)
    rows, other_rows = np.divmod(joint, len(table))
    return replace(
        data, samples=data.samples[rows], index=places.reshape(-1, 2), privileged=table[other_rows]
    )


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


def _check_identities(
    samples: Floats, identities: Ints, people: list[Any], cameras: Ints | None
) -> None:
    if len(people) == 1:
        raise ValueError(
            f"y has only one identity (one class), {people[0]!r}: different pairs need at least two"
        )
    if len(people) == len(identities):
        raise ValueError("No identity in y has two samples, so there is no same pair")
    if cameras is not None and not cameras.any():
        raise ValueError("All samples are from one camera, so no pair is left: omit cameras")
    supplier, n_same = largest_supplier(samples, identities, cameras)
    if not n_same:
        raise ValueError("No identity is seen by two cameras, so there is no same pair")
    warn_of_junk(supplier._replace(label=people[supplier.label]), n_same)


class Supplier(NamedTuple):
    """The label with the most same pairs."""

    n_same: float
    label: Any
    looks_like_junk: bool


def largest_supplier(
    samples: Floats, identities: Ints, cameras: Ints | None
) -> tuple[Supplier, float]:
    """That label's number, and the same pairs of all. Both kinds of label are small numbers."""
    counts = np.bincount(identities)
    positives = counts * (counts - 1) / 2
    if cameras is not None:
        n_cameras = cameras.max() + 1
        views, sizes = np.unique(identities * n_cameras + cameras, return_counts=True)
        positives -= np.bincount(views // n_cameras, sizes * (sizes - 1) / 2)
    top, n_same = int(positives.argmax()), positives.sum()
    stands_out = positives[top] > n_same / 2 and counts[top] > 2 * max(np.median(counts), 2)
    is_junk = stands_out and not _is_one_person(samples, identities == top)
    return Supplier(positives[top], top, bool(is_junk)), n_same


def warn_of_junk(supplier: Supplier, n_same: float) -> None:
    if supplier.looks_like_junk and supplier.n_same > n_same / 2:
        warn(
            f"The label {supplier.label!r} supplies {supplier.n_same / n_same:.0%} of the same "
            "pairs. If it marks junk or unknown people, drop those rows"
        )


def _is_one_person(samples: Floats, chosen: Bools) -> bool:
    """Whether these samples are clearly closer to each other than to the rest, as junk is not."""
    own, rest = (
        samples[rows[:: 1 + len(rows) // _COMPARED_ROWS]].astype(np.float64)
        for rows in (np.flatnonzero(chosen), np.flatnonzero(~chosen))
    )
    spread = own.var(axis=0, ddof=1).sum()
    apart = spread + np.square(rest - own.mean(axis=0)).sum(axis=1).mean()
    return bool(0 < 2 * spread < _ONE_PERSON * apart)
