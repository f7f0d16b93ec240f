"""LADF's kernel between pairs, and the feature map behind it."""

from collections.abc import Callable

import numpy as np

from ._typing import Array


def _linear(a: Array, b: Array) -> Array:
    return np.asarray(a @ b.T)


def pair_gram(
    pairs: Array, other: Array | None = None, kernel: Callable[[Array, Array], Array] = _linear
) -> Array:
    """Equation 13 between (n, 2, d) arrays, or equation 14 given a base kernel between samples.

    Parameters
    ----------
    pairs : array of shape (n, 2, d)
    other : array of shape (k, 2, d), optional
        By default `pairs`.
    kernel : callable
        From two tables of samples to their Gram matrix.

    Returns
    -------
    array of shape (n, k)
    """
    x, y = pairs[:, 0], pairs[:, 1]
    if other is None:
        xx, yy, xy = kernel(x, x), kernel(y, y), kernel(x, y)
        yx = xy.T
    else:
        u, v = other[:, 0], other[:, 1]
        xx, yy, xy, yx = kernel(x, u), kernel(y, v), kernel(x, v), kernel(y, u)
    straight, crossed = xx + yy, xy + yx
    return np.asarray((straight**2 + crossed**2) / 4 + straight + crossed)


def pair_features(pairs: Array) -> Array:
    """psi(x, y), of 2d^2 + d entries: f(x, y) = psi . (vec A, vec B, c) + b.

    Parameters
    ----------
    pairs : array of shape (n, 2, d)

    Returns
    -------
    array of shape (n, 2d^2 + d)
    """
    x, y = pairs[:, 0], pairs[:, 1]

    def outer(a: Array, b: Array) -> Array:
        return np.asarray(a[:, :, None] * b[:, None, :]).reshape(len(pairs), -1)

    return np.hstack([(outer(x, x) + outer(y, y)) / 2, (outer(x, y) + outer(y, x)) / 2, x + y])
