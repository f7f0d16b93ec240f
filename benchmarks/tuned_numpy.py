"""pvcore's algorithms in the fastest NumPy that we could write.

The gain of these over a baseline is due to the algorithm; pvcore's gain over these is due to C++.
"""

import numpy as np

from pvcore import reference


def _symmetric_gram(n, products, block=128):
    """Fills one triangle from `products(rows)`, which gives s.s and t.t up to the diagonal."""
    gram = np.empty((n, n))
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
    return _symmetric_gram(
        len(pairs), lambda rows: (s[rows] @ s[: rows.stop].T, t[rows] @ t[: rows.stop].T), 256
    )


def indexed_gram(G, first, second):
    """The kernel of index pairs at O(1) an entry, from the samples' own Gram matrix G."""

    def products(rows):
        u, v = G[first[rows]] + G[second[rows]], G[first[rows]] - G[second[rows]]
        a, b = first[: rows.stop], second[: rows.stop]
        u, v = u.T.copy(), v.T.copy()  # so that whole rows are gathered
        return (u[a] + u[b]).T, (v[a] - v[b]).T

    return _symmetric_gram(len(first), products, 32)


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


def adaptive_apg(objective, target):
    """Algorithm 1 with an L that may also shrink, until the objective is at most `target`."""
    (M,) = objective.identity()
    previous, momentum, value = M, 1.0, np.inf
    L = np.linalg.norm(objective.value_and_gradient([M])[1][0]) / np.linalg.norm(M)
    while value > target:
        next_momentum = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        search = M + (momentum - 1) / next_momentum * (M - previous)
        previous, momentum = M, next_momentum
        at_search, (gradient,) = objective.value_and_gradient([search])
        while True:
            M = reference.project_semidefinite(search - gradient / L)
            value, step = objective.value([M]), M - search
            if value <= at_search + np.vdot(step, gradient + L / 2 * step):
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
    genuine, impostor = np.sort(scores[same]), np.sort(scores[~same])
    below = sum(np.searchsorted(impostor, genuine, side).sum() for side in ("left", "right"))
    return below / (2 * len(genuine) * len(impostor))
