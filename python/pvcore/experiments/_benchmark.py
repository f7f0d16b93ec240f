"""A data set with its splits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from ..data import LabelledData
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


def as_table(values: Any, name: str) -> Floats:
    return np.asarray(check_array(values, dtype=[np.float32, np.float64], input_name=name))


def per_row(values: Any, name: str, n_rows: int) -> NDArray[Any]:
    if np.shape(values) != (n_rows,):
        raise ValueError(f"{name} must have {n_rows} entries, not the shape {np.shape(values)}")
    return np.asarray(values)
