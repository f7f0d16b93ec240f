"""How a refit on all the data moves the scores of new people.

Nobody is left to measure that on. But going from a fold to all the data is one more step of the
size that leads from a smaller fit up to the fold, and that step can be measured on the same
held-out pairs.
"""

from dataclasses import replace

import numpy as np

from .._base.arrays import Floats, Ints
from .._data.labelled import LabelledData, PairData
from .folds import Fold, has_both_kinds
from .search import Search
from .trials import anchors

_MAX_STRETCH = 1.5
_MIN_PEOPLE = 10  # Fits on fewer differ more by chance than by size.
_DAMPING = 0.75  # The drift slows as the data grow: a whole step made thresholds too lenient.


def expected_scores(
    search: Search,
    weights: dict[int, float],
    data: LabelledData,
    people: Ints,
    folds: list[Fold],
    rng: np.random.Generator,
) -> Floats:
    """The choice's out-of-fold scores, moved to where those of the refit should lie."""
    scores, smaller = search.fused_scores(weights), _smaller_folds(data, people, folds, rng)
    from_smaller = None if smaller is None else search.rescored(weights, smaller)
    if from_smaller is None:
        return scores
    different = ~np.concatenate([fold.same for fold in folds])
    median, spread = anchors(scores[different])
    old_median, old_spread = anchors(from_smaller[different])
    stretch = float(np.clip(spread / old_spread, 1 / _MAX_STRETCH, _MAX_STRETCH)) ** _DAMPING
    return np.asarray(median + (scores - median + _DAMPING * (median - old_median)) * stretch)


def _smaller_folds(
    data: LabelledData, people: Ints, folds: list[Fold], rng: np.random.Generator
) -> list[Fold] | None:
    """Each fold, trained on the share of its people that it has of everybody's rows."""
    owners = people if not isinstance(data, PairData) else people[data.index[:, 0]]
    smaller = []
    for fold in folds:
        present = np.unique(owners[fold.train])
        kept = rng.permutation(present)[: round(len(present) * len(fold.train) / len(data))]
        train = fold.train[np.isin(owners[fold.train], kept)]
        if len(kept) < _MIN_PEOPLE or not has_both_kinds(data, train):
            return None
        smaller.append(replace(fold, train=train))
    return smaller
