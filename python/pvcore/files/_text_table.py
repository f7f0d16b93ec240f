"""From delimited text to a table: where its rows start, and whether the first is a header."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from ._delimited import HEAD_ROWS, Row, Text, repeats_header, usual_width
from ._errors import FileError, check_table_size
from ._names import as_text, match_key, numbered, unguard
from ._regular_rows import read_regular_rows
from ._table import Table
from ._vectors import NUMBER, VECTOR_HEADER, vector_length

IsHeader = Callable[[list[str]], bool]  # Whether a reader knows a row as a header by its words.
IsValue = Callable[[str], bool]  # Whether it knows a cell as data. Numbers always are.


def find_header(
    text: Text, rows: list[Row], is_known: IsHeader, is_value: IsValue | None
) -> tuple[int, bool]:
    """The first row below any titles, and whether it is a header.

    A header is a row that the reader knows by its words; a row without a value; or the 0, 1, 2...
    that pandas gives to unnamed columns. Above whole numbers, that is data to a reader of names,
    and ambiguous to one of features.
    """
    width = usual_width(rows)

    def holds_values(row: Row) -> bool:
        return any(_is_number(cell) or (is_value and is_value(cell)) for cell in row.cells)

    def is_title(row: Row) -> bool:
        return row.cells[0].startswith("#") or not holds_values(row)

    def is_phrase(row: Row) -> bool:
        unsplit = len(row.cells) == 1 or row.cells[0].startswith("#") or text.delimiter == " "
        return unsplit and is_title(row)

    def is_header(place: int) -> bool:
        row, below = rows[place], rows[place + 1 : place + HEAD_ROWS]
        numbers = {at: cell for at, cell in enumerate(row.cells) if NUMBER.fullmatch(cell)}
        counting = [str(number) for number in range(len(numbers) + 1)]
        if len(numbers) < 2 or list(numbers.values()) not in (counting[:-1], counting[1:]):
            return not holds_values(row)
        cells = (cell for other in below for at, cell in enumerate(other.cells) if at in numbers)
        is_sure = not row.cells[0] or not all(cell.lstrip("-").isdecimal() for cell in cells)
        if not (is_sure or is_value):
            fix = "give the columns names that are not numbers"
            raise FileError(text.path, f"could be column numbers or a sample; {fix}", row.line)
        return is_sure

    for place, row in enumerate(rows[:HEAD_ROWS]):
        if len(row.cells) >= min(width, 2) and is_known(row.cells):
            return place, True
        if len(row.cells) == width and not is_title(row):
            break
    start = next(place for place, row in enumerate(rows) if len(row.cells) >= width)
    has_values = any(map(holds_values, rows[start : start + 2 * HEAD_ROWS]))
    while has_values and start < min(len(rows) - 1, HEAD_ROWS) and is_phrase(rows[start]):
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
            raise FileError(text.path, cause, row.line)
    return start, has_header


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or cell.lower() == "nan" or vector_length(cell))


def read_table(
    text: Text, rows: list[Row], is_known: IsHeader, is_value: IsValue | None = None
) -> Table:
    start, has_header = find_header(text, rows, is_known, is_value)
    if not has_header:
        return table_from_rows(text, None, rows[start:])
    line, names = rows[start]
    if not (body := [row for row in rows[start + 1 :] if not repeats_header(row.cells, names)]):
        raise FileError(text.path, "has a header but no rows below it", line)
    names = [names[0].removeprefix("# "), *names[1:]]  # As numpy.savetxt writes a header.
    if text.delimiter == " " and names[0] == "#" and len(names) > usual_width(body):
        del names[0]
    if _last_covers_the_rest(names, body[0].cells):
        names[-1:] = numbered(names[-1], len(body[0].cells) - len(names) + 1)
    return table_from_rows(text, [as_text(unguard(name)) for name in names], body)


def read_feature_table(text: Text, labels: Sequence[str], expected: Sequence[str]) -> Table:
    """A row with all the `expected` names is the header. The columns of `labels` stay text."""

    def read(rows: list[Row]) -> Table:
        return read_table(text, rows, lambda cells: has_names(cells, expected))

    head = text.rows(2 * HEAD_ROWS + 1)
    if len(head) <= 2 * HEAD_ROWS:
        return read(head)
    return read_regular_rows(text, read(head), labels) or read(text.rows())


def has_names(cells: list[str], names: Sequence[str]) -> bool:
    if len(names) < 3 and all(map(NUMBER.fullmatch, names)):
        return False  # A row of data could hold these too.
    return set(map(match_key, names)) <= {match_key(unguard(cell)) for cell in cells}


def table_from_rows(text: Text, header: list[str] | None, rows: list[Row]) -> Table:
    width = len(header) if header else usual_width(rows)
    for line, cells in rows:
        if len(cells) > width:
            standard = "the header has" if header else "other rows have"
            raise FileError(text.path, f"has {len(cells)} cells, but {standard} {width}", line)
    check_table_size(text.path, len(rows), width, sum(len(row.cells) for row in rows))
    padded = zip_longest([""] * width, *(row.cells for row in rows), fillvalue="")
    columns = [column[1:] for column in padded]
    return Table.of(text.path, header, columns, [row.line for row in rows], text.delimiter)


def _last_covers_the_rest(names: list[str], cells: list[str]) -> bool:
    """As `name,encoding` over a name and a vector. Decimal commas at most double the cells."""
    before, rest = cells[: len(names) - 1], cells[len(names) - 1 :]
    is_vector = len(cells) > 2 * len(names) or (len(rest) > 2 and "." in "".join(rest))
    # Else the vector could start further left, under another heading.
    starts_there = not any(NUMBER.fullmatch(cell) and not cell.isdecimal() for cell in before)
    is_last = starts_there or bool(VECTOR_HEADER.search(names[-1]))
    return is_vector and is_last and 2 * len([*filter(NUMBER.fullmatch, rest)]) > len(rest)
