"""What workers find in their parts before a fit: bad rows, cameras, and whom to sample."""

from typing import Any, NamedTuple

import numpy as np

from ... import _core
from ..._base.arrays import Doubles, Ints
from ..labelled import LabelFindings
from .parts import Part

# Each camera that several parts share costs a mean in every merge. Beyond this many values only the
# largest cameras are followed, and two people in another one may count as a different pair.
_CAMERA_VALUES = 2**22


class Survey(NamedTuple):
    labels: LabelFindings
    zero_rows: Ints
    wild_rows: Ints
    cameras: Ints
    camera_sizes: Ints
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
    labels = LabelFindings(n_repeats=len(part.rows) - len(kept))
    bad_rows = part.rows[problems.zero_rows], part.rows[problems.wild_rows]
    if drop_wild:
        kept = np.setdiff1d(kept, np.concatenate([problems.zero_rows, problems.wild_rows]))
    if len(kept) < len(part.rows):
        part = part.take(kept)
    cameras = np.unique(_NO_ROWS if part.cameras is None else part.cameras, return_counts=True)
    places = np.empty(0)
    if len(kept):
        places = _core.sampling_order(dataset := part.dataset(), part.rows)
        _, n_same, n_junk_pairs, row = _core.label_findings(dataset)
        labels = LabelFindings(labels.n_repeats, n_same, n_junk_pairs, *part.labels[[row]].tolist())
    survey = Survey(labels, *bad_rows, *cameras, np.sort(places)[: sample_size + 1])
    return Screened(part, places, survey)


def merge_surveys(sample_size: int, first: Survey, second: Survey) -> Survey:
    def both(field: str) -> Any:
        return np.concatenate([getattr(first, field), getattr(second, field)])

    cameras, places = np.unique(both("cameras"), return_inverse=True)
    one, other = first.labels, second.labels
    suspect = one if one.n_junk_pairs >= other.n_junk_pairs else other
    return Survey(
        suspect._replace(
            n_repeats=one.n_repeats + other.n_repeats, n_same=one.n_same + other.n_same
        ),
        np.sort(both("zero_rows")),
        np.sort(both("wild_rows")),
        cameras,
        np.bincount(places, both("camera_sizes")).astype(np.int64),
        np.sort(both("least_places"))[: sample_size + 1],
    )
