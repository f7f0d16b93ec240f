"""What must hold of every solution, whichever way the same problem is put."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ortho_group
from sklearn.base import clone

from oracles import labelled_pairs, people
from pvcore import ERMML, KISSME, LADF, PLDA, XQDA, Cosine, ERMMLPlus, Pairs

DATA = people()
UNSEEN = labelled_pairs(30, seed=1)[0]
TIGHT = {"tol": 1e-11, "max_iter": 50_000}
LEARNERS = {
    "ladf": LADF(C=1, tol=1e-6),
    "ladf-balanced": LADF(C=1, prior=0, class_weight="balanced", tol=1e-6),
    "ladf-rbf": LADF(C=1, kernel="rbf", gamma=0.5, tol=1e-6),
    "ladf-log": LADF(C=1, loss="log", **TIGHT),
    "ladf-semidefinite": LADF(C=1, prior=0, constraint="semidefinite", tol=1e-7, max_iter=50_000),
    "ermml": ERMML(alpha=0.05, early_stopping=False, **TIGHT),
    "cosine": Cosine(),
    "kissme": KISSME(),
    "xqda": XQDA(),
    "plda": PLDA(),
}

each_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def assert_same_scores(first, second, pairs=UNSEEN, atol=5e-3):
    assert_allclose(first.pair_score(pairs), second.pair_score(pairs), atol=atol)


@each_learner
@pytest.mark.parametrize("cross_camera", [False, True])
def test_all_pairs_equal_listing_every_pair(learner, cross_camera):
    index, labels = DATA.listed(cross_camera)
    cameras = DATA.cameras if cross_camera else None
    implicit = clone(learner).fit(DATA.X, DATA.identities, cameras=cameras)
    assert_same_scores(implicit, clone(learner).fit(Pairs(DATA.X, index), labels))
    assert_same_scores(implicit, clone(learner).fit(DATA.X[index], labels))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("cross_camera", [False, True])
def test_all_pairs_equal_listing_across_tiles_and_with_privileged_features(cross_camera):
    data = people(200)
    index, labels = data.listed(cross_camera)
    cameras = data.cameras if cross_camera else None
    learner = ERMMLPlus(step="monotone", early_stopping=False, tol=0, max_iter=4)
    implicit = clone(learner).fit(
        data.X, data.identities, cameras=cameras, privileged=data.privileged
    )
    listed = clone(learner).fit(
        Pairs(data.X, index), labels, privileged=Pairs(data.privileged, index)
    )
    assert_allclose(implicit.history_, listed.history_, rtol=1e-8)
    assert_allclose(implicit.privileged_matrix_, listed.privileged_matrix_, atol=1e-7)
    assert_same_scores(implicit, listed, atol=1e-7)


@each_learner
def test_scores_are_symmetric(learner):
    model = clone(learner).fit(DATA.X, DATA.identities)
    assert_allclose(model.pair_score(UNSEEN), model.pair_score(UNSEEN[:, ::-1]), atol=1e-10)
    scores = model.score_matrix(DATA.X, DATA.X)
    assert_allclose(scores, scores.T, atol=1e-10)


@each_learner
def test_rotating_the_features_changes_no_score(learner):
    R = ortho_group.rvs(4, random_state=0)
    plain = clone(learner).fit(DATA.X, DATA.identities)
    rotated = clone(learner).fit(DATA.X @ R, DATA.identities)
    assert_allclose(rotated.pair_score(UNSEEN @ R), plain.pair_score(UNSEEN), atol=5e-3)


@each_learner
def test_the_order_of_pairs_and_within_pairs_changes_no_score(learner):
    rng = np.random.default_rng(0)
    index, labels = DATA.listed()
    order = rng.permutation(len(index))
    shuffled = clone(learner).fit(DATA.X[rng.permuted(index[order], axis=1)], labels[order])
    assert_same_scores(shuffled, clone(learner).fit(DATA.X[index], labels))


def unit_people(n_people, d):
    data = people(n_people, d=d)
    return data._replace(X=data.X / np.linalg.norm(data.X, axis=1, keepdims=True))


@pytest.mark.parametrize("cross_camera", [False, True])
@pytest.mark.parametrize("settings", [{"prior": 0}, {"prior": 5}, {"kernel": "rbf", "gamma": 1}])
def test_no_pair_at_all_violates_the_kkt_conditions(settings, cross_camera):
    data, C = unit_people(100, d=24), 10
    cameras = data.cameras if cross_camera else None
    model = LADF(C=C, **settings).fit(data.X, data.identities, cameras=cameras)
    index, labels = data.listed(cross_camera)
    table = np.zeros((len(data.X),) * 2)
    table[tuple(model.support_.T)] = model.dual_coef_
    alpha = labels * (table + table.T)[tuple(index.T)]
    assert np.count_nonzero(alpha) == len(model.support_)
    assert alpha.min() == 0 and alpha.max() <= C
    assert labels @ alpha == pytest.approx(0, abs=1e-8)
    margins = labels * model.pair_score(Pairs(data.X, index))
    assert margins[alpha < C].min() > 1 - 2e-3
    assert margins[alpha > 0].max() < 1 + 2e-3


def test_a_memory_budget_far_below_the_gram_matrix_gives_the_same_answer():
    pairs, labels = labelled_pairs(2500, d=16)  # 25 MB of float32 kernel rows
    pairs /= np.linalg.norm(pairs, axis=2, keepdims=True)
    roomy, tight = (LADF(C=1, tol=1e-5, memory_mb=mb).fit(pairs, labels) for mb in (1024, 4))
    assert tight.objective_ == pytest.approx(roomy.objective_, rel=1e-5)
    assert_same_scores(tight, roomy, pairs, atol=1e-3)


@pytest.mark.parametrize("learner", [LADF(tol=1e-5), LADF(loss="log"), ERMML()], ids=repr)
def test_memory_and_threads_do_not_change_a_fit_on_all_pairs(learner):
    data = unit_people(100, d=24)
    pairs = data.X[:60].reshape(30, 2, -1)
    usual = clone(learner).set_params(n_threads=1).fit(data.X, data.identities)
    tight = clone(learner).set_params(n_threads=1, memory_mb=8).fit(data.X, data.identities)
    assert_same_scores(usual, tight, pairs)
    threaded = clone(learner).set_params(n_threads=3).fit(data.X, data.identities)
    assert_same_scores(usual, threaded, pairs)


@pytest.mark.parametrize("name", ["ladf", "ermml"])
def test_max_pairs_above_the_number_of_pairs_changes_nothing(name):
    capped = clone(LEARNERS[name]).set_params(max_pairs=10**6).fit(DATA.X, DATA.identities)
    assert_same_scores(capped, clone(LEARNERS[name]).fit(DATA.X, DATA.identities))


def test_max_pairs_keeps_the_positives_and_the_nearest_negatives():
    data = unit_people(40, d=8)
    index, labels = data.listed()

    def kept(seed):
        # Classes of equal size and a tiny C make every pair that was kept a support vector.
        model = LADF(C=1e-6, prior=0, max_pairs=240, random_state=seed)
        return np.sort(model.fit(data.X, data.identities).support_, axis=1)

    chosen = set(map(tuple, kept(0)))
    assert len(chosen) == 240
    assert chosen >= set(map(tuple, index[labels > 0]))
    negatives = index[labels < 0]
    distances = np.linalg.norm(data.X[negatives[:, 0]] - data.X[negatives[:, 1]], axis=1)
    assert chosen >= set(map(tuple, negatives[np.argsort(distances)[:60]]))
    assert_array_equal(kept(0), kept(0))
    assert chosen != set(map(tuple, kept(1)))
