"""The one input check: either form of data, as the core takes it."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import (
    Bools,
    Floats,
    Ints,
    as_floats,
    as_labels,
    as_numbers,
    check_columns,
    check_finite,
    column_names,
    encode_labels,
)
from ._pairs import Pairs

_is_muted = ContextVar("is_muted", default=False)


@contextmanager
def muted() -> Iterator[None]:
    """Silence `warn` in this thread alone, which `warnings.catch_warnings` cannot do."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into the package."""
    if _is_muted.get():
        return
    level, frame = 2, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pvcore."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_if_unsupported(far: float | None, n_impostors: int) -> None:
    if far and far * n_impostors < 1 - 1e-9:
        warn(
            f"A FAR of {far:g} needs at least {np.ceil((1 - 1e-9) / far):.0f} negative "
            f"(impostor) pairs, but there are {n_impostors}: the true rate may be higher"
        )


def _check_width(shape: tuple[int, ...], name: str, width: int | None) -> None:
    if shape[-1] == 0:
        raise ValueError(
            f"{name} is empty: 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    if width is not None and shape[-1] != width:
        raise ValueError(
            f"{name} has {shape[-1]} features, but pvcore is expecting {width} features as input"
        )


def as_samples(
    X: Any, name: str = "X", width: int | None = None, columns: Sequence[str] | None = None
) -> Floats:
    """A finite (m, d) table, perhaps of no rows. `width` and `columns` are those of a model."""
    array = X if isinstance(X, Pairs) else as_numbers(X, name)
    if width is not None and array.shape == (0,):
        return np.empty((0, width))
    if isinstance(array, Pairs) or array.ndim != 2:
        hint = ". Reshape your data: one sample x is x[None]" if array.ndim == 1 else ""
        raise ValueError(f"{name} must have shape (samples, features), not {array.shape}{hint}")
    _check_width(array.shape, name, width)
    check_columns(column_names(X), columns, name)
    samples = as_floats(array)
    check_finite(samples, name)
    return samples


def as_pairs(
    X: Any,
    name: str = "pairs",
    width: int | None = None,
    columns: Sequence[str] | None = None,
    *,
    check_values: bool = True,
) -> tuple[Floats, Ints]:
    """A table of just the samples referred to, and an (n, 2) index into it; n may be 0.

    The core checks values too. Without `check_values` that is left to it, which saves a pass and
    any copy, but a bad row is then numbered as in the table.
    """
    array = X if isinstance(X, Pairs) else as_numbers(X, name)
    if width is not None and array.shape == (0,):
        array = np.empty((0, 2, width))
    if array.ndim != 3 or array.shape[1] != 2:
        raise ValueError(
            f"{name} must be Pairs or have shape (n, 2, {width or 'd'}), not {array.shape}"
        )
    _check_width(array.shape, name, width)
    if not isinstance(array, Pairs):
        stacked = as_floats(array)
        if check_values:
            check_finite(stacked, name)
        index = np.arange(2 * len(stacked), dtype=np.int64).reshape(-1, 2)
        return stacked.reshape(-1, stacked.shape[2]), index

    check_columns(array.columns, columns, name)
    if array.other is not None:
        first, left = _referred_rows(array.X, array.index[:, 0], f"{name}.X")
        second, right = _referred_rows(array.other, array.index[:, 1], f"{name}.other")
        return np.concatenate([first, second]), np.column_stack([left, right + len(first)])
    if (
        not check_values
        and array.X.dtype in (np.float32, np.float64)
        and array.X.flags.c_contiguous
    ):
        return as_floats(array.X), array.index
    return _referred_rows(array.X, array.index, name)


def _referred_rows(table: NDArray[Any], index: Ints, name: str) -> tuple[Floats, Ints]:
    used = np.zeros(len(table), dtype=bool)
    used[index] = True
    rows = np.flatnonzero(used)
    samples = as_floats(table if len(rows) == len(table) else table[rows])
    check_finite(samples, name, rows)
    return samples, (np.cumsum(used, dtype=np.int64) - 1)[index]


def as_pair_labels(y: Any, name: str = "y", length: int | None = None) -> tuple[Bools, list[Any]]:
    """Which pairs are the same person; and the labels in use for [different, same]."""
    labels = as_labels(y, name, length)
    if len(labels) == 0:
        raise ValueError(f"{name} is empty")
    found = encode_labels(labels)[1] if labels.dtype == object else np.unique(labels).tolist()
    if len(found) == 1 and found[0] in (-1, 0, 1):
        raise ValueError(
            f"{name} has only one class, {found[0]!r}: both same and different pairs are needed"
        )
    if set(found) not in ({0, 1}, {-1, 1}):
        raise ValueError(
            f"Pair labels must have two values (bool, 0/1 or -1/+1), but {name} has "
            f"{len(found)}: {', '.join(map(repr, found[:5]))}{', ...' * (len(found) > 5)}"
        )
    return np.asarray(labels == 1), np.array(sorted(found)).tolist()


def as_weights(sample_weight: Any, length: int) -> Floats:
    weights = as_floats(as_numbers(sample_weight, "sample_weight"))
    if weights.shape != (length,):
        raise ValueError(f"sample_weight must have shape ({length},), not {weights.shape}")
    check_finite(weights, "sample_weight")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative in row {np.argmax(weights < 0)}")
    return weights


@dataclass(frozen=True)
class Data:
    """Checked, labelled data: `identities` and perhaps `cameras`, or else `index` and `same`."""

    samples: Floats
    identities: Ints | None = None
    cameras: Ints | None = None
    index: Ints | None = None
    same: Bools | None = None
    columns: list[str] | None = None
    classes: Sequence[Any] = (False, True)

    def __len__(self) -> int:
        return len(self.samples if self.index is None else self.index)

    def dataset(self) -> _core.Dataset:
        if self.identities is not None:
            return _core.Dataset.from_identities(self.samples, self.identities, self.cameras)
        assert self.index is not None and self.same is not None
        return _core.Dataset.from_pairs((self.samples, self.index), self.same.view(np.uint8))

    def take(self, rows: NDArray[Any]) -> "Data":
        """Some of the samples or, over the same table, some of the listed pairs."""
        names = (
            ("index", "same") if self.identities is None else ("samples", "identities", "cameras")
        )
        fields = vars(self)
        return Data(**fields | {key: fields[key][rows] for key in names if fields[key] is not None})


def check_data(
    X: Any,
    y: Any,
    cameras: Any = None,
    width: int | None = None,
    columns: Sequence[str] | None = None,
) -> Data:
    """Either form of labelled data, with both same and different pairs in it."""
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
        return Data(samples, index=index, same=same, columns=names, classes=classes)

    samples = as_samples(X, "X", width)
    identities, people = encode_labels(as_labels(y, "y", len(samples)))
    if cameras is not None:
        cameras = encode_labels(as_labels(cameras, "cameras", len(samples)))[0]
    _check_not_side_by_side(samples, people)
    _check_identities(identities, people, cameras)
    return Data(samples, identities, cameras, columns=names)


def check_unlabelled(X: Any) -> Data:
    """Either form of data, as if everybody in it were different."""
    names = column_names(X)
    X = _as_rows(X)
    if X.ndim >= 3:
        samples, index = as_pairs(X, "X")
        return Data(samples, index=index, same=np.zeros(len(index), dtype=bool), columns=names)
    return Data(as_samples(X), np.arange(len(X), dtype=np.int64), columns=names)


def _as_rows(X: Any) -> Pairs | NDArray[Any]:
    rows = X if isinstance(X, Pairs) else as_numbers(X, "X")
    if rows.shape[:1] == (0,):
        raise ValueError(f"X is empty: it has shape {rows.shape}")
    return rows


def _check_not_side_by_side(samples: Floats, people: list[Any]) -> None:
    n, width = samples.shape
    shape = f"({n}, 2, {width // 2 if width % 2 == 0 else 'd'})"
    advice = f"X must be Pairs or have shape (n, 2, d), here {shape}, not {samples.shape}"
    if all(isinstance(label, bool | np.bool_) for label in people):
        raise ValueError(f"y is bool, which labels pairs, so {advice}")
    if set(people) in ({0, 1}, {-1, 1}):
        warn(f"y was read as two identities, {sorted(people)}. If it labels pairs, {advice}")


def _check_identities(identities: Ints, people: list[Any], cameras: Ints | None) -> None:
    if len(people) == 1:
        raise ValueError(
            f"y has only one identity (one class), {people[0]!r}: different pairs need at least two"
        )
    counts = np.bincount(identities)
    if counts.max() < 2:
        raise ValueError("No identity in y has two samples, so there is no same pair")
    positives = counts * (counts - 1) / 2
    if cameras is not None:
        if not cameras.any():
            raise ValueError("All samples are from one camera, so no pair is left: omit cameras")
        n_cameras = cameras.max() + 1
        views, sizes = np.unique(identities * n_cameras + cameras, return_counts=True)
        positives -= np.bincount(views // n_cameras, sizes * (sizes - 1) / 2)
        if not positives.any():
            raise ValueError("No identity is seen by two cameras, so there is no same pair")
    top = int(positives.argmax())
    share = positives[top] / positives.sum()
    if share > 0.5 and counts[top] > 2 * max(np.median(counts), 2):
        warn(
            f"The label {people[top]!r} supplies {share:.0%} of the same pairs. If it marks junk "
            "or unknown people, drop those rows"
        )
