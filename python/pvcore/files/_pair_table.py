"""The layouts of pair lists, each brought to a table with two samples and a label in a row."""

import re

import numpy as np
from numpy.typing import NDArray

from ._arrays import UNNAMED, Arrays
from ._column import Column
from ._delimited import Row, Text
from ._errors import FileError, listed, the_only
from ._formats import Source
from ._names import NameLookup, as_text, match_key, unguard
from ._table import Table
from ._text_table import IsHeader, IsValue, find_header, read_table, table_from_rows
from ._vectors import NUMBER

_SAME = ("1", "+1", "true", "t", "yes", "y", "same", "match", "target", "tgt", "genuine")
_DIFFERENT = (
    *("0", "-1", "false", "f", "no", "n", "different", "diff", "mismatch"),
    *("nonmatch", "nontarget", "non-target", "imp", "impostor", "imposter"),
)
_ANSWERS = ("1", "+1", "0", "-1", "true", "false", "yes", "no")
_LABELS = dict.fromkeys(_SAME, True) | dict.fromkeys(_DIFFERENT, False)

# These match whole headers, as match_key spells them.
TRUTH = re.compile(r"(is ?)?(labels?|target|genuine)( ?type)?|(ground ?)?truth|gt|y( true)?")
_LABEL = re.compile(rf"{TRUTH.pattern}|(is ?)?(same|match)( ?(person|type))?")
_FOLD, _CHANNEL = re.compile("fold"), re.compile("side|channel")
_DECISION = re.compile("accepted")  # As pvcore verify writes it.
_SAMPLE = re.compile(
    r"(name|image|img|photo|face|file|filename|path|sample|item|row|index|idx|id|utt)"
    r" ?([12ab]|left|right)|[abij]|model ?id|segment( ?id)?"
    r"|(left|right|first|second|query|gallery|probe|reference|enroll?(ment)?|test)( [a-z]+)?"
)
_SECOND = re.compile(r"(.*(2|b|right)|j|(right|second|gallery|test)( .*)?|segment( ?id)?)")


def pair_table(source: Source, lookup: NameLookup) -> Table:
    """`lookup` knows the samples that the second of each pair may name."""
    if not isinstance(source, Text):
        return _array_table(source) if isinstance(source, Arrays) else source
    text = source.by_spaces_if(
        lambda cell: bool(cell.lower() in _LABELS or NUMBER.fullmatch(cell) or lookup.rows(cell))
    )
    rows = text.rows()
    first, last = rows[0].cells, rows[-1].cells
    clues = _clues(last, lookup)
    # LFW's lists start with their counts, then name a person and two of their pictures.
    has_counts = len(first) <= 2 and all(cell.isdecimal() and len(cell) < 10 for cell in first)
    if has_counts and rows[1:] and len(rows[1].cells) == 3 and _lfw_names(rows[1].cells):
        return _lfw_table(text, rows[1:], rows[0])
    if (names := _lfw_names(last)) and all(map(lookup.rows, names)):
        is_pair = [any(map(str.isdecimal, row.cells)) for row in rows]
        return _lfw_table(text, rows[is_pair.index(True) :], None)
    if [(cell.isdecimal(), bool(lookup.rows(cell))) for cell in last] == [(0, 1), (1, 0)]:
        return _two_line_table(text, rows[sum(find_header(text, rows, *clues)) :])
    table = read_table(text, rows, *clues)
    if not table.has_header and len(last) > 3 and {*table.columns[2].cells} <= {*"abAB"}:
        table.columns[2].heading = "side"  # NIST's earlier lists have no header.
    has_totals = table.ends_in_totals(needs_title=True)
    return table.take(range(len(table.lines) - 1)) if has_totals else table


def has_unknown_header(table: Table) -> bool:
    """Whether the header could as well be a pair of samples that are both missing."""
    is_known = table.headed(_SAMPLE) or any(map(str.isdecimal, table.header))
    return len(table.columns) == 2 and not is_known


def _clues(last_row: list[str], lookup: NameLookup) -> tuple[IsHeader, IsValue]:
    # "Same" or "target" heads a column of 1 and 0, but is a label among words like it.
    has_answers = any(cell.lower() in _ANSWERS for cell in last_row)

    def is_sample(cell: str) -> bool:
        return bool(lookup.rows(as_text(unguard(cell))))

    def is_label(cell: str) -> bool:
        return cell.lower() in _LABELS and not (has_answers and _LABEL.fullmatch(cell.lower()))

    def is_known_header(cells: list[str]) -> bool:
        keys = [match_key(cell) for cell in cells]
        if keys == ["0", "1", "2"]:  # From pandas, since 2 is no label.
            return True
        if any(_LABEL.fullmatch(key) and key not in _LABELS for key in keys):
            return True
        if any(is_sample(cell) or NUMBER.fullmatch(cell) for cell in cells):
            return False
        is_trial = not lookup and any(map(is_label, cells))  # As in "utt1 utt2 target".
        return not is_trial and sum(bool(_SAMPLE.fullmatch(key)) for key in keys) > 1

    return is_known_header, lambda cell: is_sample(cell) or is_label(cell)


def _array_table(arrays: Arrays) -> Table:
    """A narrow matrix as it is; the array `pairs` with its labels; or each array as a column."""
    path, name = arrays.path, arrays.or_unnamed("pairs")
    if name == UNNAMED and (shape := arrays.entries[name].shape)[1:] in ((2,), (3,)) and shape[0]:
        return Table.of(path, None, list(arrays.get(name).T))
    if name == UNNAMED or not arrays.has(name):
        return Table.joined(path, list(map(arrays.column, arrays.entries)))
    if (rows := arrays.get(name)).shape[1:] != (2,) or not rows.size:
        raise FileError(path, f"the pairs have shape {rows.shape}, not (n, 2)")
    # Under another name, such as y, an array of another length may be the samples' labels.
    as_long = (n for n, entry in arrays.entries.items() if entry.axes == rows.shape[:1])
    more = {*map(arrays.find, filter(arrays.has, ("label", "labels", "fold")))}
    more |= {name for name in as_long if _LABEL.fullmatch(match_key(name))}
    sides = Table.of(path, ["first", "second"], list(rows.T)).columns
    return Table.joined(path, [*sides, *map(arrays.column, sorted(more))])


def _lfw_names(cells: list[str]) -> list[str]:
    """The two pictures in `name number number` or `name number name number`; else nothing."""
    if len(cells) == 3:
        cells = [cells[0], cells[1], cells[0], cells[2]]
    if len(cells) != 4 or cells[0].isdecimal() or not all(map(str.isdecimal, cells[1::2])):
        return []
    return [f"{cells[at]}_{cells[at + 1]:0>4}" for at in (0, 2)]


def _lfw_table(text: Text, rows: list[Row], counts: Row | None) -> Table:
    header, fold_size, pairs = ["first", "second", "label"], len(rows), []
    if counts is not None:
        *folds, n_same = map(int, counts.cells)
        header, fold_size = header + ["fold"] * len(folds), 2 * n_same
        if len(rows) != (announced := fold_size * (folds[0] if folds else 1)):
            cause = f"announces {announced} pairs, but {len(rows)} follow"
            raise FileError(text.path, cause, counts.line)
    for place, (line, cells) in enumerate(rows):
        if not (names := _lfw_names(cells)):
            cause = "is not 'name number number' or 'name number name number'"
            raise FileError(text.path, cause, line)
        pairs.append(Row(line, [*names, str(len(cells) == 3), str(place // fold_size)]))
    return table_from_rows(text, header, [Row(line, own[: len(header)]) for line, own in pairs])


def _two_line_table(text: Text, rows: list[Row]) -> Table:
    """CPLFW and CALFW give each picture a line, marked 0 if the two show different people."""
    pairs = []
    for (line, first), (_, second) in zip(rows[::2], [*rows[1::2], Row(0, [])], strict=False):
        if len(first) != 2 or first[1:] != second[1:] or not first[1].isdecimal():
            cause = "has one sample a row, so each pair must be two rows with the same mark"
            raise FileError(text.path, cause, line)
        pairs.append(Row(line, [first[0], second[0], str(bool(first[1].strip("0")))]))
    return table_from_rows(text, ["first", "second", "label"], pairs)


def label_column(table: Table) -> Column | None:
    """By its header. Unless that surely means the truth, other columns of labels are its rivals."""
    if not (found := table.headed(_LABEL)):
        return None
    if not table.headed(TRUTH):
        taken = table.headed(_LABEL, _FOLD, _CHANNEL, _DECISION, _SAMPLE)
        found += [c for c in table.columns if c.name and c not in taken and _has_labels(c)]
    fix = "give the true one as the label, or delete the other"
    return the_only(table.path, "the labels", found, fix)


def _has_labels(column: Column) -> bool:
    texts = () if column.holds_vectors else map(as_text, set(column.cells))
    return {_LABELS.get(text.lower()) for text in texts} == {False, True}


def column_roles(
    table: Table, label: Column | None = None
) -> tuple[list[Column], Column | None, Column | None]:
    """The two columns of samples, the column of labels and the column of folds."""
    label, fold = label or label_column(table), next(iter(table.headed(_FOLD)), None)
    taken = {label, fold, *table.headed(_CHANNEL)}
    rest = [column for column in table.columns if column.name and column not in taken]
    named = [column for column in rest if column.is_headed(_SAMPLE)]
    if len(named) == 2 and (label is not None or len(rest) != 3):
        rest = named
    if len(rest) == 3 and label is None:
        ends = [column for column in (rest if named else rest[::2]) if column not in named] or rest
        hits = {end: sum(text.lower() in _LABELS for text in end.text) for end in ends}
        likeliest = [end for end in ends if hits[end] == max(hits.values())]
        if len(likeliest) == 1 and 2 * hits[likeliest[0]] >= len(table.lines):
            rest.remove(label := likeliest[0])
        elif len(named) == 2 and not any(hits.values()):
            rest = named
    if len(rest) != 2:
        found = listed(table.header) if table.has_header else f"{len(table.columns)} column(s)"
        fix = "use two columns and an optional label, under the header first, second, label"
        cause = f"cannot tell the samples and the label from {found}; {fix}"
        raise FileError(table.path, cause, table.lines[0])
    if rest == named:
        rest.sort(key=lambda column: column.is_headed(_SECOND))
    return rest, label, fold


def call_sides(table: Table) -> list[str]:
    """Which side of a call each trial tests, if the table says."""
    return [text.lower() for column in table.headed(_CHANNEL)[:1] for text in column.text]


def read_labels(column: Column) -> NDArray[np.bool_]:
    cause = "not a label such as 1/0, true/false or target/nontarget"
    labels = column.decode(lambda text: _LABELS.get(text.lower(), cause))
    if {"1", "0", "-1"} <= set(column.text):  # One of the three probably means "unknown".
        row = max(column.text.index("0"), column.text.index("-1"))
        raise column.error("mixes the labels 1, 0 and -1; use two of them", row)
    return labels.astype(bool)
