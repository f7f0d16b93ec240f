"""Array types. The experiments use only pvcore's public names, as a user's script would."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Doubles: TypeAlias = NDArray[np.float64]
Split: TypeAlias = tuple[NDArray[np.int64], NDArray[np.int64]]
