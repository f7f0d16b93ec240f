"""A gallery's labels, between Python's integers or strings and the core's text."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Ints, as_array, as_labels, is_single

INTEGERS, STRINGS = _core.LabelType.integers, _core.LabelType.strings
UNDECIDED = _core.LabelType.undecided


def to_text(
    values: Any, name: str, length: int | None = None, kind: _core.LabelType = UNDECIDED
) -> tuple[list[str], _core.LabelType]:
    """The labels as text, and their type, which must agree with `kind`.

    A single label stands for all `length` rows.
    """
    if is_single(values):
        texts, found = to_text(
            [values] if np.isscalar(values) else as_array(values)[None], name, 1, kind
        )
        return texts * (1 if length is None else length), found
    labels = as_labels(values, name, length)
    if len(labels) == 0:
        return [], kind
    if labels.dtype.kind in "iu":
        texts, found = list(map(str, labels.tolist())), INTEGERS
    else:
        listed = labels.tolist()
        found = STRINGS if isinstance(listed[0], str | bytes) else INTEGERS
        texts = [_text(label, found, name, row) for row, label in enumerate(listed)]
    if kind not in (found, UNDECIDED):
        raise ValueError(f"{name} are {found.name}, but the gallery's labels are {kind.name}")
    return texts, found


def one_text(
    label: Any, name: str, kind: _core.LabelType = UNDECIDED
) -> tuple[str, _core.LabelType]:
    """`to_text`, for exactly one label."""
    if not is_single(label):
        raise ValueError(f"{name} must be one label, not {label!r}")
    texts, found = to_text(label, name, 1, kind)
    return texts[0], found


def _text(label: Any, kind: _core.LabelType, name: str, row: int) -> str:
    if kind == STRINGS and isinstance(label, str | bytes):
        return label.decode() if isinstance(label, bytes) else str(label)
    whole = isinstance(label, Integral) or (isinstance(label, float) and label.is_integer())
    if kind == INTEGERS and whole and not isinstance(label, bool):
        return str(int(label))
    raise ValueError(f"{name} must be all integers or all strings, but row {row} is {label!r}")


def from_text(texts: list[str], kind: _core.LabelType) -> NDArray[np.object_]:
    return np.array(texts if kind == STRINGS else list(map(int, texts)), dtype=object)


def as_ids(values: Any) -> Ints:
    """Sample ids of any shape."""
    ids = as_array(values)
    if ids.size and ids.dtype.kind not in "iu":
        raise ValueError(f"ids must be integers, as add and search return them, not {ids.dtype}")
    return ids.astype(np.int64, order="C")
