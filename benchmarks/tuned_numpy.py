"""pvcore's algorithms in the fastest NumPy that we could write.

The gain of these over a baseline is due to the algorithm; pvcore's gain over these is due to C++.
"""

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit


def _symmetric_gram(n, products, dtype, block):
    """Fills one triangle from `products(rows)`, which gives s.s and t.t up to the diagonal."""
    gram = np.empty((n, n), dtype)
    for first in range(0, n, block):
        rows = slice(first, min(first + block, n))
        ss, tt = products(rows)
        tt *= tt
        tt += (ss + 8) * ss
        tt *= 1 / 8
        gram[rows, : rows.stop] = tt
        gram[:first, rows] = tt[:, :first].T
    return gram


def pair_gram(pairs):
    """Two products in place of three, over one triangle, in blocks that stay in cache."""
    s, t = pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]

    def products(rows):
        return s[rows] @ s[: rows.stop].T, t[rows] @ t[: rows.stop].T

    return _symmetric_gram(len(pairs), products, pairs.dtype, 256)


def indexed_gram(G, first, second):
    """The kernel of index pairs at O(1) an entry, from the samples' own Gram matrix G."""

    def products(rows):
        u, v = G[first[rows]] + G[second[rows]], G[first[rows]] - G[second[rows]]
        a, b = first[: rows.stop], second[: rows.stop]
        u, v = u.T.copy(), v.T.copy()  # so that whole rows are gathered
        return (u[a] + u[b]).T, (v[a] - v[b]).T

    return _symmetric_gram(len(first), products, G.dtype, 32)


def cross_camera_scores(x, y, coefficients):
    """LADF's f without b on every (x_i, y_j), given label * alpha for each of those pairs."""
    by_x, by_y = coefficients.sum(axis=1), coefficients.sum(axis=0)
    A = ((by_x * x.T) @ x + (by_y * y.T) @ y) / 2
    cross = x.T @ (coefficients @ y)
    c = by_x @ x + by_y @ y
    h_x, h_y = (((z @ A) * z).sum(axis=1) / 2 + z @ c for z in (x, y))
    return h_x[:, None] + h_y + x @ ((cross + cross.T) / 2) @ y.T


def working_set_ladf(x, y, labels, solve, batch=2000, tol=1e-3):
    """LADF on every (x_i, y_j): solve on some pairs, score all, and add the worst violators.

    `solve(i, j, start, tol)` gives the coefficients of those pairs, and the intercept. Returns
    label * alpha and f, each shaped as `labels`.
    """
    coefficients = np.zeros(labels.shape)
    working = labels > 0
    working.flat[np.argsort(np.where(working, np.inf, -x @ y.T), axis=None)[:batch]] = True
    accuracy = 0.1
    while True:
        i, j = np.nonzero(working)
        coefficients[i, j], intercept = solve(i, j, coefficients[i, j], accuracy)
        scores = cross_camera_scores(x, y, coefficients) + intercept
        margins = labels * scores
        violators = np.flatnonzero(~working & (margins < 1 - tol))
        if len(violators) == 0 and accuracy == tol:
            return coefficients, scores
        if len(violators) < batch / 4:
            accuracy = tol
        working &= (coefficients != 0) | (margins < 1.02)
        working.flat[violators[np.argsort(margins.flat[violators])[:batch]]] = True


def _product(a, b):
    """a @ b in float32 by SciPy's BLAS: NumPy's has other threads, which would fight LAPACK's."""
    a, flip_a = (a, False) if a.flags.f_contiguous else (a.T, True)
    b, flip_b = (b, False) if b.flags.f_contiguous else (b.T, True)
    return blas.sgemm(1.0, a, b, trans_a=flip_a, trans_b=flip_b)


def adaptive_apg(X, target):
    """ERMML until its objective is at most `target`, for two cameras' views of each person.

    It is Algorithm 1 in float32, with an L that also shrinks. Margins are affine in M, so those
    of the search point are a blend of the last two.
    """
    X = X.astype(np.float32)
    n = len(X) // 2
    labels = 2 * np.eye(n, dtype=np.float32) - 1
    weights = np.where(labels > 0, 1 / n, 1 / (n * n - n)).astype(np.float32)

    def distances(mapped):
        lengths = np.einsum("ij,ij->i", mapped, mapped)
        return lengths[:n, None] + lengths[n:] - 2 * _product(mapped[:n], mapped[n:].T)

    def value(margins):
        return float((weights * (np.log1p(np.exp(-abs(margins))) - margins.clip(max=0))).sum())

    def gradient(margins):
        W = weights * labels * expit(-margins)
        laplacian = np.concatenate([W.sum(axis=1), W.sum(axis=0)])[:, None] * X
        laplacian[:n] -= 2 * _product(W, X[n:])
        half = _product(X.T, laplacian) / 2
        return half + half.T

    sigma = distances(X).mean()
    M, margins = np.eye(X.shape[1], dtype=np.float32), labels * (sigma - distances(X))
    previous, momentum = (M, margins), 1.0
    L = float(np.sum(gradient(margins) ** 2)) / value(margins)
    while value(margins) > target:
        next_momentum = (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        blend = (momentum - 1) / next_momentum
        Z, at_Z = M + blend * (M - previous[0]), margins + blend * (margins - previous[1])
        previous, momentum, G, start = (M, margins), next_momentum, gradient(at_Z), value(at_Z)
        while True:
            values, vectors, _ = lapack.ssyevd(Z - G / L)
            factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
            M = _product(factor, factor.T)
            margins = labels * (sigma - distances(_product(X, factor)))
            if value(margins) <= start + np.sum((M - Z) * (G + L / 2 * (M - Z))):
                break
            L *= 2
        L *= 0.7
    return M


def search(queries, items, k, block=4096):
    """The top k by inner product. Only scores above a query's k-th best so far are sorted."""
    n = len(queries)
    scores = queries @ items[:block].T
    ids = np.argpartition(scores, -k)[:, -k:]
    best = np.take_along_axis(scores, ids, axis=1)
    for first in range(block, len(items), block):
        tile = items[first : first + block]
        scores = np.matmul(queries, tile.T, out=scores[:, : len(tile)])
        rows, columns = np.divmod(np.flatnonzero(scores > best.min(axis=1)[:, None]), len(tile))
        owners = np.concatenate([np.arange(n).repeat(k), rows])
        merged = np.concatenate([best.ravel(), scores[rows, columns]])
        ends = np.cumsum(np.bincount(owners))
        kept = np.lexsort([merged, owners])[ends[:, None] - np.arange(1, k + 1)]
        best, ids = merged[kept], np.concatenate([ids.ravel(), first + columns])[kept]
    return np.take_along_axis(ids, np.argsort(-best), axis=1)


def auc(scores, same):
    """Sorts each class by value, with no argsort; a tie counts one half."""
    genuine, impostor = scores[same], scores[~same]
    genuine.sort()
    impostor.sort()
    below = sum(np.searchsorted(impostor, genuine, side).sum() for side in ("left", "right"))
    return below / (2 * len(genuine) * len(impostor))
