"""Parquet parts that are too many for memory, read a piece at a time.

The first rows say which columns are features, by the rules for any table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ._errors import FileError, reading
from ._features import _feature_names
from ._names import as_text
from ._numeric import read_numbers, read_vectors, to_numbers
from ._parquet import _cells, find_parts
from ._roles import choose_features
from ._table import Table, find_names

_HEAD_ROWS = 2048
_BATCH_ROWS = 8192  # A row group may be larger than a worker's memory.
_READ_BYTES = 2**20
_FIT_FLOAT32 = (pa.float32(), pa.float16(), pa.int8(), pa.uint8(), pa.int16(), pa.uint16())


@dataclass(frozen=True)
class Piece:
    """Some adjacent rows of one part."""

    folder: Path
    path: Path
    first: int
    count: int

    def read(self, names: Sequence[str] | None = None) -> Any:
        """An Arrow table of these columns, which may be in the path, as in identity=ann/."""
        steps = (step.partition("=") for step in self.path.relative_to(self.folder).parts[:-1])
        in_path = {name: unquote(value) for name, _, value in steps if value}
        with reading(self.path, "a .parquet file"):
            file = pq.ParquetFile(self.path, buffer_size=_READ_BYTES, pre_buffer=False)
            stored = file.schema_arrow.names
            present = [*stored, *(name for name in in_path if name not in stored)]
            places = find_names(self.path, present, names or present, "column")
            names = [present[place] for place in places]
            columns = self._stored(file, [name for name in names if name in stored])
        return pa.table(
            {n: columns[n] if n in stored else pa.repeat(in_path[n], self.count) for n in names}
        )

    def _stored(self, file: Any, names: list[str]) -> Any:
        if not names:
            return {}
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
        starts, end = np.cumsum([0, *sizes]), self.first + self.count
        groups = np.flatnonzero((starts[1:] > self.first) & (starts[:-1] < end)).tolist()
        row, batches = int(starts[groups[0]]), []
        for batch in file.iter_batches(_BATCH_ROWS, groups, names, use_threads=False):
            if row + len(batch) > self.first:
                batches.append(batch[max(self.first - row, 0) : end - row])
            if (row := row + len(batch)) >= end:
                break
        return pa.Table.from_batches(batches)

    def as_table(self, stored: Any) -> Table:
        """For the readers of any table, which take every form and name the row at fault."""
        cells = [_cells(pa, column, lambda size: None) for column in stored.columns]
        lines = range(self.first + 1, self.first + self.count + 1)
        return Table(self.path, list(map(as_text, stored.column_names)), cells, lines)

    def features(self, widths: Mapping[str, int], dtype: Any) -> NDArray[Any]:
        """`widths` has the length of each column's vectors, or 0 for a column of numbers."""
        stored, blocks = self.read(list(widths)), []
        for at, width in enumerate(widths.values()):
            block = _plain_values(stored.column(at), width)
            if block is None or not np.isfinite(block).all():
                table = self.as_table(stored.select([at]))
                numbers = to_numbers(table.columns[0])
                block = (
                    read_vectors(table, 0) if width else read_numbers(table, 0, numbers)[:, None]
                )
                if width not in (0, found := block.shape[1]):
                    raise table.error(0, 0, f"has {found} values, but {width} in the first part")
            blocks.append(block)
        # Writing down the columns of a wide matrix is far slower than transposing.
        joined = np.vstack([block.T for block in blocks]).T if blocks[1:] else blocks[0]
        return np.ascontiguousarray(joined, dtype)

    def labels(self, name: str) -> NDArray[np.object_]:
        stored = self.read([name])
        column = stored.column(0)
        if pa.types.is_integer(column.type) and not column.null_count:
            return np.asarray(column.cast(pa.string()), dtype=object)
        return np.array(self.as_table(stored).text(0), dtype=object)


def _plain_values(column: Any, width: int) -> NDArray[Any] | None:
    """Numbers, or lists of them with one length, without a step for each row. Gaps become NaN."""
    if isinstance(column.type, pa.FixedShapeTensorType):
        column = pa.chunked_array(chunk.storage for chunk in column.chunks)
    if hasattr(column.type, "value_field") != bool(width) or column.null_count:
        return None
    if width:
        if pc.unique(pc.list_value_length(column)).to_pylist() != [width]:
            return None
        column = pc.list_flatten(column)
    if not (pa.types.is_floating(column.type) or pa.types.is_integer(column.type)):
        return None
    return np.asarray(column.to_numpy()).reshape(-1, width or 1)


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
            Piece(part.folder, part.path, first, min(size, part.count - first))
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
    folder, parts, types = path if path.is_dir() else path.parent, [], set()
    for part in find_parts(path) if path.is_dir() else [path]:
        with reading(part, "a .parquet file"):
            file = pq.ParquetFile(part)
        if file.metadata.num_rows:
            parts.append(Piece(folder, part, 0, file.metadata.num_rows))
            types |= {(as_text(field.name), field.type) for field in file.schema_arrow}
    if not parts:
        raise FileError(path, "has no .parquet file with any rows")
    head = Piece(folder, parts[0].path, 0, min(parts[0].count, _HEAD_ROWS))
    table = head.as_table(head.read())
    identity = identity or ("identity" if table.has("identity") else None)
    taken = table.find([*filter(None, [identity, camera]), *ignore])
    if array is None:
        values = {
            at: to_numbers(cells) for at, cells in enumerate(table.columns) if at not in taken
        }
        chosen, notes = choose_features(table, values, table.find(keep))
    else:
        chosen, notes = table.find([array]), []
    lengths = {at: length for at in chosen if (length := table.vector_length(at))}
    widths = {table.header[at]: lengths.get(at, 0) for at in chosen}
    names = [name for at in chosen for name in _feature_names(table, at, lengths)]
    is_single = all(getattr(t, "value_type", t) in _FIT_FLOAT32 for n, t in types if n in widths)
    dtype = np.dtype(np.float32 if is_single else np.float64)
    is_one_vector = len(chosen) == len(lengths) == 1
    return Layout(parts, widths, dtype, None if is_one_vector else names, identity, notes)
