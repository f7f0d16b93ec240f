"""JSON and JSON lines. Records become a table, and lists of numbers become arrays."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ._arrays import UNNAMED, Arrays, Entry
from ._column import cells_of
from ._delimited import read_lines
from ._errors import FileError, check_table_size, quoted, reading, unique_keys
from ._names import as_text
from ._table import Table
from ._vectors import NUMBER

_DEEPEST = 32  # Far deeper than any list of samples, and as many axes as NumPy takes.


def read_json(path: Path, stream: BinaryIO) -> Table | Arrays:
    content = _parse(path, "".join(read_lines(path, stream)), 1)
    if isinstance(content, dict):
        return _from_object(path, content)
    if not isinstance(content, list):
        raise FileError(path, "holds a single value, not a list or an object")
    return _from_list(path, content)


def read_json_lines(path: Path, stream: BinaryIO) -> Table | Arrays:
    lines = {row: line for row, line in enumerate(read_lines(path, stream), 1) if line.strip()}
    items = [_parse(path, line.rstrip(), row) for row, line in lines.items()]
    if len(items) > 1 and all(isinstance(item, dict) and len(item) == 1 for item in items):
        members = [member for item in items for member in item.items()]
        if members[0][0] != members[1][0]:  # Each line is {sample: vector}.
            return _from_object(path, unique_keys(path, members))
    return _from_list(path, items, list(lines))


def _parse(path: Path, text: str, first_row: int) -> Any:
    try:
        content = json.loads(text, object_pairs_hook=partial(unique_keys, path))
        if not _is_deeper(content, _DEEPEST):
            return content
    except RecursionError:
        pass
    except json.JSONDecodeError as error:
        cause = f"is not valid JSON: {error.msg}, at character {error.colno}"
        if error.msg == "Extra data":
            cause += "; for one record a line, end its name in .jsonl"
        elif text.strip() in ("[", "{"):
            cause += "; for one value over many lines, end its name in .json"
        elif not text.strip():
            cause = "is empty"
        raise FileError(path, cause, first_row + error.lineno - 1) from None
    raise FileError(path, f"nests lists and objects over {_DEEPEST} deep, the limit", first_row)


def _is_deeper(value: Any, depth: int) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    if not isinstance(items, list) or not {list, dict} & set(map(type, items)):
        return False
    return depth == 1 or any(_is_deeper(item, depth - 1) for item in items)


def _from_object(path: Path, content: dict[str, Any]) -> Table | Arrays:
    lists = {key: value for key, value in content.items() if isinstance(value, list)}
    tables = [items for items in lists.values() if items and isinstance(items[0], dict)]
    if len(tables) == 1:  # The records, in an envelope.
        return _from_list(path, tables[0])
    if lists.keys() == {"columns", "index", "data"}:  # As pandas' orient='split'.
        with reading(path, "a table"):
            names = ["index", *map(str, lists["columns"])]
            rows = ([key, *row] for key, row in zip(lists["index"], lists["data"], strict=True))
            return _from_list(path, [dict(zip(names, row, strict=True)) for row in rows])
    if lists:
        return Arrays(path, {key: _entry(path, key, value) for key, value in content.items()})
    records = [value if isinstance(value, dict) else {"value": value} for value in content.values()]
    if records and records[0] and all(map(str.isdecimal, records[0])):
        raise FileError(path, "holds a table column by column; save it with orient='records'")
    keyed = [{"sample": key, **record} for key, record in zip(content, records, strict=True)]
    return _from_list(path, keyed)


def _from_list(path: Path, items: list[Any], rows: Sequence[int] = ()) -> Table | Arrays:
    rows = rows or range(1, len(items) + 1)
    if not any(item != {} for item in items):
        raise FileError(path, "is empty")
    if not isinstance(items[0], dict):
        return Arrays(path, {UNNAMED: _entry(path, UNNAMED, items)})
    for row, item in zip(rows, items, strict=True):
        if not isinstance(item, dict):
            raise FileError(path, "is not an object, as the first record is", row)
    fields = list(dict.fromkeys(field for record in items for field in record))
    check_table_size(path, len(items), len(fields), sum(map(len, items)))
    columns = [cells_of([record.get(field) for record in items]) for field in fields]
    return Table.of(path, list(map(as_text, fields)), columns, rows)


def _entry(path: Path, key: str, value: Any) -> Entry:
    if value is None:
        return Entry.refused(path, f"{quoted(key)} is null")
    try:
        # As objects, since one long text among numbers would set the width of them all.
        array = np.array(value, dtype=object)
        kinds = set(map(type, array.ravel()))
        if kinds == {str} and all(map(NUMBER.fullmatch, array.flat)) and "." in array.flat[0]:
            return Entry(array.shape, True, lambda: array)  # As some programs write numbers.
        if list not in kinds:
            return Entry.of(np.array(value) if kinds <= {int, float} else array)
    except ValueError:
        pass
    return Entry.refused(path, f"{quoted(key)} holds lists of different lengths")
