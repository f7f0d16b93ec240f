"""The layouts of pair lists, each brought to a table with two samples and a label in a row."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays
from ._delimited import Row, Text
from ._errors import FileError, listed, quoted, the_only
from ._formats import Source
from ._names import NameLookup, as_text, match_key, unguard
from ._table import SIDE, Cells, Table
from ._text_table import Clues, find_header, read_table, table_from_rows
from ._vectors import NUMBER

_SAME = ("1", "+1", "true", "t", "yes", "y", "same", "match", "target", "tgt", "genuine")
_DIFFERENT = (
    *("0", "-1", "false", "f", "no", "n", "different", "diff", "mismatch"),
    *("nonmatch", "nontarget", "non-target", "imp", "impostor", "imposter"),
)
_ANSWERS = ("1", "+1", "0", "-1", "true", "false", "yes", "no")
LABELS = dict.fromkeys(_SAME, True) | dict.fromkeys(_DIFFERENT, False)

# These match whole headers, as match_key spells them.
TRUTH = re.compile(r"(is ?)?(label|target|genuine)( ?type)?|(ground ?)?truth|gt|y( true)?")
LABEL_HEADER = re.compile(rf"{TRUTH.pattern}|(is ?)?(same|match)( ?(person|type))?")
_NO_LABEL_HEADER = re.compile(rf"fold|accepted|{SIDE.pattern}")  # pvcore verify writes accepted.
_SIDE_HEADER = re.compile(
    r"(name|image|img|photo|face|file|filename|path|sample|item|row|index|idx|id|utt)"
    r" ?([12ab]|left|right)|[abij]|model ?id|segment( ?id)?"
    r"|(left|right|first|second|query|gallery|probe|reference|enroll?(ment)?|test)( [a-z]+)?"
)
_SECOND_HEADER = re.compile(r"(.*(2|b|right)|j|(right|second|gallery|test)( .*)?|segment( ?id)?)")


def pair_table(source: Source, lookup: NameLookup) -> Table:
    """`lookup` knows the samples that the second of each pair may name."""
    if not isinstance(source, Text):
        return _array_table(source) if isinstance(source, Arrays) else source
    source = source.by_spaces_if(
        lambda cell: bool(cell.lower() in LABELS or NUMBER.fullmatch(cell) or lookup.rows(cell))
    )
    path, rows = source.path, source.rows()
    clues = _clues(rows[-1].cells, lookup)
    if _has_lfw_counts(rows):
        return _lfw_table(path, rows[1:], rows[0])
    if (names := _lfw_names(rows[-1].cells)) and all(map(lookup.rows, names)):
        is_pair = [any(map(str.isdecimal, row.cells)) for row in rows]
        return _lfw_table(path, rows[is_pair.index(True) :], None)
    last = rows[-1].cells
    if (
        len(last) == 2
        and lookup.rows(last[0])
        and _is_mark(last[1], lookup)
        and not last[0].isdecimal()
    ):
        start, has_header = find_header(path, rows, source.delimiter, clues)
        return _two_line_table(path, rows[start + has_header :])
    return read_table(path, rows, source.delimiter, clues)


def has_unknown_header(table: Table) -> bool:
    """Whether the header could as well be a pair of samples that are both missing."""
    is_known = any(
        _SIDE_HEADER.fullmatch(match_key(name)) or name.isdecimal() for name in table.header
    )
    return table.has_header and len(table.header) == 2 and not is_known


def _clues(last_row: list[str], lookup: NameLookup) -> Clues:
    # "Same" or "target" heads a column of 1 and 0, but is a label among words like it.
    has_answers = any(cell.lower() in _ANSWERS for cell in last_row)

    def is_sample(cell: str) -> bool:
        return bool(lookup.rows(as_text(unguard(cell))))

    def is_label(cell: str) -> bool:
        return cell.lower() in LABELS and not (has_answers and LABEL_HEADER.fullmatch(cell.lower()))

    def is_known_header(cells: list[str]) -> bool:
        keys = [match_key(cell) for cell in cells]
        if keys == ["0", "1", "2"]:  # From pandas, since 2 is no label.
            return True
        if any(LABEL_HEADER.fullmatch(key) and key not in LABELS for key in keys):
            return True
        if any(is_sample(cell) or NUMBER.fullmatch(cell) for cell in cells):
            return False
        if not lookup and any(map(is_label, cells)):  # As in "utt1 utt2 target".
            return False
        return sum(bool(_SIDE_HEADER.fullmatch(key)) for key in keys) > 1

    return Clues(is_known_header, lambda cell: is_sample(cell) or is_label(cell))


def _array_table(arrays: Arrays) -> Table:
    path, pairs = arrays.path, arrays.get(arrays.or_unnamed("pairs"))
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not pairs.size:
        raise FileError(path, f"the pairs have shape {pairs.shape}, not (n, 2)")
    header = ["first", "second", *filter(arrays.has, ("label", "labels", "fold"))]
    columns: list[Cells] = list(pairs.T)
    for name in header[2:]:
        texts = arrays.text(name)
        if len(texts) != len(pairs):
            raise FileError(path, f"{quoted(name)} has {len(texts)} values for {len(pairs)} pairs")
        columns.append(np.array(texts))
    header = [name.replace("labels", "label") for name in header]
    return Table(path, header, columns, range(1, len(pairs) + 1))


def _has_lfw_counts(rows: list[Row]) -> bool:
    """LFW's lists start with their counts, then name a person and two of their pictures."""
    if len(rows) < 2 or len(rows[0].cells) > 2 or not all(map(str.isdecimal, rows[0].cells)):
        return False
    return len(rows[1].cells) == 3 and bool(_lfw_names(rows[1].cells))


def _lfw_names(cells: list[str]) -> list[str]:
    """The two pictures in `name number number` or `name number name number`; else nothing."""
    if len(cells) == 3:
        cells = [cells[0], cells[1], cells[0], cells[2]]
    if (
        len(cells) != 4
        or cells[0].isdecimal()
        or not (cells[1].isdecimal() and cells[3].isdecimal())
    ):
        return []
    return [f"{cells[at]}_{cells[at + 1]:0>4}" for at in (0, 2)]


def _lfw_table(path: Path, rows: list[Row], counts: Row | None) -> Table:
    header, fold_size = ["first", "second", "label"], len(rows)
    if counts is not None:
        if max(map(len, counts.cells)) > 9:
            raise FileError(path, "announces billions of pairs", counts.line)
        *folds, n_same = map(int, counts.cells)
        fold_size = 2 * n_same
        if len(rows) != (announced := fold_size * (folds[0] if folds else 1)):
            raise FileError(
                path, f"announces {announced} pairs, but {len(rows)} follow", counts.line
            )
        header += ["fold"] * len(folds)
    listing = [Row(0, header)]
    for place, (line, cells) in enumerate(rows):
        if not (names := _lfw_names(cells)):
            raise FileError(path, "is not 'name number number' or 'name number name number'", line)
        listing.append(
            Row(line, [*names, str(len(cells) == 3), str(place // fold_size)][: len(header)])
        )
    return table_from_rows(path, listing, True, "\t")


def _is_mark(cell: str, lookup: NameLookup) -> bool:
    return cell.isdecimal() and not lookup.rows(cell)


def _two_line_table(path: Path, rows: list[Row]) -> Table:
    """CPLFW and CALFW give each picture a line, marked 0 if the two show different people."""
    cause = "has one sample a row, so each pair must be two rows with the same mark"
    if len(rows) % 2:
        raise FileError(path, cause, rows[-1].line)
    listing = [Row(0, ["first", "second", "label"])]
    for (line, first), (_, second) in zip(rows[::2], rows[1::2], strict=True):
        if len(first) != 2 or first[1:] != second[1:] or not first[1].isdecimal():
            raise FileError(path, cause, line)
        listing.append(Row(line, [first[0], second[0], str(bool(first[1].strip("0")))]))
    return table_from_rows(path, listing, True, "\t")


def label_column(table: Table) -> int | None:
    """By its header. Unless that surely means the truth, other columns of labels are its rivals."""
    if not (found := table.headed(LABEL_HEADER)):
        return None
    if not table.headed(TRUTH):
        taken = {*found, *table.headed(_NO_LABEL_HEADER), *table.headed(_SIDE_HEADER)}
        others = (at for at, name in enumerate(table.header) if name and at not in taken)
        found += [at for at in others if _has_labels(table.columns[at])]
    fix = "give the true one as the label, or delete the other"
    return the_only(table.path, "the labels", {table.describe(at): at for at in found}, fix)


def _has_labels(cells: Cells) -> bool:
    texts = () if isinstance(cells, list) else map(as_text, set(cells))
    return {LABELS.get(text.lower()) for text in texts} == {False, True}


def column_roles(
    table: Table, label: int | None = None
) -> tuple[list[int], int | None, int | None]:
    """The two columns of samples, the column of labels and the column of folds."""
    keys = [match_key(name) for name in table.header]
    label = label_column(table) if label is None else label
    fold = keys.index("fold") if "fold" in keys else None
    taken = {label, fold, *table.headed(SIDE)}
    rest = [at for at, key in enumerate(keys) if key and at not in taken]
    named = [at for at in rest if _SIDE_HEADER.fullmatch(keys[at])]
    if len(named) == 2 and (label is not None or len(rest) != 3):
        rest = named
    if len(rest) == 3 and label is None:
        ends = [at for at in (rest if named else rest[::2]) if at not in named] or rest
        hits = {at: sum(text.lower() in LABELS for text in table.text(at)) for at in ends}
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
        raise FileError(table.path, cause, table.lines[0])
    if rest == named:
        rest.sort(key=lambda at: bool(_SECOND_HEADER.fullmatch(keys[at])))
    return rest, label, fold


def read_labels(table: Table, column: int) -> NDArray[np.bool_]:
    texts = [text.lower() for text in table.text(column)]
    for row, text in enumerate(texts):
        if text not in LABELS:
            cause = f"holds {quoted(text)}, not a label such as 1/0, true/false or target/nontarget"
            raise table.error(column, row, cause)
    if {"1", "0", "-1"} <= set(texts):  # One of the three probably means "unknown".
        row = max(texts.index("0"), texts.index("-1"))
        raise table.error(column, row, "mixes the labels 1, 0 and -1; use two of them")
    return np.array([LABELS[text] for text in texts])
