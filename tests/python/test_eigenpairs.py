"""The core's eigendecomposition, seen through PCA, on spectra that are hard for it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag, hadamard
from scipy.stats import ortho_group

import pvcore

N = 150
SPECTRA = {
    "even": np.linspace(2, 1, N),
    "graded": np.logspace(0, -11, N),
    "one-large": np.r_[1e4, np.linspace(2, 1, N - 1)],
    "close-pairs": np.repeat(np.linspace(2, 1, N // 2), 2) - np.tile([0, 2e-9], N // 2),
    "repeated": np.repeat([3.0, 2.0, 1.0], N // 3),
}
BASES = {
    "dense": ortho_group.rvs(N, random_state=0),
    "blocks": block_diag(*ortho_group.rvs(3, N // 3, random_state=0)),
    "diagonal": np.eye(N)[np.random.default_rng(0).permutation(N)],
}


@pytest.mark.parametrize("count", [1, 17, N])
@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_components_are_orthonormal_eigenvectors(spectrum, basis, count):
    values = SPECTRA[spectrum]
    # Hadamard columns are centred and orthogonal, so the covariance has just this spectrum.
    X = hadamard(256)[:, 1 : N + 1] * np.sqrt(values) @ BASES[basis]
    V = pvcore.Whitener(count, whiten=None).fit(X).components_
    assert_allclose(V @ V.T, np.eye(count), atol=1e-10)
    assert_allclose(V @ (X.T @ X / 256), values[:count, None] * V, atol=1e-12 * values[0])
