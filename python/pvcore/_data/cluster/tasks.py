"""Dask arrays as chunks of rows, and results that are merged on the workers."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import reduce
from typing import Any

import dask
import numpy as np
from distributed import get_client, progress

# A task holds a few copies of its chunk, which a worker of 1.5 GB has room for.
CHUNK_BYTES = 64 * 2**20
_FAN_IN = 8  # The results that one task merges.


def in_chunks_of_rows(table: Any) -> Any:
    """Large chunks are split and small ones joined. The others are not copied."""
    most = max(CHUNK_BYTES // max(table.shape[1] * table.dtype.itemsize, 1), 1)
    sizes = [0]
    for size in table.chunks[0]:
        for piece in np.diff(np.linspace(0, size, -(-size // most) + 1).astype(int)).tolist():
            if sizes[-1] + piece <= most:
                sizes[-1] += piece
            else:
                sizes.append(piece)
    return table.rechunk((tuple(sizes), -1), method="tasks")


def chunks_of(array: Any) -> list[tuple[Any, int]]:
    """Each chunk as a task, with the number of its first row."""
    starts = np.cumsum([0, *array.chunks[0][:-1]]).tolist()
    return list(zip(array.to_delayed().ravel(), starts, strict=True))


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(function)(*arguments)


def shared(value: Any) -> Any:
    """What many tasks need is sent once. It is part of the graph, so no worker's death loses it."""
    return dask.delayed(value, traverse=False)


def merged(merge: Callable[[Any, Any], Any], tasks: Sequence[Any]) -> Any:
    """The order is fixed, so that neither the workers' number nor their fate changes a bit."""
    while len(tasks) > 1:
        groups = (list(tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN))
        tasks = [task(reduce, merge, group) for group in groups]
    return tasks[0]


def kept(tasks: Sequence[Any]) -> Sequence[Any]:
    """Workers keep the results, on disk if need be. Without workers they are made at each use."""
    return dask.persist(*tasks) if _has_workers() else tasks


def computed(tasks: Sequence[Any], stage: str | None = None) -> Any:
    """The results. With a `stage`, it and a progress bar go to standard error."""
    if stage and _has_workers():
        tasks = kept(tasks)
        print(stage, file=sys.stderr)
        with redirect_stdout(sys.stderr):
            progress(tasks, notebook=False)
            print()
    return dask.compute(*tasks)


def _has_workers() -> bool:
    try:
        get_client()
    except ValueError:
        return False
    return True
