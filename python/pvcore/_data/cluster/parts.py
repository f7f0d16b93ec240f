"""From chunks of rows to parts of whole people, by Dask's own shuffle."""

from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ... import _core
from ..._base.arrays import (
    Floats,
    Ints,
    as_floats,
    as_labels,
    as_numbers,
    check_finite,
    is_dask,
    with_known_shape,
)
from .tasks import chunks_of, in_chunks_of_rows, shared, task

# Parts arrive while a worker is full of others, and a pass makes a copy of each in doubles.
PART_BYTES = 32 * 2**20


class Part(NamedTuple):
    """Some rows of X, ascending, with all that belongs to each."""

    rows: Ints
    samples: Floats
    people: Ints  # Numbered within the part.
    labels: Any  # A pandas array, as the user spelt them.
    cameras: Ints | None  # Hashed, so that all parts number them alike.

    def aligned(self) -> "Part":
        """As the core needs it. What Dask has read back from its disk may start at any byte."""
        arrays = (np.require(f, requirements="A") if isinstance(f, np.ndarray) else f for f in self)
        return Part._make(arrays)

    def take(self, places: NDArray[Any]) -> "Part":
        return Part._make(None if field is None else field[places] for field in self)

    def dataset(self) -> _core.Dataset:
        return _core.Dataset(self.samples, self.people, self.cameras)


def parts_of(X: Any, y: Any, cameras: Any) -> list[Any]:
    """A task for each part. Without labels everybody is different, and no row has to move."""
    X = in_chunks_of_rows(X)
    dtype = as_floats(np.empty(0, X.dtype if X.dtype.kind == "f" else float)).dtype
    people, views = _label_chunks(y, "y", X), _label_chunks(cameras, "cameras", X)
    frames = [
        task(_frame, chunk, start, dtype, people[at], views[at])
        for at, (chunk, start) in enumerate(chunks_of(X))
    ]
    if y is not None:
        kinds = (_no_labels(y), None if cameras is None else _no_labels(cameras))
        empty = _frame(np.empty((0, X.shape[1])), 0, dtype, *kinds)
        n_parts = -(-X.size * dtype.itemsize // PART_BYTES)
        with dask.config.set({"dataframe.convert-string": False}):
            table = dd.from_delayed(frames, meta=empty, verify_meta=False)
            frames = table.shuffle("label", npartitions=n_parts, ignore_index=True).to_delayed()
    return [task(_part, frame, dtype, X.shape[1]) for frame in frames]


def _label_chunks(labels: Any, name: str, X: Any) -> list[Any]:
    if labels is None:
        return [None] * X.numblocks[0]
    if not is_dask(labels):
        column = _column(labels, name, 0, _is_numeric(labels), len(X))
        ends = np.cumsum(X.chunks[0]).tolist()
        # A copy, since a slice of an Arrow array may be sent with all the rest.
        return [shared(column.take(rows)) for rows in map(np.arange, [0, *ends], ends)]
    array = with_known_shape(labels)
    if array.shape not in ((len(X),), (len(X), 1)):
        raise ValueError(f"{name} has shape {array.shape}, but there are {len(X)} rows of data")
    chunks = chunks_of(array.rechunk({0: X.chunks[0]}, method="tasks"))
    return [task(_column, chunk, name, start, _is_numeric(labels)) for chunk, start in chunks]


def _is_numeric(labels: Any) -> bool:
    dtype = getattr(labels, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "iufb"


def _no_labels(labels: Any) -> Any:
    return _column(
        np.empty(0, labels.dtype if _is_numeric(labels) else str), "", 0, _is_numeric(labels)
    )


def _column(labels: Any, name: str, start: int, is_numeric: bool, length: int | None = None) -> Any:
    """Labels in a form that is compact and quick to send. All but plain numbers become text."""
    checked = as_labels(labels, name, length, start)
    if is_numeric:
        return checked
    return pd.arrays.ArrowExtensionArray(pa.array(map(str, checked.tolist()), pa.large_string()))


def _frame(chunk: Any, start: int, dtype: Any, labels: Any, cameras: Any) -> Any:
    samples = np.ascontiguousarray(as_numbers(chunk, "X"), dtype)
    rows = np.arange(start, start + len(samples), dtype=np.int64)
    check_finite(samples, "X", rows)
    # A sample is one cell of bytes: a column for each feature would slow the shuffle manyfold.
    ends = np.arange(len(samples) + 1, dtype=np.int64) * samples.shape[1] * samples.itemsize
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(samples)]
    cells = pa.Array.from_buffers(pa.large_binary(), len(samples), buffers)
    columns = {"row": rows, "sample": pd.arrays.ArrowExtensionArray(cells)}
    columns["label"] = rows if labels is None else labels
    if cameras is not None:
        columns["camera"] = pd.util.hash_array(np.asarray(cameras)).view(np.int64)
    return pd.DataFrame(columns, copy=False)


def _part(frame: Any, dtype: Any, width: int) -> Part:
    pa.default_memory_pool().release_unused()  # Dask cannot spill what Arrow holds back.
    cells = pa.array(frame["sample"], pa.large_binary())
    # The result of `concat_arrays` has just these cells in its buffer.
    cells = pa.concat_arrays(getattr(cells, "chunks", [cells]))
    samples = np.frombuffer(cells.buffers()[2], dtype, len(frame) * width).reshape(-1, width)
    people = pd.factorize(frame["label"], sort=True)[0].astype(np.int64)
    cameras = np.array(frame["camera"], np.int64) if "camera" in frame else None
    part = Part(np.array(frame["row"]), samples, people, frame["label"].array, cameras)
    return part.take(np.argsort(part.rows))  # The shuffle delivers them in any order.
