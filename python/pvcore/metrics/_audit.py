"""A model's errors at its threshold: overall, by group and by pair of cameras."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Ints, as_labels, encode_labels
from .._base.parameters import number
from .._base.runtime import running
from .._base.warn import warn
from .._data.labelled import LabelledData
from .._data.pairs import Pairs
from .._model.compose import as_model
from .._model.estimator import core_of
from .._model.model import data_for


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


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit` returns. Printing it gives a table.

    Attributes
    ----------
    threshold : float
    overall : ErrorRates
    groups : dict of ErrorRates
        By label, for the pairs whose samples are both in that group.
    cameras : dict of ErrorRates
        By the labels of two cameras, in ascending order.
    """

    __module__ = "pvcore.metrics"

    threshold: float
    overall: ErrorRates
    groups: dict[Any, ErrorRates]
    cameras: dict[tuple[Any, Any], ErrorRates]

    def rows(self) -> list[tuple[str, ErrorRates]]:
        """Every result, under a name to show."""
        return [
            ("overall", self.overall),
            *((f"group {name}", rates) for name, rates in self.groups.items()),
            *((f"cameras {a} and {b}", rates) for (a, b), rates in self.cameras.items()),
        ]

    def __repr__(self) -> str:
        cells = [["", "people", "FAR %", "FRR %"]] + [
            [
                name,
                f"{rates.n_people:,}",
                in_percent(rates.far, rates.far_interval),
                in_percent(rates.frr, rates.frr_interval),
            ]
            for name, rates in self.rows()
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        return "\n".join([f"At a threshold of {self.threshold:.6g}, with 95% intervals:", *lines])


def in_percent(rate: float, interval: tuple[float, float]) -> str:
    if math.isnan(rate):
        return "no pairs"
    return f"{100 * rate:.3g} [{100 * interval[0]:.3g}, {100 * interval[1]:.3g}]"


def audit(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    cameras: ArrayLike | None = None,
    *,
    threshold: float | None = None,
) -> Audit:
    """The false accept and false reject rates at the model's threshold, and for whom they differ.

    The intervals come from resampling people, because the pairs that share a person err together.
    The scores are streamed, so memory grows only with the number of samples.

    Parameters
    ----------
    model : a fitted model, or a Pipeline or search that ends in one
    X, y
        Samples and their identities, or pairs and their labels, of people whom neither the fit nor
        the calibration saw.
    groups : array, optional
        A label for each sample, such as an age band. For `Pairs`, one for each row of their table,
        and then of `other`; for an array of pairs, shape (n, 2).
    cameras : array, optional
        The camera of each sample, in the same form. With identities, only pairs across cameras
        count.
    threshold : float, optional
        In place of the model's.

    Returns
    -------
    Audit

    Examples
    --------
    >>> import pvcore
    >>> result = audit(model, X, y, groups=age_band)  # doctest: +SKIP
    >>> result.groups["child"].far_interval  # doctest: +SKIP
    (0.0021, 0.0094)
    """
    fitted = as_model(model)
    bar = fitted.threshold_ if threshold is None else number(threshold, "threshold")
    data = data_for(fitted, X, y, None if np.ndim(X) == 3 else cameras)
    group_of, group_names = _labels_of_samples(groups, "groups", X, data)
    camera_of, camera_names = _labels_of_samples(cameras, "cameras", X, data)
    if len(camera_names) > (most := _core.MAX_AUDITED_CAMERAS):
        warn(f"There are more than {most} cameras, so no pair of them is listed")
        camera_names = []
    labels = group_of if group_names else None, camera_of if camera_names else None
    with running(vars(fitted).get("n_threads")) as execution:
        overall, by_group, by_cameras = _core.audit(
            core_of(fitted), data.distinct().dataset(), bar, *labels, execution
        )
    return Audit(
        bar,
        ErrorRates(*overall),
        {group_names[code]: ErrorRates(*rates) for code, rates in by_group.items()},
        {(camera_names[a], camera_names[b]): ErrorRates(*of) for (a, b), of in by_cameras.items()},
    )


def _labels_of_samples(
    labels: Any, name: str, X: Any, data: LabelledData
) -> tuple[Ints, list[Any]]:
    """A code for each of `data.samples`, and the labels that the codes stand for, ascending."""
    codes = np.zeros(len(data.samples), np.int64)
    if labels is None:
        return codes, []
    if data.listed is None:
        codes, names = encode_labels(as_labels(labels, name, len(codes)))
    elif isinstance(X, Pairs):
        n_other, offset = (0, 0) if X.other is None else (len(X.other), len(X.X))
        of_rows, names = encode_labels(as_labels(labels, name, len(X.X) + n_other))
        codes[data.listed] = of_rows[X.index + np.array([0, offset])]
    else:
        if np.shape(labels) != data.listed.shape:
            raise ValueError(f"{name} must have shape {data.listed.shape}, not {np.shape(labels)}")
        codes, names = encode_labels(as_labels(np.ravel(labels), name))
    order = sorted(range(len(names)), key=lambda code: (isinstance(names[code], str), names[code]))
    return np.argsort(order)[codes], [names[code] for code in order]
