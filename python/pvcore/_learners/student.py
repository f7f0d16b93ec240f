"""A linear map from the features to the privileged features, and a score on its outputs."""

from functools import partial

import numpy as np
from scipy import linalg, sparse

from .. import _core
from .._base.arrays import Doubles
from .._base.products import product, serial_scipy
from .._base.runtime import running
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
        self._running = partial(running, n_threads, memory_mb)
        n, self._width = data.samples.shape
        self._mean = data.samples.mean(axis=0, dtype=np.float64)
        x, self._basis = data.samples - self._mean, None
        if self._width > min(n, _MAX_COMPONENTS):
            pca = Whitener(_MAX_COMPONENTS, whiten=None, n_threads=n_threads, memory_mb=memory_mb)
            with muted():
                self._basis = pca.fit(data.samples).components_
            x = self._product(x, self._basis.T)
        self._unit = float(np.abs(x).max()) or 1.0  # Keeps the squares in range.
        x /= self._unit

        # By its range, a column's units do not matter, and a rare attribute is not magnified.
        z = data.privileged - data.privileged.mean(axis=0, dtype=np.float64)
        spans = np.ptp(data.privileged, axis=0)
        self._cross = self._product(x.T, z[:, spans > 0] / spans[spans > 0])
        if self._cross.shape[1] > len(self._cross):  # A rotation of Z, which changes no score.
            with serial_scipy():
                self._cross = linalg.qr(self._cross.T, mode="raw")[1].T

        _, people, counts = np.unique(data.people, return_inverse=True, return_counts=True)
        sums = sparse.csr_array((counts[people] ** -0.5, (people, np.arange(n)))) @ x
        total = self._product(x.T, x)
        self._within = (total - self._product(sums.T, sums)) / max(n - len(counts), 1)
        self._system = total + _STEADINESS * n * self._within
        self._variance = np.trace(total) / len(total) or 1.0

    def outputs(self, ridge: float) -> list[_core.Centre | _core.Projection | _core.UnitLength]:
        """The steps to the outputs: whitened within people and, unless few, of unit length."""
        system = self._system + ridge * self._variance * np.eye(len(self._system))
        with serial_scipy():
            weights = linalg.cho_solve(linalg.cho_factor(system, overwrite_a=True), self._cross)
        components = self._whitened(weights).T / self._unit
        if self._basis is not None:
            components = self._product(components, self._basis)
        scaling = [_core.UnitLength()] if len(components) >= _LEAST_FOR_COSINE else []
        return [_core.Centre(self._mean), _core.Projection(components), *scaling]

    def student(self, ridge: float) -> _core.Model:
        """The cosine of two samples' outputs or, if they are few, their distance."""
        steps = self.outputs(ridge)
        is_scaled = isinstance(steps[-1], _core.UnitLength)
        form = _core.InnerProduct() if is_scaled else _core.Distance()
        return _core.Model(self._width, [_core.Term(_core.FeatureMap(list(steps)), form)])

    def _whitened(self, weights: Doubles) -> Doubles:
        within = self._product(weights.T, self._product(self._within, weights))
        with serial_scipy():
            variances, axes = linalg.eigh(within)
        variances = variances.clip(0)
        if not variances.any():
            return weights
        deviations = np.sqrt(variances + _WHITENING_RIDGE * variances.mean())
        return self._product(weights, axes / deviations)

    def _product(self, left: Doubles, right: Doubles) -> Doubles:
        with self._running() as execution:
            return product(left, right, execution)
