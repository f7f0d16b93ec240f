"""The NumPy reference is the oracle of other tests, so it answers to LIBSVM and CVXPY itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles import cvxpy_ermml, cvxpy_ladf, labelled_pairs, libsvm, people
from pvcore import reference

LOSSES = ["log", "smooth_hinge", "squared"]


def test_kernel_is_the_inner_product_of_the_explicit_features():
    pairs, other = labelled_pairs(30)[0], labelled_pairs(11, seed=1)[0]
    features = reference.pair_features(pairs)
    assert features.shape == (30, 2 * 4**2 + 4)
    assert_allclose(reference.pair_gram(pairs), features @ features.T, atol=1e-12)
    expected = features @ reference.pair_features(other).T
    assert_allclose(reference.pair_gram(pairs, other), expected, atol=1e-12)


def test_base_kernel_acts_as_its_own_feature_map():
    pairs = labelled_pairs(20, d=3)[0]
    lifted = np.einsum("npi,npj->npij", pairs, pairs).reshape(20, 2, 9)
    gram = reference.pair_gram(pairs, kernel=lambda a, b: (a @ b.T) ** 2)
    assert_allclose(gram, reference.pair_gram(lifted), atol=1e-10)


@pytest.mark.parametrize("C", [0.01, 1, 30])
@pytest.mark.parametrize("same_weight", [1, 4])
def test_smo_matches_libsvm(C, same_weight):
    pairs, labels = labelled_pairs()
    gram = reference.pair_gram(pairs)
    svc, objective = libsvm(gram, labels, C, {1: same_weight, -1: 1})
    dual = reference.smo(gram, labels, C * np.where(labels > 0, same_weight, 1), tol=1e-6)
    assert dual.objective == pytest.approx(objective, rel=1e-6)
    scores = gram @ dual.coefficients + dual.intercept
    assert_allclose(scores, svc.decision_function(gram), atol=1e-3)


def test_smo_with_no_free_support_vector_takes_the_intercept_of_libsvm():
    pairs, _ = labelled_pairs(20)
    gram, labels = reference.pair_gram(pairs), np.tile([1, -1], 10)
    dual = reference.smo(gram, labels, 1e-3)
    assert_allclose(np.abs(dual.coefficients), 1e-3)
    assert dual.intercept == pytest.approx(libsvm(gram, labels, 1e-3)[0].intercept_[0], abs=1e-6)


def test_smo_started_at_its_solution_takes_no_step():
    pairs, labels = labelled_pairs()
    gram = reference.pair_gram(pairs)
    cold = reference.smo(gram, labels, 1.0)
    assert cold.n_iter > 0
    assert reference.smo(gram, labels, 1.0, start=cold.coefficients).n_iter == 0


@pytest.mark.parametrize("prior", [0, 5])
def test_ladf_matches_cvxpy(prior):
    pairs, labels = labelled_pairs()
    fit = reference.fit_ladf(pairs, labels, 2.0, prior=prior, tol=1e-7)
    for ours, theirs in zip(fit, cvxpy_ladf(pairs, labels, 2.0, prior), strict=True):
        assert_allclose(ours, theirs, atol=1e-4)
    weights = np.concatenate([fit.A.ravel(), fit.B.ravel(), fit.c])
    assert_allclose(fit.pair_score(pairs), reference.pair_features(pairs) @ weights + fit.intercept)


@pytest.mark.parametrize("cross_camera", [False, True])
def test_pair_sets_equal_sums_over_explicit_differences(cross_camera):
    data = people()
    implicit = reference.AllPairs(data.identities, data.cameras if cross_camera else None)
    index, labels = data.listed(cross_camera)
    found = np.column_stack([np.sort(implicit.index), implicit.labels])
    assert sorted(map(tuple, found)) == sorted(map(tuple, np.column_stack([index, labels])))

    rng = np.random.default_rng(0)
    M, weights = np.cov(rng.normal(size=(4, 9))), rng.normal(size=len(index))
    for pairs in (implicit, reference.ListedPairs(index, labels)):
        t = data.X[pairs.index[:, 0]] - data.X[pairs.index[:, 1]]
        assert_allclose(pairs.distances(data.X, M), (t @ M * t).sum(axis=1))
        assert_allclose(pairs.scatter(data.X, weights), (weights * t.T) @ t)


@pytest.mark.parametrize("loss", LOSSES)
def test_gradient_matches_finite_differences(loss):
    data, rng = people(), np.random.default_rng(0)
    pairs = reference.AllPairs(data.identities)
    objective = reference.ErmmlObjective(
        data.X, pairs, data.privileged, loss=loss, alpha=0.1, privileged_alpha=0.3
    )
    point = [np.cov(rng.normal(size=(d, 9))) for d in (4, 2)]
    value, gradient = objective.value_and_gradient(point)
    assert value == objective.value(point)
    for block, S in enumerate(point):
        for i, j in zip(*np.triu_indices(len(S)), strict=True):
            step = np.zeros_like(S)
            step[i, j] = step[j, i] = 1e-6
            above, below = list(point), list(point)
            above[block], below[block] = S + step, S - step
            change = (objective.value(above) - objective.value(below)) / 2
            assert change == pytest.approx(np.vdot(gradient[block], step), abs=1e-12)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("plus", [False, True])
def test_algorithm_1_matches_cvxpy(loss, plus):
    data = people()
    index, labels = data.listed()
    settings = {"loss": loss, "alpha": 0.05, "privileged_alpha": 0.02}
    Z = data.privileged if plus else None
    objective = reference.ErmmlObjective(data.X, reference.AllPairs(data.identities), Z, **settings)
    fit = reference.algorithm_1(objective, max_iter=500)
    best = cvxpy_ermml(data.X[index], labels, privileged=Z[index] if plus else None, **settings)
    assert fit.history[-1] == pytest.approx(best.objective, rel=1e-6)
    assert_allclose(fit.point[0], best.M, atol=2e-3)
    if plus:
        assert_allclose(fit.point[1], best.P, atol=2e-3)


def test_momentum_helps_and_tol_stops():
    data = people()
    objective = reference.ErmmlObjective(data.X, reference.AllPairs(data.identities))
    plain = reference.algorithm_1(objective, L=5, accelerated=False, max_iter=30).history
    assert np.all(np.diff(plain) < 0)
    assert reference.algorithm_1(objective, L=5, max_iter=30).history[-1] < plain[-1]
    changes = np.abs(np.diff(reference.algorithm_1(objective, L=5, tol=1e-3).history))
    assert changes[-1] < 1e-3 <= changes[:-1].min()


def test_projection_clips_eigenvalues_not_singular_values():
    assert_allclose(reference.project_semidefinite(np.array([[0.0, 2], [2, 0]])), np.ones((2, 2)))
