"""Distilled against scikit-learn's ridge regression, and beside its controls."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import pvcore
from estimators import assert_close
from pvcore import Distilled


def people(n_people, seed, width=40, n_traits=6):
    """Two samples each. Only the first few features last from one to the other."""
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(n_people), 2)
    traits = rng.normal(size=(n_people, n_traits))
    X = rng.normal(size=(len(y), width))
    X[:, :n_traits] += 1.2 * traits[y]
    return X, y, traits


X, Y, TRAITS = people(120, seed=0)
NEW, NEW_Y, _ = people(300, seed=1)


def student_scores(X, y, Z, ridge, queries, trust=0.5, floor=0):
    """By the formula in docs/methods.md, in the span of the training samples."""
    pca = PCA(min(X.shape[1], len(X) - 1), svd_solver="full").fit(X)
    X, Z = pca.transform(X), (Z - Z.mean(axis=0)) / np.ptp(Z, axis=0)
    explained = Ridge(3 * Z.var(axis=0).sum()).fit(Z, X).predict(Z)
    signal, residual = (np.cov(part.T, bias=True) for part in (explained, X - explained))
    within = X - pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
    nuisance = trust * residual + (1 - trust) * within.T @ within / (len(X) - len(set(y)))
    nuisance += ridge * nuisance.diagonal().mean() * np.eye(len(nuisance))
    metric = (1 + floor) * np.linalg.inv(nuisance) - np.linalg.inv(nuisance + signal)
    values, axes = np.linalg.eigh(metric)
    outputs = pca.transform(queries) @ axes * np.sqrt(values.clip(0))
    if Z.shape[1] < 4:
        return -cdist(outputs, outputs, "sqeuclidean")
    return 1 - cdist(outputs, outputs, "cosine")


def standardised(scores_of, queries, X=X, y=Y):
    different = scores_of(X)[y[:, None] < y]
    return (scores_of(queries) - different.mean()) / different.std()


@pytest.mark.parametrize(
    ("n_people", "width", "n_taught"),
    [(60, 10, 5), (60, 10, 1), (60, 10, 25), (15, 80, 6), (15, 10, 70)],
)
def test_the_student_follows_its_formula(n_people, width, n_taught):
    X, y, _ = people(n_people, 2, width)
    Z, queries = np.random.default_rng(3).normal(size=(len(X), n_taught)), people(9, 4, width)[0]
    model = Distilled(weight=1, ridge=0.3).fit(X, y, privileged=Z)
    expected = standardised(lambda q: student_scores(X, y, Z, 0.3, q), queries, X, y)
    assert_close(model.score_matrix(queries, queries), expected, 1e-7)


@pytest.mark.filterwarnings("ignore:The privileged features are constant")
def test_the_verifiers_students_follow_it_too():
    model = pvcore.Verifier(learner="cosine", fuse=False).fit(X, Y, privileged=TRAITS)
    (name,) = model.results_["members"]
    settings = {"distil(trust=0.85) > cosine": (0.85, 0.05), "distil(trust=0.1) > cosine": (0.1, 0)}
    expected = student_scores(X, Y, TRAITS[Y], 0.35 * 40 / 240, NEW[:20], *settings[name])
    found = model.score_matrix(NEW[:20], NEW[:20])
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 1 - 1e-9


@pytest.mark.parametrize("base", [pvcore.XQDA(), make_pipeline(pvcore.Whitener(), pvcore.PLDA())])
def test_the_score_is_a_weighted_sum_and_an_ordinary_model(base, tmp_path):
    model = Distilled(base, weight=0.25, ridge=1).fit(X, Y, privileged=TRAITS)
    alone = pvcore.as_model(base.fit(X, Y))
    expected = 0.75 * standardised(lambda q: alone.score_matrix(q, q), NEW[:20])
    expected += 0.25 * standardised(lambda q: student_scores(X, Y, TRAITS[Y], 1, q), NEW[:20])
    model.save(tmp_path / "m.pvc")
    for same in model, pvcore.load(tmp_path / "m.pvc"), pickle.loads(pickle.dumps(model)):
        assert (type(same), same.weight_) == (Distilled, 0.25)
        assert_close(same.score_matrix(NEW[:20], NEW[:20]), expected, 1e-7)
    assert_close(
        pvcore.Gallery(model, NEW[:20]).search(NEW[:20], 1)[0][:, 0], expected.max(1), 1e-7
    )


def in_form(listed, Z):
    if not listed:
        return {"X": X, "y": Y, "cameras": np.arange(len(Y)) % 2, "privileged": Z}
    first = np.arange(0, len(X), 2)
    index = np.r_[np.c_[first, first + 1], np.c_[first[::2], first[1::2]]]
    same = np.arange(len(index)) < len(first)
    return {"X": pvcore.Pairs(X, index), "y": same, "privileged": pvcore.Pairs(Z, index)}


@pytest.mark.parametrize("listed", [False, True])
def test_a_teacher_pays_and_its_threshold_suits_new_people(listed):
    model = Distilled().fit(**in_form(listed, TRAITS[Y]))
    without = Distilled(weight=0).fit(**in_form(listed, TRAITS[Y]))
    assert model.score(NEW, NEW_Y) > without.score(NEW, NEW_Y) + 0.08
    accepted = model.score_matrix(NEW[::2], NEW[1::2]) > model.threshold_
    assert accepted.diagonal().mean() > 0.65
    assert accepted.mean() < 0.35


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("control", ["shuffled", "noise"])
def test_controls_are_left_unused(listed, control):
    rng = np.random.default_rng(5)
    Z = rng.permutation(TRAITS)[Y] if control == "shuffled" else rng.normal(size=(len(X), 6))
    data = in_form(listed, Z)
    with pytest.warns(UserWarning, match="no clear gain"):
        model = Distilled(pvcore.Cosine()).fit(**data)
    del data["privileged"]
    alone = pvcore.Cosine().fit(**data)
    assert (model.weight_, model.threshold_) == (0, alone.threshold_)
    np.testing.assert_array_equal(model.score_matrix(NEW, NEW), alone.score_matrix(NEW, NEW))


NAMES = np.array([f"person {k}" for k in np.random.default_rng(6).permutation(120)])


@pytest.mark.parametrize(
    "privileged",
    [
        dict(zip(NAMES, TRAITS, strict=True)) | {"somebody else": TRAITS[0]},
        pd.DataFrame(TRAITS, NAMES).sample(frac=1, random_state=0),
        TRAITS[np.argsort(NAMES)],
        np.column_stack([TRAITS * np.logspace(-6, 6, 6) + 1, np.ones(120)])[Y],
    ],
    ids=["dict", "data frame", "sorted rows", "other units"],
)
def test_every_form_of_the_same_teacher_gives_one_model(privileged):
    found, expected = (
        Distilled(weight=1, ridge=1).fit(X, NAMES[Y], privileged=Z).score_matrix(NEW, NEW)
        for Z in (privileged, TRAITS[Y])
    )
    assert_close(found, expected, 1e-7)


@pytest.mark.parametrize(
    ("parameters", "privileged", "cause"),
    [
        ({}, None, "needs privileged"),
        ({}, TRAITS[:50], "50 rows, but X has 240, of 120 people"),
        ({}, dict(enumerate(TRAITS[:119])), "no row for 119"),
        ({}, np.ones((240, 2)), "constant"),
        ({}, TRAITS * np.nan, "NaN"),
        ({"weight": 2}, TRAITS, "weight must be"),
        ({"ridge": 0}, TRAITS, "ridge must be"),
        ({"n_splits": 40}, TRAITS, "too few for 40 folds"),
    ],
)
def test_bad_input_is_named(parameters, privileged, cause):
    with pytest.raises(ValueError, match=cause):
        Distilled(**parameters).fit(X, Y, privileged=privileged)
