"""A model's threshold and likelihood ratios, from the scores of labelled pairs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles
from .._base.parameters import number, optional
from .._base.warn import warn


@dataclass(frozen=True)
class Calibration:
    """What a threshold was set for, and on how much evidence.

    Attributes
    ----------
    far : float or None
        The false accept rate that the threshold stands for. None if it was set for the least
        error, or by hand.
    p_target : float
        The share of same pairs that the probabilities assume.
    n_impostors : int
        The number of different pairs that were scored.
    slope, intercept : float
        The natural log-likelihood ratio is `slope * score + intercept`.
    confidence : float or None
        The probability that a rate holds. None if rates hold on average.
    n_people : int or None
        The number of people in the different pairs. None in a file that does not record it.
    """

    __module__ = "pvcore"

    far: float | None
    p_target: float
    n_impostors: int
    slope: float
    intercept: float
    confidence: float | None = None
    n_people: int | None = None

    def probability(self, scores: ArrayLike) -> Doubles:
        """The probability of "same" for each score, when a share `p_target` of pairs are.

        Parameters
        ----------
        scores : array

        Returns
        -------
        array of the same shape
        """
        found = _core.probability(np.ravel(scores), self.slope, self.intercept, self.p_target)
        return found.reshape(np.shape(scores))


def described(core: _core.Calibration | None) -> Calibration | None:
    if core is None:
        return None
    people = () if core.curve is None else (core.curve.confidence, core.curve.n_people)
    return Calibration(
        core.far, core.p_target, core.n_impostors, core.slope, core.intercept, *people
    )


def target(far: float | None, p_target: float | None, confidence: float | None) -> _core.Target:
    """What a threshold is for. It refuses a value out of range, so make it before long work."""
    return _core.Target(
        optional(number, far, "far"),
        optional(number, p_target, "p_target"),
        optional(number, confidence, "confidence"),
    )


def threshold_at_far(calibration: _core.Calibration, far: float) -> float:
    threshold = calibration.threshold_for(number(far, "far"))
    warn_if_extrapolated(calibration, far)
    return threshold


def warn_if_extrapolated(calibration: _core.Calibration, far: float | None) -> None:
    for text in _core.rate_warnings(calibration, far or 0):
        warn(text)


def warn_if_no_threshold(threshold: float) -> None:
    if threshold == math.inf:
        warn(
            "The model has no threshold, as after a fit without labels, so it accepts nobody. "
            "Call calibrate, or set threshold_"
        )
