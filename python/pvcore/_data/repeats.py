"""A sample always matches its own copy, so copies show nothing about a person or a model."""

from dataclasses import replace

import numpy as np

from .. import _core
from .._base.arrays import Ints
from .._base.warn import warn
from .labelled import LabelledData, PairData, SampleData


def count_repeats(data: SampleData) -> int:
    """The samples that equal an earlier one of their person. The core leaves them out of pairs."""
    return len(data) - len(_core.rows_without_repeats(data.samples, data.y))


def note_repeats(count: int) -> None:
    if count:
        warn(f"{_repeating(count)}, which counts as no match")


def without_repeats(data: LabelledData) -> tuple[LabelledData, Ints]:
    """Checked data without same pairs of equal samples, and the rows of `samples` that remain."""
    if isinstance(data, PairData):
        ends, rows = _core.sample_ends((data.samples, data.index)), np.arange(len(data.samples))
        kept = ~data.y | (ends[:, 0] != ends[:, 1])
        rest: LabelledData = replace(data, y=data.y[kept], index=data.index[kept])
    else:
        rows = _core.rows_without_repeats(data.samples, data.y)
        rest = data.take(rows) if len(rows) < len(data) else data
    if not (count := len(data) - len(rest)):
        return data, rows
    if not rest.dataset().n_same:
        raise ValueError(
            f"{_repeating(count)}, so every same pair is one sample twice; people need two samples "
            "that differ"
        )
    if isinstance(data, PairData):  # `check_data` has noted those of the other form.
        note_repeats(count)
    return rest, rows


def _repeating(count: int) -> str:
    subject = "1 sample repeats" if count == 1 else f"{count} samples repeat"
    return f"{subject} another of their person exactly"
