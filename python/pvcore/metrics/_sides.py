"""The identities and cameras of queries and of a gallery, under one numbering."""

from collections.abc import Container, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Ints, as_labels, encode_labels, label_set
from .._base.parameters import flag
from .._base.spelling import spelling_key

Labels = tuple[Ints, Ints, Ints | None, Ints | None, bool]


def encode_sides(
    shape: tuple[int, ...],
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cameras: ArrayLike | None,
    gallery_cameras: ArrayLike | None,
    ignore_ids: Iterable[Any],
    leave_one_out: bool = False,
) -> Labels:
    """The labels as the core takes them: ignored gallery items have a negative identity."""
    leave_one_out = flag(leave_one_out, "leave_one_out")
    (queries, asked), (gallery, known) = _as_texts(query_ids, gallery_ids, "ids", shape)
    ignored = set(map(_as_text, label_set(ignore_ids)))
    _check_spelling(set(asked) - ignored, set(known) - ignored)
    queries, gallery = _shared_codes(queries, asked, gallery, known, ignored)
    if query_cameras is None and gallery_cameras is None:
        return queries, gallery, None, None, leave_one_out
    if query_cameras is None or gallery_cameras is None:
        raise ValueError("Give both query_cameras and gallery_cameras, or neither")
    (first, asked), (second, known) = _as_texts(query_cameras, gallery_cameras, "cameras", shape)
    _core.check_camera_names(set(asked), set(known))
    if len({*asked, *known}) == 1 and min(shape) > 0:
        raise ValueError("All items are from one camera, so no true match is left: omit cameras")
    return queries, gallery, *_shared_codes(first, asked, second, known), leave_one_out


def _as_texts(
    of_queries: ArrayLike, of_gallery: ArrayLike, kind: str, shape: tuple[int, ...]
) -> list[tuple[Ints, list[str]]]:
    """For each side, a code for each label and the text that each code stands for."""
    first = as_labels(of_queries, f"query_{kind}", shape[0])
    second = as_labels(of_gallery, f"gallery_{kind}", shape[1])
    sides = map(encode_labels, (first, second))
    return [(codes, list(map(_as_text, labels))) for codes, labels in sides]


def _as_text(label: Any) -> str:
    if isinstance(label, float | np.floating | bool) and float(label).is_integer():
        label = int(label)
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)


def _shared_codes(
    queries: Ints, asked: list[str], gallery: Ints, known: list[str], ignored: Container[str] = ()
) -> tuple[Ints, Ints]:
    codes = {text: code for code, text in enumerate(asked + known)}
    of_known = [-1 if text in ignored else codes[text] for text in known]
    of_asked = [codes[text] for text in asked]
    return np.array(of_asked, np.int64)[queries], np.array(of_known, np.int64)[gallery]


def _check_spelling(asked: set[str], known: set[str]) -> None:
    """A side that has both spellings tells two people apart by them."""
    unmatched = {spelling_key(text): text for text in sorted(asked - known)}
    for text in sorted(known - asked) if unmatched else ():
        if twin := unmatched.get(spelling_key(text)):
            raise ValueError(
                f"the queries have the identity {twin!r} and the gallery has {text!r}; spell them "
                "alike if they are one person, or else name them apart"
            )
