"""Where a candidate stands after some of its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base.arrays import Floats
from .._base.runtime import running
from .._data.labelled import LabelledData

MapStep: TypeAlias = (
    _core.Columns | _core.Centre | _core.Projection | _core.UnitLength | _core.KernelValues
)

_CHUNK_ROWS = 16_384  # The core maps to float64, of which only this much is held at a time.


@dataclass(frozen=True)
class Resources:
    """What one fit may use. None of it but the seed changes the result."""

    n_threads: int
    memory_mb: float
    seed: int

    def running(self) -> running:
        return running(self.n_threads, self.memory_mb)


def mapped(steps: Sequence[MapStep], table: Floats, resources: Resources) -> Floats:
    """The table after the steps. Mapped tables are centred, so float32 keeps their digits."""
    if not steps:
        return table
    feature_map = _core.FeatureMap(list(steps))
    result = np.empty((len(table), feature_map.output_width(table.shape[1])), np.float32)
    with resources.running() as execution:
        for first in range(0, len(table), _CHUNK_ROWS):
            chunk = table[first : first + _CHUNK_ROWS]
            doubles = np.empty((len(chunk), result.shape[1]))
            feature_map.transform(chunk, doubles, execution)
            result[first : first + _CHUNK_ROWS] = doubles
    return result


@dataclass(frozen=True, eq=False)
class Stage:
    """A space of features, and perhaps a model in it. Tables are mapped when first asked for."""

    resources: Resources
    origin: "Stage | LabelledData"  # The stage before, or the training data at the start.
    steps: Sequence[MapStep] = ()  # From the features of `origin` to these.
    estimator: Any = None  # The last that was fitted.
    model: _core.Model | None = None
    tables: dict[str, Floats] = field(default_factory=dict)

    def then(
        self, steps: Sequence[MapStep] = (), estimator: Any = None, model: _core.Model | None = None
    ) -> "Stage":
        return Stage(self.resources, self, steps, estimator, model)

    @cached_property
    def train(self) -> LabelledData:
        if not isinstance(self.origin, Stage):
            return self.origin
        before = self.origin.train
        if not self.steps:
            return before
        return before.with_samples(mapped(self.steps, before.samples, self.resources))

    @cached_property
    def width(self) -> int:
        if not isinstance(self.origin, Stage):
            return int(self.origin.samples.shape[1])
        return _core.FeatureMap(list(self.steps)).output_width(self.origin.width)

    def history(self) -> list["Stage"]:
        """From the starting stage to this one."""
        return [*self.origin.history(), self] if isinstance(self.origin, Stage) else [self]

    @property
    def start(self) -> "Stage":
        return self.history()[0]

    def table(self, name: str) -> Floats:
        """A table that was put in an earlier stage, in this stage's features."""
        if name not in self.tables:
            assert isinstance(self.origin, Stage)
            self.tables[name] = mapped(self.steps, self.origin.table(name), self.resources)
        return self.tables[name]

    def all_steps(self) -> list[MapStep]:
        """From the features of the starting stage to these."""
        return [step for stage in self.history() for step in stage.steps]
