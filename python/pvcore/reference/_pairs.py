"""Labelled pairs over a table of samples X. Neither kind forms the differences x - y."""

import numpy as np
from scipy.sparse import csr_array

from ._typing import Array


class ListedPairs:
    """The pairs `X[index]`.

    Parameters
    ----------
    index : array of shape (n, 2)
    labels : array of shape (n,)
        -1 or +1.
    """

    def __init__(self, index: Array, labels: Array) -> None:
        self.index, self.labels = index, labels

    def distances(self, X: Array, M: Array) -> Array:
        """(x - y)'M(x - y) for each pair.

        Parameters
        ----------
        X : array of shape (m, d)
        M : array of shape (d, d)

        Returns
        -------
        array of shape (n,)
        """
        i, j = self.index.T
        XM = X @ M
        lengths = np.einsum("ij,ij->i", XM, X)
        return np.asarray(lengths[i] + lengths[j] - 2 * np.einsum("ij,ij->i", XM[i], X[j]))

    def scatter(self, X: Array, weights: Array) -> Array:
        """The adjoint of `distances`: the sum of w (x - y)(x - y)', taken as X' Laplacian X.

        Parameters
        ----------
        X : array of shape (m, d)
        weights : array of shape (n,)

        Returns
        -------
        array of shape (d, d)
        """
        W = csr_array((weights, tuple(self.index.T)), shape=(len(X), len(X)))
        degree = W.sum(axis=0) + W.sum(axis=1)
        return _symmetrised(X.T @ (degree[:, None] * X - 2 * (W @ X)))


class AllPairs:
    """Every unordered pair or, with cameras, every cross-camera pair.

    Parameters
    ----------
    identities : array of shape (m,)
    cameras : array of shape (m,), optional
    """

    def __init__(self, identities: Array, cameras: Array | None = None) -> None:
        # A pair starts in the earlier camera, so two cameras give one full rectangular block.
        order = np.arange(len(identities))
        if cameras is not None:
            order = np.unique(cameras, return_inverse=True)[1]
        self.rows = np.flatnonzero(order < order.max())
        self.columns = np.flatnonzero(order > 0)
        self.mask = order[self.rows, None] < order[self.columns]
        same = identities[self.rows, None] == identities[self.columns]
        self.labels = np.where(same[self.mask], 1.0, -1.0)

    @property
    def index(self) -> Array:
        """The pairs as an (n, 2) list, in the order of `labels`."""
        i, j = np.nonzero(self.mask)
        return np.column_stack([self.rows[i], self.columns[j]])

    def distances(self, X: Array, M: Array) -> Array:
        """(x - y)'M(x - y) for each pair.

        Parameters
        ----------
        X : array of shape (m, d)
        M : array of shape (d, d)

        Returns
        -------
        array of shape (n,)
        """
        XM = X @ M
        lengths = np.einsum("ij,ij->i", XM, X)
        products = XM[self.rows] @ X[self.columns].T
        block = lengths[self.rows, None] + lengths[self.columns] - 2 * products
        return np.asarray(block[self.mask])

    def scatter(self, X: Array, weights: Array) -> Array:
        """The adjoint of `distances`: the sum of w (x - y)(x - y)', taken as X' Laplacian X.

        Parameters
        ----------
        X : array of shape (m, d)
        weights : array of shape (n,)

        Returns
        -------
        array of shape (d, d)
        """
        W = np.zeros(self.mask.shape)
        W[self.mask] = weights
        degree = np.zeros(len(X))
        degree[self.rows] += W.sum(axis=1)
        degree[self.columns] += W.sum(axis=0)
        laplacian = degree[:, None] * X
        laplacian[self.rows] -= 2 * (W @ X[self.columns])
        return _symmetrised(X.T @ laplacian)


def _symmetrised(matrix: Array) -> Array:
    return np.asarray((matrix + matrix.T) / 2)
