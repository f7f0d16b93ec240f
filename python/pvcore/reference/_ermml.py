"""ERMML and ERMML+: the objective, and Algorithm 1. A point is the list [M], or [M, P]."""

from typing import NamedTuple

import numpy as np

from ._losses import LOSSES
from ._pairs import AllPairs, ListedPairs
from ._typing import Array


class ErmmlObjective:
    """The sum of w loss(l f), plus alpha |M|^2 / 2 + privileged_alpha |P|^2 / 2.

    Here f = offset * sigma + D_P - D_M, and w is 1 over the size of the pair's class. The defaults
    are the paper's ERMML; its ERMML+ has privileged features and offset = 0.

    Parameters
    ----------
    X : array of shape (m, d)
    pairs : AllPairs or ListedPairs
    privileged : array of shape (m, k), optional
    loss : str
        A key of `LOSSES`.
    offset, alpha, privileged_alpha : float
    """

    def __init__(
        self,
        X: Array,
        pairs: AllPairs | ListedPairs,
        privileged: Array | None = None,
        *,
        loss: str = "log",
        offset: float = 1.0,
        alpha: float = 0.0,
        privileged_alpha: float = 0.0,
    ) -> None:
        self.pairs, self.loss = pairs, LOSSES[loss]
        # For each matrix: its features, its sign in f, and its penalty.
        self.blocks = [(X, -1, alpha)]
        if privileged is not None:
            self.blocks.append((privileged, +1, privileged_alpha))
        same = pairs.labels > 0
        self.weights = np.where(same, 1 / same.sum(), 1 / (~same).sum())
        self.threshold = offset * pairs.distances(X, np.eye(X.shape[1])).mean()

    def identity(self) -> list[Array]:
        """The point whose matrices are identities."""
        return [np.eye(X.shape[1]) for X, _, _ in self.blocks]

    def value(self, point: list[Array]) -> float:
        """The objective.

        Parameters
        ----------
        point : list of arrays
            [M], or [M, P] with privileged features.

        Returns
        -------
        float
        """
        return self._value(point, self._margins(point))

    def value_and_gradient(self, point: list[Array]) -> tuple[float, list[Array]]:
        """The objective, and its gradient for each matrix.

        Parameters
        ----------
        point : list of arrays
            [M], or [M, P] with privileged features.

        Returns
        -------
        value : float
        gradient : list of arrays
        """
        margins = self._margins(point)
        slopes = self.weights * self.pairs.labels * self.loss.slope(margins)
        gradient = [
            sign * self.pairs.scatter(X, slopes) + alpha * S
            for (X, sign, alpha), S in zip(self.blocks, point, strict=True)
        ]
        return self._value(point, margins), gradient

    def _margins(self, point: list[Array]) -> Array:
        f = self.threshold
        for (X, sign, _), S in zip(self.blocks, point, strict=True):
            f = f + sign * self.pairs.distances(X, S)
        return np.asarray(self.pairs.labels * f)

    def _value(self, point: list[Array], margins: Array) -> float:
        penalty = sum(a * np.vdot(S, S) for (_, _, a), S in zip(self.blocks, point, strict=True))
        return float(self.weights @ self.loss.value(margins) + penalty / 2)


class ErmmlFit(NamedTuple):
    """What `algorithm_1` returns.

    Attributes
    ----------
    point : list of arrays
        [M], or [M, P] with privileged features.
    history : list of float
        The objective after each step.
    """

    point: list[Array]
    history: list[float]


def project_semidefinite(S: Array) -> Array:
    """The nearest positive semidefinite matrix: negative eigenvalues become zero.

    Parameters
    ----------
    S : symmetric array of shape (d, d)

    Returns
    -------
    array of shape (d, d)
    """
    values, vectors = np.linalg.eigh(S)
    factor = vectors[:, values > 0] * np.sqrt(values[values > 0])
    return np.asarray(factor @ factor.T)


def algorithm_1(
    objective: ErmmlObjective,
    *,
    start: list[Array] | None = None,
    L: float = 1e-4,
    accelerated: bool = True,
    tol: float = 0.0,
    max_iter: int = 150,
) -> ErmmlFit:
    """FISTA with backtracking, from identity matrices. L can only grow, so it starts small.

    Parameters
    ----------
    objective : ErmmlObjective
    start : list of arrays, optional
    L : float
        The first estimate of the gradient's Lipschitz constant.
    accelerated : bool
        False gives plain projected gradient steps.
    tol : float
        Stop once a step changes the objective by less.
    max_iter : int

    Returns
    -------
    ErmmlFit
    """
    point = previous = objective.identity() if start is None else start
    momentum = 1.0
    history: list[float] = []
    while len(history) < max_iter:
        next_momentum = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        blend = (momentum - 1) / next_momentum if accelerated else 0.0
        search = [S + blend * (S - R) for S, R in zip(point, previous, strict=True)]
        previous, momentum = point, next_momentum
        point, value, L = _backtrack(objective, search, L)
        history.append(value)
        if len(history) > 1 and abs(history[-1] - history[-2]) < tol:
            break
    return ErmmlFit(point, history)


def _backtrack(
    objective: ErmmlObjective, search: list[Array], L: float
) -> tuple[list[Array], float, float]:
    """Doubles L until E(S) <= E(Z) + <S - Z, gradient> + L |S - Z|^2 / 2."""
    at_search, gradient = objective.value_and_gradient(search)
    while True:
        point = [project_semidefinite(Z - G / L) for Z, G in zip(search, gradient, strict=True)]
        bound = at_search
        for S, Z, G in zip(point, search, gradient, strict=True):
            bound += float(np.vdot(S - Z, G + L / 2 * (S - Z)))
        value = objective.value(point)
        if value <= bound:
            return point, value, L
        L *= 2
