"""Small problems, and their solutions by solvers that we did not write: CVXPY and LIBSVM."""

from itertools import combinations
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from sklearn.svm import SVC


class People(NamedTuple):
    X: np.ndarray
    identities: np.ndarray
    cameras: np.ndarray
    privileged: np.ndarray

    def listed(self, cross_camera=False):
        """Every pair, as an (n, 2) index and -1/+1 labels."""
        index = np.array(list(combinations(range(len(self.X)), 2)))
        if cross_camera:
            index = index[self.cameras[index[:, 0]] != self.cameras[index[:, 1]]]
        same = self.identities[index[:, 0]] == self.identities[index[:, 1]]
        return index, np.where(same, 1, -1)


def people(n_people=7, n_each=3, d=4, seed=0):
    """Overlapping people, shuffled and off centre; the privileged features tell of the noise."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(n_people * n_each)
    identities, cameras = np.divmod(order, n_each)
    noise = rng.normal(size=(len(order), d)) * np.linspace(0.15, 0.6, d)
    X = 0.5 * rng.normal(size=(n_people, d))[identities] + noise + 0.2
    privileged = noise[:, -2:] + 0.1 * rng.normal(size=(len(order), 2))
    return People(X, identities, cameras, privileged)


def labelled_pairs(n=80, d=4, seed=0):
    """(n, 2, d) pairs that share no sample, two fifths of them positive, and -1/+1 labels."""
    rng = np.random.default_rng(seed)
    labels = np.where(rng.permutation(n) < 0.4 * n, 1, -1)
    centres = 0.5 * rng.normal(size=(n, 2, d))
    centres[labels > 0, 1] = centres[labels > 0, 0]
    return centres + rng.normal(size=(n, 2, d)) * np.linspace(0.15, 0.6, d) + 0.2, labels


def libsvm(gram, labels, C, class_weight=None):
    """The fitted SVC, and its dual objective."""
    svc = SVC(kernel="precomputed", C=C, class_weight=class_weight, tol=1e-8).fit(gram, labels)
    coefficients = svc.dual_coef_[0]
    quadratic = coefficients @ gram[np.ix_(svc.support_, svc.support_)] @ coefficients
    return svc, np.abs(coefficients).sum() - quadratic / 2


CVXPY_LOSSES = {
    "hinge": lambda u: cp.pos(1 - u),
    "log": lambda u: cp.logistic(-u),
    "smooth_hinge": lambda u: cp.huber(cp.pos(1 - u), 1) / 2,
    "squared": lambda u: cp.square(1 - u),
}


def _bilinear(x, S, y):
    return cp.sum(cp.multiply(x @ S, y), axis=1)


def _minimum(objective, constraints=()):
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    # CVXPY up to 1.6 mistranslates a quadratic objective over a symmetric variable.
    problem.solve(solver=cp.CLARABEL, use_quad_obj=False)
    assert problem.status == cp.OPTIMAL
    return problem.value


def prior_matrix(pairs, prior):
    """B0, which is also -A0."""
    sigma = ((pairs[:, 0] - pairs[:, 1]) ** 2).sum(axis=1).mean()
    return 2 * prior / sigma * np.eye(pairs.shape[2])


class Ladf(NamedTuple):
    A: np.ndarray
    B: np.ndarray
    c: np.ndarray
    intercept: float
    objective: float


def cvxpy_ladf(pairs, labels, C, prior=0, loss="hinge", cone=None, base=0):
    """LADF's primal; C may differ by pair. The scores `base` are added to f, at no penalty.

    With cone="matrices", -A and B are semidefinite. With "changes", A0 - A and B - B0 are, which
    is the factored problem at full rank.
    """
    x, y = pairs[:, 0], pairs[:, 1]
    d = x.shape[1]
    A, B = cp.Variable((d, d), symmetric=True), cp.Variable((d, d), symmetric=True)
    c, b = cp.Variable(d), cp.Variable()
    B0 = prior_matrix(pairs, prior)
    f = _bilinear(x, A, x) / 2 + _bilinear(y, A, y) / 2 + _bilinear(x, B, y) + (x + y) @ c + b
    penalty = cp.sum_squares(A + B0) + cp.sum_squares(B - B0) + cp.sum_squares(c)
    risk = cp.sum(cp.multiply(C, CVXPY_LOSSES[loss](cp.multiply(labels, f + base))))
    cones = {None: [], "matrices": [A << 0, B >> 0], "changes": [A << -B0, B >> B0]}
    objective = _minimum(penalty / 2 + risk, cones[cone])
    return Ladf(A.value, B.value, c.value, float(b.value), objective)


class Ermml(NamedTuple):
    M: np.ndarray
    P: np.ndarray | None
    objective: float


def cvxpy_ermml(pairs, labels, *, alpha, loss="log", offset=1, privileged=None, privileged_alpha=0):
    """Penalised ERMML or, given privileged pairs, ERMML+."""
    t = pairs[:, 0] - pairs[:, 1]
    M, P = cp.Variable((t.shape[1],) * 2, PSD=True), None
    f = offset * (t**2).sum(axis=1).mean() - _bilinear(t, M, t)
    penalty = alpha * cp.sum_squares(M)
    if privileged is not None:
        z = privileged[:, 0] - privileged[:, 1]
        P = cp.Variable((z.shape[1],) * 2, PSD=True)
        f = f + _bilinear(z, P, z)
        penalty = penalty + privileged_alpha * cp.sum_squares(P)
    weights = np.where(labels > 0, 1 / (labels > 0).sum(), 1 / (labels < 0).sum())
    objective = _minimum(weights @ CVXPY_LOSSES[loss](cp.multiply(labels, f)) + penalty / 2)
    return Ermml(M.value, None if P is None else P.value, objective)
