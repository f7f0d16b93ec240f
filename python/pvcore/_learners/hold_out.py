"""People to hold out, for early stopping."""

import numpy as np

from .._base.arrays import Ints
from .._data.labelled import LabelledData, PairData
from ..model_selection import IdentityKFold

_FOLDS = 5  # One of them is held out.


def _count(data: LabelledData) -> tuple[int, str]:
    """How much there is to validate on, and of what."""
    if isinstance(data, PairData):
        return int(np.bincount(data.y).min()), "pairs of each class"
    return int(np.count_nonzero(np.bincount(data.y) > 1)), "identities with two samples"


def is_ample(data: LabelledData) -> bool:
    """Whether a fifth of the data can tell a good step from a bad one.

    With about as many features as rows, stopping early was measured to lose a little.
    """
    is_narrow = 2 * data.samples.shape[1] <= len(data)
    return is_narrow and _count(data)[0] >= (200 if isinstance(data, PairData) else 50)


def hold_out(data: LabelledData, random_state: int) -> tuple[Ints, Ints]:
    """Rows to train on, and rows of other people to validate on."""
    count, units = _count(data)
    if count < 4:
        raise ValueError(f"early_stopping needs at least 4 {units}, but there are {count}")
    folds = IdentityKFold(min(_FOLDS, count // 2), shuffle=True, random_state=random_state)
    for train, test in folds.split(data.X, data.y):
        sides = [data.take(rows).dataset() for rows in (train, test)]
        if all(side.n_same and side.n_different for side in sides):
            return train, test
    raise ValueError("early_stopping cannot hold out people with both same and different pairs")
