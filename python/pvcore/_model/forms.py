"""Core models from a user's own matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._base.arrays import as_numbers
from .._base.parameters import number
from .._base.runtime import running


def mahalanobis_model(M: ArrayLike) -> _core.Model:
    with running() as execution:
        return _core.mahalanobis_model(_with_axes(M, "M", 2), execution)


def quadratic_model(
    A: ArrayLike, B: ArrayLike, c: ArrayLike | None, intercept: float
) -> _core.Model:
    a, b = _with_axes(A, "A", 2), _with_axes(B, "B", 2)
    linear = np.zeros(len(a)) if c is None else _with_axes(c, "c", 1)
    return _core.quadratic_model(a, b, linear, number(intercept, "intercept"))


def _with_axes(values: ArrayLike, name: str, ndim: int) -> NDArray[Any]:
    array = as_numbers(values, name)
    if array.ndim != ndim:
        kind = "a square matrix" if ndim == 2 else "a vector"
        raise ValueError(f"{name} must be {kind}, not of shape {array.shape}")
    return array
