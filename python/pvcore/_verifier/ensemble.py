"""Weighted sums of candidates, by forward selection with replacement (Caruana et al., 2004)."""

from collections import Counter

import numpy as np

from .._base.arrays import Bools, Doubles, Floats
from .candidates import Candidate
from .held_out import HeldOut

_ROUNDS = 6  # So weights are sixths at the finest. Such coarse ones overfit far less than fitted.
_NEGLIGIBLE = 5e-4  # A gain in quality that is not worth another round.


class Sums:
    """Remembers the quality of each sum, so that choices on different people share the work."""

    def __init__(self, pairs: HeldOut, scores: dict[Candidate, Floats]) -> None:
        self._pairs, self._scores = pairs, scores
        self._known: dict[frozenset[tuple[Candidate, int]], Doubles] = {}

    def qualities(self, picks: tuple[Candidate, ...]) -> Doubles:
        """For each person, under the sum of these candidates, which may repeat."""
        counts = Counter(picks)
        key = frozenset(counts.items())
        if key not in self._known:
            terms = [counts[c] * scores for c, scores in self._scores.items() if c in counts]
            self._known[key] = self._pairs.qualities(sum(terms[1:], terms[0]))
        return self._known[key]

    def best(self, max_members: int, people: Bools | None = None) -> tuple[Candidate, ...]:
        """Each round adds the candidate that does most for the mean quality of `people`."""

        def quality(picks: tuple[Candidate, ...]) -> float:
            qualities = self.qualities(picks)
            return float(np.mean(qualities if people is None else qualities[people]))

        picks = best = max(((c,) for c in self._scores), key=quality)
        # A weaker member may pay only at a small weight, so one round without a gain is allowed.
        while max_members > 1 and len(picks) < min(_ROUNDS, len(best) + 2):
            allowed = [c for c in self._scores if len({*picks, c}) <= max_members]
            picks = max(((*picks, c) for c in allowed), key=quality)
            if quality(picks) > quality(best) + _NEGLIGIBLE:
                best = picks
        return best
