"""The closed-form learners against their formulas, written out over explicit differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh, inv
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

import pvcore
from oracles import labelled_pairs, people
from pvcore.reference import project_semidefinite

DATA = people(8, d=6)
INDEX, LABELS = DATA.listed()
DIFFERENCES = DATA.X[INDEX[:, 0]] - DATA.X[INDEX[:, 1]]
S_SAME, S_DIFFERENT = (t.T @ t / len(t) for t in (DIFFERENCES[LABELS > 0], DIFFERENCES[LABELS < 0]))
MEAN, EYE = DATA.X.mean(axis=0), np.eye(6)
UNSEEN = labelled_pairs(30, d=6)[0]
X, Y = UNSEEN[:, 0], UNSEEN[:, 1]


@pytest.fixture(params=["identities", "pairs"])
def training(request):
    return (DATA.X, DATA.identities) if request.param == "identities" else (DATA.X[INDEX], LABELS)


def negated_distances(M):
    return -((X - Y) @ M * (X - Y)).sum(axis=1)


def test_euclidean(training):
    scores = pvcore.Euclidean().fit(*training).score_matrix(X, Y)
    assert_allclose(scores, -cdist(X, Y, "sqeuclidean"))


def test_cosine_is_taken_about_the_training_mean(training):
    scores = pvcore.Cosine().fit(*training).score_matrix(X, Y)
    assert_allclose(scores, 1 - cdist(X - MEAN, Y - MEAN, "cosine"), atol=1e-12)


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_kissme(training, ridge):
    M = inv(S_SAME + ridge * EYE) - inv(S_DIFFERENT + ridge * EYE)
    assert np.linalg.eigvalsh(M).min() < 0  # so the clipping is tested
    scores = pvcore.KISSME(ridge=ridge).fit(*training).pair_score(UNSEEN)
    assert_allclose(scores, negated_distances(project_semidefinite(M)), rtol=1e-7)


@pytest.mark.parametrize("ridge", [0.001, 0.1])
def test_xqda(training, ridge):
    within = S_SAME + ridge * EYE
    ratios, directions = eigh(S_DIFFERENT, within)
    W = directions[:, ratios > 1]
    assert 0 < W.shape[1] < 6
    M = W @ (inv(W.T @ within @ W) - inv(W.T @ S_DIFFERENT @ W)) @ W.T
    scores = pvcore.XQDA(ridge=ridge).fit(*training).pair_score(UNSEEN)
    assert_allclose(scores, negated_distances(M), rtol=1e-7)


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_plda_is_a_gaussian_log_likelihood_ratio(training, ridge):
    within = (S_SAME + ridge * EYE) / 2
    between = project_semidefinite((S_DIFFERENT - S_SAME) / 2)
    total, joined = within + between, np.hstack([X - MEAN, Y - MEAN])
    one_person = multivariate_normal(cov=np.block([[total, between], [between, total]]))
    two_people = multivariate_normal(cov=np.kron(np.eye(2), total))
    scores = pvcore.PLDA(ridge=ridge).fit(*training).pair_score(UNSEEN)
    assert_allclose(scores, one_person.logpdf(joined) - two_people.logpdf(joined), atol=1e-7)
