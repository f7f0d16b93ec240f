"""Error rates on held-out pairs, and how far they would vary with other people."""

from typing import Any

import numpy as np

from .._base.arrays import Doubles, Floats
from .held_out import HeldOut

_RESAMPLES = 200


class Figures:
    """Quality, EER, TAR at `far` and, if `ranks`, rank-1, for any weighting of the people."""

    def __init__(self, pairs: HeldOut, scores: Floats, far: float, ranks: bool) -> None:
        self._pairs, self._far = pairs, far
        self._impostors = pairs.impostors(scores)
        self._strangers = np.ascontiguousarray(pairs.people[self._impostors.rows].T)
        self._owners = pairs.people[: pairs.n_same, 0]
        self._falling = np.argsort(-scores[: pairs.n_same])
        self._hits = self._first_ranks(scores) if ranks else None

    def _first_ranks(self, scores: Floats) -> tuple[Any, Any]:
        """For each sample with a match: whether its best partner is one, and whom it shows."""
        queries, n_same = self._pairs.queries, self._pairs.n_same
        matched, places = np.unique(queries[:n_same], return_index=True)
        best = np.full(self._pairs.n_queries, -np.inf, scores.dtype)
        np.maximum.at(best, queries[:n_same].ravel(), np.repeat(scores[:n_same], 2))
        rivals = n_same + np.flatnonzero(scores[n_same:] >= best[matched].min())
        ends, is_beaten = queries[rivals], np.zeros(len(best), bool)
        is_beaten[ends[scores[rivals, None] >= best[ends]]] = True
        return ~is_beaten[matched], self._owners[places // 2]

    def estimates(self) -> dict[str, float]:
        return self._weighted(np.ones(self._pairs.present[-1] + 1))

    def with_intervals(self, seed: int) -> dict[str, Any]:
        """95% intervals, from drawing the people with replacement."""
        rng, present = np.random.default_rng(seed), self._pairs.present
        draws = []
        for _ in range(_RESAMPLES):
            counts = np.bincount(rng.choice(present, len(present)), minlength=present[-1] + 1)
            if counts[self._owners].any() and self._stranger_weights(counts).any():
                draws.append(self._weighted(counts.astype(float)))
        estimates = self.estimates()
        bounds = {k: np.quantile([d[k] for d in draws], [0.025, 0.975]).tolist() for k in estimates}
        return {**estimates, "intervals": bounds}

    def _stranger_weights(self, counts: Any) -> Doubles:
        first, second = self._strangers
        return np.asarray(self._impostors.weights * counts[first] * counts[second])

    def _weighted(self, counts: Doubles) -> dict[str, float]:
        pairs, weights = self._pairs, counts[self._owners]
        far = self._impostors.far_at_each_same_pair(self._stranger_weights(counts))
        frr = 1 - np.cumsum(weights[self._falling]) / weights.sum()
        of_people = np.bincount(pairs.owners, weights) / np.bincount(pairs.owners)
        figures = {
            "quality": np.average(pairs.qualities_at(far), weights=of_people),
            "eer": min(np.maximum(far[self._falling], frr).min(), 0.5),
            "tar": np.average(far <= self._far, weights=weights),
        }
        if self._hits is not None:
            figures["rank1"] = np.average(self._hits[0], weights=counts[self._hits[1]])
        return {name: float(value) for name, value in figures.items()}
