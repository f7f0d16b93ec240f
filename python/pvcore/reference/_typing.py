"""The one array type of this package."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
