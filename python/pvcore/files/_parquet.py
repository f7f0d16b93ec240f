"""Parquet files and folders of parts, through pyarrow."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from ._column import Cells, cells_of
from ._errors import ROW_BYTES, Allowance, FileError, import_extra, reading
from ._names import as_text, natural_key
from ._table import Table

_BATCH_ROWS = 2048  # Reading all at once takes several times the memory of the result.
_LIST_BYTES = 256  # What a list in a cell takes as an array of its own, beyond its content.
_MEASURED_ROWS = 32  # Few, since each may hold a text nearly as large as the limit.


def find_parts(folder: Path) -> list[Path]:
    """As Spark and Dask write them. Their own notes start with an underscore or a point."""
    names = (path.relative_to(folder) for path in folder.rglob("*.parquet") if path.is_file())
    parts = (name for name in names if not any(part[0] in "_." for part in name.parts))
    return [folder / name for name in sorted(map(str, parts), key=natural_key)]


def partitions(folder: Path, part: Path) -> dict[str, str]:
    """The columns in a part's path, as in identity=ann/part-0.parquet."""
    steps = (step.partition("=") for step in part.relative_to(folder).parts[:-1])
    return {name: unquote(value) for name, _, value in steps if value}


def with_partitions(table: Any, in_path: dict[str, str]) -> Any:
    import pyarrow as arrow

    for name in (name for name in in_path if name not in table.column_names):
        table = table.append_column(name, arrow.repeat(in_path[name], len(table)))
    return table


def read_parquet(path: Path, stream: BinaryIO | None = None) -> Table:
    """Without a stream, `path` is a folder of parts."""
    arrow, parquet = (import_extra(path, m, "parquet") for m in ("pyarrow", "pyarrow.parquet"))
    parts = [path] if stream else find_parts(path)
    reserve, tables = Allowance(path, sum(part.stat().st_size for part in parts)).use, []
    for part in parts:
        with reading(part, "a .parquet file"):
            file = parquet.ParquetFile(stream or part)
            groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
            chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
            n_lists = sum(field.type.num_fields > 0 for field in file.schema_arrow)
            reserve((ROW_BYTES + _LIST_BYTES * n_lists) * file.metadata.num_rows)
            reserve(sum(max(8 * c.num_values, c.total_uncompressed_size) for c in chunks))
            # A text may be stored once for many rows, so only reading shows what it unpacks to.
            if texts := [*{c.path_in_schema for c in chunks if "BYTE" in c.physical_type}]:
                for batch in file.iter_batches(_MEASURED_ROWS, columns=texts, use_threads=False):
                    reserve(batch.nbytes)
            table = arrow.Table.from_batches(file.iter_batches(_BATCH_ROWS), file.schema_arrow)
        tables.append(with_partitions(table, partitions(path, part)))
    if not any(map(len, tables)):
        raise FileError(path, "has no rows")
    table = arrow.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    table = as_table(path, table, 0, reserve)
    del tables
    arrow.default_memory_pool().release_unused()  # Or it would keep a copy's worth.
    return table


def as_table(path: Path, stored: Any, first: int, reserve: Callable[[int], object] = int) -> Table:
    """From an Arrow table that starts at this row of the file."""
    header, lines = [*map(as_text, stored.column_names)], range(first + 1, first + len(stored) + 1)
    return Table.of(path, header, [_cells(column, reserve) for column in stored.columns], lines)


def _cells(column: Any, reserve: Callable[[int], object]) -> Cells:
    import pyarrow as arrow

    def is_number(kind: Any) -> bool:
        return bool(arrow.types.is_integer(kind) or arrow.types.is_floating(kind))

    if isinstance(column.type, arrow.FixedShapeTensorType):
        if sum(length > 1 for length in column.type.shape) <= 1:
            column = arrow.chunked_array(chunk.storage for chunk in column.chunks)
    elif arrow.types.is_boolean(column.type):
        column = column.cast(arrow.int8())
    if is_number(column.type):
        return _numbers(column.chunks)
    if hasattr(column.type, "value_field"):  # A list in each cell.
        from pyarrow.compute import list_value_length

        lengths = list_value_length(column).unique().to_pylist()
        if is_number(column.type.value_type) and len(lengths) == 1 and all(lengths):
            return _numbers([chunk.flatten() for chunk in column.chunks]).reshape(len(column), -1)
        return cells_of([cell for chunk in column.chunks for cell in chunk.to_numpy(False)])
    fields = {field.name for field in column.type} if arrow.types.is_struct(column.type) else set()
    if fields == {"type", "size", "indices", "values"}:
        return _spark_vectors(column.combine_chunks(), reserve)
    with suppress(UnicodeDecodeError):
        return tuple(sys.intern(as_text(v)) for chunk in column.chunks for v in chunk.to_pylist())
    return tuple(f"0x{value.hex()}" if value else "" for value in column.to_pylist())


def _numbers(chunks: list[Any]) -> NDArray[Any]:
    """Only to_numpy turns gaps into NaN, but it imports pandas, which takes long."""
    return np.concatenate(
        [c.to_numpy(False) if c.null_count else np.from_dlpack(c) for c in chunks]
    )


def _spark_vectors(structs: Any, reserve: Callable[[int], object]) -> Cells:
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
