"""The fourth stage: the scores that the refit would give new people, for its threshold.

Only the folds' models have held-out scores, and a refit on everybody moves them. Nobody is left to
measure that on. But going from a fold to everybody is one more step of the size that leads from a
smaller fit up to the fold, and that step can be measured on the same held-out pairs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .. import _core
from .._base.arrays import Doubles, Floats
from .._data.labelled import LabelledData, PairData
from .candidates import Candidate
from .fitting import Anchors, Refusal, Workers, pair_sample_scores
from .folds import Fold, can_train_on, fold_of, leading_folds, make_folds, pairs_among
from .held_out import HeldOut

_CALIBRATION_SAMPLES = 3000  # Where the choice does not fix them: 4.5 million pairs at a time.
_MAX_STRETCH = 1.5  # A larger change of scale is chance, and not drift.
_DRIFT_PEOPLE = 100  # Enough held-out people to measure a shift of the scores.
_MIN_PEOPLE = 10  # Fits on fewer differ more by chance than by size.
_DAMPING = 0.75  # The drift slows as the data grow: a whole step made thresholds too lenient.


@dataclass(frozen=True)
class Trials:
    pairs: HeldOut
    scores: Doubles


def among_everybody(model: _core.Model, workers: Workers) -> Trials:
    """For a model that has learned nothing from the people, every pair of them counts."""
    data, resources = workers.data, workers.resources
    rng = np.random.default_rng(resources.seed)
    pairs = pairs_among(data, np.arange(len(data)), _CALIBRATION_SAMPLES, rng)
    scores = pair_sample_scores(model, data.samples[pairs.rows], pairs, resources)
    return Trials(HeldOut(data, [pairs], None), scores)


def out_of_fold(
    factors: dict[Candidate, float],
    folds: list[Fold],
    by_fold: Mapping[Candidate, Sequence[Floats]],
    workers: Workers,
) -> Trials:
    """The sum's held-out scores, moved to where those of the refit should lie."""
    data = workers.data
    parts = _summed(factors, by_fold)
    pairs = HeldOut(data, [fold.held_out for fold in folds], None)
    scores = pairs.pooled(parts)
    smaller = _smaller(data, leading_folds(data, folds, _DRIFT_PEOPLE), workers.resources.seed)
    if smaller:
        before = _summed(factors, _fitted_on(smaller, factors, workers))
        old, new = (_impostor_anchors(smaller, scores) for scores in (before, parts))
        stretch = np.clip(new.spread / old.spread, 1 / _MAX_STRETCH, _MAX_STRETCH) ** _DAMPING
        shift = _DAMPING * (new.median - old.median)
        scores = new.median + (scores - new.median + shift) * stretch
    return Trials(pairs, np.asarray(scores, np.float64))


def out_of_new_folds(factors: dict[Candidate, float], n_splits: int, workers: Workers) -> Trials:
    """For a refit on far more data than the choice saw. So much data leave no drift to speak of."""
    data = workers.data
    folds = make_folds(data, n_splits, workers.resources.seed, _CALIBRATION_SAMPLES)
    folds = leading_folds(data, folds, _DRIFT_PEOPLE)
    # One fold at a time, since each takes nearly the memory of the refit.
    parts = [_summed(factors, _fitted_on([fold], factors, workers))[0] for fold in folds]
    pairs = HeldOut(data, [fold.held_out for fold in folds], None)
    return Trials(pairs, np.asarray(pairs.pooled(parts), np.float64))


def _fitted_on(
    folds: list[Fold], factors: dict[Candidate, float], workers: Workers
) -> dict[Candidate, list[Floats]]:
    by_fold = {}
    for candidate, result in workers.held_out_scores(list(factors), folds, "Calibrating").items():
        if isinstance(result, Refusal):
            raise ValueError(result.reason)
        by_fold[candidate] = result
    return by_fold


def _summed(
    factors: dict[Candidate, float], by_fold: Mapping[Candidate, Sequence[Floats]]
) -> list[Floats]:
    terms = [[factor * part for part in by_fold[c]] for c, factor in factors.items()]
    return [np.sum(parts, axis=0, dtype=np.float64) for parts in zip(*terms, strict=True)]


def _impostor_anchors(folds: list[Fold], parts: list[Floats]) -> Anchors:
    different = [part[fold.held_out.n_same :] for fold, part in zip(folds, parts, strict=False)]
    return Anchors.of(np.concatenate(different))


def _smaller(data: LabelledData, folds: list[Fold], seed: int) -> list[Fold]:
    """Each fold, trained on the share of its people that it has of everybody's rows; or none."""
    rng = np.random.default_rng(seed)
    owners = data.people[data.index[:, 0]] if isinstance(data, PairData) else data.people
    smaller = []
    for fold in folds:
        present = np.unique(owners[fold.train])
        kept = rng.permutation(present)[: round(len(present) * len(fold.train) / len(data))]
        train = fold.train[np.isin(owners[fold.train], kept)]
        if len(kept) < _MIN_PEOPLE or not can_train_on(data, train):
            return []
        smaller.append(fold_of(data, train, fold.held_out))
    return smaller
