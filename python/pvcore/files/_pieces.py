"""Parquet parts that are too many for memory, read a piece at a time.

The first rows say which columns are features, by the rules for any table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ._errors import FileError, reading
from ._features import Request, assign_columns, feature_matrix, feature_names
from ._names import as_text
from ._parquet import as_table, find_parts, with_columns
from ._table import Table, find_names

_HEAD_ROWS = 2048
_BATCH_ROWS = 8192  # A row group may be larger than a worker's memory.
_READ_BYTES = 2**20
_FIT_FLOAT32 = (pa.float32(), pa.float16(), pa.int8(), pa.uint8(), pa.int16(), pa.uint16())


@dataclass(frozen=True, eq=False)
class Piece:
    """Some adjacent rows of one part."""

    path: Path
    in_path: dict[str, str]  # Columns, as in identity=ann/.
    first: int
    count: int

    def read(self, names: Sequence[str] = ()) -> Table:
        """These columns, or else all."""
        with reading(self.path, "a .parquet file"):
            file = pq.ParquetFile(self.path, buffer_size=_READ_BYTES, pre_buffer=False)
            known = list(dict.fromkeys(file.schema_arrow.names) | self.in_path)
            names = [known[at] for at in find_names(self.path, known, names or known, "column")]
            sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
            starts, end = np.cumsum([0, *sizes]), self.first + self.count
            groups = np.flatnonzero((starts[1:] > self.first) & (starts[:-1] < end)).tolist()
            row, batches = int(starts[groups[0]]), []
            for batch in file.iter_batches(_BATCH_ROWS, groups, names, use_threads=False):
                if row + len(batch) > self.first:
                    batches.append(batch[max(self.first - row, 0) : end - row])
                if (row := row + len(batch)) >= end:
                    break
        stored = with_columns(pa.Table.from_batches(batches), self.in_path)
        return as_table(self.path, stored.select(names), self.first, lambda n_bytes: None)

    def features(self, widths: Mapping[str, int], dtype: Any) -> NDArray[Any]:
        """`widths` has the length of each column's vectors, or 0 for a column of numbers."""
        columns = self.read(list(widths)).columns
        for column, width in zip(columns, widths.values(), strict=True):
            if column.length != width:
                raise column.error(f"has {column.length} values, but {width} in the first part", 0)
        return np.ascontiguousarray(feature_matrix(columns), dtype)

    def labels(self, name: str) -> NDArray[np.object_]:
        return np.array(self.read([name]).columns[0].text, dtype=object)


@dataclass(frozen=True)
class Layout:
    """What the parts of a folder hold."""

    parts: list[Piece]
    widths: dict[str, int]  # Of the features' columns, as `Piece.features` takes them.
    dtype: Any
    columns: list[str] | None
    identity: str | None
    notes: list[str]

    @property
    def width(self) -> int:
        return sum(width or 1 for width in self.widths.values())

    def pieces(self, most_bytes: int) -> list[Piece]:
        most = max(most_bytes // (self.width * self.dtype.itemsize), 1)
        return [
            replace(part, first=first, count=min(size, part.count - first))
            for part in self.parts
            for size in [-(-part.count // -(-part.count // most))]
            for first in range(0, part.count, size)
        ]


def find_layout(
    path: Path,
    identity: str | None,
    camera: str | None,
    array: str | None,
    ignore: Sequence[str],
    keep: Sequence[str],
) -> Layout:
    parts, types = [], set()
    for part, in_path in find_parts(path).items():
        with reading(part, "a .parquet file"):
            file = pq.ParquetFile(part)
        if file.metadata.num_rows:
            parts.append(Piece(part, in_path, 0, file.metadata.num_rows))
            types |= {(as_text(field.name), field.type) for field in file.schema_arrow}
    if not parts:
        raise FileError(path, "has no .parquet file with any rows")
    head = replace(parts[0], count=min(parts[0].count, _HEAD_ROWS)).read()
    if array is not None:
        head.find(array)  # Or other columns would be taken in its place.
    fields = {"identities": identity, "cameras": camera}
    request = Request({kind: name for kind, name in fields.items() if name}, array, ignore, keep)
    chosen, labels, _, notes = assign_columns(head, request)
    widths = {column.name: column.length for column in chosen}
    is_single = all(getattr(t, "value_type", t) in _FIT_FLOAT32 for n, t in types if n in widths)
    dtype = np.dtype(np.float32 if is_single else np.float64)
    identity = labels["identities"].name if "identities" in labels else None
    return Layout(parts, widths, dtype, feature_names(chosen), identity, notes)
