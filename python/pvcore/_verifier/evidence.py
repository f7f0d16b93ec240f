"""What out-of-fold scores say: error rates, and how far they would vary with other people."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Doubles, Floats, Ints
from .folds import Fold

_RESAMPLES = 200
_MAX_RESAMPLED_PAIRS = 40_000  # Of each kind.


class Evidence:
    """The held-out pairs of all folds. Scores are given in their order."""

    def __init__(self, folds: list[Fold], people: Ints, ranks: bool, far: float, seed: int) -> None:
        self._same = np.concatenate([fold.same for fold in folds])
        self._people = people[np.concatenate([fold.index for fold in folds])]
        self._ranks, self._far, self._seed = ranks, far, seed
        # Each sample is a query in each fold that holds it out.
        ends = np.concatenate([fold.index + k * len(people) for k, fold in enumerate(folds)])
        queries, places = np.unique(ends.ravel(), return_inverse=True)
        self._queries, self._query_people = places.reshape(-1, 2), people[queries % len(people)]
        self._n_people = int(people.max()) + 1

    @property
    def counts(self) -> dict[str, int]:
        return {
            "people": len(np.unique(self._people[self._same])),
            "same": int(self._same.sum()),
            "different": int((~self._same).sum()),
        }

    def roc(self, scores: Floats) -> _core.Roc:
        return _core.Roc(np.sort(scores[self._same]), np.sort(scores[~self._same]))

    def quality(self, scores: Floats) -> float:
        """The criterion of every choice: the mean TAR over FARs from 0.1% to 100%, in log steps."""
        return self.roc(scores).log_auc()

    def figures(self, scores: Floats) -> dict[str, float]:
        return self._figures(self.roc(scores), self._hits(scores), np.ones(self._n_people))

    def resampled(self, scores: Floats) -> dict[str, Doubles]:
        """The figures on people drawn with replacement. Every call makes the same draws."""
        hits = self._hits(scores)
        kinds = [self._ascending(scores, self._same == same) for same in (True, False)]
        (genuine, owners), (impostor, strangers) = ((scores[k], self._people[k].T) for k in kinds)
        rows = []
        for counts in self._draws():
            same = np.repeat(genuine, counts[owners[0]])
            different = np.repeat(impostor, counts[strangers[0]] * counts[strangers[1]])
            if len(same) and len(different):
                rows.append(self._figures(_core.Roc(same, different), hits, counts))
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    def _draws(self) -> Iterator[Ints]:
        rng, present = np.random.default_rng(self._seed), np.unique(self._people)
        for _ in range(_RESAMPLES):
            yield np.bincount(rng.choice(present, len(present)), minlength=self._n_people)

    def _ascending(self, scores: Floats, wanted: NDArray[np.bool_]) -> Ints:
        rows = np.flatnonzero(wanted)
        if len(rows) > _MAX_RESAMPLED_PAIRS:
            rows = np.random.default_rng(self._seed).choice(rows, _MAX_RESAMPLED_PAIRS, False)
        return rows[np.argsort(scores[rows])]

    def _hits(self, scores: Floats) -> tuple[NDArray[np.bool_], Ints] | None:
        """For each query with a match: whether its best partner is one, and who it shows."""
        if not self._ranks:
            return None
        best = np.full(2 * len(self._query_people), -np.inf, scores.dtype)
        for ends in self._queries.T:
            np.maximum.at(best, 2 * ends + self._same, scores)
        matched = np.isfinite(best[1::2])
        return (best[1::2] > best[::2])[matched], self._query_people[matched]

    def _figures(
        self, roc: _core.Roc, hits: tuple[NDArray[np.bool_], Ints] | None, counts: Floats | Ints
    ) -> dict[str, float]:
        figures = {"quality": roc.log_auc(), "eer": roc.eer(), "tar": roc.at_far(self._far).tar}
        if hits is not None:
            figures["rank1"] = float(np.average(hits[0], weights=counts[hits[1]]))
        return figures
