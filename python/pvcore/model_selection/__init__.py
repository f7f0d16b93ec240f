"""Splitters that keep each identity on one side, and the benchmarks' protocols."""

from ._kfold import IdentityKFold
from ._protocols import (
    IdentityShuffleSplit,
    PredefinedFoldSplit,
    PredefinedIdentitySplit,
    SingleShotSplit,
)

__all__ = [
    "IdentityKFold",
    "IdentityShuffleSplit",
    "PredefinedFoldSplit",
    "PredefinedIdentitySplit",
    "SingleShotSplit",
]
