"""Grouping against SciPy's average linkage, and the cut that follows from a calibration."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import pvcore
from scoring_models import CASES, D, crowd, euclidean, samples


def scipy_groups(scores, cut):
    top = scores.max() + 1
    tree = linkage(top - scores[np.triu_indices(len(scores), 1)], "average")
    return fcluster(tree, top - cut, "distance")


@pytest.mark.parametrize("name", [name for name in CASES if name != "rank 0"])
@pytest.mark.parametrize("share", [0.002, 0.02])
def test_the_groups_are_scipys(name, share):
    X, (model, scores_of) = crowd(range(150), 4, seed=0, d=D)[0], CASES[name]
    scores = scores_of(X, X)
    cut = np.quantile(scores[np.triu_indices(len(X), 1)], 1 - share)
    found = pvcore.cluster(model, X, threshold=cut)
    assert 1 < found.max() < len(X) - 1
    assert adjusted_rand_score(found, scipy_groups(scores, cut)) == 1


def test_groups_larger_than_the_links_kept():
    X, people = crowd(range(4), 300, seed=0, noise=0.2)
    found = pvcore.cluster(euclidean(12), X + 1e5, threshold=-4)
    np.testing.assert_array_equal(found, people)
    assert not pvcore.cluster(euclidean(), np.ones((700, D)), threshold=-1).any()


def test_a_chain_of_look_alikes_is_not_one_person():
    line = np.outer(np.arange(100), np.eye(D)[0]) + 0.01 * samples(100) + 1
    assert np.bincount(pvcore.cluster(euclidean(), line, threshold=-3)).max() <= 3


@pytest.fixture(scope="module")
def calibrated():
    model = pvcore.CohortNorm(cohort=500).fit(*crowd(range(200), 3, seed=0, d=32))
    return model.calibrate(*crowd(range(200, 600), 3, seed=1, d=32))


@pytest.mark.parametrize(("n_people", "n_each"), [(5, 3), (300, 4), (600, 1), (3, 100)])
def test_the_calibrated_cut_suits_any_collection(calibrated, n_people, n_each):
    X, people = crowd(range(1000, 1000 + n_people), n_each, seed=2, d=32)
    found = pvcore.cluster(calibrated, X, n_threads=1)
    if n_each == 1:
        assert np.mean(np.bincount(found)[found] > 1) <= 0.01
    else:
        assert adjusted_rand_score(found, people) > 0.9
    np.testing.assert_array_equal(pvcore.cluster(calibrated, X, n_threads=3), found)


def test_far_is_the_calibrated_threshold(calibrated):
    X = crowd(range(1000, 1100), 2, seed=2, d=32)[0]
    cut = calibrated.threshold_at_far(0.05)
    expected = scipy_groups(calibrated.score_matrix(X, X), cut)
    assert adjusted_rand_score(pvcore.cluster(calibrated, X, far=0.05), expected) == 1


def test_a_calibration_on_too_few_people_is_refused():
    X, people = crowd(range(400), 4, seed=0, d=32)
    model = pvcore.Cosine().fit(X)
    ten_pairs = X[np.r_[0:40:4, 1:20:4, 60:80:4].reshape(2, 10).T]
    model.calibrate(ten_pairs, np.arange(10) < 5)
    assert adjusted_rand_score(pvcore.cluster(model, X), people) > 0.5
    noisy = X + np.random.default_rng(0).normal(size=X.shape)
    model.calibrate(noisy[:20], people[:20])
    with pytest.raises(ValueError, match="too few people"):
        pvcore.cluster(model, noisy)


def test_failed_extractions_join_nobody():
    X = np.r_[np.zeros((3, D)), 0.01 * samples(4)]
    with pytest.warns(UserWarning, match="all zeros"):
        assert pvcore.cluster(euclidean(), X, threshold=-1).tolist() == [0, 1, 2, 3, 3, 3, 3]


def test_edges_and_bad_input(calibrated):
    assert pvcore.cluster(calibrated, np.empty((0, 32))).shape == (0,)
    assert pvcore.cluster(calibrated, samples(1, d=32)).tolist() == [0]
    with pytest.raises(ValueError, match="not both"):
        pvcore.cluster(calibrated, samples(2, d=32), far=0.1, threshold=0)
    with pytest.raises(ValueError, match="features"):
        pvcore.cluster(calibrated, samples(2))
