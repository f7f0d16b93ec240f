"""A gallery's calibration, and the thresholds that follow from it."""

from .. import _core
from .._base.arrays import Floats
from .._base.parameters import number
from .._base.runtime import Execution
from .._base.warn import warn_if_unsupported
from .._model.calibration import Calibration, described


def calibrate(
    store: _core.Gallery, probes: Floats, labels: list[str], far: float | None, execution: Execution
) -> None:
    far = None if far is None else number(far, "far")
    decision = store.calibrate(probes, labels, far, execution, None)
    warn_if_unsupported(far, decision.calibration.n_impostors)


def calibration_of(store: _core.Gallery) -> Calibration | None:
    own = store.decision()
    return described(store.model().calibration if own is None else own.calibration)


def open_set_threshold(store: _core.Gallery, fpir: float | None) -> float:
    found = store.open_set_threshold(None if fpir is None else number(fpir, "fpir"))
    warn_if_unsupported(found.far, found.n_impostors)
    return found.threshold
