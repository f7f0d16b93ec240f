"""The second stage: the best sum of candidates, if it clearly beats the raw cosine."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from .._base.arrays import Doubles
from .candidates import Candidate
from .cross_validation import Scores
from .ensemble import Sums

_CONFIDENCE = 0.95  # Of the one-sided t-test, over people, that the choice gains on the baseline.
# What tells fewer people apart may not tell others apart, and their test would say little.
_MIN_PEOPLE = 8


@dataclass(frozen=True)
class Selection:
    weights: dict[Candidate, float]  # They add up to 1.
    reason: str


def select(
    scores: Scores, candidates: list[Candidate], baseline: Candidate, max_members: int
) -> Selection:
    """The baseline is the fallback only if it is among the candidates."""
    sums = Sums(scores.pairs, {c: v for c, v in scores.values.items() if c in candidates})
    if baseline in candidates:
        folds = scores.pairs.fold_of_person
        if len(folds) < _MIN_PEOPLE or np.ptp(folds) == 0:
            return Selection({baseline: 1.0}, "too few people to prefer anything to the raw cosine")
        gains = nested_qualities(sums, scores, max_members) - sums.qualities((baseline,))
        if not is_clearly_positive(gains):
            return Selection({baseline: 1.0}, "nothing clearly beat the raw cosine")
    picks = sums.best(max_members)
    weights = {c: count / len(picks) for c, count in Counter(picks).most_common()}
    return Selection(weights, "the best on held-out people")


def nested_qualities(sums: Sums, scores: Scores, max_members: int) -> Doubles:
    """Each person's quality under the sum that the other folds' people choose.

    The best of many sums looks better than it is on the people who chose it, but not on others.
    """
    folds = scores.pairs.fold_of_person
    qualities = np.empty(len(folds))
    for fold in np.unique(folds):
        inside = folds == fold
        qualities[inside] = sums.qualities(sums.best(max_members, ~inside))[inside]
    return qualities


def is_clearly_positive(gains: Doubles) -> bool:
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > stdtrit(len(gains) - 1, _CONFIDENCE) * error)
