import copy
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError

import pvcore
from pvcore import Pairs, Verifier
from pvcore.metrics import verification, verification_from_model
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
    models = [Verifier(far=0.01, random_state=s).fit(X[y < 80], y[y < 80]) for s in range(4)]
    pairs, same = every_pair(X[y >= 80], y[y >= 80])
    assert 0.004 < np.mean([model.predict(pairs)[~same].mean() for model in models]) < 0.015


def test_likelihood_ratios_are_calibrated_on_new_people(fitted, strangers):
    pairs, same = strangers
    result = verification(fitted.pair_llr(pairs), same)
    assert result.cllr < result.min_cllr + 0.04  # Seeds give 0.02 to 0.035.


@pytest.mark.parametrize("scale", [1e-5, 1e3])
def test_the_scale_does_not_matter(fitted, train, strangers, scale):
    (X, y), pairs = train, strangers[0]
    scaled = Verifier(far=0.01).fit(X * scale, y)
    decisions = scaled.decision_function(Pairs(pairs.X * scale, pairs.index))
    assert_allclose(decisions, fitted.decision_function(pairs), atol=1e-4)


def test_a_large_offset_costs_little(fitted, train, strangers):
    (X, y), (pairs, same) = train, strangers
    moved = Verifier().fit(X + 1e4, y)
    assert moved.score(Pairs(pairs.X + 1e4, pairs.index), same) > fitted.score(pairs, same) - 0.01


def test_columns_in_different_units_are_standardised(strangers):
    X, y = people(15, 1, d=100)
    units = np.random.default_rng(0).permutation(np.logspace(-4, 4, 100))
    Q, ids = people(40, 2, d=100)
    assert Verifier().fit(X * units, y).score(Q * units, ids) > 0.95


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_any_number_of_jobs_gives_the_same_bits(fitted, train, strangers, n_jobs):
    again = Verifier(far=0.01, n_jobs=n_jobs).fit(*train)
    assert_array_equal(again.pair_score(strangers[0]), fitted.pair_score(strangers[0]))
    assert again.threshold_ == fitted.threshold_
    assert again.summary() == fitted.summary()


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
    model, cameras = Verifier(learner="ermml+"), np.arange(240) % 2
    with pytest.warns(UserWarning, match="constant within each identity") as caught:
        model.fit(X, y, cameras=cameras, privileged=attributes)
    assert len(caught) == 1
    assert model.results_["counts"]["same"] == 60 * 4  # Of the six pairs, four are across cameras.
    informed = model.score_matrix(X[:9], X[9:20])
    with pytest.warns(UserWarning, match="constant within each identity"):
        model.fit(X, y, cameras=cameras, privileged=attributes[::-1])
    assert np.abs(model.score_matrix(X[:9], X[9:20]) - informed).max() > 1e-6


def test_few_identities_do_not_lose_to_cosine():
    X, y = (array[::4] for array in load_digits(return_X_y=True))
    model, cosine = Verifier().fit(X[y < 5], y[y < 5]), pvcore.Cosine(centre=False).fit(X)
    assert model.score(X[y >= 5], y[y >= 5]) > cosine.score(X[y >= 5], y[y >= 5]) - 0.01


@pytest.mark.parametrize(("n_people", "per_person"), [(6, 15), (60, 6)])
def test_cosine_stays_when_there_is_nothing_to_learn(n_people, per_person):
    y = np.repeat(np.arange(n_people), per_person)
    model = Verifier().fit(np.random.default_rng(0).normal(size=(len(y), 10)), y)
    assert model.results_["members"] == {"raw cosine": 1}


def test_the_raw_cosine_still_decides_far_from_the_origin():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(26), 5)
    X = 1e4 + rng.normal(size=(26, 32))[y] + 0.3 * rng.normal(size=(130, 32))
    model = Verifier(far=0.01).fit(X[y < 6], y[y < 6])
    assert model.results_["members"] == {"raw cosine": 1}
    pairs, same = every_pair(X[y >= 6], y[y >= 6])
    accepted = model.predict(pairs)
    assert accepted[~same].mean() < 0.02 and accepted[same].mean() > 0.9


@pytest.mark.filterwarnings("ignore:300 samples repeat")
def test_constant_features_are_refused():
    with pytest.raises(ValueError, match="one sample twice"):
        Verifier(far=0.01).fit(np.ones((400, 6)), np.arange(400) // 4)


def test_wild_rows_are_named_and_change_nothing(fitted, train, strangers):
    X, y = np.vstack([train[0], np.full((1, 12), 1e7), np.zeros((1, 12))]), np.r_[train[1], 3, 4]
    with pytest.warns(UserWarning, match="24[01]"):
        model = Verifier(far=0.01).fit(X, y)
    assert_allclose(model.decision_function(strangers[0]), fitted.decision_function(strangers[0]))


def test_confidence_raises_the_threshold(fitted, train):
    careful = Verifier(far=0.01, confidence=0.95).fit(*train)
    assert careful.results_["members"] == fitted.results_["members"]
    assert careful.threshold_ > fitted.threshold_
    assert "with 95% confidence" in careful.summary()


def test_a_failed_fit_leaves_the_model_as_it_was(train, strangers):
    model = Verifier(learner="cosine").fit(*train)
    before, summary = model.decision_function(strangers[0]), model.summary()
    with pytest.raises(ValueError, match="C must be positive"):
        model.set_params(learner=pvcore.LADF(C=-1)).fit(train[0][:, :5], train[1])
    assert_array_equal(model.decision_function(strangers[0]), before)
    assert model.summary() == summary


def test_a_users_learner_warns_once(train):
    with pytest.warns(UserWarning) as caught:
        Verifier(learner=pvcore.LADF(max_iter=2), whitener=None).fit(*train)
    assert [warning.category.__name__ for warning in caught] == ["ConvergenceWarning"]


def test_no_trial_fit_sees_the_people_that_it_is_scored_on():
    """Where everybody is alike, only a fit that saw the people could tell them apart."""
    X, y = np.random.default_rng(0).normal(size=(240, 150)), np.arange(240) // 3
    assert verification_from_model(pvcore.KISSME().fit(X, y), X, y).eer < 0.1
    tried = Verifier(learner="kissme").fit(X, y).results_["tried"]
    assert min(figures["eer"] for figures in tried.values()) > 0.42


def test_the_best_of_a_users_learners_is_taken(train):
    poor, good = pvcore.Euclidean(), pvcore.PLDA(ridge=0.1)
    for learners in ([poor, good], [good, poor]):
        model = Verifier(learner=learners, whitener=None, fuse=False).fit(*train)
        assert model.results_["members"] == {"PLDA(ridge=0.1)": 1}
        assert "Euclidean()" in model.results_["tried"]


def test_a_function_may_bring_another_librarys_metric(train, strangers, tmp_path):
    def discriminants(data):
        axes = LinearDiscriminantAnalysis().fit(data.X, data.y).scalings_
        return pvcore.Model.from_mahalanobis(axes @ axes.T)

    learners = {"LDA": discriminants, "plain": pvcore.Euclidean()}
    model = Verifier(far=0.01, learner=learners, whitener=None, fuse=False).fit(*train)
    pairs, same = strangers
    assert model.results_["members"] == {"LDA": 1}
    assert 0.003 < model.predict(pairs)[~same].mean() < 0.02
    model.save(tmp_path / "model.pvc")
    loaded = pvcore.load(tmp_path / "model.pvc")
    assert_array_equal(loaded.predict(pairs), model.predict(pairs))
    with pytest.raises(ValueError, match="or functions, not None"):
        loaded.fit(*train)


@pytest.mark.parametrize("learner", [[], ["plda"], pvcore.LADF, lambda data: None])
def test_what_gives_no_model_is_no_learner(train, learner):
    with pytest.raises(ValueError, match=r"or functions|Expected a fitted"):
        Verifier(learner=learner).fit(*train)


def test_a_users_learner_gets_whole_people_and_at_last_everybody():
    seen = []

    class Watched(pvcore.Euclidean):
        def fit(self, X, y, *, cameras=None):
            seen.append((X, y, cameras))
            return super().fit(X, y, cameras=cameras)

    X, y = people(40, 1)
    X[:, 0], X[:, 1] = y, np.arange(160) % 2
    Verifier(learner=Watched(), whitener=None).fit(X, y, cameras=X[:, 1])
    assert [len(table) for table, _, _ in seen[:6]] == [128] * 5 + [160]
    for table, identities, cameras in seen:
        assert_array_equal(table[:, :2].T, [identities, cameras])


def test_the_reported_figures_are_those_of_the_held_out_pairs():
    """The raw cosine learns nothing, so its folds' figures are nearly those of all the pairs."""
    X, y = people(500, 1)
    reported = Verifier(learner="euclidean", far=0.01).fit(X, y).results_["cosine"]
    whole = verification_from_model(pvcore.Cosine(centre=False).fit(X), X, y)
    assert reported["eer"] == pytest.approx(whole.eer, abs=0.004)
    assert reported["tar"] == pytest.approx(whole.tar_at_far(0.01), abs=0.01)


def test_all_that_was_tried_is_reported_on_the_same_folds(capsys):
    model = Verifier(fuse=False, verbose=True).fit(*people(120, 1))
    assert "Tried on the first 2 folds" in model.summary()
    n_fits = 2 * len(model.results_["tried"])
    assert f"{n_fits}/{n_fits}" in capsys.readouterr().err


def test_a_tie_goes_to_the_earlier_candidate_alone(train):
    blocks = {"first": slice(12), "copy": slice(12, 24)}
    model = Verifier(learner="euclidean", blocks=blocks).fit(np.tile(train[0], 2), train[1])
    assert model.results_["members"] == {"first > Euclidean": 1}


@pytest.mark.filterwarnings("ignore:A FAR of")
def test_the_far_holds_on_average_with_few_people(strangers):
    pairs, same = strangers
    models = [Verifier(far=0.01).fit(*people(20, seed)) for seed in range(10, 22)]
    assert sum("raw cosine" not in model.results_["members"] for model in models) > 6
    assert 0.002 < np.mean([model.predict(pairs)[~same].mean() for model in models]) < 0.011


def test_a_choice_on_a_sample_is_refitted_on_everybody_and_holds_its_far(strangers):
    model = Verifier(far=0.01, learner="plda", whitener=None, fuse=False).fit(*people(4500, 1))
    assert model.calibration_.n_impostors > model.results_["counts"]["different"]
    assert 0.005 < model.predict(strangers[0])[~strangers[1]].mean() < 0.02


def test_a_crowded_group_gets_a_cohort_and_fewer_false_accepts():
    def population(n, seed):
        rng, y = np.random.default_rng(seed), np.repeat(np.arange(n), 4)
        group = np.arange(n) % 4
        directions = np.random.default_rng(0).normal(size=(4, 24))
        spreads = np.array([0.35, 1, 1, 1])[group, None]
        noise = 0.6 * spreads[y] * rng.normal(size=(4 * n, 24))
        return (directions[group] + spreads * rng.normal(size=(n, 24)))[y] + noise, y

    model, (X, y) = Verifier().fit(*population(160, 1)), population(160, 2)
    assert any(name.endswith("cohort") for name in model.results_["members"])
    ours, raw = (
        verification_from_model(m, X, y) for m in (model, pvcore.Cosine(centre=False).fit(X))
    )
    assert ours.tar_at_far(1e-3) > raw.tar_at_far(1e-3) + 0.3


def test_too_few_people_to_hold_out():
    X, y = people(3, 0)
    with pytest.warns(UserWarning, match="too few people"):
        model = Verifier().fit(X, y)
    assert model.score(X, y) == pytest.approx(pvcore.Cosine(centre=False).fit(X).score(X, y))
    assert "too few" in model.summary()


@pytest.mark.parametrize("pin", [{"learner": "plda"}, {"whitener": pvcore.Whitener()}])
def test_a_learned_score_is_not_calibrated_on_its_own_pairs(pin):
    with pytest.warns(UserWarning, match="not calibrated"):
        model = Verifier(far=0.01, **pin).fit(*people(3, 0))
    assert model.calibration_ is None and np.isfinite(model.threshold_)
    assert "set for a FAR" not in model.summary()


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


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
def test_a_fit_that_fails_while_calibrating_changes_nothing(fitted, monkeypatch, failure):
    def fail(_, stage, *counts):
        if stage == "Calibrating":
            raise failure

    model = copy.deepcopy(fitted).set_params(learner="xqda")
    before = pickle.dumps(model)
    monkeypatch.setattr("pvcore._verifier.progress.Progress.__call__", fail)
    with pytest.raises(failure):
        model.fit(*people(20, 3, d=7))
    assert pickle.dumps(model) == before


def taught_people(n_people, seed):
    """A teacher who knows the eight directions that matter, among many that do not."""
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(n_people), 2)
    teacher = rng.normal(size=(n_people, 8))[y]
    return (
        np.hstack([teacher, np.zeros((len(y), 100))]) + rng.normal(size=(len(y), 108)),
        y,
        teacher,
    )


@pytest.mark.filterwarnings("ignore:The privileged features are constant")
def test_a_teacher_pays_and_a_shuffled_one_does_no_harm():
    (X, y, teacher), unseen = taught_people(120, 0), taught_people(300, 1)[:2]
    shuffled = np.random.default_rng(0).permutation(teacher[::2])  # A row for each person.
    alone, taught, misled = (Verifier().fit(X, y, privileged=z) for z in (None, teacher, shuffled))
    assert taught.score(*unseen) > alone.score(*unseen) + 0.03
    assert misled.score(*unseen) > alone.score(*unseen) - 0.01
    found = taught.results_["privileged"]
    assert found["used"] and found["gain"] > 2 * found["error"] > 0
    assert f"Privileged features gained {100 * found['gain']:+.1f}" in taught.summary()
    assert "Privileged" not in alone.summary()
