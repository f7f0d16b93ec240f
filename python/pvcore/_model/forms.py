"""Core models from a user's own matrices."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, as_numbers, check_finite
from .._base.parameters import number

# Relative to the largest entry or eigenvalue: what a matrix kept in float32 may be off by.
_ROUNDING = 1e-5


def mahalanobis_model(M: ArrayLike) -> _core.Model:
    """M = L'L, so that distances are taken between mapped samples, to full precision."""
    values, vectors = np.linalg.eigh(_as_symmetric(M, "M"))
    if values[-1] <= 0 or values[0] < -_ROUNDING * values[-1]:
        raise ValueError(
            f"M must be positive semidefinite and not zero, but has eigenvalue {values[0]:.3g}. "
            "For any symmetric M, use from_quadratic(-2 * M, 2 * M)"
        )
    kept = values > 0
    factor = (vectors[:, kept] * np.sqrt(values[kept])).T
    term = _core.Term(_core.FeatureMap([_core.Projection(factor)]), _core.Distance())
    return _core.Model(len(values), [term])


def quadratic_model(
    A: ArrayLike, B: ArrayLike, c: ArrayLike | None, intercept: float
) -> _core.Model:
    a, b = _as_symmetric(A, "A"), _as_symmetric(B, "B")
    linear = np.zeros(len(a)) if c is None else as_numbers(c, "c")
    if b.shape != a.shape or linear.shape != (len(a),):
        raise ValueError(
            f"A has shape {a.shape}, so B must too, and c must have {len(a)} values; but B has "
            f"shape {b.shape} and c {linear.shape}"
        )
    term = _core.Term(_core.FeatureMap([]), _core.Quadratic(a, b, linear))
    return _core.Model(len(a), [term], number(intercept, "intercept"))


def _as_symmetric(values: ArrayLike, name: str) -> Doubles:
    matrix = as_numbers(values, name).astype(np.float64)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ValueError(f"{name} must be a square matrix, not of shape {matrix.shape}")
    check_finite(matrix, name)
    if np.abs(matrix - matrix.T).max() > _ROUNDING * np.abs(matrix).max():
        raise ValueError(f"{name} must be symmetric")
    return (matrix + matrix.T) / 2
