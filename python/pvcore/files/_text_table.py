"""From delimited text to a table: where its rows start, and whether the first is a header."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ._delimited import HEAD_ROWS, Row, Text, usual_width
from ._errors import FileError, check_table_size
from ._names import as_text, match_key, numbered, unguard
from ._regular_rows import read_regular_rows
from ._table import Table
from ._vectors import NUMBER, VECTOR_HEADER, vector_length


@dataclass(frozen=True)
class Clues:
    """What a reader knows about its kind of file, to tell a header from data."""

    is_known_header: Callable[[list[str]], bool]  # By the words in it.
    is_value: Callable[[str], bool] = lambda cell: False  # Numbers always are.
    # Whether a first row 0, 1... above whole numbers is data. If not, it is refused as ambiguous.
    counting_is_data: bool = True


def find_header(path: Path, rows: list[Row], delimiter: str, clues: Clues) -> tuple[int, bool]:
    """The first row below any titles, and whether it is a header.

    A header is a row that the reader knows by its words; a row without a value; or the 0, 1, 2...
    that pandas gives to unnamed columns.
    """
    width = usual_width(rows)

    def holds_values(row: Row) -> bool:
        return any(_is_number(cell) or clues.is_value(cell) for cell in row.cells)

    def is_title(row: Row) -> bool:
        return row.cells[0].startswith("#") or not holds_values(row)

    def is_phrase(row: Row) -> bool:
        unsplit = len(row.cells) == 1 or row.cells[0].startswith("#") or delimiter == " "
        return unsplit and is_title(row)

    def is_header(place: int) -> bool:
        return not holds_values(rows[place]) or _numbers_columns(path, rows[place:], clues)

    for place, row in enumerate(rows[:HEAD_ROWS]):
        if len(row.cells) >= min(width, 2) and clues.is_known_header(row.cells):
            return place, True
        if len(row.cells) == width and not is_title(row):
            break
    start = next(place for place, row in enumerate(rows) if len(row.cells) >= width)
    while start < min(len(rows) - 1, HEAD_ROWS) and is_phrase(rows[start]):
        # A title can be as wide as the rows below it, or wider.
        if len(rows[start].cells) == width and not is_header(start + 1):
            break
        start += 1
    has_header = is_header(start)
    if start and not (has_header or is_phrase(above := rows[start - 1]) or holds_values(above)):
        return start - 1, True  # Its last heading may cover several columns.
    for row in rows[:start]:
        if not has_header and not is_phrase(row):
            cause = f"has {len(row.cells)} cells, but the rows below have {width}"
            raise FileError(path, cause, row.line)
    return start, has_header


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or cell.lower() == "nan" or vector_length(cell))


def _numbers_columns(path: Path, rows: list[Row], clues: Clues) -> bool:
    first = rows[0].cells
    places = [place for place, cell in enumerate(first) if NUMBER.fullmatch(cell)]
    counting = [str(number) for number in range(len(places) + 1)]
    if len(places) < 2 or [first[place] for place in places] not in (counting[:-1], counting[1:]):
        return False
    below = (row.cells[at] for row in rows[1:HEAD_ROWS] for at in places if at < len(row.cells))
    if not first[0] or not all(cell.lstrip("-").isdecimal() for cell in below):
        return True
    if clues.counting_is_data:
        return False
    cause = "could be column numbers or a sample; give the columns names that are not numbers"
    raise FileError(path, cause, rows[0].line)


def read_table(path: Path, rows: list[Row], delimiter: str, clues: Clues) -> Table:
    start, has_header = find_header(path, rows, delimiter, clues)
    return table_from_rows(path, rows[start:], has_header, delimiter)


def read_feature_table(text: Text, labels: Sequence[str], expected: Sequence[str]) -> Table:
    """A row with all the `expected` names is the header. The columns of `labels` stay text."""
    clues = Clues(lambda cells: has_names(cells, expected), counting_is_data=False)
    head = text.rows(2 * HEAD_ROWS + 1)
    if len(head) > 2 * HEAD_ROWS:
        start, has_header = find_header(text.path, head, text.delimiter, clues)
        sample = table_from_rows(text.path, head[start:], has_header, text.delimiter)
        if table := read_regular_rows(text, sample, labels):
            return table
    return read_table(text.path, text.rows(), text.delimiter, clues)


def has_names(cells: list[str], names: Sequence[str]) -> bool:
    if len(names) < 3 and all(map(NUMBER.fullmatch, names)):
        return False  # A row of data could hold these too.
    return set(map(match_key, names)) <= {match_key(unguard(cell)) for cell in cells}


def table_from_rows(path: Path, rows: list[Row], has_header: bool, delimiter: str) -> Table:
    body = rows[1:] if has_header else rows
    if not body:
        raise FileError(path, "has a header but no rows below it", rows[0].line)
    names = list(rows[0].cells)
    names[0] = names[0].removeprefix("# ")  # As numpy.savetxt writes a header.
    if delimiter == " " and names[0] == "#" and len(names) > usual_width(body):
        del names[0]
    if has_header and _last_covers_the_rest(names, body[0].cells):
        names[-1:] = numbered(names[-1], len(body[0].cells) - len(names) + 1)
    width = len(names) if has_header else usual_width(rows)
    for row in body:
        if len(row.cells) > width:
            standard = "the header has" if has_header else "other rows have"
            cause = f"has {len(row.cells)} cells, but {standard} {width}"
            raise FileError(path, cause, row.line)
    check_table_size(path, len(body), width, sum(len(row.cells) for row in body))
    header = [str(number + 1) for number in range(width)]
    if has_header:
        header = [as_text(unguard(cell)) for cell in names]
    padded = zip_longest([""] * width, *(row.cells for row in body), fillvalue="")
    columns = [column[1:] for column in padded]
    return Table(path, header, columns, [row.line for row in body], has_header, delimiter)


def _last_covers_the_rest(names: list[str], cells: list[str]) -> bool:
    """As `name,encoding` over a name and a vector. Decimal commas at most double the cells."""
    before, rest = cells[: len(names) - 1], cells[len(names) - 1 :]
    is_vector = len(cells) > 2 * len(names) or (len(rest) > 2 and "." in "".join(rest))
    # Else the vector could start further left, under another heading.
    starts_there = not any(NUMBER.fullmatch(cell) and not cell.isdecimal() for cell in before)
    is_last = starts_there or bool(VECTOR_HEADER.search(names[-1]))
    return is_vector and is_last and 2 * len([*filter(NUMBER.fullmatch, rest)]) > len(rest)
