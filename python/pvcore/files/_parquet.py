"""Parquet files and folders of parts, through pyarrow."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ._column import Cells, cells_of
from ._errors import ROW_BYTES, Allowance, FileError, reading
from ._names import as_text, natural_key
from ._table import Table

_BATCH_ROWS = 2048  # Reading all at once takes several times the memory of the result.
_LIST_BYTES = 256  # What a list in a cell takes as an array of its own, beyond its content.
_MEASURED_ROWS = 32  # Few, since each may hold a text nearly as large as the limit.

Reserve = Callable[[int], object]  # Is told of bytes before they are taken.


def find_parts(path: Path) -> dict[Path, dict[str, str]]:
    """A file, or a folder's parts, each with the columns in its path, as in identity=ann/."""
    parts = {} if path.is_dir() else {path: dict[str, str]()}
    for part in sorted(path.rglob("*.parquet"), key=lambda part: natural_key(str(part))):
        steps = part.relative_to(path).parts
        if part.is_file() and not any(step[0] in "_." for step in steps):  # Else Spark's notes.
            in_path = (step.partition("=") for step in steps[:-1])
            parts[part] = {name: unquote(value) for name, _, value in in_path if value}
    return parts


def with_columns(table: Any, constants: dict[str, str]) -> Any:
    for name in (name for name in constants if name not in table.column_names):
        table = table.append_column(name, pa.repeat(constants[name], len(table)))
    return table


def read_parquet(path: Path, stream: BinaryIO | None) -> Table:
    """Without a stream, `path` is a folder of parts."""
    parts, tables = find_parts(path), []
    reserve = Allowance(path, sum(part.stat().st_size for part in parts)).use
    for part, in_path in parts.items():
        with reading(part, "a .parquet file"):
            file = pq.ParquetFile(stream or part)
            groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
            chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
            n_lists = sum(field.type.num_fields > 0 for field in file.schema_arrow)
            reserve((ROW_BYTES + _LIST_BYTES * n_lists) * file.metadata.num_rows)
            reserve(sum(max(8 * c.num_values, c.total_uncompressed_size) for c in chunks))
            # A text may be stored once for many rows, so only reading shows what it unpacks to.
            if texts := [*{c.path_in_schema for c in chunks if "BYTE" in c.physical_type}]:
                for batch in file.iter_batches(_MEASURED_ROWS, columns=texts, use_threads=False):
                    reserve(batch.nbytes)
            table = pa.Table.from_batches(file.iter_batches(_BATCH_ROWS), file.schema_arrow)
        tables.append(with_columns(table, in_path))
    if not any(map(len, tables)):
        raise FileError(path, "has no rows")
    table = pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    result = as_table(path, table, 0, reserve)
    del table, tables
    pa.default_memory_pool().release_unused()  # Or it would keep a copy's worth.
    return result


def as_table(path: Path, stored: Any, first: int, reserve: Reserve) -> Table:
    """From an Arrow table that starts at this row of the file."""
    header, lines = [*map(as_text, stored.column_names)], range(first + 1, first + len(stored) + 1)
    return Table.of(path, header, [_cells(column, reserve) for column in stored.columns], lines)


def _cells(column: Any, reserve: Reserve) -> Cells:
    if isinstance(column.type, pa.FixedShapeTensorType):
        if sum(length > 1 for length in column.type.shape) <= 1:
            column = pa.chunked_array(chunk.storage for chunk in column.chunks)
    elif pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    if _is_number(column.type):
        return np.concatenate(list(map(_numbers, column.chunks)))
    if hasattr(column.type, "value_field"):  # A list in each cell.
        from pyarrow.compute import list_value_length  # A slow import.

        lengths = list_value_length(column).unique().to_pylist()
        if _is_number(column.type.value_type) and len(lengths) == 1 and all(lengths):
            values = np.concatenate([_numbers(chunk.flatten()) for chunk in column.chunks])
            return values.reshape(len(column), -1)
        return cells_of([cell for chunk in column.chunks for cell in chunk.to_numpy(False)])
    fields = {field.name for field in column.type} if pa.types.is_struct(column.type) else set()
    if fields == {"type", "size", "indices", "values"}:
        return _spark_vectors(column.combine_chunks(), reserve)
    with suppress(UnicodeDecodeError):
        return tuple(sys.intern(as_text(v)) for chunk in column.chunks for v in chunk.to_pylist())
    return tuple(f"0x{value.hex()}" if value else "" for value in column.to_pylist())


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _numbers(chunk: Any) -> NDArray[Any]:
    """Only to_numpy turns gaps into NaN, but it imports pandas, which takes long."""
    return np.asarray(chunk.to_numpy(False) if chunk.null_count else np.from_dlpack(chunk))


def _spark_vectors(structs: Any, reserve: Reserve) -> Cells:
    """A dense one has only values. A sparse one has its size, and the indices of its values."""
    sizes = structs.field("size").to_pylist()
    reserve(8 * sum(map(abs, filter(None, sizes))))
    indices, values = (structs.field(name).to_numpy(False) for name in ("indices", "values"))
    vectors = list(values)
    for row, size in enumerate(sizes):
        if size:
            vectors[row] = np.zeros(size)
            vectors[row][indices[row]] = values[row]
    return cells_of(vectors)
