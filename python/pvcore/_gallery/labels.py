"""A gallery's labels, between Python's integers or strings and the core's text."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Ints, as_labels

#: The gallery's note that holds one of the kinds below. Without it, labels are strings.
NOTE = "label_type"
INTEGERS, STRINGS, IDS = "int", "str", "id"  # IDS: no label has been given yet.


def to_text(values: Any, name: str, kind: str, length: int | None = None) -> tuple[list[str], str]:
    """The labels as text, and their kind, which must agree with the gallery's."""
    labels = as_labels(values, name, length)
    if len(labels) == 0:
        return [], kind
    if labels.dtype.kind in "iu":
        texts, found = list(map(str, labels.tolist())), INTEGERS
    else:
        listed = labels.tolist()
        found = STRINGS if isinstance(listed[0], str | bytes) else INTEGERS
        texts = [_text(label, found, name, row) for row, label in enumerate(listed)]
    if kind not in (found, IDS):
        words = {INTEGERS: "integers", STRINGS: "strings"}
        raise ValueError(f"{name} are {words[found]}, but the gallery's labels are {words[kind]}")
    return texts, found


def _text(label: Any, kind: str, name: str, row: int) -> str:
    if kind == STRINGS and isinstance(label, str | bytes):
        return label.decode() if isinstance(label, bytes) else str(label)
    whole = isinstance(label, Integral) or (isinstance(label, float) and label.is_integer())
    if kind == INTEGERS and whole and not isinstance(label, bool):
        return str(int(label))
    raise ValueError(f"{name} must be all integers or all strings, but row {row} is {label!r}")


def from_text(texts: list[str], kind: str) -> NDArray[np.object_]:
    return np.array(texts if kind == STRINGS else list(map(int, texts)), dtype=object)


def as_ids(values: Any) -> Ints:
    """Sample ids of any shape."""
    ids = np.asarray(values)
    if ids.size and ids.dtype.kind not in "iu":
        raise ValueError(f"ids must be integers, as add and search return them, not {ids.dtype}")
    return ids.astype(np.int64, order="C")
