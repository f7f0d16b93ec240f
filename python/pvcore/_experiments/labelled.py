"""A benchmark's data, or one side of a split of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from .._pairs import Pairs


@dataclass(frozen=True)
class Labelled:
    """Samples with identities in `y` or, given `index`, listed pairs with bool labels in `y`."""

    table: Floats
    y: NDArray[Any]
    index: Ints | None = None
    cameras: NDArray[Any] | None = None
    attributes: Floats | None = None  # A row for each sample; NaN where they are unknown.
    privileged: Floats | None = None

    @property
    def X(self) -> Any:
        return self.arranged(self.table)

    def arranged(self, table: Floats) -> Any:
        """Another table of the same samples, in the form of `X`."""
        return table if self.index is None else Pairs(table, self.index)

    def take(self, rows: Ints) -> "Labelled":
        """Some samples or pairs. No other sample remains in the result."""
        samples, index = rows, None
        if self.index is not None:
            samples, index = np.unique(self.index[rows], return_inverse=True)
            index = index.reshape(-1, 2)
        cameras, attributes, privileged = (
            None if values is None else values[samples]
            for values in (self.cameras, self.attributes, self.privileged)
        )
        return Labelled(self.table[samples], self.y[rows], index, cameras, attributes, privileged)

    def with_table(self, table: Floats) -> "Labelled":
        return replace(self, table=table)
