"""Score files of any tool, with their labels beside the scores, in a trial list or by file."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ._column import Column
from ._errors import FileError, PathName, quoted, the_only, unclear
from ._formats import open_source
from ._names import NameLookup
from ._pair_table import TRUTH, call_sides, column_roles, label_column, pair_table, read_labels
from ._table import Table

_SCORE_HEADER = re.compile(r"(.* )?(scores?|llr|similarity)")
_PERSON_HEADER = re.compile(r"(model|enrol|speaker|spk).*")
_TRUE_WORDS = {"target", "tgt", "genuine"}  # No tool calls its decisions so.
_SAME_SCORE = 0.01  # Of the scores' spread. A trial that is scored twice differs by rounding.
_FEWEST_CUT = 10  # Fewer trials are often separated perfectly by chance.


def read_scores(
    path: PathName,
    trials: PathName | None = None,
    *,
    label: str | None = None,
    impostor: PathName | None = None,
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
    label : str, optional
        The column that holds the truth, in `trials` if that is given.
    impostor : path, optional
        The scores of different people. `path` then holds just those of the same person.

    Returns
    -------
    scores : array of n float
    same : array of n bool

    Examples
    --------
    >>> import pathlib, pvcore
    >>> _ = pathlib.Path("scores").write_text("ann u2 0.25 nontarget")
    >>> pvcore.files.read_scores("scores")
    (array([0.25]), array([False]))
    """
    if impostor is not None and (trials or label):
        raise ValueError("with a file of impostor scores, give neither trials nor labels")
    scores, rest = _read_scored(Path(path))
    if impostor is not None:
        both = np.concatenate([scores, _read_scored(Path(impostor))[0]])
        return both, np.arange(len(both)) < len(scores)
    key = rest if trials is None else _read_table(Path(trials))
    column = key.find(label)[0] if label else _truth_column(key)
    same = read_labels(column)
    if trials is not None:
        return scores[_join(rest, scores, key, column)], same
    is_true = label or column.is_headed(TRUTH) or _TRUE_WORDS & {*map(str.lower, column.text)}
    if not is_true and (key.has_header or len(same) >= _FEWEST_CUT) and _is_cut(scores, same):
        cause = "could be the truth or a tool's decision, as it is just the score cut at a value"
        raise column.error(f"{cause}; if it is true, give it as the label")
    return scores, same


def _read_table(path: Path) -> Table:
    with open_source(path) as source:
        return pair_table(source, NameLookup(()))


def _read_scored(path: Path) -> tuple[NDArray[np.float64], Table]:
    """The scores, and the other columns."""
    table = _read_table(path)
    found = table.columns if len(table.columns) == 1 else table.headed(_SCORE_HEADER)
    # Names and labels may be numbers too, but they are whole.
    found = found or [c for c in table.columns if np.any(c.numbers[np.isfinite(c.numbers)] % 1)]
    column = the_only(path, "the scores", found, "head one column of the table 'score'")
    if column.length:
        raise column.error("holds vectors, not scores")
    scores = column.values().astype(np.float64)
    table.check_decimal_mark([column], None)
    return scores, replace(table, columns=[other for other in table.columns if other is not column])


def _truth_column(table: Table) -> Column:
    column = table.columns[0] if len(table.columns) == 1 else label_column(table)
    if column is None and table.columns:
        column = column_roles(table)[1]
    if column is None:
        raise FileError(table.path, "has no labels; name their column, or give the trial list too")
    return column


def _is_cut(scores: NDArray[np.float64], same: NDArray[np.bool_]) -> bool:
    a, b = scores[same], scores[~same]
    return bool(a.size and b.size and (a.min() >= b.max() or a.max() <= b.min()))


def _trials(table: Table, with_side: bool, label: Column | None = None) -> list[tuple[str, ...]]:
    texts = [column.text for column in column_roles(table, label)[0]]
    return list(zip(*texts, *[call_sides(table)] * with_side, strict=True))


def _join(scored: Table, scores: NDArray[np.float64], key: Table, label: Column) -> list[int]:
    """For each trial of the key, the row of its score."""
    with_side = bool(call_sides(scored) and call_sides(key))
    listed, trials = _trials(scored, with_side), _trials(key, with_side, label)
    rows, wanted = {trial: row for row, trial in enumerate(listed)}, set(trials)
    last = scores[[rows[trial] for trial in listed]]
    for row in np.flatnonzero(np.abs(scores - last) > _SAME_SCORE * scores.std()):
        if wanted & {listed[row], listed[row][::-1]}:
            what = f"the score of {quoted(' '.join(listed[row]))}"
            fix = "give both files a column called side, or score each trial once"
            raise unclear(scored.path, what, [str(scores[row]), str(last[row])], fix)
    if wanted - rows.keys() and _are_samples(scored, key, trials):
        rows = {trial[::-1]: row for trial, row in rows.items()} | rows
    for line, trial in zip(key.lines, trials, strict=True):
        if trial not in rows:
            cause = f"{quoted(' '.join(trial))} has no score in {scored.path}"
            raise FileError(key.path, cause, line)
    return [rows[trial] for trial in trials]


def _are_samples(scored: Table, key: Table, trials: list[tuple[str, ...]]) -> bool:
    """Whether both sides name samples, so that a trial's reverse is the same trial.

    A model and a recording may have one name, above all if both are numbered.
    """
    if scored.headed(_PERSON_HEADER) or key.headed(_PERSON_HEADER):
        return False
    return not any(a == b or (a + b).isdecimal() or side for a, b, *side in trials)
