"""Smooth losses of the margin u = label * f."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ._typing import Array


class Loss(NamedTuple):
    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]


def _smooth_hinge(u: Array) -> Array:
    return np.asarray(np.clip(1 - u, 0, 1) ** 2 / 2 + np.maximum(-u, 0))


LOSSES = {
    "log": Loss(lambda u: np.logaddexp(0, -u), lambda u: -expit(-u)),
    "smooth_hinge": Loss(_smooth_hinge, lambda u: -np.clip(1 - u, 0, 1)),
    "squared": Loss(lambda u: (1 - u) ** 2, lambda u: 2 * (u - 1)),
}
