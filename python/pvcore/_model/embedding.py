"""Vectors for a nearest-neighbour engine."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import DTypeLike

from .. import _core
from .._base.arrays import Floats
from .._base.parameters import choice
from .._base.runtime import running

_IS_EUCLIDEAN = {"ip": False, "l2": True}
# Making one may factorise a matrix, which costs far more than embedding a query.
_euclidean: WeakKeyDictionary[_core.Model, _core.EuclideanEmbedding] = WeakKeyDictionary()


def euclidean_embedding(model: _core.Model) -> _core.EuclideanEmbedding:
    if model not in _euclidean:
        with running(1) as execution:
            _euclidean[model] = _core.EuclideanEmbedding(model, execution)
    return _euclidean[model]


def embedded(
    model: _core.Model,
    samples: Floats,
    side: _core.Side,
    dtype: DTypeLike,
    metric: str,
    run: running,
) -> Floats:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    euclidean = euclidean_embedding(model) if choice(metric, "metric", _IS_EUCLIDEAN) else None
    vectors = np.empty(
        (len(samples), euclidean.width if euclidean else model.embedding_width), dtype
    )
    with run as execution:
        if euclidean:
            euclidean.embed(samples, side, vectors, True, execution)
        else:
            _core.embed(model, samples, side, vectors, execution)
    return vectors
