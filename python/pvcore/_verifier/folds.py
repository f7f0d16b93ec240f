"""Splits by person, and the held-out pairs on which candidates are compared."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Bools, Ints
from .._data.labelled import LabelledData, PairData, SampleData
from .._data.pairs import Pairs
from ..model_selection import IdentityKFold

# Of a fold's held-out part. They give 400,000 pairs.
_MAX_SAMPLES = 900
_MAX_PAIRS = 400_000


@dataclass(frozen=True)
class Fold:
    train: Ints  # Rows of the data: samples, or listed pairs.
    index: Ints  # The held-out pairs, as rows of the table of samples.
    same: Bools


def make_folds(data: LabelledData, n_splits: int, rng: np.random.Generator) -> list[Fold]:
    """Folds with both kinds of pair on both sides; none if the people are too few."""
    if not isinstance(data, PairData):
        X, y = data.X, data.people
        n_units = np.count_nonzero(np.bincount(y) > 1)
    else:
        X, y = Pairs(data.samples, data.index), np.asarray(data.y)
        n_units = np.bincount(y).min()
    count = min(n_splits, int(n_units) // 2)
    if count < 2:
        return []

    folds = []
    for _ in range(-(-n_splits // count)):  # Few people are dealt several times.
        splitter = IdentityKFold(count, shuffle=True, random_state=int(rng.integers(2**31)))
        for train, test in splitter.split(X, y):
            index, same = _pairs_among(data, _limited(data, test, rng))
            if 0 < same.sum() < len(same) and has_both_kinds(data, train):
                folds.append(Fold(train, index, same))
    return folds


def has_both_kinds(data: LabelledData, rows: Ints) -> bool:
    if len(rows) == 0:
        return False
    dataset = data.take(rows).dataset()
    return bool(dataset.n_same and dataset.n_different)


def reference_pairs(data: LabelledData) -> LabelledData:
    """Training pairs on which to measure the scale of scores.

    Listed negatives may be a handful, so their samples are paired afresh.
    """
    by_person = data
    if isinstance(data, PairData):
        used = np.unique(data.index)
        by_person = SampleData(data.samples[used], data.people[used])
    rows = _limited(by_person, np.arange(len(by_person)), np.random.default_rng(0))
    return by_person.take(rows) if has_both_kinds(by_person, rows) else data


def _limited(data: LabelledData, rows: Ints, rng: np.random.Generator) -> Ints:
    """Few enough of the rows to score all their pairs: several samples each of many people."""
    if isinstance(data, PairData):
        if len(rows) <= _MAX_PAIRS:
            return rows
        # Positives may be rare, so they get up to half of the places.
        rows = rng.permutation(rows)
        same = np.asarray(data.y)[rows]
        return np.sort(rows[np.argsort(_occurrence(same.astype(np.int64)))[:_MAX_PAIRS]])
    if len(rows) <= _MAX_SAMPLES:
        return rows
    rows = rng.permutation(rows)
    people = np.unique(data.y[rows], return_inverse=True)[1]
    counts = np.bincount(people)
    turn = _occurrence(people) // 6
    order = np.lexsort([rng.permutation(len(counts))[people], turn, counts[people] == 1])
    # People seen once give only different pairs, but some must be there if nobody else is.
    return np.sort(rows[np.r_[order[: _MAX_SAMPLES - 1], order[-1]]])


def _occurrence(groups: Ints) -> Ints:
    """How many earlier entries belong to the same group."""
    order = np.argsort(groups, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return counts


def _pairs_among(data: LabelledData, rows: Ints) -> tuple[Ints, Bools]:
    if isinstance(data, PairData):
        return np.asarray(data.index)[rows], np.asarray(data.y)[rows]
    views = np.arange(len(rows)) if data.cameras is None else data.cameras[rows]
    index = rows[np.argwhere(views[:, None] < views)]
    return index, data.y[index[:, 0]] == data.y[index[:, 1]]
