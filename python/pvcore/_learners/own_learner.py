"""What the core's recipes take from Python: a learner to call back, and groups of columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.arrays import Floats
from .._base.parameters import adjacent_columns, named_blocks
from .._base.warn import Notice, muted, warn
from .._data.labelled import LabelledData, PairData, SampleData


class OwnLearner:
    """Lets the core call `fit` on folds. Only its fit on the most data may warn, and only once."""

    def __init__(
        self, name: str, fit: Callable[[LabelledData], _core.Model], takes_privileged: bool = False
    ) -> None:
        self._name, self._fit, self._takes_privileged = name, fit, takes_privileged
        self._notices: dict[int, list[Notice]] = {}

    def __enter__(self) -> _core.OwnLearner:
        return _core.OwnLearner(self._name, self._call, self._takes_privileged)

    def __exit__(self, error: object, *details: object) -> None:
        if error is None and self._notices:
            for notice in dict.fromkeys(self._notices[max(self._notices)]):
                warn(*notice)

    def _call(
        self, samples: Floats, privileged: Floats | None, population: Any, *labels: Any
    ) -> _core.Model:
        identities, cameras, index, same = labels
        data: LabelledData = PairData(samples, np.array(same, bool), index)
        if not same:
            data = SampleData(samples, identities, cameras=cameras if len(cameras) else None)
        with muted() as notices:
            model = self._fit(replace(data, privileged=privileged, population=population))
        self._notices.setdefault(len(data), []).extend(notices)
        return model


def column_groups(blocks: Any, width: int, inner: Any = None) -> list[_core.ColumnGroup]:
    """The user's `blocks`, or of each only the `inner` columns."""
    groups = []
    for name, block in named_blocks(blocks).items():
        outer = adjacent_columns(block, width)
        kept = adjacent_columns(slice(None) if inner is None else inner, outer.count)
        groups.append(_core.ColumnGroup(name, _core.Columns(outer.first + kept.first, kept.count)))
    return [] if blocks is None and inner is None else groups
