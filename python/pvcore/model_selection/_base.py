"""What the splitters share."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from .._base.arrays import Ints, as_labels, encode_labels

Split = tuple[Ints, Ints]


class IdentitySplitter(BaseCrossValidator):  # type: ignore[misc]
    """A splitter that reads identities from `groups` or, without them, from `y`."""

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    n_splits: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits.

        Parameters
        ----------
        X, y, groups
            Ignored.

        Returns
        -------
        int
        """
        return self.n_splits


def identities_of(X: Any, y: ArrayLike | None, groups: ArrayLike | None) -> tuple[Ints, list[Any]]:
    """Each sample's identity as a code, and each code's label."""
    name, labels = ("y", y) if groups is None else ("groups", groups)
    if labels is None:
        raise ValueError("splitting by identity needs the identities, as y or as groups")
    if holds_pairs(X) and groups is None:
        raise ValueError("this splitter takes samples; IdentityKFold also splits listed pairs")
    return encode_labels(as_labels(labels, name, np.shape(X)[0]))


def holds_pairs(X: Any) -> bool:
    return len(np.shape(X)) == 3
