"""Score files of any tool, with their labels beside the scores or in a trial list."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._delimited import Text
from ._errors import FileError, PathName, quoted
from ._formats import open_source
from ._lookup import NameLookup
from ._names import match_key
from ._numeric import check_decimal_mark, read_numbers, to_numbers
from ._pair_table import LABEL_HEADER, column_roles, pair_table, read_labels
from ._table import Table

_SCORE_HEADER = re.compile(r"(.* )?(scores?|llr|similarity)")


def read_scores(
    path: PathName, trials: PathName | None = None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Read scores and their labels, for `pvcore.metrics.verification`.

    Parameters
    ----------
    path : path
        A table with a score in each row, such as ``a b score``, ``score a b``, ``a b score label``
        or ``score label``.
    trials : path, optional
        A labelled trial list, which is joined to the scores by the two names. Each of its trials
        must have a score, and other scores are left out.

    Returns
    -------
    scores : array of n float
    same : array of n bool

    Examples
    --------
    >>> import pvcore
    >>> pvcore.files.write_scores("scores", [("ann", "u1", 0.75), ("ann", "u2", 0.25)])
    >>> pvcore.files.write_bytes("trials", b"ann u2 nontarget")
    >>> pvcore.files.read_scores("scores", "trials")
    (array([0.25]), array([False]))
    """
    table = _read_table(Path(path))
    column = _score_column(table)
    scores = read_numbers(table, column, to_numbers(table.columns[column])).astype(np.float64)
    check_decimal_mark(table, [column], None)
    others = [at for at in range(len(table.header)) if at != column]
    rest = replace(
        table,
        header=[table.header[at] for at in others],
        columns=[table.columns[at] for at in others],
    )
    if trials is None:
        return scores, read_labels(rest, _label_column(rest))
    key = _read_table(Path(trials))
    return scores[_join(rest, key)], read_labels(key, _label_column(key))


def _read_table(path: Path) -> Table:
    with open_source(path) as source:
        if not isinstance(source, Text | Table):
            raise FileError(path, "is not a table; save it as text, with one trial a row")
        return pair_table(source, NameLookup(()))


def _score_column(table: Table) -> int:
    found = [at for at, name in enumerate(table.header) if _SCORE_HEADER.fullmatch(match_key(name))]
    if not found:  # Names and labels may be numbers too, but they are whole.
        numbers = map(to_numbers, table.columns)
        found = [at for at, x in enumerate(numbers) if np.any(x[np.isfinite(x)] % 1)]
    if len(found) != 1:
        fix = "give the table a header, with one column called score"
        raise FileError(table.path, f"has {len(found)} columns that could be the scores; {fix}")
    return found[0]


def _label_column(table: Table) -> int:
    headed = [at for at, name in enumerate(table.header) if LABEL_HEADER.fullmatch(match_key(name))]
    if headed or len(table.header) == 1:
        return headed[0] if headed else 0
    label = column_roles(table)[1] if table.header else None
    if label is None:
        raise FileError(table.path, "has no labels; give the labelled trial list too")
    return label


def _join(scored: Table, key: Table) -> list[int]:
    """For each trial of the key, the row of its score."""
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, pair in enumerate(zip(*map(scored.text, column_roles(scored)[0]), strict=True)):
        rows.setdefault(pair, []).append(row)
    joined = []
    for line, pair in zip(
        key.lines, zip(*map(key.text, column_roles(key)[0]), strict=True), strict=True
    ):
        if not (found := rows.get(pair) or rows.get(pair[::-1])):
            raise FileError(
                key.path, f"{quoted(' '.join(pair))} has no score in {scored.path}", line
            )
        joined.append(found.pop(0) if len(found) > 1 else found[0])  # A list may repeat a trial.
    return joined
