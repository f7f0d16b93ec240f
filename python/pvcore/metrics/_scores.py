"""The check that every array of scores passes."""

import numpy as np
from numpy.typing import ArrayLike

from .._base.arrays import Floats, as_floats, as_numbers


def as_scores(scores: ArrayLike, ndim: int, shape_in_words: str) -> Floats:
    array = as_numbers(scores, "scores")
    if array.ndim != ndim:
        raise ValueError(f"scores must have shape {shape_in_words}, not {array.shape}")
    # Two reductions need no array of flags as large as the scores.
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        place = np.unravel_index(np.argmin(np.isfinite(array)), array.shape)
        what = "NaN" if np.isnan(array[place]) else "infinity"
        raise ValueError(f"scores has {what} in row {place[0]}")
    return as_floats(array)
