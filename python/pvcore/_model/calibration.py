"""A model's threshold and likelihood ratios, from the scores of labelled pairs."""

from dataclasses import dataclass

from .. import _core
from .._base.parameters import number
from .._base.warn import warn_if_unsupported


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
    """

    __module__ = "pvcore"

    far: float | None
    p_target: float
    n_impostors: int
    slope: float
    intercept: float


def described(core: _core.Calibration | None) -> Calibration | None:
    if core is None:
        return None
    return Calibration(core.far, core.p_target, core.n_impostors, core.slope, core.intercept)


def set_calibration(
    model: _core.Model, scores: _core.Roc, far: float | None, p_target: float
) -> None:
    decision = _core.calibrate(scores, far, p_target)
    warn_if_unsupported(far, decision.calibration.n_impostors)
    model.threshold, model.calibration = decision.threshold, decision.calibration


def threshold_at_far(calibration: _core.Calibration, far: float) -> float:
    threshold = calibration.threshold_for(number(far, "far"))
    warn_if_unsupported(far, calibration.n_impostors)
    return threshold
