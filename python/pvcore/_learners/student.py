"""A linear map from the features to the privileged features, and a score on its outputs."""

import numpy as np
from scipy import linalg, sparse

from .. import _core
from .._base.arrays import Doubles
from .._base.warn import muted
from .._data.labelled import LabelledData
from .whitener import Whitener

# Wider features are cut to their principal components. The ridge leaves nothing of later ones.
_MAX_COMPONENTS = 2000
# The penalty on outputs that differ within a person, against their squared error. It added a point
# of rank-1 on pedestrians with attributes, and cost nothing on faces.
_STEADINESS = 3.0
# The ridge with which the outputs are whitened within people, as in `Whitener`.
_WHITENING_RIDGE = 1.0
# A cosine discards one dimension of the outputs. With fewer than this, a distance serves better.
_LEAST_FOR_COSINE = 4


class Regression:
    """Ridge regression of the privileged features Z on the features X, both centred:

        W = inv(X'X + steadiness * n * Sw + ridge * mean eigenvalue of X'X * I) X'Z,

    where Sw is the covariance of X within a person. All that the ridges share is computed once.
    """

    def __init__(self, data: LabelledData, n_threads: int | None, memory_mb: float) -> None:
        assert data.privileged is not None
        n, self._width = data.samples.shape
        self._mean = data.samples.mean(axis=0, dtype=np.float64)
        x, self._basis = data.samples - self._mean, None
        if self._width > min(n, _MAX_COMPONENTS):
            pca = Whitener(_MAX_COMPONENTS, whiten=None, n_threads=n_threads, memory_mb=memory_mb)
            with muted():
                self._basis = pca.fit(data.samples).components_
            x = x @ self._basis.T
        self._unit = float(np.abs(x).max()) or 1.0  # Keeps the squares in range.
        x /= self._unit

        # By its range, a column's units do not matter, and a rare attribute is not magnified.
        z = data.privileged - data.privileged.mean(axis=0, dtype=np.float64)
        spans = np.ptp(data.privileged, axis=0)
        self._cross = x.T @ (z[:, spans > 0] / spans[spans > 0])
        if self._cross.shape[1] > len(self._cross):  # A rotation of Z, which changes no score.
            self._cross = np.linalg.qr(self._cross.T, mode="r").T

        _, people, counts = np.unique(data.people, return_inverse=True, return_counts=True)
        sums = sparse.csr_array((counts[people] ** -0.5, (people, np.arange(n)))) @ x
        total = x.T @ x
        self._within = (total - sums.T @ sums) / max(n - len(counts), 1)
        self._system = total + _STEADINESS * n * self._within
        self._variance = np.trace(total) / len(total) or 1.0

    def student(self, ridge: float) -> _core.Model:
        """The cosine of two samples' outputs, after whitening within people."""
        system = self._system + ridge * self._variance * np.eye(len(self._system))
        weights = linalg.cho_solve(linalg.cho_factor(system, overwrite_a=True), self._cross)
        components = self._whitened(weights).T / self._unit
        if self._basis is not None:
            components = components @ self._basis
        steps = [_core.Centre(self._mean), _core.Projection(components)]
        if len(components) < _LEAST_FOR_COSINE:
            term = _core.Term(_core.FeatureMap(steps), _core.Distance())
        else:
            term = _core.Term(_core.FeatureMap([*steps, _core.UnitLength()]), _core.InnerProduct())
        return _core.Model(self._width, [term])

    def _whitened(self, weights: Doubles) -> Doubles:
        variances, axes = np.linalg.eigh(weights.T @ self._within @ weights)
        variances = variances.clip(0)
        if not variances.any():
            return weights
        return np.asarray(weights @ axes / np.sqrt(variances + _WHITENING_RIDGE * variances.mean()))
