"""A linear map that keeps what the privileged features explain, and a score on its outputs."""

from functools import partial

import numpy as np
import scipy
from scipy import linalg

from .. import _core
from .._base.arrays import Doubles
from .._base.products import product, serial_scipy
from .._base.runtime import running
from .._base.warn import muted
from .._data.labelled import LabelledData
from .whitener import Whitener

# Wider tables are cut to their principal components. The ridges leave nothing of later ones.
_MAX_COMPONENTS = 2000
# The regression's penalty, in squared lengths of a row of Z. In that unit one value suited
# teachers of 32 to 2,048 columns.
_PENALTY = 3.0
# A cosine discards one dimension of the outputs. With fewer than this, a distance serves better.
_LEAST_FOR_COSINE = 4


class Regression:
    """Ridge regression of the features X on the privileged features Z, and the students from it.

    The part of X that Z explains has the covariance S, and is the signal. The rest has the
    covariance R. With Sw the covariance of X within a person, the nuisance is

        N = trust * R + (1 - trust) * Sw + ridge * their mean eigenvalue * I.

    A student maps X by a square root of M = (1 + floor) inv(N) - inv(N + S).
    """

    def __init__(self, data: LabelledData, n_threads: int | None, memory_mb: float) -> None:
        assert data.privileged is not None
        self._running = partial(running, n_threads, memory_mb)
        pca = Whitener(_MAX_COMPONENTS, whiten=None, n_threads=n_threads, memory_mb=memory_mb)
        n, self._width = data.samples.shape
        self._mean = data.samples.mean(axis=0, dtype=np.float64)
        x, self._basis = self._narrowed(np.asarray(data.samples - self._mean), pca)
        self._unit = float(np.abs(x).max()) or 1.0  # Keeps the squares in range.
        x /= self._unit

        # By its range, a column's units do not matter, and a rare attribute is not magnified.
        z = np.asarray(data.privileged - data.privileged.mean(axis=0, dtype=np.float64))
        spans = np.ptp(data.privileged, axis=0)
        varies = spans > 0
        z, _ = self._narrowed(z[:, varies] / spans[varies], pca)

        _, people, counts = np.unique(data.people, return_inverse=True, return_counts=True)
        sums = scipy.sparse.csr_array((counts[people] ** -0.5, (people, np.arange(n)))) @ x
        total = self._product(x.T, x)
        self._within = (total - self._product(sums.T, sums)) / max(n - len(counts), 1)
        self._signal_root, removed = self._explained(x, z)
        self._residual = total / n - removed

    def outputs(
        self, ridge: float, trust: float, floor: float = 0
    ) -> list[_core.Centre | _core.Projection | _core.UnitLength]:
        """The steps to the student's outputs, which have unit length unless they are few."""
        nuisance = trust * self._residual + (1 - trust) * self._within
        nuisance += ridge * (np.trace(nuisance) / len(nuisance) or 1.0) * np.eye(len(nuisance))
        components = self._root_of_metric(nuisance, floor) / self._unit
        if self._basis is not None:
            components = self._product(components, self._basis)
        scaling = [_core.UnitLength()] if len(components) >= _LEAST_FOR_COSINE else []
        return [_core.Centre(self._mean), _core.Projection(components), *scaling]

    def student(self, ridge: float, trust: float) -> _core.Model:
        """The cosine of two samples' outputs or, if they are few, their distance."""
        steps = self.outputs(ridge, trust)
        is_scaled = isinstance(steps[-1], _core.UnitLength)
        form = _core.InnerProduct() if is_scaled else _core.Distance()
        return _core.Model(self._width, [_core.Term(_core.FeatureMap(list(steps)), form)])

    def _narrowed(self, centred: Doubles, pca: Whitener) -> tuple[Doubles, Doubles | None]:
        """The table, or if it is wide its principal components; and their axes."""
        if centred.shape[1] <= min(len(centred), _MAX_COMPONENTS):
            return centred, None
        with muted():
            basis = pca.fit(centred).components_
        return self._product(centred, basis.T), basis

    def _explained(self, x: Doubles, z: Doubles) -> tuple[Doubles, Doubles]:
        """F, where S = FF'; and what the regression takes from the covariance of X."""
        gram = self._product(z.T, z)
        with serial_scipy():
            spreads, axes = linalg.eigh(gram)
        spreads, penalty = spreads.clip(0), _PENALTY * np.trace(gram) / len(z)
        slopes = self._product(self._product(x.T, z), axes / (spreads + penalty))
        removed = self._product(slopes * (spreads + 2 * penalty), slopes.T) / len(z)
        return slopes * np.sqrt(spreads / len(z)), removed

    def _root_of_metric(self, nuisance: Doubles, floor: float) -> Doubles:
        """With N = LL' and G = inv(L) F, M is inv(L)' (G inv(I + G'G) G' + floor * I) inv(L)."""
        with serial_scipy():
            L = linalg.cholesky(nuisance, lower=True)
            G = linalg.solve_triangular(L, self._signal_root, lower=True)
        shrinkage = np.eye(G.shape[1]) + self._product(G.T, G)
        with serial_scipy():
            rows = linalg.solve_triangular(linalg.cholesky(shrinkage, lower=True), G.T, lower=True)
            if floor or len(rows) > len(L):  # The same M, from no more rows than columns.
                stacked = np.vstack([rows, np.sqrt(floor) * np.eye(len(L))])
                rows = linalg.qr(stacked, mode="raw")[1]
            return np.asarray(linalg.solve_triangular(L, rows.T, lower=True, trans="T").T)

    def _product(self, left: Doubles, right: Doubles) -> Doubles:
        with self._running() as execution:
            return product(left, right, execution)
