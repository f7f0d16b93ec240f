"""The samples that the workers hold, and what a fit asks of them."""

from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._base.runtime import running
from .parts import Part, parts_of
from .survey import Screened, Survey, merge_surveys, screened
from .tasks import computed, kept, merged, shared, task


class ClusterPopulation:
    """Called with a feature map, it gives everybody's statistics after that map.

    The workers keep their parts for as long as it lives.
    """

    def __init__(
        self, X: Any, y: Any, cameras: Any, *, sample_size: int, drop_wild: bool, verbose: bool
    ) -> None:
        self._width, self._sample_size, self._verbose = X.shape[1], sample_size, verbose
        self._known: dict[bytes, _core.SufficientStatistics] = {}
        parts = [task(screened, part, drop_wild, sample_size) for part in parts_of(X, y, cameras)]
        surveys = [task(attrgetter("survey"), part) for part in parts]
        whole = merged(partial(merge_surveys, sample_size), surveys)
        *self._parts, whole = kept([*parts, task(Survey.largest_cameras, whole, self._width)])
        self.survey: Survey = self._computed([whole], f"Checking {len(X):,} samples")[0]

    def sample(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any] | None]:
        """The samples, labels and cameras of the first rows in the core's sampling order."""
        bound = np.append(self.survey.least_places, np.inf)[: self._sample_size + 1][-1]
        tasks = [task(_sampled, part, bound) for part in self._parts]
        parts = self._computed(tasks, "Drawing a sample of people")
        order = np.argsort(np.concatenate([part.rows for part in parts]))

        def joined(field: str) -> Any:
            return np.concatenate([np.asarray(getattr(part, field)) for part in parts])[order]

        has_cameras = parts[0].cameras is not None
        return joined("samples"), joined("labels"), joined("cameras") if has_cameras else None

    def __call__(self, feature_map: _core.FeatureMap) -> _core.SufficientStatistics:
        # A map travels as a model, in the one file format.
        stored = _core.Model(
            self._width, [_core.Term(feature_map, _core.InnerProduct())]
        ).to_bytes()
        if stored not in self._known:
            cameras = self.survey.cameras.tolist(), self.survey.camera_sizes.tolist()
            asked = shared(stored), shared(dict(zip(*cameras, strict=True)))
            whole = merged(_merge, [task(_statistics, part, *asked) for part in self._parts])
            self._known[stored] = self._computed([whole], "Summing over everybody")[0]
        return self._known[stored]

    def _computed(self, tasks: list[Any], stage: str) -> Any:
        return computed(tasks, stage if self._verbose else None)


def _sampled(held: Screened, bound: float) -> Part:
    return held.part.take(held.places < bound)


def _statistics(
    held: Screened, stored_map: bytes, camera_sizes: dict[int, int]
) -> _core.SufficientStatistics:
    if not len(held.places):
        return _core.SufficientStatistics()
    part = held.part.aligned().dataset()
    with running(1) as execution:  # Dask gives each task one core.
        model = _core.from_bytes(stored_map)
        assert isinstance(model, _core.Model)
        return _core.statistics_of(part, model.terms[0].map, camera_sizes, execution)


def _merge(
    first: _core.SufficientStatistics, second: _core.SufficientStatistics
) -> _core.SufficientStatistics:
    with running(1) as execution:
        return first.merge(second, execution)
