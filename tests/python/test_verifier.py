import os
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError

import pvcore
from pvcore import Pairs, Verifier
from pvcore._verifier import table
from pvcore.metrics import verification
from pvcore.model_selection import PredefinedIdentitySplit


def people(n, seed, per_person=4, d=12):
    """A strong nuisance in three directions hides who is who from the cosine."""
    rng, world = np.random.default_rng(seed), np.random.default_rng(0)
    y = np.repeat(np.arange(n), per_person)
    nuisance = rng.normal(size=(len(y), 3)) @ world.normal(size=(3, d))
    return rng.normal(size=(n, d))[y] + nuisance + 0.6 * rng.normal(size=(len(y), d)), y


def every_pair(X, y):
    index = np.column_stack(np.triu_indices(len(y), 1))
    return Pairs(X, index), y[index[:, 0]] == y[index[:, 1]]


@pytest.fixture(scope="module")
def train():
    return people(60, 1)


@pytest.fixture(scope="module")
def strangers():
    return every_pair(*people(120, 2))


@pytest.fixture(scope="module")
def fitted(train):
    return Verifier(far=0.01).fit(*train)


def test_beats_cosine_on_new_people(fitted, train, strangers):
    assert fitted.score(*strangers) > pvcore.Cosine().fit(*train).score(*strangers) + 0.08


def test_the_far_holds_on_new_people(fitted, strangers):
    pairs, same = strangers
    assert 0.005 < fitted.predict(pairs)[~same].mean() < 0.02


def test_the_far_holds_where_the_training_pairs_separate():
    X, y = people(160, 3, per_person=2, d=200)
    X += 2 * np.random.default_rng(4).normal(size=X.shape)
    model = Verifier(far=0.01).fit(X[y < 80], y[y < 80])
    pairs, same = every_pair(X[y >= 80], y[y >= 80])
    assert 0.004 < model.predict(pairs)[~same].mean() < 0.025


def test_likelihood_ratios_are_calibrated_on_new_people(fitted, strangers):
    pairs, same = strangers
    result = verification(fitted.pair_llr(pairs), same)
    assert result.cllr < result.min_cllr + 0.03


def test_scale_and_offset_do_not_matter(fitted, train, strangers):
    (X, y), pairs = train, strangers[0]
    for scale, offset in [(1e-5, 0), (1e3, 1e5)]:
        moved = Verifier(far=0.01).fit(X * scale + offset, y)
        decisions = moved.decision_function(Pairs(pairs.X * scale + offset, pairs.index))
        assert_allclose(decisions, fitted.decision_function(pairs), atol=1e-4)


def test_columns_in_different_units_are_standardised(strangers):
    X, y = people(15, 1, d=100)
    units = np.random.default_rng(0).permutation(np.logspace(-4, 4, 100))
    Q, ids = people(40, 2, d=100)
    assert Verifier().fit(X * units, y).score(Q * units, ids) > 0.95


def test_any_number_of_jobs_gives_the_same_bits(fitted, train, strangers):
    again = Verifier(far=0.01, n_jobs=3).fit(*train)
    assert_array_equal(again.pair_score(strangers[0]), fitted.pair_score(strangers[0]))
    assert again.threshold_ == fitted.threshold_
    assert again.summary() == fitted.summary()


def test_a_dask_cluster_gives_the_one_process_result(fitted, train, strangers):
    distributed = pytest.importorskip("dask.distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.Client(host="127.0.0.1", **options),
        distributed.get_task_stream() as stream,
        joblib.parallel_config(backend="dask"),
    ):
        remote = Verifier(far=0.01, n_jobs=-1).fit(*train)
    assert len({task["worker"] for task in stream.data}) == 2
    assert_array_equal(remote.pair_score(strangers[0]), fitted.pair_score(strangers[0]))
    assert remote.threshold_ == fitted.threshold_


def test_folds_narrow_wide_data_alike_in_other_processes(monkeypatch, train, strangers):
    monkeypatch.setattr(table, "_MAX_COMPONENTS", 8)
    local = Verifier(learner="euclidean").fit(*train)
    with joblib.parallel_config(backend="loky"):
        remote = Verifier(learner="euclidean", n_jobs=2).fit(*train)
    assert_array_equal(remote.pair_score(strangers[0]), local.pair_score(strangers[0]))
    assert remote.threshold_ == local.threshold_
    assert local.embed_gallery(train[0]).shape[1] < 12


def test_the_summary_sets_the_choice_beside_cosine(fitted):
    results, text = fitted.results_, fitted.summary()
    assert sum(results["members"].values()) == pytest.approx(1)
    for name in ["EER", "TAR", "rank-1", "cosine", *results["members"], *results["tried"]]:
        assert name in text
    for row in (results["chosen"], results["cosine"]):
        for key, (low, high) in row["intervals"].items():
            assert low < row[key] < high
    assert results["chosen"]["rank1"] > results["cosine"]["rank1"]
    with pytest.raises(NotFittedError):
        Verifier().summary()


def test_listed_pairs(train, strangers):
    pairs, same = every_pair(*train)
    rows = np.r_[np.flatnonzero(same), np.flatnonzero(~same)[::20]]
    model = Verifier(far=0.05).fit(pairs[rows], np.where(same[rows], 1, -1))
    assert model.score(*strangers) > pvcore.Cosine().fit(*train).score(*strangers) + 0.08
    assert 0.025 < (model.predict(strangers[0]) == 1)[~strangers[1]].mean() < 0.1
    assert "rank-1" not in model.summary()


def test_cameras_and_attributes_given_per_person(train):
    X, y = train
    attributes = np.random.default_rng(0).integers(2, size=(60, 5))[y]
    model = Verifier(learner="ermml+").fit(X, y, cameras=np.arange(240) % 2, privileged=attributes)
    assert list(model.results_["members"]) == ["ERMML+(max_iter=30)"]
    assert model.results_["counts"]["same"] == 60 * 4


def test_few_identities_do_not_lose_to_cosine():
    X, y = (array[::4] for array in load_digits(return_X_y=True))
    model, cosine = Verifier().fit(X[y < 5], y[y < 5]), pvcore.Cosine(centre=False).fit(X)
    assert model.score(X[y >= 5], y[y >= 5]) > cosine.score(X[y >= 5], y[y >= 5]) - 0.01


def test_cosine_stays_when_there_is_nothing_to_learn():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(6), 15)
    model = Verifier().fit(rng.normal(size=(90, 10)), y)
    assert model.results_["members"] == {"raw cosine": 1}


def test_too_few_people_to_hold_out():
    X, y = people(3, 0)
    with pytest.warns(UserWarning, match="too few people"):
        model = Verifier().fit(X, y)
    assert model.score(X, y) == pytest.approx(pvcore.Cosine(centre=False).fit(X).score(X, y))
    assert "too few" in model.summary()


def test_pinning_everything_gives_that_pipeline(train, strangers):
    X, y = train
    model = Verifier(learner=pvcore.KISSME(), whitener=pvcore.Whitener(6)).fit(X, y)
    whitener = pvcore.Whitener(6).fit(X, y)
    scores = (
        pvcore.KISSME().fit(whitener.transform(X), y).pair_score(whitener.transform(strangers[0]))
    )
    assert np.corrcoef(scores, model.pair_score(strangers[0]))[0, 1] > 1 - 1e-12


@pytest.mark.parametrize("name", ["ladf", "kissme", "xqda"])
def test_pinning_a_kind_of_learner(train, name):
    model = Verifier(learner=name, fuse=False).fit(*train)
    (member,) = model.results_["members"]
    assert name.upper() in member


def test_blocks_are_fused():
    (left, y), (right, _) = people(60, 1), people(60, 2)
    model = Verifier(learner="xqda", blocks={"a": slice(12), "b": slice(12, 24)})
    model.fit(np.hstack([left, 1e3 * right]), y)
    assert {name[0] for name in model.results_["members"]} == {"a", "b"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"far": 2}, "far"),
        ({"learner": "svm"}, "learner must be"),
        ({"learner": "ermml+"}, "privileged"),
        ({"learner": pvcore.LADF(C=-1)}, "C must be positive"),
        ({"whitener": "within"}, "whitener must be"),
        ({"blocks": [slice(5, 99)]}, "slice"),
        ({"n_splits": 1}, "n_splits"),
    ],
)
def test_bad_options_name_their_cause(train, options, cause):
    with pytest.raises(ValueError, match=cause):
        Verifier(**options).fit(*train)


@pytest.mark.skipif("PVCORE_DATA" not in os.environ, reason="needs the real data")
def test_ilids_beats_cosine_and_holds_its_far():
    data = np.load(Path(os.environ["PVCORE_DATA"]) / "ilids.npz")
    X, y = data["features"], data["identity"]
    train, test = next(PredefinedIdentitySplit(data["test_identities"]).split(X, y))
    model, cosine = (m.fit(X[train], y[train]) for m in (Verifier(far=0.01), pvcore.Cosine()))
    pairs, same = every_pair(X[test], y[test])
    assert model.score(pairs, same) > cosine.score(pairs, same)
    assert 0.002 < model.predict(pairs)[~same].mean() < 0.04
