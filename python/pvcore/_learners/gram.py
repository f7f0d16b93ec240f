"""LADF's kernel between pairs."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Floats, column_names
from .._base.parameters import base_kernel
from .._base.runtime import running
from .._data.checks import as_pairs


def pair_gram(
    pairs: ArrayLike,
    other: ArrayLike | None = None,
    *,
    kernel: str = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1.0,
    n_threads: int | None = None,
) -> Floats:
    """The (n, n_other) matrix `((s.s')^2 + (t.t')^2) / 8 + s.s'`, with s = x + y and t = x - y.

    Parameters
    ----------
    pairs, other : Pairs or arrays of shape (n, 2, d)
        By default `other` is `pairs`. The result is float32 if both are, and otherwise float64.
    kernel : "linear", "rbf", "poly" or "chi2"
        The base kernel, in whose space the inner products are taken.
    gamma, degree, coef0 : numbers
        As in `sklearn.metrics.pairwise`, where gamma is by default 1 / d, or 1 for "chi2".
    n_threads : int, optional
        By default every core.

    Returns
    -------
    array of shape (n, n_other)
    """
    rows = as_pairs(pairs)
    width = rows[0].shape[1]
    cols = None if other is None else as_pairs(other, "other", width, column_names(pairs))
    if gamma is None:
        gamma = 1 if kernel == "chi2" else 1 / width
    base = base_kernel(kernel, gamma, degree, coef0)
    samples, index = cols or rows
    gram = np.empty((len(rows[1]), len(index)), np.result_type(rows[0], samples))
    with running(n_threads) as execution:
        _core.pair_gram(rows, cols, base, gram, execution)
    return gram
