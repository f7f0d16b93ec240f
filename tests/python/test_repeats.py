"""Exact copies of a sample change no fit and no threshold."""

import numpy as np
import pytest

import pvcore
from estimators import assert_close
from scoring_models import crowd

X, Y = crowd(range(60), 3, seed=0, d=8)
NEW, _ = crowd(range(100, 110), 2, seed=1, d=8)
ROWS = np.r_[np.arange(len(X)), np.arange(0, len(X), 2), np.arange(10)]
NOTE = "100 samples repeat another of their person"


@pytest.mark.parametrize(
    "make",
    [
        pvcore.Cosine,
        pvcore.KISSME,
        pvcore.PLDA,
        lambda: pvcore.ERMML(max_iter=5),
        pvcore.LADF,
        lambda: pvcore.CohortNorm(cohort=200),
        lambda: pvcore.Verifier(learner="plda", n_splits=2),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fit_is_that_without_the_copies(make):
    expected = make().fit(X, Y)
    with pytest.warns(UserWarning, match=NOTE):
        found = make().fit(X[ROWS], Y[ROWS])
    assert_close(found.score_matrix(NEW, NEW), expected.score_matrix(NEW, NEW))
    assert found.threshold_ == pytest.approx(expected.threshold_)


@pytest.mark.parametrize("model", [pvcore.CohortNorm(pvcore.PLDA(), cohort=200), pvcore.Verifier()])
def test_a_listed_pair_of_copies_is_left_out(model):
    index = np.r_[np.arange(len(X)).reshape(-1, 2), np.repeat(np.arange(100), 2).reshape(-1, 2)]
    pairs, same = pvcore.Pairs(X, index), Y[index[:, 0]] == Y[index[:, 1]]
    expected = model.fit(pairs[:-100], same[:-100]).score_matrix(NEW, NEW)
    with pytest.warns(UserWarning, match=NOTE):
        assert_close(model.fit(pairs, same).score_matrix(NEW, NEW), expected)


def test_a_bad_row_keeps_its_number_among_copies():
    with pytest.warns(UserWarning) as given:
        pvcore.Verifier(learner="cosine").fit(np.r_[X[ROWS], 0 * X[:1]], np.r_[Y[ROWS], 0])
    assert any(f"zeros in row {len(ROWS)}" in str(notice.message) for notice in given)


@pytest.mark.parametrize("listed", [False, True])
def test_a_calibration_is_that_without_the_copies(listed):
    clean, repeated = (X, Y), (X[ROWS], Y[ROWS])
    if listed:
        index = np.argwhere(np.tri(len(X), k=-1))
        twins = np.r_[index, np.repeat(np.arange(100), 2).reshape(-1, 2)]
        clean, repeated = ((pvcore.Pairs(X, i), Y[i[:, 0]] == Y[i[:, 1]]) for i in (index, twins))
    expected = pvcore.Cosine(centre=False).fit(NEW).calibrate(*clean)
    with pytest.warns(UserWarning, match=NOTE):
        found = pvcore.Cosine(centre=False).fit(NEW).calibrate(*repeated)
    assert found.threshold_ == expected.threshold_
    pairs = NEW.reshape(-1, 2, 8)
    assert_close(found.pair_llr(pairs), expected.pair_llr(pairs))


@pytest.mark.parametrize("promise", [pvcore.Verifier().fit, pvcore.Cosine().fit(NEW).calibrate])
@pytest.mark.filterwarnings("ignore:120 samples repeat")
def test_one_picture_a_person_promises_nothing_however_often_it_is_copied(promise):
    with pytest.raises(ValueError, match=r"120 samples repeat .* one sample twice"):
        promise(np.tile(X[::3], (3, 1)), np.tile(Y[::3], 3))
