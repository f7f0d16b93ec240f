"""Splits by person, and bounded samples of the data and of its pairs."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Bools, Ints
from .._data.labelled import LabelledData, PairData

_HELD_OUT_PAIRS = 2_500_000  # Of all the folds, which then show a FAR of 1e-5 by 25 pairs.
# A bounded sample takes this many of a person before it turns to the next person. That gives 15
# same pairs each, and leaves room for many people.
_SAMPLES_PER_TURN = 6
_MANY_SAMPLES = 8192
_REFERENCE_SAMPLES = 500  # Their 125,000 pairs fix the scale of a fit's scores.


@dataclass(frozen=True)
class PairSample:
    """Pairs among a few of the samples, same pairs first."""

    rows: Ints  # Of the samples.
    index: Ints  # Two places in `rows` for each pair.
    n_same: int


@dataclass(frozen=True)
class Fold:
    """Rows to train on, and pairs of other people. A refit on everybody has none of those."""

    train: Ints
    held_out: PairSample
    reference: PairSample  # Different pairs of the training people.


def usual_splits(data: LabelledData) -> int:
    """Three folds of many samples choose as well as five, and hold out more pairs of people."""
    return 3 if len(data.samples) > _MANY_SAMPLES else 5


def make_folds(
    data: LabelledData, n_splits: int, seed: int, n_held_out: int | None = None
) -> list[Fold]:
    """Folds with both kinds of pair on both sides; none if the people are too few."""
    rng = np.random.default_rng(seed)
    n_held_out = n_held_out or round((2 * _HELD_OUT_PAIRS / n_splits) ** 0.5)
    counts = np.bincount(data.y)
    n_units = counts.min() if isinstance(data, PairData) else np.count_nonzero(counts > 1)
    for count in range(min(n_splits, int(n_units) // 2), 1, -1):
        with suppress(ValueError):  # Listed pairs may have too few people for so many folds.
            return _dealt_folds(data, count, n_splits, n_held_out, rng)
    return []


def _dealt_folds(
    data: LabelledData, count: int, n_splits: int, n_held_out: int, rng: np.random.Generator
) -> list[Fold]:
    from ..model_selection import IdentityKFold

    folds = []
    for _ in range(-(-n_splits // count)):  # Few people are dealt several times.
        splitter = IdentityKFold(count, shuffle=True, random_state=int(rng.integers(2**31)))
        for train, test in splitter.split(data.X, data.y):
            held_out = pairs_among(data, test, n_held_out, rng)
            if 0 < held_out.n_same < len(held_out.index) and can_train_on(data, train):
                folds.append(fold_of(data, train, held_out))
    return folds


def fold_of(data: LabelledData, train: Ints, held_out: PairSample | None = None) -> Fold:
    nobody = PairSample(train[:0], np.empty((0, 2), np.int64), 0)
    return Fold(train, held_out or nobody, _reference_pairs(data, train))


def leading_folds(data: LabelledData, folds: list[Fold], enough: int) -> list[Fold]:
    """The first two folds if they hold out `enough` people, and otherwise all."""
    rows = np.concatenate([fold.held_out.rows for fold in folds[:2]])
    return folds[:2] if len(np.unique(data.people[rows])) >= enough else folds


def can_train_on(data: LabelledData, rows: Ints) -> bool:
    """Whether the rows give both same and different pairs."""
    if len(rows) == 0:
        return False
    dataset = data.with_samples(np.zeros((len(data.samples), 1))).take(rows).dataset()
    return bool(dataset.n_same and dataset.n_different)


def pairs_among(
    data: LabelledData, rows: Ints, n_samples: int, rng: np.random.Generator
) -> PairSample:
    """The pairs of some rows: all, or about as many as `n_samples` samples give."""
    if isinstance(data, PairData):
        rows = some_rows(data, rows, n_samples**2 // 2, rng)
        used, index = np.unique(data.index[rows], return_inverse=True)
        return _same_first(used, index.reshape(-1, 2), data.y[rows])
    rows = some_rows(data, rows, n_samples, rng)
    views = np.arange(len(rows)) if data.cameras is None else data.cameras[rows]
    index, people = np.argwhere(views[:, None] < views), data.y[rows]
    return _same_first(rows, index, people[index[:, 0]] == people[index[:, 1]])


def some_rows(data: LabelledData, rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    """At most `count` of the rows: several samples each of many people, or pairs of both kinds."""
    if len(rows) <= count:
        return rows
    rows = rng.permutation(rows)
    if isinstance(data, PairData):  # Same pairs may be rare, so they get up to half of the places.
        return np.sort(rows[np.argsort(_occurrence(data.y[rows].astype(np.int64)))[:count]])
    people = np.unique(data.y[rows], return_inverse=True)[1]
    sizes = np.bincount(people)
    turn = _occurrence(people) // _SAMPLES_PER_TURN
    order = np.lexsort([rng.permutation(len(sizes))[people], sizes[people] == 1, turn])
    # People seen once give only different pairs, but one must be there if nobody else is.
    return np.sort(rows[np.r_[order[: count - 1], order[-1]]])


def _reference_pairs(data: LabelledData, train: Ints) -> PairSample:
    """One sample each of as many people as possible, and then more.

    Every fit prefers the same samples, so that the luck of the draw cancels between them. Listed
    different pairs may be a handful, so their samples are paired afresh.
    """
    used = np.unique(data.index[train]) if isinstance(data, PairData) else train
    preference = np.random.default_rng(0).permutation(len(data.samples))
    used = used[np.argsort(preference[used])]
    rows = used[np.argsort(_occurrence(data.people[used]), kind="stable")[:_REFERENCE_SAMPLES]]
    people = data.people[rows]
    if np.ptp(people) == 0:  # Contradictory labels can chain everybody into one person.
        people = np.arange(len(rows))
    return PairSample(rows, np.argwhere(people[:, None] < people), 0)


def _same_first(rows: Ints, index: Ints, same: Bools) -> PairSample:
    return PairSample(rows, np.concatenate([index[same], index[~same]]), int(same.sum()))


def _occurrence(groups: Ints) -> Ints:
    """How many earlier entries belong to the same group."""
    order = np.argsort(groups, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts
