import numpy as np
import pytest
from numpy.testing import assert_allclose

import pvcore


@pytest.mark.parametrize("kernel", ["rbf", "poly", "chi2"])
def test_a_kernel_on_listed_pairs_streams_when_the_samples_gram_matrix_does_not_fit(kernel):
    rng = np.random.default_rng(0)
    pairs, same = rng.random((1100, 2, 6)), np.arange(1100) % 2 == 0
    pairs[same, 1] = 0.5 * (pairs[same, 0] + pairs[same, 1])
    whole, streamed = (
        pvcore.LADF(C=1, kernel=kernel, tol=1e-5, memory_mb=memory).fit(pairs, same)
        for memory in (2048, 4)
    )
    assert streamed.converged_
    assert streamed.objective_ == pytest.approx(whole.objective_, rel=1e-5)
    assert_allclose(streamed.pair_score(pairs), whole.pair_score(pairs), atol=1e-3)


def test_few_rounds_suffice_when_the_free_variables_outnumber_the_working_set():
    rng = np.random.default_rng(0)
    pairs, same = rng.normal(size=(3000, 2, 32)), np.arange(3000) % 2 == 0
    pairs[same, 1] += 0.5 * pairs[same, 0]
    pairs /= np.linalg.norm(pairs, axis=2, keepdims=True)
    whole, streamed = (pvcore.LADF(C=30, memory_mb=memory).fit(pairs, same) for memory in (2048, 3))
    assert streamed.objective_ == pytest.approx(whole.objective_, rel=1e-3)
    assert len(streamed.history_) < 500  # Thousands, if settled variables hold half the places.
