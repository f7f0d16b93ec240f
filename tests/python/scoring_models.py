"""Models put together by hand, each beside its score written out in NumPy and SciPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel

import pvcore
from pvcore import _core

D = 6


class Case(NamedTuple):
    model: pvcore.Model
    scores: Callable[[np.ndarray, np.ndarray], np.ndarray]


def model_of(steps, form, n_features=D, weight=1.0, bias=0.0):
    model = pvcore.Model()
    term = _core.Term(_core.FeatureMap(steps), form, weight)
    model._install(_core.Model(n_features, [term], bias), {})
    return model


def euclidean(n_features=D):
    """With no centring, which leaves any offset for the scoring to deal with."""
    return model_of([], _core.Distance(), n_features)


def quadratic(A, B, c, x, y):
    def h(z):
        return np.einsum("ij,jk,ik->i", z, A, z) / 2 + z @ c

    return h(x)[:, None] + h(y) + x @ B @ y.T


def _cases():
    rng = np.random.default_rng(99)
    mean, L, c = rng.normal(size=D), rng.normal(size=(4, D)), rng.normal(size=D)
    A, B = (M + M.T for M in rng.normal(size=(2, D, D)))
    centre = _core.Centre(mean)

    support, (a, weights) = rng.normal(size=(9, D)), rng.normal(size=(2, 9))
    index, values = np.array([[0, 1], [2, 2], [8, 3], [0, 1]]), rng.normal(size=4)
    sparse = np.zeros((9, 9))
    np.add.at(sparse, tuple(index.T), values)
    rbf = _core.Kernel(_core.KernelType.__members__["rbf"], 0.1, 3, 1.0)

    def kernel_scores(x, y):
        x, y = (rbf_kernel(z, support, gamma=0.1) for z in (x, y))
        return quadratic(np.diag(a), sparse + sparse.T, weights, x, y)

    cases = {
        "metric": Case(
            model_of([centre, _core.Projection(L)], _core.Distance()),
            lambda x, y: -cdist(x @ L.T, y @ L.T, "sqeuclidean"),
        ),
        "cosine": Case(
            model_of([centre, _core.UnitLength()], _core.InnerProduct()),
            lambda x, y: 1 - cdist(x - mean, y - mean, "cosine"),
        ),
        "quadratic": Case(
            model_of([centre], _core.Quadratic(A, B, c), bias=0.7),
            lambda x, y: quadratic(A, B, c, x - mean, y - mean) + 0.7,
        ),
        "kernel": Case(
            model_of(
                [_core.KernelValues(rbf, support)], _core.SparseQuadratic(a, index, values, weights)
            ),
            kernel_scores,
        ),
        "columns": Case(
            model_of([_core.Columns(2, 3)], _core.Distance(), weight=0.5),
            lambda x, y: -cdist(x[:, 2:5], y[:, 2:5], "sqeuclidean") / 2,
        ),
    }
    parts, shares = list(cases.values()), [1.0, 3.0, 0.2, 2.0, -0.5]
    cases["fused"] = Case(
        pvcore.fuse([part.model for part in parts], shares, bias=-2.0),
        lambda x, y: sum(w * part.scores(x, y) for w, part in zip(shares, parts, strict=True)) - 2,
    )
    cases["rank 0"] = Case(
        model_of([centre, _core.Projection(np.zeros((0, D)))], _core.Distance(), bias=1.0),
        lambda x, y: np.ones((len(x), len(y))),
    )
    return cases


CASES = _cases()


def samples(n, seed=0, d=D):
    return np.random.default_rng(seed).normal(size=(n, d))


def crowd(people, n_each, seed, d=12, noise=0.45):
    """Samples and labels of the given people; a person looks alike under every seed."""
    faces = np.random.default_rng(123).normal(size=(10_000, d))
    labels = np.repeat(np.asarray(people), n_each)
    return faces[labels] + noise * samples(len(labels), seed, d), labels
