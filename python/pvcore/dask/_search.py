"""Exact search in shards."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import (
    Doubles,
    Ints,
    as_floats,
    as_numbers,
    check_columns,
    check_finite,
    column_names,
    is_dask,
    with_known_shape,
)
from .._base.warn import muted, warn
from .._data.cluster.tasks import (
    chunks_of,
    computed,
    in_chunks_of_rows,
    merged,
    shared,
    task,
)
from .._gallery.gallery import Gallery
from .._model.estimator import core_of

_Found = tuple[Doubles, Ints, Ints]  # The scores, their rows, and the rows that are all zeros.

_CHECKED_ROWS = 256  # Enough to show that G is from another network than the model.


def search(model: Any, G: Any, Q: ArrayLike, k: int = 10) -> tuple[Doubles, Ints]:
    """Find each query's best rows of G, exactly. Equal scores rank by row.

    Each worker searches its own chunks, and only their best rows travel.

    Parameters
    ----------
    model : fitted model or pipeline
    G : Dask array of shape (m, d)
    Q : array of shape (n, d) or (d,)
    k : int

    Returns
    -------
    scores, rows : arrays of shape (n, min(k, m))
        Best first, as from `Gallery.search`.
    """
    table = with_known_shape(G) if is_dask(G) else da.from_array(as_numbers(G, "G"), name=False)
    if table.ndim != 2:
        raise ValueError(f"G must have shape (samples, features), not {table.shape}")
    # A gallery of the first rows checks every argument, and warns here and not on a worker.
    first_rows = table[:_CHECKED_ROWS].compute()
    check_finite(first_rows, "G")
    first = Gallery(model, first_rows[first_rows.any(axis=1)])
    check_columns(column_names(G), core_of(first.model).columns, "G")
    first.search(Q, k)
    asked = shared(first.model), shared(as_numbers(Q, "Q")), k
    shards = [task(_search_shard, *chunk, *asked) for chunk in chunks_of(in_chunks_of_rows(table))]
    scores, rows, zero_rows = computed([merged(partial(_best_of_both, k), shards)])[0]
    if len(zero_rows):
        which = f"{len(zero_rows)} of its rows, first in row {zero_rows[0]}"
        warn(f"G has a vector of all zeros in {which}. Such a vector matches nobody")
    return scores, rows


def _search_shard(shard: Any, start: int, model: Any, queries: Any, k: int) -> _Found:
    samples = as_floats(as_numbers(shard, "G"))
    check_finite(samples, "G", np.arange(start, start + len(samples)))
    with muted():
        scores, ids = Gallery(model, samples, n_threads=1).search(queries, k)
    zero_rows = start + _core.training_problems(samples).zero_rows
    return scores, np.where(ids < 0, ids, start + ids), zero_rows


def _best_of_both(k: int, earlier: _Found, later: _Found) -> _Found:
    scores, rows, zero_rows = (
        np.concatenate(both, -1) for both in zip(earlier, later, strict=True)
    )
    best = np.lexsort((rows, rows < 0, -scores))[..., :k]
    return np.take_along_axis(scores, best, -1), np.take_along_axis(rows, best, -1), zero_rows
