"""The rule of choice."""

from collections import Counter

import numpy as np
from scipy.stats import t as student

from .._base.arrays import Doubles, Floats
from .evidence import Evidence

_ROUNDS = 8
_NEGLIGIBLE = 1e-3  # A gain in quality that is not worth another member.
_CONFIDENCE = 0.95
_FEW_PEOPLE = 12


def choose(scores: dict[int, Floats], evidence: Evidence, max_members: int) -> dict[int, float]:
    """Weights that add up to 1, by forward selection with replacement (Caruana et al., 2004).

    Each round adds the candidate that most improves the sum of scores. Such coarse weights overfit
    far less than fitted ones.
    """
    picks: list[int] = []
    qualities: list[float] = []
    total = np.zeros_like(next(iter(scores.values())))
    for _ in range(_ROUNDS if max_members > 1 else 1):
        allowed = scores if len(set(picks)) < max_members else sorted(set(picks))
        tried = {key: evidence.quality(total + scores[key]) for key in allowed}
        picks.append(max(tried, key=tried.__getitem__))
        qualities.append(tried[picks[-1]])
        total += scores[picks[-1]]
    count = 1 + int(np.argmax(np.array(qualities) >= max(qualities) - _NEGLIGIBLE))
    return {key: times / count for key, times in Counter(picks[:count]).most_common()}


def clearly_better(chosen: Doubles, baseline: Doubles, n_people: int) -> bool:
    """Whether a gain in quality, on the same draws of people, is unlikely to be luck.

    With few people, the best of many candidates nearly always looks better than it is, and what
    tells those people apart may not tell others apart. With more, less proof is asked.
    """
    gains = chosen - baseline
    if n_people < 2:
        return False
    error = gains.std() * np.sqrt(n_people / (n_people - 1))
    margin = student.ppf(_CONFIDENCE, n_people - 1) * min(1, _FEW_PEOPLE / n_people)
    return bool(gains.mean() > margin * error)
