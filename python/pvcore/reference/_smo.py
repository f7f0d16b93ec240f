"""Sequential minimal optimisation, with the working-set rule of Fan, Chen and Lin (2005)."""

from typing import NamedTuple

import numpy as np

from ._typing import Array


class DualSolution(NamedTuple):
    """What `smo` returns.

    Attributes
    ----------
    coefficients : array of shape (n,)
        label * alpha
    intercept, objective : float
    n_iter : int
    """

    coefficients: Array
    intercept: float
    objective: float
    n_iter: int


def smo(
    gram: Array,
    labels: Array,
    C: float | Array,
    *,
    offsets: float | Array = 0.0,
    tol: float = 1e-3,
    start: Array | None = None,
) -> DualSolution:
    """The SVM whose scores are `offsets + gram @ coefficients + intercept`.

    With c = label * alpha, it maximises c'(labels - offsets) - c'Kc / 2 over 0 <= alpha <= C and
    sum(c) = 0.

    Parameters
    ----------
    gram : array of shape (n, n)
    labels : array of shape (n,)
        -1 or +1.
    C, offsets : float, or one for each pair
    tol : float
        The largest violation of the optimality conditions that may remain.
    start : array of shape (n,), optional
        A feasible c.

    Returns
    -------
    DualSolution
    """
    lower, upper = np.minimum(labels * C, 0), np.maximum(labels * C, 0)
    coefficients = np.zeros(len(labels)) if start is None else start.copy()
    slope = labels - offsets - gram @ coefficients.astype(gram.dtype)
    diagonal = gram.diagonal().copy()
    n_iter = 0
    while True:
        # At the optimum, no coefficient that can rise has a greater slope than one that can fall.
        rising = np.where(coefficients < upper, slope, -np.inf)
        i = rising.argmax()
        excess = np.where(coefficients > lower, rising[i] - slope, -np.inf)
        if excess.max() < tol:
            break
        curvature = np.maximum(diagonal[i] + diagonal - 2 * gram[i], 1e-12)
        j = (np.maximum(excess, 0) ** 2 / curvature).argmax()

        room_i, room_j = upper[i] - coefficients[i], coefficients[j] - lower[j]
        step = min(excess[j] / curvature[j], room_i, room_j)
        coefficients[i] = upper[i] if step == room_i else coefficients[i] + step
        coefficients[j] = lower[j] if step == room_j else coefficients[j] - step
        slope -= step * (gram[i] - gram[j])
        n_iter += 1

    # A free support vector's slope is the intercept. With none, take the middle of the interval.
    free = (lower < coefficients) & (coefficients < upper)
    intercept = slope[free].mean() if free.any() else rising[i] - excess.max() / 2
    objective = coefficients @ (labels - offsets + slope) / 2
    return DualSolution(coefficients, float(intercept), float(objective), n_iter)
