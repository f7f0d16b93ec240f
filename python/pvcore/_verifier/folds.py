"""Splits by person, and the held-out pairs on which candidates are compared."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Bools, Ints
from .._pairs import Pairs
from .._validation import Data
from ..model_selection import IdentityKFold
from ..model_selection._pair_graph import person_ends, sample_ends

# Of a fold's held-out part. They give 400,000 pairs.
_MAX_SAMPLES = 900
_MAX_PAIRS = 400_000


@dataclass(frozen=True)
class Fold:
    train: Ints  # Rows of the data: samples, or listed pairs.
    index: Ints  # The held-out pairs, as rows of the table of samples.
    same: Bools


def people_of(data: Data) -> Ints:
    """A number for the person in each sample, as far as the labels tell."""
    if data.identities is not None:
        return data.identities
    assert data.index is not None and data.same is not None
    people = np.zeros(len(data.samples), np.int64)
    people[data.index] = person_ends(sample_ends(Pairs(data.samples, data.index)), data.same)
    return people


def make_folds(data: Data, n_splits: int, rng: np.random.Generator) -> list[Fold]:
    """Folds with both kinds of pair on both sides; none if the people are too few."""
    if data.index is None:
        X, y = data.samples, people_of(data)
        n_units = np.count_nonzero(np.bincount(y) > 1)
    else:
        X, y = Pairs(data.samples, data.index), np.asarray(data.same)  # type: ignore[assignment]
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


def has_both_kinds(data: Data, rows: Ints) -> bool:
    if len(rows) == 0:
        return False
    dataset = data.take(rows).dataset()
    return bool(dataset.n_same and dataset.n_different)


def reference_pairs(data: Data) -> Data:
    """Training pairs on which to measure the scale of scores.

    Listed negatives may be a handful, so their samples are paired afresh.
    """
    by_person = data
    if data.index is not None:
        used = np.unique(data.index)
        by_person = Data(data.samples[used], people_of(data)[used])
    rows = _limited(by_person, np.arange(len(by_person)), np.random.default_rng(0))
    return by_person.take(rows) if has_both_kinds(by_person, rows) else data


def _limited(data: Data, rows: Ints, rng: np.random.Generator) -> Ints:
    """Few enough of the rows to score all their pairs: several samples each of many people."""
    if data.identities is None:
        if len(rows) <= _MAX_PAIRS:
            return rows
        # Positives may be rare, so they get up to half of the places.
        rows = rng.permutation(rows)
        same = np.asarray(data.same)[rows]
        return np.sort(rows[np.argsort(_occurrence(same.astype(np.int64)))[:_MAX_PAIRS]])
    if len(rows) <= _MAX_SAMPLES:
        return rows
    rows = rng.permutation(rows)
    people = np.unique(data.identities[rows], return_inverse=True)[1]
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


def _pairs_among(data: Data, rows: Ints) -> tuple[Ints, Bools]:
    if data.identities is None:
        return np.asarray(data.index)[rows], np.asarray(data.same)[rows]
    views = np.arange(len(rows)) if data.cameras is None else data.cameras[rows]
    index = rows[np.argwhere(views[:, None] < views)]
    return index, data.identities[index[:, 0]] == data.identities[index[:, 1]]
