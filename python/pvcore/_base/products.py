"""Matrix products on the core's threads, which NumPy's own would compete with."""

import numpy as np

from .. import _core
from .arrays import Doubles
from .runtime import Execution


def product(left: Doubles, right: Doubles, execution: Execution) -> Doubles:
    result = np.empty((len(left), right.shape[1]))
    feature_map = _core.FeatureMap([_core.Projection(right.T)])
    feature_map.transform(np.ascontiguousarray(left), result, execution)
    return result
