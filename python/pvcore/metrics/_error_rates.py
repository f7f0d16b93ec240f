"""Both error rates at one threshold, with intervals that count people and not pairs."""

from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class ErrorRates:
    """The errors among some pairs. A rate is NaN where there is no pair of its kind.

    Attributes
    ----------
    far, frr : float
        The shares of different pairs accepted, and of same pairs rejected.
    far_interval, frr_interval : (float, float)
        95% intervals for other people of the same population.
    n_people, n_same, n_different : int
        The people and the pairs behind them.
    """

    __module__ = "pvcore.metrics"

    far: float
    frr: float
    far_interval: tuple[float, float]
    frr_interval: tuple[float, float]
    n_people: int
    n_same: int
    n_different: int


def rates_at(threshold: float, scores: Floats, same: Bools, people: Ints) -> ErrorRates:
    """From scored pairs. `people` has shape (n, 2), and numbers the two people in each from 0."""
    trials = np.ascontiguousarray(scores, np.float64), same.astype(np.uint8)
    return ErrorRates(
        *_core.error_rates(*trials, np.ascontiguousarray(people, np.int64), threshold)
    )
