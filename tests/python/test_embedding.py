"""Vectors whose inner products or distances give the scores, in NumPy and in faiss."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.pipeline import make_pipeline

import pvcore
from scoring_models import CASES, crowd, euclidean, samples


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-11)])
def test_inner_products_are_the_scores(case, dtype, tolerance):
    Q, G = samples(30, 1), samples(500, 2)
    queries, items = case.model.embed_queries(Q, dtype), case.model.embed_gallery(G, dtype)
    assert queries.dtype == items.dtype == dtype
    assert_allclose(queries @ items.T, case.scores(Q, G), atol=tolerance)


def assert_distances_give(scores, model, Q, G, dtype=np.float64, tolerance=1e-8):
    queries = model.embed_queries(Q, dtype, metric="l2")
    items = model.embed_gallery(G, dtype, metric="l2")
    assert queries.dtype == items.dtype == dtype
    constants = cdist(queries, items, "sqeuclidean") + scores
    assert np.ptp(constants, axis=1).max() < tolerance * max(scores.std(), 1)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-10)])
def test_squared_distances_are_a_constant_less_the_scores(case, dtype, tolerance):
    Q, G = samples(30, 1), samples(500, 2)
    assert_distances_give(case.scores(Q, G), case.model, Q, G, dtype, tolerance)


LEARNERS = {
    "raw cosine": lambda: pvcore.Cosine(centre=False),
    "PLDA": pvcore.PLDA,
    "KISSME": pvcore.KISSME,
    "LADF": pvcore.LADF,
    "LADF, rbf": lambda: pvcore.LADF(kernel="rbf"),
    "LADF, poly": lambda: pvcore.LADF(kernel="poly"),
    "cohort of cosine": lambda: pvcore.CohortNorm(pvcore.Cosine()),
    "cohort of distance": lambda: pvcore.CohortNorm(pvcore.Euclidean()),
    "cohort of LADF": lambda: pvcore.CohortNorm(pvcore.LADF()),
    "cohort of cohort": lambda: pvcore.CohortNorm(pvcore.CohortNorm(pvcore.PLDA())),
}


@pytest.mark.filterwarnings("ignore:X has")
@pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
def test_every_kind_of_model_has_a_euclidean_form(learner):
    model = learner().fit(*crowd(range(30), 3, 0))
    Q, G = crowd(range(100, 120), 1, 1)[0], crowd(range(100, 400), 1, 2)[0]
    G[5] = 0  # As from an extractor that failed.
    scores = model.embed_queries(Q, np.float64) @ model.embed_gallery(G, np.float64).T
    assert_distances_give(scores, model, Q, G)
    assert_distances_give(-2 * scores, pvcore.fuse([model, model], [-2, 0]), Q, G)


def test_a_sample_that_no_distance_can_score_is_named():
    G = samples(4)
    G[2] *= 1e4
    with pytest.raises(ValueError, match=r"outside the model's range.* row 2:"):
        CASES["quadratic"].model.embed_gallery(G, metric="l2")


def test_an_unknown_metric_is_an_error():
    with pytest.raises(ValueError, match=r"metric.*'l2'"):
        euclidean().embed_gallery(samples(3), metric="cosine")


@pytest.mark.parametrize("metric", ["ip", "l2"])
def test_a_vector_does_not_depend_on_its_batch(metric):
    model, X = CASES["fused"].model, samples(100)
    for embed in (model.embed_queries, model.embed_gallery):
        alone, together = (embed(some, np.float64, metric=metric) for some in (X[7:8], X))
        assert_allclose(alone, together[7:8], atol=1e-11)


@pytest.mark.parametrize("metric", ["ip", "l2"])
def test_float32_overflow_is_an_error(metric):
    with pytest.raises(ValueError, match="overflow float32"):
        euclidean().embed_gallery(1e25 * samples(3), metric=metric)


@pytest.mark.parametrize("learner", ["Euclidean", "Cosine", "XQDA", "PLDA", "LADF", "ERMML"])
def test_faiss_finds_the_same_neighbours_despite_an_offset(learner):
    faiss = pytest.importorskip("faiss")
    X, y = crowd(range(40), 4, 0)
    Q, G = crowd(range(100, 150), 1, 1)[0] + 1e4, crowd(range(100, 1100), 2, 2)[0] + 1e4
    steps = [pvcore.Whitener()] if learner == "LADF" else []
    model = pvcore.as_model(make_pipeline(*steps, getattr(pvcore, learner)()).fit(X + 1e4, y))
    items = model.embed_gallery(G)
    index = faiss.IndexFlatIP(items.shape[1])
    index.add(items)
    found_scores, found = index.search(model.embed_queries(Q), 5)
    scores, ids = pvcore.Gallery(model, G).search(Q, 5)
    assert_array_equal(found, ids)
    assert_allclose(found_scores, scores, atol=1e-4 * np.abs(scores).max())

    items = model.embed_gallery(G, metric="l2")
    index = faiss.IndexFlatL2(items.shape[1])
    index.add(items)
    assert_array_equal(index.search(model.embed_queries(Q, metric="l2"), 5)[1], ids)
