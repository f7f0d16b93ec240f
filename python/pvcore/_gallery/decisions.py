"""A gallery's calibration, and the thresholds that follow from it."""

from .. import _core
from .._base.arrays import Floats
from .._base.parameters import number
from .._base.runtime import Execution
from .._base.warn import warn_if_unsupported
from .._model.calibration import (
    Calibration,
    described,
    warn_if_extrapolated,
    warn_if_no_threshold,
    warn_if_too_few_people,
)


def calibrate(
    store: _core.Gallery,
    probes: Floats,
    labels: list[str],
    far: float | None,
    confidence: float | None,
    execution: Execution,
) -> None:
    far = None if far is None else number(far, "far")
    confidence = None if confidence is None else number(confidence, "confidence")
    calibration = store.calibrate(probes, labels, far, execution, confidence).calibration
    warn_if_extrapolated(calibration, calibration.far)


def calibration_of(store: _core.Gallery) -> Calibration | None:
    return described(store.calibration())


def open_set_threshold(store: _core.Gallery, fpir: float | None) -> float:
    found = store.open_set_threshold(None if fpir is None else number(fpir, "fpir"))
    warn_if_no_threshold(found.threshold)
    calibration = store.calibration()
    curve = None if calibration is None else calibration.curve
    if curve is not None and curve.n_pairs_of_people:
        context = "A stranger is compared with the whole gallery, so each comparison is stricter. "
        warn_if_too_few_people(found.far, curve.confidence, curve.n_pairs_of_people, context)
    else:
        warn_if_unsupported(found.far, found.n_impostors)
    return found.threshold
