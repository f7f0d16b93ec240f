"""Both error rates at one threshold, with intervals that count people and not pairs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from .._base.arrays import Bools, Doubles, Floats, Ints

_UPPER = 0.975  # The upper end of a 95% interval.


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


class Tally(NamedTuple):
    """For each person, how often one of their samples is in a pair, and in one decided wrongly."""

    pairs: Doubles
    errors: Doubles


def rates_from_tallies(same: Tally, different: Tally) -> ErrorRates:
    far, far_interval = _rate(different, people_in_pair=2)
    frr, frr_interval = _rate(same, people_in_pair=1)
    n_people = int(np.count_nonzero(same.pairs + different.pairs))
    n_same, n_different = (int(kind.pairs.sum()) // 2 for kind in (same, different))
    return ErrorRates(far, frr, far_interval, frr_interval, n_people, n_same, n_different)


def rates_at(threshold: float, scores: Floats, same: Bools, people: Ints) -> ErrorRates:
    """From scored pairs. `people` has shape (n, 2), and numbers the two people in each from 0."""
    wrong, n_people = (scores > threshold) != same, int(people.max()) + 1

    def count(chosen: Bools) -> Doubles:
        return np.bincount(people[chosen].ravel(), minlength=n_people).astype(float)

    return rates_from_tallies(*(Tally(count(kind), count(kind & wrong)) for kind in (same, ~same)))


def _rate(tally: Tally, people_in_pair: int) -> tuple[float, tuple[float, float]]:
    """The rate, and the Clopper-Pearson interval of as many independent pairs as would vary alike.

    The variance is the jackknife's, which resamples the people by leaving out each in turn.
    """
    pairs, errors = (counts[tally.pairs > 0] * people_in_pair / 2 for counts in tally)
    if not len(pairs):
        return math.nan, (math.nan, math.nan)
    n, total = len(pairs), float(pairs.sum()) / people_in_pair
    rate = float(errors.sum() / pairs.sum())
    if pairs.max() >= total:  # One person is in every pair, so nothing shows how others differ.
        return rate, (0.0, 1.0)

    # At worst all the pairs of one person, or of two, are decided alike.
    people = float(pairs.sum() ** 2 / (pairs @ pairs))
    fewest = min(total, people if people_in_pair == 1 else people * (people - 1) / 2)
    shifts = (errors - rate * pairs) / (total - pairs)
    variance = float(shifts @ shifts) * (n - 1) / n * (stdtrit(n - 1, _UPPER) / ndtri(_UPPER)) ** 2
    size = min(total, rate * (1 - rate) / variance) if variance > 0 else fewest
    # A few errors cannot show how they cluster, so the next may come from a larger cluster than any
    # so far: one midway, on a log scale, between the mean so far and the worst case.
    cluster = math.sqrt(max(size / fewest, 1.0))
    return rate, (1 - _upper_end(1 - rate, size, 1.0), _upper_end(rate, size, cluster))


def _upper_end(rate: float, size: float, cluster: float) -> float:
    """Of `size` trials and one more event, which weighs `cluster` trials."""
    if rate == 1:
        return 1.0
    events = rate * size
    weight = (events + cluster**2) / (events + cluster)  # keeps the sum's mean and variance
    return float(betaincinv((events + cluster) / weight, (size - events) / weight, _UPPER))
