"""The compiled pair kernel against the explicit feature map and the equations as printed."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels

import pvcore
from oracles import labelled_pairs
from pvcore import reference


@pytest.mark.parametrize(("n", "d"), [(1, 1), (37, 5), (700, 3)])  # the last spans several tiles
def test_kernel_is_the_inner_product_of_the_explicit_features(n, d):
    pairs, other = labelled_pairs(n, d)[0], labelled_pairs(n + 6, d, seed=1)[0]
    features = reference.pair_features(pairs)
    gram = pvcore.pair_gram(pairs)
    assert_allclose(gram, features @ features.T, atol=1e-11)
    assert_array_equal(gram, gram.T)
    expected = features @ reference.pair_features(other).T
    assert_allclose(pvcore.pair_gram(pairs, other), expected, atol=1e-11)


def test_float32_pairs_give_a_float32_kernel():
    pairs = labelled_pairs(300, 20)[0]
    gram = pvcore.pair_gram(pairs.astype(np.float32))
    assert gram.dtype == np.float32
    assert_allclose(gram, reference.pair_gram(pairs), rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("n_samples", [12, 900])  # shared by many pairs, or by few
@pytest.mark.parametrize(
    ("kernel", "settings"),
    [
        ("linear", {}),
        ("rbf", {"gamma": 0.7}),
        ("poly", {"gamma": 0.5, "degree": 2, "coef0": 1.5}),
        ("chi2", {"gamma": 0.7}),
    ],
)
def test_base_kernels_follow_equation_14(kernel, settings, n_samples):
    rng = np.random.default_rng(0)
    X, index = rng.random((n_samples, 6)), rng.integers(n_samples, size=(300, 2))
    expected = reference.pair_gram(
        X[index], kernel=partial(pairwise_kernels, metric=kernel, **settings)
    )
    for pairs in (X[index], pvcore.Pairs(X, index)):
        assert_allclose(pvcore.pair_gram(pairs, kernel=kernel, **settings), expected, rtol=1e-9)
        block = pvcore.pair_gram(pairs, pairs[:40], kernel=kernel, **settings)
        assert_allclose(block, expected[:, :40], rtol=1e-9)
