"""One split of a benchmark, and the methods that run on it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from sklearn.preprocessing import normalize

from .. import Whitener
from ..data import LabelledData
from ._benchmark import Benchmark
from ._learners import Learner, fit, fused_descriptors, with_held_out_threshold
from ._measures import Measure, Outcome, accuracy
from ._types import Split


@dataclass(frozen=True)
class Fusion:
    """Stands for `DescriptorFusion` on all the pictures' descriptors."""

    correct: bool


@dataclass(frozen=True)
class Method:
    label: str
    learner: Learner | Fusion
    # Principal components of the training side: a number, all, or the features as they are.
    components: int | Literal["all", "raw"] = "all"
    unit_length: bool = False
    published: tuple[float, ...] = ()  # For the table's first columns.
    baseline: str | None = None  # The table gives the gain over this method, split by split.
    needs: Literal["attributes", "pictures", "metric-learn"] | None = None
    by_default: bool = True


def run_trial(
    benchmark: Benchmark, split: Split, methods: Sequence[Method], measure: Measure
) -> list[Outcome]:
    trial = _Trial(benchmark, split, methods)
    outcomes = []
    for method in methods:
        train, test = trial.sides(method)
        learner = method.learner
        if isinstance(learner, Fusion):
            train, test, blocks = benchmark.with_learned_descriptor(split, train, test)
            learner = partial(fused_descriptors, blocks, learner.correct)
        start = time.perf_counter()
        model = learner(train)
        seconds = time.perf_counter() - start
        if measure is accuracy and model.threshold is None:
            # A learner separates its own training pairs too well to take a threshold from them.
            model = with_held_out_threshold(learner, train)
        outcome = measure(model, test)
        if model.prior is not None:
            outcome.figures["Prior alone"] = next(iter(measure(model.prior, test).figures.values()))
        outcome.figures["Fit (s)"] = seconds
        outcome.settings.update(model.settings or {})
        outcomes.append(outcome)
    return outcomes


class _Trial:
    """The two sides of a split. One PCA serves all the methods."""

    def __init__(self, benchmark: Benchmark, split: Split, methods: Sequence[Method]) -> None:
        self._whole = [benchmark.data.take(rows) for rows in split]
        columns = next(iter(benchmark.blocks.values())) if benchmark.blocks else slice(None)
        self._raw = [side.with_samples(side.samples[:, columns]) for side in self._whole]
        self._wanted = [method.components for method in methods]

    def sides(self, method: Method) -> list[LabelledData]:
        if method.components == "raw":
            sides = self._whole if isinstance(method.learner, Fusion) else self._raw
        else:
            width = None if method.components == "all" else method.components
            sides = [side.with_samples(side.samples[:, :width]) for side in self._principal]
        if method.unit_length:
            return [side.with_samples(normalize(side.samples)) for side in sides]
        return sides

    @cached_property
    def _principal(self) -> list[LabelledData]:
        most = None if "all" in self._wanted else max(n for n in self._wanted if isinstance(n, int))
        pca = fit(Whitener(most, whiten=None, unit_length=False), self._raw[0])
        return [side.with_samples(pca.transform(side.samples).astype(float)) for side in self._raw]
