"""Linear algebra that starts no threads beside the core's, with which they would compete."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from .. import _core
from .arrays import Doubles
from .runtime import Execution, running


def product(left: Doubles, right: Doubles, execution: Execution) -> Doubles:
    result = np.empty((len(left), right.shape[1]))
    feature_map = _core.FeatureMap([_core.Projection(right.T)])
    feature_map.transform(np.ascontiguousarray(left), result, execution)
    return result


@contextmanager
def serial_scipy() -> Iterator[None]:
    """Around a call of `scipy.linalg`. Some builds of BLAS keep a limit for each calling thread."""
    with running():
        former = _core.exchange_local_blas_threads(1)
        try:
            yield
        finally:
            _core.exchange_local_blas_threads(former)
