import pickle

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_auc_score, roc_curve

from pvcore.metrics import verification


@pytest.fixture(params=[0, 1, 8], ids=["many ties", "some ties", "no ties"])
def trials(request):
    rng = np.random.default_rng(request.param)
    same = rng.random(500) < 0.3
    return (rng.normal(size=500) + 1.5 * same).round(request.param), same


def test_curve_auc_and_eer_match_scikit_learn(trials):
    scores, same = trials
    result = verification(scores, same)
    far, tar, _ = roc_curve(same, scores, drop_intermediate=False)
    np.testing.assert_allclose(result.curve()[:2], [far, tar])
    assert result.auc == pytest.approx(roc_auc_score(same, scores))
    assert result.eer == pytest.approx(np.interp(1, far + tar, far))


def test_operating_points_match_scikit_learn(trials):
    scores, same = trials
    result = verification(scores, same)
    far, tar, _ = roc_curve(same, scores, drop_intermediate=False)
    for rate in (0.01, 0.1, 0.7):
        assert result.tar_at_far(rate) == pytest.approx(tar[far <= rate].max())
        assert np.mean(scores[~same] > result.threshold_at_far(rate)) <= rate
        costs = rate * (1 - tar) + (1 - rate) * far
        assert result.min_dcf(rate) == pytest.approx(costs.min() / min(rate, 1 - rate))
    best = np.max(same.mean() * tar + (1 - same.mean()) * (1 - far))
    assert result.accuracy == pytest.approx(best)
    assert np.mean((scores > result.threshold) == same) == pytest.approx(best)


def test_cllr_is_the_balanced_log_loss(trials):
    scores, same = trials
    result = verification(scores, same)
    weights = np.where(same, 1 / same.sum(), 1 / (~same).sum())
    best = IsotonicRegression().fit_transform(scores, same, sample_weight=weights)
    for ours, chance in [(result.cllr, 1 / (1 + np.exp(-scores))), (result.min_cllr, best)]:
        assert ours == pytest.approx(log_loss(same, chance, sample_weight=weights) / np.log(2))


def test_the_nearest_far_may_not_exceed_the_target():
    with pytest.warns(UserWarning, match="at least 4 negative"):
        assert verification([3, 2, 2, 1], [1, 1, 0, 0]).tar_at_far(0.3) == 0.5


def test_equal_scores_are_chance():
    result = verification(np.ones(7), [1, 1, 0, 0, 0, 1, 0])
    assert (result.auc, result.eer) == (0.5, 0.5)


def test_a_threshold_never_splits_a_tie():
    result = verification([-1, -2, -2, -2, -2], [1, 0, 0, 0, 1])
    assert (result.accuracy, result.threshold) == (pytest.approx(0.8), -1.5)


def test_distances_draw_a_warning(trials):
    scores, same = trials
    with pytest.warns(UserWarning, match="distances"):
        verification(-scores, same)


def test_forms_of_input_agree_and_stay_unchanged():
    scores = np.array([200, 0, 3, 0, 250, 0, 100, 0], np.uint8)[::2]
    for same in ([True, False, False, True], [1, 0, 0, 1], [1, -1, -1, 1]):
        assert verification(scores, same).auc == 0.5
    assert scores.tolist() == [200, 3, 250, 100]


def test_a_result_can_be_pickled(trials):
    result = verification(*trials)
    assert pickle.loads(pickle.dumps(result)).eer == result.eer


def test_five_million_trials():
    scores = np.arange(5_000_000, dtype=np.float32)
    result = verification(scores, np.resize([False, True], len(scores)))
    assert result.auc == pytest.approx(0.5 + 1 / len(scores), abs=1e-12)


@pytest.mark.parametrize(
    ("scores", "same", "message"),
    [
        ([1, np.nan, 0], [1, 0, 0], "NaN in row 1"),
        ([1, 0, -np.inf], [1, 0, 0], "infinity in row 2"),
        ([[1, 0]], [1, 0], r"shape \(n,\)"),
        ([], [], "empty"),
        ([1, 0], [1, 0, 0], "3 labels"),
        ([1, 0], [1, 1], "one class"),
        ([1, 0, 2], [1, 0, 2], "two values"),
    ],
)
def test_bad_input_is_named(scores, same, message):
    with pytest.raises(ValueError, match=message):
        verification(scores, same)


@pytest.mark.parametrize(
    ("method", "value"), [("tar_at_far", -0.1), ("tar_at_far", 5), ("min_dcf", 0), ("min_dcf", 1)]
)
def test_rates_out_of_range_are_refused(method, value):
    with pytest.raises(ValueError, match=r"far|p_target"):
        getattr(verification([1, 0], [1, 0]), method)(value)
