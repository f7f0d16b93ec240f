"""Vectors whose inner products are the scores, in NumPy and in faiss."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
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


def test_a_vector_does_not_depend_on_its_batch():
    model, X = CASES["fused"].model, samples(100)
    for embed in (model.embed_queries, model.embed_gallery):
        assert_allclose(embed(X[7:8], np.float64), embed(X, np.float64)[7:8], atol=1e-13)


def test_float32_overflow_is_an_error():
    with pytest.raises(ValueError, match="overflow float32"):
        euclidean().embed_gallery(1e25 * samples(3))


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
