"""For learners that choose a setting themselves: folds of people, and the pairs that judge it."""

from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from .._base.arrays import Bools, Doubles, Ints
from .._base.runtime import running
from .._data.labelled import LabelledData, PairData

_SCORED_SAMPLES = 1200  # Their 700,000 pairs are enough to compare settings.
_LEAST_PEOPLE = 4  # In a fold, with two samples each.


def folds_of_people(
    data: LabelledData, n_splits: int, seed: int, remedy: str
) -> list[tuple[Ints, Ints]]:
    """The rows to train on and to hold out, of each fold that holds out both kinds of pair."""
    from ..model_selection import IdentityKFold

    repeated = np.bincount(data.people)[data.people] > 1
    if (count := len(np.unique(data.people[repeated]))) < _LEAST_PEOPLE * n_splits:
        raise ValueError(
            f"Only {count} people have two samples, which is too few for {n_splits} folds: {remedy}"
        )
    labels = data.with_samples(np.zeros((len(data.samples), 1)))
    folds = IdentityKFold(n_splits, shuffle=True, random_state=seed).split(data.X, data.y)
    kinds = [(fold, ScoredPairs.of(labels.take(fold[1])).same) for fold in folds]
    if usable := [fold for fold, same in kinds if same.any() and not same.all()]:
        return usable
    raise ValueError(f"No fold holds out both same and different pairs: {remedy}")


def least_error(scores: Doubles, same: Bools) -> float:
    return _core.Roc(scores[same], scores[~same]).least_error(0.5).threshold


@dataclass(frozen=True)
class ScoredPairs:
    """The pairs of some data or, if its samples are many, those of its first people."""

    data: LabelledData
    index: Ints
    same: Bools

    @staticmethod
    def of(data: LabelledData) -> "ScoredPairs":
        if isinstance(data, PairData):
            return ScoredPairs(data, data.index, data.y)
        data = replace(data, privileged=None).take(_few_of_each(data.y))
        views = np.arange(len(data)) if data.cameras is None else data.cameras
        index = np.argwhere(views[:, None] < views)
        return ScoredPairs(data, index, data.y[index[:, 0]] == data.y[index[:, 1]])

    def scores(self, model: _core.Model, resources: running) -> Doubles:
        table = self.data.samples
        with resources as execution:
            if isinstance(self.data, PairData):
                return _core.pair_scores(model, (table, self.index), execution)
            matrix = np.empty((len(table), len(table)))
            _core.score_matrix(model, table, table, matrix, execution)
        return np.asarray(matrix[self.index[:, 0], self.index[:, 1]])

    def losses(self, scores: Doubles) -> Doubles:
        """For each person, the mean root of the false accept rate at their same pairs' scores.

        The rate itself would give the ROC AUC. Its root also tells low rates apart.
        """
        different = np.sort(scores[~self.same])
        rates = 1 - np.searchsorted(different, scores[self.same]) / len(different)
        people = np.unique(self.data.people[self.index[self.same, 0]], return_inverse=True)[1]
        return np.asarray(np.bincount(people, np.sqrt(rates)) / np.bincount(people))


def _few_of_each(people: Ints) -> Ints:
    """At most `_SCORED_SAMPLES` rows, taken in turns of six from each person who has several."""
    order = np.random.default_rng(0).permutation(len(people))
    order = order[np.argsort(people[order], kind="stable")]
    owners = people[order]
    turns = (np.arange(len(order)) - np.searchsorted(owners, owners)) // 6
    turns[np.bincount(owners)[owners] == 1] = 1
    return np.asarray(order[np.argsort(turns, kind="stable")[:_SCORED_SAMPLES]])
