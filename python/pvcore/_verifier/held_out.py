"""The held-out pairs of several folds, and the quality of scores on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.arrays import Bools, Doubles, Floats, Ints
from .._data.labelled import LabelledData
from .folds import PairSample

# Of the different pairs, about this many of the highest are kept whole, and as many stand in for
# the rest. Every FAR is then exact, or rests on at least a hundred sampled pairs.
_KEPT_PAIRS = 20_000
# Quality reaches down to the FAR that this many different pairs show, within these bounds.
_PAIRS_AT_LOWEST_FAR = 50
_LOWEST_FAR = (1e-5, 1e-3)
_AIM = 10.0  # Given a FAR, quality spans this factor to either side of it.


@dataclass(frozen=True)
class Impostors:
    """Different pairs by falling score. Each stands for `weights` pairs."""

    rows: Ints
    weights: Doubles
    n_above: Ints  # For each same pair, how many of these score at least as high.

    def far_at_each_same_pair(self, weights: Doubles) -> Doubles:
        """The FAR of the highest threshold that accepts it, with these weights on `rows`."""
        accepted = np.concatenate([[0], np.cumsum(weights)])
        return np.asarray(accepted[self.n_above] / accepted[-1])


class HeldOut:
    """Pairs from several folds, all same pairs first. Scores are given in that order."""

    def __init__(self, data: LabelledData, parts: Sequence[PairSample], far: float | None) -> None:
        self._data, self._parts = data, parts
        self.n_same = sum(part.n_same for part in parts)
        self.n_different = sum(len(part.index) for part in parts) - self.n_same
        self.n_queries = sum(len(part.rows) for part in parts)
        owners = [data.people[part.rows[part.index[: part.n_same, 0]]] for part in parts]
        _, first, self.owners = np.unique(np.concatenate(owners), True, True)
        #: For each person with a same pair, the first fold that holds them out.
        self.fold_of_person = np.repeat(np.arange(len(parts)), list(map(len, owners)))[first]
        self.far_range = self._far_range(far)

    def _far_range(self, far: float | None) -> tuple[float, float]:
        lowest = float(np.clip(_PAIRS_AT_LOWEST_FAR / self.n_different, *_LOWEST_FAR))
        if far is None:
            return lowest, 1.0
        lowest = min(max(far / _AIM, lowest), 1 / _AIM**2)
        return lowest, lowest * _AIM**2

    def pooled(self, values: Sequence[Floats]) -> Floats:
        """From an array for each fold, with an entry for each of its pairs."""
        cut = [np.split(v, [part.n_same]) for v, part in zip(values, self._parts, strict=True)]
        return np.concatenate([same for same, _ in cut] + [different for _, different in cut])

    @cached_property
    def same(self) -> Bools:
        return np.arange(self.n_same + self.n_different) < self.n_same

    @cached_property
    def people(self) -> Ints:
        """The two people in each pair."""
        return self._ends([self._data.people[part.rows] for part in self._parts])

    @cached_property
    def present(self) -> Ints:
        """The people in any pair, in order."""
        return np.unique(np.concatenate([self._data.people[part.rows] for part in self._parts]))

    @cached_property
    def queries(self) -> Ints:
        """The two samples of each pair, numbered anew in each fold."""
        sizes = [len(part.rows) for part in self._parts]
        return self._ends(np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1]))

    def _ends(self, labels: list[Ints]) -> Ints:
        ends = [own[part.index] for own, part in zip(labels, self._parts, strict=True)]
        return self.pooled(ends)  # type: ignore[arg-type, return-value]

    def impostors(self, scores: Floats) -> Impostors:
        different = scores[self.n_same :]
        stride = 1 + len(different) // _KEPT_PAIRS | 1  # Odd, or it could skip a whole camera.
        sample = different[::stride]
        cut = np.quantile(sample, 1 - 1 / stride)
        tail, body = np.flatnonzero(different > cut), stride * np.flatnonzero(sample <= cut)
        rows = np.concatenate([tail, body])
        weights = np.repeat([1, (len(different) - len(tail)) / len(body)], [len(tail), len(body)])
        order = np.argsort(-different[rows])
        n_above = np.searchsorted(-different[rows[order]], -scores[: self.n_same], "right")
        return Impostors(rows[order] + self.n_same, weights[order], n_above)

    def qualities(self, scores: Floats) -> Doubles:
        """What every choice goes by, for each person: their mean TAR over a log axis of FARs."""
        impostors = self.impostors(scores)
        return self.qualities_at(impostors.far_at_each_same_pair(impostors.weights))

    def qualities_at(self, far: Doubles) -> Doubles:
        """A same pair is accepted on the part of the axis above its own FAR."""
        low, high = self.far_range
        shares = np.log(high / np.clip(far, low, high)) / np.log(high / low)
        return np.asarray(np.bincount(self.owners, shares) / np.bincount(self.owners))
