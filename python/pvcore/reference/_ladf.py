"""LADF on listed pairs: the Gram matrix, SMO, then the collapse to A, B, c and b."""

from typing import NamedTuple

import numpy as np

from ._kernel import pair_gram
from ._smo import smo
from ._typing import Array


class LadfFit(NamedTuple):
    """What `fit_ladf` returns.

    Attributes
    ----------
    A, B : arrays of shape (d, d)
    c : array of shape (d,)
    intercept, objective : float
    """

    A: Array
    B: Array
    c: Array
    intercept: float
    objective: float

    def pair_score(self, pairs: Array) -> Array:
        """f(x, y) = x'Ax/2 + y'Ay/2 + x'By + c'(x + y) + b

        Parameters
        ----------
        pairs : array of shape (n, 2, d)

        Returns
        -------
        array of shape (n,)
        """
        x, y = pairs[:, 0], pairs[:, 1]
        quadratic = (x @ self.A * x + y @ self.A * y) / 2 + x @ self.B * y
        return np.asarray(quadratic.sum(axis=1) + (x + y) @ self.c + self.intercept)


def fit_ladf(
    pairs: Array, labels: Array, C: float | Array, *, prior: float = 0.0, tol: float = 1e-3
) -> LadfFit:
    """Shrinks toward f0 = -prior |x - y|^2 / sigma; the paper has prior = 0.

    Parameters
    ----------
    pairs : array of shape (n, 2, d)
    labels : array of shape (n,)
        -1 or +1.
    C : float, or one for each pair
    prior : float
    tol : float
        As for `smo`.

    Returns
    -------
    LadfFit
    """
    x, y = pairs[:, 0], pairs[:, 1]
    distances = ((x - y) ** 2).sum(axis=1)
    scale = prior / distances.mean()
    dual = smo(pair_gram(pairs), labels, C, offsets=-scale * distances, tol=tol)

    # (A, B, c) = (A0, B0, 0) + the sum of label * alpha * psi, with B0 = -A0.
    weighted_x, weighted_y = dual.coefficients * x.T, dual.coefficients * y.T
    B0 = 2 * scale * np.eye(x.shape[1])
    cross = weighted_x @ y
    A = (weighted_x @ x + weighted_y @ y) / 2 - B0
    B = (cross + cross.T) / 2 + B0
    return LadfFit(A, B, dual.coefficients @ (x + y), dual.intercept, dual.objective)
