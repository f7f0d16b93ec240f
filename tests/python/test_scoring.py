"""The scoring engine against the formulas, for every kind of term."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, roc_auc_score

import pvcore
from pvcore import _core
from pvcore._base.runtime import running
from scoring_models import CASES, D, crowd, euclidean, model_of, samples

every_model = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_model
@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (530, 3), (400, 600)])
def test_matrix_follows_the_formula(case, shape):
    Q, G = samples(shape[0], 1), samples(shape[1], 2)
    assert_allclose(case.model.score_matrix(Q, G), case.scores(Q, G), atol=1e-10)


@every_model
@pytest.mark.parametrize("n", [1, 2, 40, 9000])
def test_pairs_follow_the_formula_whether_or_not_samples_recur(case, n):
    X = samples(60)
    index = np.random.default_rng(n).integers(50, size=(n, 2))
    expected = case.scores(X, X)[tuple(index.T)]
    assert_allclose(case.model.pair_score(pvcore.Pairs(X, index)), expected, atol=1e-10)
    assert_allclose(case.model.pair_score(X[index]), expected, atol=1e-10)
    assert_allclose(case.model.pair_score(X[index[:, ::-1]]), expected, atol=1e-10)


def test_a_gallery_of_several_chunks():
    Q, G = samples(3, 1, 300), samples(16_000, 2, 300)
    assert_allclose(euclidean(300).score_matrix(Q, G), -cdist(Q, G, "sqeuclidean"))


@every_model
def test_float32_input_scores_as_its_float64_copy(case):
    X = samples(50).astype(np.float32)
    wide = X.astype(np.float64)
    assert_array_equal(case.model.score_matrix(X, X), case.model.score_matrix(wide, wide))


@every_model
def test_empty_input(case):
    assert case.model.score_matrix(samples(0), samples(4)).shape == (0, 4)
    assert case.model.score_matrix(samples(4), samples(0)).shape == (4, 0)
    assert case.model.pair_score(np.empty((0, 2, D))).shape == (0,)


def test_a_large_common_offset_costs_no_precision():
    X = (1e5 + 0.05 * samples(300)).astype(np.float32)
    expected = -cdist(X, X, "sqeuclidean")
    scores = euclidean().score_matrix(X, X)
    assert scores.max() <= 0
    assert_allclose(scores, expected, atol=1e-14)
    assert euclidean(2).pair_score([[[1, 99999], [2, 99999]]]) == -1


def test_whole_numbers_keep_their_ties():
    X = np.random.default_rng(0).integers(4, size=(200, D))
    assert_array_equal(euclidean().score_matrix(X, X), -cdist(X, X, "sqeuclidean"))


def test_unit_length_of_zero_and_of_tiny_samples():
    model = model_of([_core.UnitLength()], _core.InnerProduct(), 2)
    scores = model.score_matrix([[0, 0], [3e-200, 4e-200]], [[1, 0]])
    assert_allclose(scores, [[0], [0.6]])


def test_overflow_is_an_error_and_never_nan():
    huge = _core.Projection(1e99 * np.eye(D))
    model, X = model_of([huge, _core.UnitLength(), huge, huge], _core.Distance()), samples(5)
    with pytest.raises(ValueError, match="overflows"):
        model.score_matrix(X, X)
    with pytest.raises(ValueError, match="overflows"):
        model.pair_score(X[None, :2])


def test_the_first_bad_row_is_named_whichever_thread_meets_one():
    X = samples(60_000)
    X[[17_001, 17_002, 59_000]] = np.nan
    with running(4) as execution, pytest.raises(ValueError, match=r"G has NaN.* row 17001"):
        _core.score_matrix(euclidean()._model, X[:1], X, np.empty((1, len(X))), execution)


def test_results_do_not_depend_on_threads():
    X = samples(900)
    alone, shared = (pvcore.fuse([CASES["fused"].model]).set_params(n_threads=n) for n in (1, 5))
    expected = alone.score_matrix(X, X)
    with ThreadPoolExecutor(3) as pool:
        for scores in pool.map(lambda _: shared.score_matrix(X, X), range(3)):
            assert_array_equal(scores, expected)


@every_model
@pytest.mark.parametrize("cameras", [None, np.arange(90) % 3])
def test_auc_over_all_pairs_equals_that_of_the_listed_pairs(case, cameras):
    X, y = crowd(range(18), 5, 0, D)
    views = np.arange(90) if cameras is None else cameras
    i, j = np.nonzero(views[:, None] < views)
    expected = roc_auc_score(y[i] == y[j], case.scores(X, X)[i, j])
    assert case.model.score(X, y, cameras=cameras) == pytest.approx(expected)
    assert case.model.score(pvcore.Pairs(X, np.c_[i, j]), y[i] == y[j]) == pytest.approx(expected)


@pytest.mark.parametrize("n_people", [400, 4200])  # The larger set is scored in parts.
def test_too_many_scores_are_sampled_fairly(n_people):
    X, y = crowd(range(n_people), 4, 0, 2)
    data = _core.Dataset(X, y.astype(np.int64))
    with running() as execution:
        roc = _core.evaluate(euclidean(2)._model, data, execution, 20_000)
    assert len(roc.genuine) == pytest.approx(min(6 * n_people, 20_000), rel=0.03)
    assert len(roc.impostor) == pytest.approx(20_000, rel=0.03)
    assert -roc.impostor.mean() == pytest.approx(2 * X.var(axis=0).sum(), rel=0.03)


def transform(steps, X):
    with running() as execution:
        return steps.transform(X, execution)


@pytest.mark.parametrize(
    ("inner", "between", "n_projections"),
    [(5, [], 1), (1, [], 2), (5, [_core.UnitLength()], 2)],
    ids=["merged", "larger if merged", "not linear"],
)
def test_composition_merges_projections_where_that_is_smaller(inner, between, n_projections):
    first = _core.FeatureMap(
        [_core.Centre(samples(1)[0]), _core.Projection(samples(inner, 1)), *between]
    )
    second = _core.FeatureMap(
        [_core.Centre(samples(1, 2, inner)[0]), _core.Projection(samples(4, 3, inner))]
    )
    with running() as execution:
        both = first.compose(second, execution)
    assert sum(isinstance(step, _core.Projection) for step in both.steps) == n_projections
    X = samples(20, 4)
    assert_allclose(transform(both, X), transform(second, transform(first, X)), atol=1e-12)


def test_fusion_sums_thresholds():
    first, second = euclidean(), euclidean()
    first.threshold_, second.threshold_ = -1.0, -4.0
    assert pvcore.fuse([first, second], [2, 0.5], bias=1).threshold_ == -3
    with pytest.raises(ValueError, match="takes 3 features"):
        pvcore.fuse([first, euclidean(3)])


EYE, ONES = np.eye(D), np.ones(D)


@pytest.mark.parametrize(
    ("steps", "form", "message"),
    [
        ([_core.Columns(4, 3)], _core.Distance(), "cannot take 3 columns"),
        ([_core.Columns(2**62, 2**62)], _core.Distance(), "cannot take"),
        ([_core.Centre(np.zeros(5))], _core.Distance(), "takes 5 features"),
        ([_core.Centre(ONES * np.nan)], _core.Distance(), "mean has NaN"),
        ([_core.Projection(np.ones((2, 7)))], _core.Distance(), "takes 7 features"),
        ([], _core.Quadratic(np.eye(2), EYE, ONES), "A has shape"),
        ([], _core.Quadratic(EYE, np.tri(D), ONES), "B is not symmetric"),
        ([], _core.Quadratic(EYE, EYE, [1.0]), "c has 1 values"),
        ([], _core.SparseQuadratic(ONES, np.array([[0, D]]), [1.0], ONES), "entry at"),
        ([], _core.SparseQuadratic(ONES, np.array([[0, 1]]), [], ONES), "B has 0 values"),
    ],
)
def test_parts_that_do_not_fit_are_refused(steps, form, message):
    with pytest.raises(ValueError, match=message):
        model_of(steps, form)


@every_model
def test_streamed_retrieval_equals_that_of_the_matrix(case):
    (Q, query_ids), (G, gallery_ids) = crowd(range(30), 2, 1, D), crowd(range(5, 60), 4, 2, D)
    labels = query_ids, gallery_ids, np.arange(60) % 3, np.arange(220) % 2
    streamed = pvcore.metrics.retrieval_from_model(case.model, Q, G, *labels)
    whole = pvcore.metrics.retrieval(case.scores(Q, G), *labels)
    assert_allclose(streamed.cmc, whole.cmc)
    assert streamed.mean_ap == pytest.approx(whole.mean_ap)
    assert streamed.n_dropped == 10


def test_streamed_retrieval_over_several_bands():
    G = np.arange(100_000.0)[:, None]
    ids = np.arange(400) * 200 + 50
    # Query i lies so that i % 3 items are nearer than its match.
    Q = (ids + np.array([0.1, 0.6, 1.1])[np.arange(400) % 3])[:, None]
    result = pvcore.metrics.retrieval_from_model(euclidean(1), Q, G, ids, np.arange(len(G)))
    assert_allclose(result.cmc[:3], [134 / 400, 267 / 400, 1])


@pytest.mark.parametrize("n_people", [3, 100])  # Many matches are ranked in another way than few.
def test_average_precision_agrees_with_scikit_learn(n_people):
    scores, ids = samples(3, 1, 1500), np.arange(1500) % n_people
    expected = np.mean([average_precision_score(ids == i, scores[i]) for i in range(3)])
    assert pvcore.metrics.retrieval(scores, range(3), ids).mean_ap == pytest.approx(expected)
