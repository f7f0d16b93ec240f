"""Parquet, through pyarrow."""

from pathlib import Path
from typing import BinaryIO

from ._errors import FileError, import_extra
from ._names import as_text
from ._table import Cells, Table, column_of


def read_parquet(path: Path, stream: BinaryIO) -> Table:
    arrow = import_extra(path, "pyarrow", "parquet")
    stored = import_extra(path, "pyarrow.parquet", "parquet").ParquetFile(stream).read()
    if not stored.num_rows:
        raise FileError(path, "has no rows")
    columns: list[Cells] = []
    for column in stored.columns:
        if isinstance(column.type, arrow.FixedShapeTensorType):
            if sum(length > 1 for length in column.type.shape) <= 1:
                column = column.combine_chunks().storage
        elif arrow.types.is_boolean(column.type):
            column = column.cast(arrow.int8())
        if arrow.types.is_integer(column.type) or arrow.types.is_floating(column.type):
            columns.append(column.to_numpy())
        elif hasattr(column.type, "value_field"):  # A list in each cell.
            columns.append(column_of(list(column.to_numpy(zero_copy_only=False))))
        else:
            columns.append(column_of(list(map(as_text, column.to_pylist()))))
    return Table(path, list(map(as_text, stored.column_names)), columns, range(1, len(stored) + 1))
