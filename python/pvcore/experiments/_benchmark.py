"""A data set with its splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ..data import LabelledData, PairData
from ..model_selection import IdentityShuffleSplit, PredefinedFoldSplit, PredefinedIdentitySplit
from ._measures import Measure
from ._types import Floats, Split


@dataclass(frozen=True)
class Benchmark:
    data: LabelledData
    test_identities: NDArray[Any] | None = None
    folds: NDArray[Any] | None = None
    blocks: Mapping[str, slice] | None = None  # The columns of each descriptor of the pictures.
    fixed_splits: list[Split] | None = None
    measure: Measure | None = None  # If it needs more of the file than the test side's labels.
    # For each half of the folds, a descriptor of every sample that was learned on the other half.
    learned: Floats | None = None

    def splits(self, n_train_folds: int | None = None) -> list[Split]:
        if self.fixed_splits is not None:
            return self.fixed_splits
        splitter: Any
        if self.folds is not None:
            splitter = PredefinedFoldSplit(self.folds, n_train_folds=n_train_folds)
        elif self.test_identities is not None:
            splitter = PredefinedIdentitySplit(self.test_identities)
        else:
            splitter = IdentityShuffleSplit(random_state=0)
        return list(splitter.split(self.data.X, self.data.y))

    def with_learned_descriptor(
        self, split: Split, train: LabelledData, test: LabelledData
    ) -> tuple[LabelledData, LabelledData, dict[str, slice]]:
        """Both sides with the version that saw no picture of the test side, and all the blocks."""
        blocks, width = dict(self.blocks or {}), train.samples.shape[1]
        if self.learned is None:
            return train, test, blocks
        assert self.folds is not None and isinstance(self.data, PairData)
        (half,) = np.unique(in_second_half(self.folds)[split[1]])
        table, index = self.learned[int(half)], self.data.index
        train, test = (
            side.with_samples(np.hstack([side.samples, table[np.unique(index[rows])]]))
            for side, rows in zip((train, test), split, strict=True)
        )
        return train, test, blocks | {"fisher": slice(width, width + table.shape[1])}


def in_second_half(folds: NDArray[Any]) -> NDArray[np.bool_]:
    names = np.unique(folds)
    return np.isin(folds, names[len(names) // 2 :])


def as_table(values: Any, name: str) -> Floats:
    return np.asarray(check_array(values, dtype=[np.float32, np.float64], input_name=name))


def per_row(values: Any, name: str, n_rows: int) -> NDArray[Any]:
    if np.shape(values) != (n_rows,):
        raise ValueError(f"{name} must have {n_rows} entries, not the shape {np.shape(values)}")
    return np.asarray(values)
