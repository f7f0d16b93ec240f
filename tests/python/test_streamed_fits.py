"""Closed-form fits stream their samples: the same answers on every route, and no copy."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh

import pvcore


def crowd(n_samples, n_people, d, n_cameras=None, seed=0):
    """People of very uneven size, some with one sample."""
    rng = np.random.default_rng(seed)
    shares = rng.lognormal(0, 1.5, n_people)
    y = rng.choice(n_people, n_samples, p=shares / shares.sum())
    X = rng.normal(size=(n_people, d))[y] + rng.normal(size=(n_samples, d)) * np.linspace(0.3, 1, d)
    return X, y, n_cameras and rng.integers(n_cameras, size=n_samples)


def scatter(X, linked):
    """The mean of (x - y)(x - y)' over the pairs that a symmetric bool matrix marks."""
    return (X.T * linked.sum(axis=1) @ X - X.T @ (linked.astype(float) @ X)) / (linked.sum() / 2)


def masks(y, cameras):
    views = np.arange(len(y)) if cameras is None else cameras
    paired, same = views[:, None] != views, y[:, None] == y
    return paired & same, paired & ~same


def xqda_matrix(X, same, different, ridge):
    ratios, W = eigh(scatter(X, different), scatter(X, same) + ridge * np.eye(X.shape[1]))
    return W * np.maximum(1 - 1 / ratios, 0) @ W.T


# 4,200 samples of 5 features are shared out in parts, and 500 of 120 in tiles.
@pytest.mark.parametrize(("n_samples", "d"), [(4200, 5), (500, 120)])
@pytest.mark.parametrize("n_cameras", [None, 2, 300])
def test_scatters_are_those_of_the_pairs(n_samples, d, n_cameras):
    X, y, cameras = crowd(n_samples, 60, d, n_cameras)
    one, two = (
        pvcore.XQDA(ridge=0.1, n_threads=n).fit(X, y, cameras=cameras).get_mahalanobis_matrix()
        for n in (1, 2)
    )
    assert_allclose(one, xqda_matrix(X, *masks(y, cameras), 0.1), atol=1e-10)
    assert_array_equal(one, two)


def test_a_sample_that_shares_a_person_or_camera_with_all_others():
    X = np.random.default_rng(0).normal(size=(12, 2))
    y, cameras = np.repeat([2, 1], [8, 4]), np.array([0] + [1] * 7 + [0] * 4)
    X[y == 1] += 3
    M = pvcore.XQDA(ridge=0.1).fit(X, y, cameras=cameras).get_mahalanobis_matrix()
    assert_allclose(M, xqda_matrix(X, *masks(y, cameras), 0.1), atol=1e-10)


def test_many_index_pairs_over_many_samples():
    X, y, _ = crowd(2500, 700, 4)
    same, different = masks(y, None)
    different &= np.add.outer(np.arange(2500), np.arange(2500)) % 97 == 0
    index = np.argwhere(np.triu(same | different))
    model = pvcore.XQDA(ridge=0.1).fit(pvcore.Pairs(X, index), same[tuple(index.T)])
    assert_allclose(
        model.get_mahalanobis_matrix(), xqda_matrix(X, same, different, 0.1), atol=1e-10
    )


@pytest.mark.parametrize(
    ("n_samples", "d", "n_components"),
    [(300, 20, None), (300, 20, 12), (200, 150, 10), (60, 200, None), (60, 200, 15)],
)
def test_every_route_of_the_whitener(n_samples, d, n_components):
    X, y, cameras = crowd(n_samples, 25, d, 3)
    V = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2][: n_components or n_samples - 1]
    within = V @ scatter(X, masks(y, cameras)[0]) @ V.T / 2
    expected = V.T @ np.linalg.inv(within + np.eye(len(V)) * within.trace() / len(V)) @ V
    W = pvcore.Whitener(n_components).fit(X, y, cameras=cameras).components_
    assert_allclose(W.T @ W, expected, atol=1e-10)


@pytest.mark.parametrize("learner", [pvcore.PLDA, pvcore.XQDA, pvcore.KISSME])
def test_float32_under_a_large_offset_loses_no_digits(learner):
    X, y, cameras = crowd(5000, 80, 6, 4)
    shifted = (X + 1e5).astype(np.float32)
    centred = shifted.astype(float) - 1e5
    scores = [
        learner().fit(Z, y, cameras=cameras).score_matrix(Z[:20], Z[20:40])
        for Z in (shifted, centred)
    ]
    assert_allclose(*scores, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("n_cameras", [None, 3])
@pytest.mark.parametrize("listed", [False, True])
def test_a_threshold_from_sampled_pairs_is_nearly_the_best(n_cameras, listed):
    X, y, cameras = crowd(1200, 100, 4, n_cameras)
    same, different = masks(y, cameras)
    index = np.argwhere(np.triu(same | different))
    labels, pairs = same[tuple(index.T)], pvcore.Pairs(X, index)
    model = pvcore.PLDA().fit(pairs, labels) if listed else pvcore.PLDA().fit(X, y, cameras=cameras)
    scores = model.pair_score(pairs)
    genuine, impostor = np.sort(scores[labels]), np.sort(scores[~labels])

    def balanced_error(threshold):
        frr, trr = (np.searchsorted(s, threshold, "right") / len(s) for s in (genuine, impostor))
        return (frr + 1 - trr) / 2

    least = balanced_error(genuine).min()
    assert least > 0.05
    assert balanced_error(model.threshold_) < least + 0.005


MEMORY = """
import resource, numpy as np, pvcore
rng = np.random.default_rng(0)
X = rng.standard_normal((100_000, 160), np.float32)
y, cameras = rng.integers(40_000, size=len(X)), rng.integers(6, size=len(X))
pvcore.PLDA(n_threads=2).fit(X[:3000], y[:3000])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for learner in pvcore.PLDA(n_threads=2), pvcore.Whitener(100, n_threads=2):
    learner.fit(X, y, cameras=cameras)
print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / X.nbytes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB on Linux")
def test_a_fit_does_not_copy_its_samples():
    # Through a shell that outlives it, since a process inherits its parent's peak otherwise.
    command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, MEMORY]
    assert float(subprocess.check_output(command)) < 0.75
