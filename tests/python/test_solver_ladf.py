"""LADF in each of its forms, against LIBSVM and CVXPY."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.class_weight import compute_sample_weight

from oracles import cvxpy_ladf, labelled_pairs, libsvm, prior_matrix
from pvcore import LADF, reference

PAIRS, LABELS = labelled_pairs()
UNSEEN = labelled_pairs(40, seed=1)[0]
CONTRARY = PAIRS * [[1, 1, 1, 1], [-1, 1, 1, 1]]  # a person's first feature changes its sign
TO_THE_OPTIMUM = {"tol": 1e-10, "max_iter": 50_000}

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def assert_same_solution(model, best, atol):
    assert model.objective_ == pytest.approx(best.objective, rel=1e-4)
    assert_allclose(model.A_, best.A, atol=atol)
    assert_allclose(model.B_, best.B, atol=atol)
    assert_allclose(model.c_, best.c, atol=atol)
    assert model.intercept_ == pytest.approx(best.intercept, abs=atol)
    scores = reference.LadfFit(*best).pair_score(UNSEEN)
    assert_allclose(model.pair_score(UNSEEN), scores, atol=5 * atol)


@pytest.mark.parametrize("C", [0.01, 1, 30])
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 4, -1: 0.5}])
def test_hinge_matches_libsvm(C, class_weight):
    svc, objective = libsvm(reference.pair_gram(PAIRS), LABELS, C, class_weight)
    model = LADF(C=C, prior=0, class_weight=class_weight, tol=1e-6).fit(PAIRS, LABELS)
    assert model.objective_ == pytest.approx(objective, rel=1e-5)
    expected = svc.decision_function(reference.pair_gram(UNSEEN, PAIRS))
    assert_allclose(model.pair_score(UNSEEN), expected, atol=5e-3)


def test_default_tolerance_is_within_a_thousandth_of_libsvm_on_many_pairs():
    pairs, labels = labelled_pairs(1500, d=30)
    pairs /= np.linalg.norm(pairs, axis=2, keepdims=True)
    gram = reference.pair_gram(pairs)
    svc, objective = libsvm(gram, labels, 3)
    model = LADF(C=3, prior=0).fit(pairs, labels)
    assert model.objective_ == pytest.approx(objective, rel=1e-3)
    assert_allclose(model.pair_score(pairs), svc.decision_function(gram), atol=1e-2)
    # The gap is a certificate: the optimum lies within it.
    assert -1e-9 <= model.duality_gap_ <= 1e-3 * objective
    assert abs(model.objective_ - objective) <= model.duality_gap_ + 1e-6 * objective


def test_intercept_matches_libsvm_with_no_free_support_vector():
    pairs, labels = PAIRS[:20], np.tile([1, -1], 10)
    svc, _ = libsvm(reference.pair_gram(pairs), labels, 1e-3)
    model = LADF(C=1e-3, prior=0, tol=1e-6).fit(pairs, labels)
    assert_allclose(np.abs(model.dual_coef_), np.full(20, 1e-3))
    assert model.intercept_ == pytest.approx(svc.intercept_[0], abs=1e-5)


@pytest.mark.parametrize(
    ("kernel", "settings"),
    [
        ("rbf", {"gamma": 0.7}),
        ("poly", {"gamma": 0.5, "degree": 2, "coef0": 1.5}),
        ("chi2", {"gamma": 0.7}),
    ],
)
def test_base_kernels_match_libsvm(kernel, settings):
    pairs, unseen = np.abs(PAIRS), np.abs(UNSEEN)
    base = partial(pairwise_kernels, metric=kernel, **settings)
    svc, objective = libsvm(reference.pair_gram(pairs, kernel=base), LABELS, 2)
    model = LADF(C=2, kernel=kernel, tol=1e-6, **settings).fit(pairs, LABELS)
    assert model.objective_ == pytest.approx(objective, rel=1e-5)
    expected = svc.decision_function(reference.pair_gram(unseen, pairs, base))
    assert_allclose(model.pair_score(unseen), expected, atol=5e-3)
    assert_allclose(model.score_matrix(unseen[:, 0], unseen[:, 1]).diagonal(), expected, atol=5e-3)


@pytest.mark.parametrize("loss", ["hinge", "log", "smooth_hinge"])
@pytest.mark.parametrize(("prior", "class_weight"), [(0, None), (5, None), (2, "balanced")])
def test_each_loss_matches_cvxpy(loss, prior, class_weight):
    best = cvxpy_ladf(PAIRS, LABELS, 2 * compute_sample_weight(class_weight, LABELS), prior, loss)
    stopping = {"tol": 1e-6} if loss == "hinge" else TO_THE_OPTIMUM
    model = LADF(C=2, prior=prior, loss=loss, class_weight=class_weight, **stopping)
    assert_same_solution(model.fit(PAIRS, LABELS), best, atol=2e-3)


@pytest.mark.parametrize(("prior", "class_weight"), [(0, None), (1, None), (1, "balanced")])
def test_semidefinite_matches_cvxpy(prior, class_weight):
    C = 2 * compute_sample_weight(class_weight, LABELS)
    best = cvxpy_ladf(CONTRARY, LABELS, C, prior, cone="matrices")
    assert best.objective > cvxpy_ladf(CONTRARY, LABELS, C, prior).objective + 1  # it binds
    model = LADF(C=2, prior=prior, class_weight=class_weight, constraint="semidefinite", tol=1e-6)
    assert_same_solution(model.fit(CONTRARY, LABELS), best, atol=1e-2)
    assert model.objective_ - model.duality_gap_ <= best.objective + 1e-6
    assert np.linalg.eigvalsh(model.A_).max() < 1e-9
    assert np.linalg.eigvalsh(model.B_).min() > -1e-9


@pytest.mark.parametrize("loss", ["hinge", "log", "smooth_hinge"])
@pytest.mark.parametrize("prior", [0, 1])
def test_full_rank_factors_reach_the_convex_optimum(loss, prior):
    best = cvxpy_ladf(CONTRARY, LABELS, 2, prior, loss, cone="changes")
    model = LADF(C=2, prior=prior, loss=loss, rank=4, **TO_THE_OPTIMUM).fit(CONTRARY, LABELS)
    if loss == "hinge":  # approached through smooth hinges
        assert model.objective_ == pytest.approx(best.objective, rel=1e-3)
    else:
        assert_same_solution(model, best, atol=1e-2)


@pytest.mark.parametrize("prior", [0, 1])
def test_rank_one_is_a_stationary_point_of_that_rank(prior):
    model = LADF(C=2, prior=prior, loss="log", rank=1, **TO_THE_OPTIMUM).fit(PAIRS, LABELS)
    B0 = prior_matrix(PAIRS, prior)
    changes = [-B0 - model.A_, model.B_ - B0]  # MM' and NN'
    for change in changes:
        values = np.linalg.eigvalsh(change)
        assert_allclose(values[:-1], 0, atol=1e-9)
        assert values[-1] > 0.01

    margins = LABELS * model.pair_score(PAIRS)
    weights = np.concatenate([-changes[0].ravel(), changes[1].ravel(), model.c_])
    objective = weights @ weights / 2 + 2 * np.logaddexp(0, -margins).sum()
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    assert objective > cvxpy_ladf(PAIRS, LABELS, 2, prior, "log", cone="changes").objective

    slopes = 2 * LABELS * reference.LOSSES["log"].slope(margins)
    in_A, in_B, in_c = np.split(weights + slopes @ reference.pair_features(PAIRS), [16, 32])
    assert_allclose(in_A.reshape(4, 4) @ changes[0], 0, atol=1e-2)
    assert_allclose(in_B.reshape(4, 4) @ changes[1], 0, atol=1e-2)
    assert_allclose([*in_c, slopes.sum()], 0, atol=1e-2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kernel": "rbf", "prior": 5}, "prior"),
        ({"kernel": "rbf", "loss": "log"}, "kernel"),
        ({"kernel": "rbf", "constraint": "semidefinite"}, "kernel"),
        ({"kernel": "rbf", "rank": 2}, "kernel"),
        ({"loss": "log", "constraint": "semidefinite"}, "semidefinite"),
        ({"loss": "squared"}, "loss"),
    ],
)
def test_unsupported_combinations_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        LADF(**settings).fit(PAIRS, LABELS)


def test_the_one_dimensional_example_defeats_every_distance_threshold_but_not_ladf():
    def two_classes(n):
        x = np.concatenate([np.linspace(-2, -0.5, n), np.linspace(0.5, 2, n)])
        return x[:, None], np.where(x > 0, "right", "left")

    model = LADF(C=100, prior=0).fit(*two_classes(10))
    X, classes = two_classes(37)
    index = np.column_stack(np.triu_indices(len(X), 1))
    same = classes[index[:, 0]] == classes[index[:, 1]]
    assert_array_equal(model.predict(X[index]), same)
    distances = np.abs(X[index[:, 0], 0] - X[index[:, 1], 0])
    assert distances[same].max() > distances[~same].min()
