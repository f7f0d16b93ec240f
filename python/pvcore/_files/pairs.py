"""Lists of pairs: tables, arrays, LFW's pairs.txt and speaker trial lists."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .arrays import ARRAY_SUFFIXES, read_arrays
from .delimited import HEAD_ROWS, NUMBER, Row, is_title, read_rows, usual_width
from .errors import file_error, listed, quoted
from .lookup import NameLookup
from .names import as_text, match_key, unguard
from .samples import Samples
from .table import PARQUET_SUFFIXES, Cells, Table, read_table, table_from_rows

Reference = Literal["name", "row0", "row1"]

_SAME = ("1", "+1", "true", "t", "yes", "y", "same", "match", "target", "tgt", "genuine")
_DIFFERENT = (
    *("0", "-1", "false", "f", "no", "n", "different", "diff", "mismatch"),
    *("nonmatch", "nontarget", "non-target", "imp", "impostor", "imposter"),
)
_LABELS = dict.fromkeys(_SAME, True) | dict.fromkeys(_DIFFERENT, False)

# These match whole headers, as match_key spells them.
_LABEL_HEADER = re.compile(r"(is ?)?(label|same|match|target|genuine)( ?(person|type))?|truth|y")
_SIDE_HEADER = re.compile(
    r"(name|image|img|photo|face|file|filename|path|sample|item|row|index|idx|id|utt)"
    r" ?([12ab]|left|right)|[abij]"
    r"|(left|right|first|second|query|gallery|probe|reference|enroll?(ment)?|test)( [a-z]+)?"
)
_SECOND_HEADER = re.compile(r"(.*(2|b|right)|j|(right|second|gallery|test)( .*)?)")
_ROW_NUMBER = re.compile(r"\d{1,18}")


@dataclass(frozen=True, eq=False)
class PairList:
    index: NDArray[np.int64]  # (n, 2) rows of the samples, from 0.
    labels: NDArray[np.bool_] | None  # True for the same person.
    folds: NDArray[np.int64] | None


def read_pairs(
    path: str | PathLike[str], samples: Samples, *, by: Reference | None = None
) -> tuple[NDArray[np.int64], NDArray[np.bool_] | None]:
    """The index and labels of `read_pair_list`."""
    pairs = read_pair_list(path, samples, by=by)
    return pairs.index, pairs.labels


def read_pair_list(
    path: str | PathLike[str], samples: Samples, *, by: Reference | None = None
) -> PairList:
    """Read pairs of `samples`, with their labels and folds if the file has them.

    `by` says whether the list holds sample names, or row numbers counted from 0 or from 1. It is
    needed only where the list could be read in more than one way.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    lookup = NameLookup(() if samples.names is None else samples.names.tolist())
    if suffix in ARRAY_SUFFIXES:
        table = _array_table(path)
        if by is None and np.asarray(table.columns[0]).dtype.kind in "iuf":
            by = "row1" if suffix == ".mat" else "row0"
    elif suffix in PARQUET_SUFFIXES:
        table = read_table(path)
    else:
        rows, delimiter = read_rows(path)
        if _is_lfw(rows):
            table, by = _lfw_table(path, rows), "name"
        else:
            table = _text_table(path, rows, delimiter, lookup)
    sides, label, fold = _column_roles(table)
    return PairList(
        _resolve(table, sides, lookup, samples, by),
        None if label is None else _labels(table, label),
        None if fold is None else _whole_numbers(table, fold, "a fold number"),
    )


def _array_table(path: Path) -> Table:
    arrays = read_arrays(path, "pairs")
    pairs = arrays.get("pairs")
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not pairs.size:
        raise file_error(path, f"the pairs have shape {pairs.shape}, not (n, 2)")
    header = ["first", "second", *filter(arrays.has, ("label", "labels", "fold"))]
    columns: list[Cells] = list(pairs.T)
    for name in header[2:]:
        texts = arrays.text(name)
        if len(texts) != len(pairs):
            raise file_error(path, f"{quoted(name)} has {len(texts)} values for {len(pairs)} pairs")
        columns.append(np.array(texts))
    header = [name.replace("labels", "label") for name in header]
    return Table(path, header, columns, range(1, len(pairs) + 1))


def _is_lfw(rows: list[Row]) -> bool:
    """LFW's lists start with their counts, then name a person and two of their pictures."""
    if len(rows) < 2 or len(rows[0].cells) > 2 or len(rows[1].cells) != 3:
        return False
    person, *pictures = rows[1].cells
    return all(map(str.isdecimal, rows[0].cells + pictures)) and not person.isdecimal()


def _lfw_table(path: Path, rows: list[Row]) -> Table:
    counts = [int(cell) for cell in rows[0].cells]
    n_folds, fold_size = counts[0] if len(counts) == 2 else 1, 2 * counts[-1]
    if len(rows) - 1 != n_folds * fold_size:
        cause = f"announces {n_folds * fold_size} pairs, but {len(rows) - 1} follow"
        raise file_error(path, cause, rows[0].line)
    header = ["first", "second", "label", "fold"][: 2 + len(counts)]
    listing = [Row(rows[0].line, header)]
    for place, (line, cells) in enumerate(rows[1:]):
        same = len(cells) == 3
        if same:
            cells = [cells[0], cells[1], cells[0], cells[2]]
        if len(cells) != 4 or not (cells[1].isdecimal() and cells[3].isdecimal()):
            raise file_error(path, "is not 'name number number' or 'name number name number'", line)
        names = [f"{cells[at]}_{int(cells[at + 1]):04d}" for at in (0, 2)]
        listing.append(Row(line, [*names, str(same), str(place // fold_size)][: len(header)]))
    return table_from_rows(path, listing, True, "\t")


def _text_table(path: Path, rows: list[Row], delimiter: str, lookup: NameLookup) -> Table:
    """Names are text as headers are, so a header is known by its words and not by its shape."""
    width = usual_width(rows)
    if _has_column_numbers(rows):
        return table_from_rows(path, rows, True, delimiter)
    for start, row in enumerate(rows[:HEAD_ROWS]):
        if len(row.cells) > 1 and _is_header(row.cells, lookup):
            return table_from_rows(path, rows[start:], True, delimiter)
        if not is_title(row) or any(lookup.rows(as_text(cell)) for cell in row.cells):
            break
    while len(rows) > 1 and _is_comment(rows[0], width, lookup):
        rows = rows[1:]
    return table_from_rows(path, rows, False, delimiter)


def _has_column_numbers(rows: list[Row]) -> bool:
    """Whether the first row is pandas' 0, 1, 2... Above row numbers, a bare 0, 1 is a pair."""
    if len(rows) < 2:
        return False
    above_names = not any(map(NUMBER.fullmatch, rows[1].cells))
    return rows[0].cells == ["0", "1", "2"] or (rows[0].cells == ["0", "1"] and above_names)


def _is_comment(row: Row, width: int, lookup: NameLookup) -> bool:
    if any(lookup.rows(as_text(cell)) for cell in row.cells):
        return False
    return is_title(row) and (row.cells[0].startswith("#") or len(row.cells) != width)


def _is_header(cells: list[str], lookup: NameLookup) -> bool:
    keys = [match_key(cell) for cell in cells]
    if keys[:3] == ["", "0", "1"]:  # As pandas saves an array.
        return True
    # A trial's label may be the word "same" or "target", so those alone do not make a header.
    if any(_LABEL_HEADER.fullmatch(key) and key not in _LABELS for key in keys):
        return True
    if any(lookup.rows(as_text(unguard(cell))) or cell.isdecimal() for cell in cells):
        return False
    return sum(bool(_SIDE_HEADER.fullmatch(key)) for key in keys) > 1


def _column_roles(table: Table) -> tuple[list[int], int | None, int | None]:
    """The two columns of samples, the column of labels and the column of folds."""
    keys = [match_key(name) for name in table.header]
    label = next((at for at, key in enumerate(keys) if _LABEL_HEADER.fullmatch(key)), None)
    fold = keys.index("fold") if "fold" in keys else None
    rest = [at for at, key in enumerate(keys) if key and at not in (label, fold)]
    named = [at for at in rest if _SIDE_HEADER.fullmatch(keys[at])]
    if len(named) == 2 and (label is not None or len(rest) != 3):
        rest = named
    if len(rest) == 3 and label is None:
        ends = [at for at in (rest if named else rest[::2]) if at not in named] or rest
        hits = {at: sum(text.lower() in _LABELS for text in table.text(at)) for at in ends}
        likeliest = [at for at in ends if hits[at] == max(hits.values())]
        if len(likeliest) == 1 and 2 * hits[likeliest[0]] >= len(table.lines):
            label = likeliest[0]
            rest.remove(label)
        elif len(named) == 2 and not any(hits.values()):
            rest = named
    if len(rest) != 2:
        found = listed(table.header) if table.has_header else f"{len(keys)} column(s)"
        fix = "use two columns and an optional label, under the header first, second, label"
        cause = f"cannot tell the samples and the label from {found}; {fix}"
        raise file_error(table.path, cause, table.lines[0])
    if rest == named:
        rest.sort(key=lambda at: bool(_SECOND_HEADER.fullmatch(keys[at])))
    return rest, label, fold


def _labels(table: Table, column: int) -> NDArray[np.bool_]:
    texts = [text.lower() for text in table.text(column)]
    for row, text in enumerate(texts):
        if text not in _LABELS:
            cause = f"holds {quoted(text)}, not a label such as 1/0, true/false or target/nontarget"
            raise table.error(column, row, cause)
    if {"1", "0", "-1"} <= set(texts):  # One of the three probably means "unknown".
        row = max(texts.index("0"), texts.index("-1"))
        raise table.error(column, row, "mixes the labels 1, 0 and -1; use two of them")
    return np.array([_LABELS[text] for text in texts])


def _whole_numbers(table: Table, column: int, meaning: str) -> NDArray[np.int64]:
    numbers = []
    for row, text in enumerate(table.text(column)):
        if not _ROW_NUMBER.fullmatch(text):
            raise table.error(column, row, f"holds {quoted(text)}, which is not {meaning}")
        numbers.append(int(text))
    return np.array(numbers, dtype=np.int64)


def _resolve(
    table: Table, sides: list[int], lookup: NameLookup, samples: Samples, by: Reference | None
) -> NDArray[np.int64]:
    if by is None:
        texts = {text for side in sides for text in table.text(side)}
        n_numbers = sum(bool(_ROW_NUMBER.fullmatch(text)) for text in texts)
        n_names = sum(bool(lookup.rows(text)) for text in texts)
        if n_names == n_numbers == len(texts):
            if all(_could_be_row(text, len(samples)) for text in texts):
                cause = "the entries could be sample names or row numbers; say which"
                raise file_error(table.path, cause, table.lines[0])
            by = "name"
        elif 2 * n_numbers < len(texts) or 2 * n_names > len(texts):
            by = "name"
    if by != "name":
        return _by_number(table, sides, len(samples), by)
    if samples.names is None:
        raise table.error(sides[0], 0, "holds sample names, but the samples have no names")
    return np.stack([_by_name(table, side, lookup) for side in sides], axis=1)


def _could_be_row(text: str, count: int) -> bool:
    return float(text) <= count and not re.match(r"0\d", text)


def _by_name(table: Table, column: int, lookup: NameLookup) -> NDArray[np.int64]:
    index = []
    for row, name in enumerate(table.text(column)):
        found = lookup.rows(name)
        if len(found) != 1:
            cause = f"holds {quoted(name)}, which names {len(found) or 'none'} of the samples"
            raise table.error(column, row, cause)
        index.append(found[0])
    return np.array(index, dtype=np.int64)


def _by_number(
    table: Table, sides: list[int], count: int, by: Reference | None
) -> NDArray[np.int64]:
    numbers = np.stack([_whole_numbers(table, side, "a row number") for side in sides], axis=1)
    if by is None and numbers.min() > 0 and numbers.max() < count:
        cause = "the row numbers could count from 0 or from 1; say which, or use sample names"
        raise file_error(table.path, cause, table.lines[0])
    first = int(by == "row1" or (by is None and numbers.min() > 0))
    index = numbers - first
    for row, side in np.argwhere((index < 0) | (index >= count))[:1]:
        cause = f"holds {numbers[row, side]}, but the samples are {first} to {count - 1 + first}"
        raise table.error(sides[side], row, cause)
    return index
