"""A search shortlists on short codes. It must stay exact on data that they suit badly."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pvcore
from pvcore import Gallery

N, D = 5000, 40


def near_ties(rng):
    """Far closer together than a step of the codes, which a few outliers stretch."""
    G = 1 + 1e-7 * rng.normal(size=(N, D))
    G[::500] = 100 * rng.normal(size=(N // 500, D))
    return G


DATA = {
    "normal": lambda rng: rng.normal(size=(N, D)),
    "heavy tails": lambda rng: rng.standard_cauchy(size=(N, D)),
    "uneven scales": lambda rng: rng.normal(size=(N, D)) * np.logspace(-8, 8, D),
    "large offset": lambda rng: 1e6 + rng.normal(size=(N, D)),
    "tiny": lambda rng: 1e-30 * rng.normal(size=(N, D)),
    "huge": lambda rng: 1e25 * rng.normal(size=(N, D)),
    "sparse": lambda rng: (rng.random(size=(N, D)) < 0.002) * rng.normal(size=(N, D)),
    "duplicates": lambda rng: np.tile(rng.normal(size=(50, D)), (N // 50, 1)),
    "drifting": lambda rng: rng.normal(size=(N, D)) * np.logspace(-1, 1, N)[:, None],
    "low rank": lambda rng: rng.normal(size=(N, 2)) @ rng.normal(size=(2, D)),
    "near ties": near_ties,
}
MODELS = {
    "distance": pvcore.Model.from_mahalanobis(np.eye(D)),
    "product": pvcore.Model.from_quadratic(np.zeros((D, D)), np.eye(D)),
}


def assert_exact(gallery, queries):
    # Asking for every sample leaves the shortlist nothing to drop.
    scores, ids = gallery.search(queries, len(gallery))
    assert_array_equal(gallery.search(queries, 10)[1], ids[:, :10])
    for i, query in enumerate(queries):
        for k in 1, 10:
            found_scores, found_ids = gallery.search(query, k)
            assert_array_equal(found_ids, ids[i, :k])
            np.testing.assert_allclose(found_scores, scores[i, :k], rtol=1e-12)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("data", DATA)
def test_a_single_query_is_exact(data, model):
    rng = np.random.default_rng(0)
    G = DATA[data](rng)
    queries = np.vstack([G[-4:], DATA[data](rng)[2:8], np.ones(D), np.zeros(D), np.eye(D)[0]])
    gallery = Gallery(MODELS[model], G, n_threads=1)
    assert_exact(gallery, queries)
    # These leave gaps, and then get a frame that was fitted without them.
    gallery.remove(ids=np.arange(1100, 3000, 50))
    assert_exact(gallery, queries)
    gallery.add(G[:300] / 2)
    assert_exact(gallery, queries)


@pytest.mark.parametrize("d", [2, 3])
def test_the_bound_holds_where_it_is_tight(d):
    """Among few features, what the codes lose often points the way of the query."""
    G = np.random.default_rng(0).normal(size=(20_000, d))
    G /= np.linalg.norm(G, axis=1, keepdims=True)
    gallery = Gallery(pvcore.Model.from_quadratic(np.zeros((d, d)), np.eye(d)), G)
    expected = np.argsort(-G[:100] @ G.T, axis=1)[:, :3]
    assert_array_equal(gallery.search(G[:100], 3)[1], expected)
    assert_array_equal([gallery.search(query, 3)[1] for query in G[:100]], expected)


def test_sums_of_many_features_do_not_overflow():
    G = np.random.default_rng(0).normal(scale=0.01, size=(2100, 1200))
    G[0], G[2000], G[2001] = 0.5, 1, -1
    model = pvcore.Model.from_quadratic(np.zeros((1200, 1200)), np.eye(1200))
    assert Gallery(model, G, n_threads=1).search(np.ones(1200), 1)[1] == [2000]
