"""CohortNorm against AS-norm written out in NumPy, and in every role of a model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import pvcore
from estimators import assert_close
from pvcore import CohortNorm, _core
from pvcore._base.runtime import running
from pvcore.metrics import verification_from_model
from scoring_models import CASES, D, crowd, samples

COHORT, Q, G = samples(400, 1), samples(7, 2), samples(30, 3)
X, Y = crowd(range(60), 4, seed=0, d=D)


def as_norm(scores, cohort, top):
    def normalised(x, y):
        (mx, sx), (my, sy) = (
            (best.mean(axis=1), best.std(axis=1))
            for best in (np.sort(scores(z, cohort))[:, -top:] for z in (x, y))
        )
        f = scores(x, y)
        return ((f - mx[:, None]) / sx[:, None] + (f - my) / sy) / 2

    return normalised


@pytest.mark.parametrize("name", [name for name in CASES if name != "rank 0"])
@pytest.mark.parametrize("top", [10, 400])
def test_every_route_gives_the_formula(name, top):
    model = CohortNorm(CASES[name].model, top, cohort=COHORT).fit(G)
    formula = as_norm(CASES[name].scores, COHORT, top)
    expected = formula(Q, G)
    assert_close(model.score_matrix(Q, G), expected)
    assert_close(model.score_matrix(G, G), formula(G, G))
    assert_close(model.pair_score(np.stack([Q, G[:7]], axis=1)), expected.diagonal())
    assert_close(model.embed_queries(Q) @ model.embed_gallery(G).T, expected, 1e-4)
    scores, ids = pvcore.Gallery(model, G).search(Q, 5)
    np.testing.assert_array_equal(ids, np.argsort(-expected)[:, :5])
    assert_close(scores, np.take_along_axis(expected, ids, 1))


def test_normalised_models_nest_and_fuse():
    metric, cosine = CASES["metric"], CASES["cosine"]
    once = CohortNorm(metric.model, 20, cohort=COHORT).fit(G)
    twice = CohortNorm(pvcore.fuse([once, cosine.model], [0.5, 2]), 30, cohort=X).fit(G)
    inner = as_norm(metric.scores, COHORT, 20)
    expected = as_norm(lambda x, y: inner(x, y) / 2 + 2 * cosine.scores(x, y), X, 30)
    assert_close(twice.score_matrix(Q, G), expected(Q, G))


def test_far_from_the_origin():
    model = CohortNorm(pvcore.Euclidean(), 20, cohort=COHORT + 1e6).fit(G + 1e6)
    expected = as_norm(lambda x, y: -cdist(x, y, "sqeuclidean"), COHORT, 20)(Q, G)
    assert_close(model.score_matrix(Q + 1e6, G + 1e6), expected, 1e-7)


@pytest.mark.parametrize(
    "parameters",
    [
        {"estimator": pvcore.PLDA()},
        {"estimator": make_pipeline(pvcore.Whitener(), pvcore.Cosine())},
        {"estimator": FrozenEstimator(pvcore.XQDA().fit(X, Y))},
        {"cohort": pd.DataFrame(COHORT)},
    ],
    ids=["learner", "pipeline", "frozen", "data frame"],
)
def test_files_and_pickles_keep_the_scores_and_the_parameters(parameters, tmp_path):
    model = CohortNorm(**{"cohort": 300} | parameters).fit(X, Y)
    model.calibrate(*crowd(range(100, 200), 3, seed=1, d=D), far=0.01).save(tmp_path / "m.pvc")
    for restored in pvcore.load(tmp_path / "m.pvc"), pickle.loads(pickle.dumps(model)):
        assert type(restored) is CohortNorm
        assert (restored.threshold_, restored.top_) == (model.threshold_, model.top_)
        np.testing.assert_array_equal(restored.score_matrix(Q, G), model.score_matrix(Q, G))
        assert_close(clone(restored).fit(X, Y).score_matrix(Q, G), model.score_matrix(Q, G))


def test_a_drawn_cohort_has_the_samples_moments_but_none_of_them():
    table = np.repeat(X, 3, axis=0)  # Copies must not become a component without spread.
    with running() as execution:
        cohort = np.asarray(_core.draw_cohort(table, _core.CohortOptions(), execution))
    assert_close(np.cov(cohort.T), np.cov(X.T), 0.1)
    assert cdist(cohort, X).min() > 0.1


def test_the_seed_fixes_the_cohort_and_the_threads_do_not():
    def scores(**parameters):
        return CohortNorm(cohort=300, **parameters).fit(X).score_matrix(Q, G)

    assert_close(scores(n_threads=1), scores(n_threads=3))
    assert np.abs(scores(random_state=1) - scores()).max() > 0.01


def two_crowds(people, seed):
    """Even people look alike, as a group does that a network saw little of."""
    samples, y = crowd(people, 3, seed, d=24, noise=0.3)
    return samples + np.where(y % 2 == 0, 1.5, 0)[:, None], y


def test_a_crowded_group_is_no_longer_the_one_let_in():
    (train, y), (test, people) = two_crowds(range(400), 0), two_crowds(range(400, 800), 1)
    even = people % 2 == 0
    rates = []
    for model in pvcore.Cosine(centre=False).fit(train, y), CohortNorm().fit(train, y):
        threshold = verification_from_model(model, test, people).threshold_at_far(0.01)
        accepted = model.score_matrix(test[even], test[even]) > threshold
        rates.append(accepted[people[even, None] != people[even]].mean())
    assert rates[0] > 0.035
    assert rates[1] < 0.025


@pytest.mark.parametrize("listed", [False, True])
def test_the_first_threshold_suits_new_people(listed):
    (train, y), (test, people) = two_crowds(range(200), 0), two_crowds(range(400, 600), 1)
    if listed:
        first = np.arange(0, 594, 3)
        index = np.r_[np.c_[first, first + 1], np.c_[first + 2, first + 6]]
        train, y = pvcore.Pairs(train, index), np.arange(len(index)) < len(first)
    model = CohortNorm(cohort=1000).fit(train, y)
    right = (model.score_matrix(test, test) > model.threshold_) == (people[:, None] == people)
    assert right[people[:, None] == people].mean() > 0.9
    assert right[people[:, None] != people].mean() > 0.97


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"top": 1}, "top must be"),
        ({"cohort": 1}, "cohort must be"),
        ({"cohort": COHORT[:1]}, "at least 2 samples"),
        ({"cohort": COHORT[:, :3]}, "cohort has 3 features"),
        ({"cohort": COHORT * np.nan}, "NaN"),
        ({"cohort": np.ones((60, D))}, "no spread"),
        ({"cohort": 10**9}, "memory_mb"),
        ({"estimator": "plda"}, "must be an estimator"),
        ({"estimator": CASES["rank 0"].model}, "one score"),
    ],
)
def test_bad_parameters_are_named(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        CohortNorm(**parameters).fit(X, Y)
