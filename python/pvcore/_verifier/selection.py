"""The second stage: the best sum of candidates, if it clearly beats the raw cosine."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from .._base.arrays import Doubles
from .candidates import Candidate
from .cross_validation import Scores
from .ensemble import Sums

_CONFIDENCE = 0.95  # Of the one-sided t-test, over people, that the choice gains on the baseline.
# What tells fewer people apart may not tell others apart, and their test would say little.
_MIN_PEOPLE = 8
# In standard errors. A student of useless features is still a sound model, so less proof is asked
# than for leaving the raw cosine.
_LEAST_PRIVILEGED_GAIN = 0.5


@dataclass(frozen=True)
class Selection:
    weights: dict[Candidate, float]  # They add up to 1.
    reason: str
    privileged: "PrivilegedGain | None" = None  # If some candidates had such features.


@dataclass(frozen=True)
class PrivilegedGain:
    """The best sum with privileged features, against the choice without them."""

    informed: dict[Candidate, float]
    uninformed: dict[Candidate, float]
    gains: Doubles  # In each person's quality, under sums that the other folds chose.

    @property
    def error(self) -> float:
        return _standard_error(self.gains)


def select(
    scores: Scores, candidates: list[Candidate], baseline: Candidate, max_members: int
) -> Selection:
    """Privileged features are used only if they gain on people who had no say in the choice."""
    finished = [c for c in scores.values if c in candidates]
    uninformed = [c for c in finished if not c.is_informed]
    selection = _select(scores, finished, baseline, max_members)
    if not 0 < len(uninformed) < len(finished) or _are_too_few(scores):
        return selection
    without = _select(scores, uninformed, baseline, max_members)
    with_them, without_them = (
        nested_qualities(_sums(scores, among), scores, max_members)
        for among in (finished, uninformed)
    )
    gain = PrivilegedGain(selection.weights, without.weights, with_them - without_them)
    pays = gain.gains.mean() > _LEAST_PRIVILEGED_GAIN * gain.error
    return replace(selection if pays else without, privileged=gain)


def _select(
    scores: Scores, candidates: list[Candidate], baseline: Candidate, max_members: int
) -> Selection:
    """The baseline is the fallback only if it is among the candidates."""
    sums = _sums(scores, candidates)
    if baseline in candidates:
        if _are_too_few(scores):
            return Selection({baseline: 1.0}, "too few people to prefer anything to the raw cosine")
        gains = nested_qualities(sums, scores, max_members) - sums.qualities((baseline,))
        if not is_clearly_positive(gains):
            return Selection({baseline: 1.0}, "nothing clearly beat the raw cosine")
    picks = sums.best(max_members)
    weights = {c: count / len(picks) for c, count in Counter(picks).most_common()}
    return Selection(weights, "the best on held-out people")


def _sums(scores: Scores, candidates: list[Candidate]) -> Sums:
    return Sums(scores.pairs, {c: scores.values[c] for c in candidates})


def _are_too_few(scores: Scores) -> bool:
    folds = scores.pairs.fold_of_person
    return bool(len(folds) < _MIN_PEOPLE or np.ptp(folds) == 0)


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
    return bool(gains.mean() > stdtrit(len(gains) - 1, _CONFIDENCE) * _standard_error(gains))


def _standard_error(values: Doubles) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))
