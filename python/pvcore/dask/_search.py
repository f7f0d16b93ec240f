"""Exact search in shards."""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from .._base.arrays import (
    Doubles,
    Ints,
    as_numbers,
    check_columns,
    check_finite,
    column_names,
    is_dask,
)
from .._base.warn import muted
from .._data.cluster.tasks import (
    chunks_of,
    computed,
    in_chunks_of_rows,
    merged,
    shared,
    task,
    with_known_shape,
)
from .._gallery import Gallery
from .._model.estimator import core_of

Found = tuple[Doubles, Ints]

_CHECKED_ROWS = 256  # Enough to show that G is from another network than the model.


def search(model: Any, G: Any, Q: ArrayLike, k: int = 10) -> Found:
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
    first = Gallery(model, first_rows)
    check_columns(column_names(G), core_of(first.model).columns, "G")
    first.search(Q, k)
    asked = shared(first.model), shared(as_numbers(Q, "Q")), k
    shards = [task(_search_shard, *chunk, *asked) for chunk in chunks_of(in_chunks_of_rows(table))]
    found: Found = computed([merged(partial(_best_of_both, k), shards)])[0]
    return found


def _search_shard(shard: Any, start: int, model: Any, queries: Any, k: int) -> Found:
    samples = as_numbers(shard, "G")
    check_finite(samples, "G", np.arange(start, start + len(samples)))
    with muted():
        scores, ids = Gallery(model, samples, n_threads=1).search(queries, k)
    return scores, np.where(ids < 0, ids, start + ids)


def _best_of_both(k: int, earlier: Found, later: Found) -> Found:
    scores, rows = (np.concatenate(both, axis=-1) for both in zip(earlier, later, strict=True))
    best = np.lexsort((rows, rows < 0, -scores))[..., :k]
    return np.take_along_axis(scores, best, -1), np.take_along_axis(rows, best, -1)
