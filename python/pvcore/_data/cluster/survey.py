"""What workers find in their parts before a fit: bad rows, cameras, and whom to sample."""

from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._base.arrays import Doubles, Ints
from ..intake import Supplier, largest_supplier
from .parts import Part

# Each camera that several parts share costs a mean in every merge. Beyond this many values only the
# largest cameras are followed, and two people in another one may count as a different pair.
_CAMERA_VALUES = 2**22


class Survey(NamedTuple):
    n_repeats: int
    zero_rows: Ints
    wild_rows: Ints
    cameras: Ints
    camera_sizes: Ints
    n_same: float
    supplier: Supplier
    least_places: Doubles  # In the sampling order, ascending.

    def largest_cameras(self, width: int) -> "Survey":
        kept = np.argsort(-self.camera_sizes, kind="stable")[: _CAMERA_VALUES // width]
        return self._replace(cameras=self.cameras[kept], camera_sizes=self.camera_sizes[kept])


class Screened(NamedTuple):
    part: Part
    places: Doubles
    survey: Survey


_NO_ROWS = np.empty(0, np.int64)


def screened(part: Part, drop_wild: bool, sample_size: int) -> Screened:
    """The part without repeats and, with `drop_wild`, without rows that are zero or wild."""
    part = part.aligned()
    problems = _core.training_problems(part.samples)
    kept = _core.rows_without_repeats(part.samples, part.people)
    found = len(part.rows) - len(kept), part.rows[problems.zero_rows], part.rows[problems.wild_rows]
    if drop_wild:
        kept = np.setdiff1d(kept, np.concatenate([problems.zero_rows, problems.wild_rows]))
    if len(kept) < len(part.rows):
        part = part.take(kept)
    views = _NO_ROWS if part.cameras is None else part.cameras
    cameras, views, sizes = np.unique(views, return_inverse=True, return_counts=True)
    places, supplier, n_same = np.empty(0), Supplier(0, None, False), 0.0
    if len(kept):
        places = _core.sampling_order(part.dataset(), part.rows)
        people = np.unique(part.people, return_inverse=True)[1]
        supplier, n_same = largest_supplier(part.samples, people, views if len(views) else None)
        supplier = supplier._replace(label=part.labels[people == supplier.label][:1].tolist()[0])
    survey = Survey(*found, cameras, sizes, n_same, supplier, np.sort(places)[: sample_size + 1])
    return Screened(part, places, survey)


def merge_surveys(sample_size: int, first: Survey, second: Survey) -> Survey:
    def both(field: str) -> Any:
        return np.concatenate([getattr(first, field), getattr(second, field)])

    cameras, places = np.unique(both("cameras"), return_inverse=True)
    return Survey(
        first.n_repeats + second.n_repeats,
        np.sort(both("zero_rows")),
        np.sort(both("wild_rows")),
        cameras,
        np.bincount(places, both("camera_sizes")).astype(np.int64),
        first.n_same + second.n_same,
        max(first.supplier, second.supplier, key=lambda supplier: supplier.n_same),
        np.sort(both("least_places"))[: sample_size + 1],
    )
