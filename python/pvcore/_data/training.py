"""What a fit learns from: data in memory, or a sample that stands for a Dask array."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from .. import _core
from .._base.arrays import (
    Floats,
    Ints,
    as_labels,
    column_names,
    encode_labels,
    is_dask,
    with_known_shape,
)
from .._base.warn import muted, warn
from .intake import check_data, check_not_side_by_side, check_unlabelled, warn_of_junk
from .labelled import LabelledData, SampleData
from .repeats import note_repeats

# For steps on blocks of people, and for thresholds at low rates: 128 blocks, and 8e9 pairs.
_LARGE_SAMPLE = 2**17
_BYTES_PER_VALUE = 64  # A fit may hold its sample in eight spaces of doubles.


Population = Callable[[_core.FeatureMap], _core.SufficientStatistics]


class _SampleRows(np.ndarray[Any, Any]):
    """Takes a population through the `fit` of an inner estimator. A copy or a slice has none."""

    population: Population | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class PopulationSample(SampleData):
    """Whole people from a Dask array. Its `dataset` gets means and covariances from all the rows.

    A part of the sample, or other features of it, stand for nobody else.
    """

    population: Population

    @property
    def X(self) -> Floats:
        rows = self.samples.view(_SampleRows)
        rows.population = self.population
        return rows

    def dataset(self) -> _core.Dataset:
        return _core.standing_for(super().dataset(), self.population)

    def take(self, rows: Ints) -> Any:
        return self._alone().take(rows)

    def with_samples(self, samples: Floats) -> Any:
        return self._alone().with_samples(samples)

    def _alone(self) -> SampleData:
        return SampleData(**{field.name: getattr(self, field.name) for field in fields(SampleData)})


def standing_for(sample: LabelledData, population: Population) -> PopulationSample:
    return PopulationSample(
        sample.samples,
        sample.y,
        cameras=sample.cameras,
        columns=sample.columns,
        population=population,
    )


def training_data(
    X: Any,
    y: Any,
    cameras: Any = None,
    *,
    labelled: bool = True,
    sample_mb: float = 0,
    drop_wild: bool = False,
    verbose: bool = False,
) -> LabelledData:
    """Checked data for a fit. Unless they are `labelled`, everybody in them is different.

    A Dask array stays where it is, and gives a `PopulationSample`; a small one is its own sample.
    That is as large as a closed-form learner needs, or as a fit in `sample_mb` of memory can use.
    Its rows that are zero or wild are named in a warning and, with `drop_wild`, left out.
    """
    if isinstance(X, _SampleRows) and X.population:
        return standing_for(_checked(X, y, cameras, labelled), X.population)
    if not is_dask(X) or X.ndim != 2 or (labelled and y is None):
        return _checked(X, y, cameras, labelled)

    from .cluster.population import ClusterPopulation

    array = with_known_shape(X)
    room = sample_mb * 2**20 / (_BYTES_PER_VALUE * max(array.shape[1], 1))
    size = max(_core.STAND_IN_SAMPLES, int(min(_LARGE_SAMPLE, room)))
    if len(array) <= size or not array.size:
        return replace(_checked(array.compute(), y, cameras, labelled), columns=column_names(X))

    population = ClusterPopulation(
        array,
        y if labelled else None,
        cameras,
        sample_size=size,
        drop_wild=drop_wild,
        verbose=verbose,
    )
    survey, (samples, labels, views) = population.survey, population.sample()
    for text in _core.row_warnings(survey.zero_rows, survey.wild_rows):
        warn(text)
    if labelled:
        check_not_side_by_side(array.shape, encode_labels(labels)[1])
        warn_of_junk(survey.supplier, survey.n_same)
        note_repeats(survey.n_repeats)
    with muted():  # A warning about the sample alone would mislead.
        data = _checked(samples, labels, views, labelled)
    return standing_for(replace(data, columns=column_names(X)), population)


def _checked(X: Any, y: Any, cameras: Any, labelled: bool) -> LabelledData:
    if labelled:
        return check_data(X, y, cameras)
    data = check_unlabelled(X)
    if cameras is None:
        return data
    return replace(data, cameras=encode_labels(as_labels(cameras, "cameras", len(data)))[0])


def without_reported_rows(data: LabelledData) -> LabelledData:
    """What is left to warn of. A sample's bad rows have been named, by their numbers in X."""
    if not isinstance(data, PopulationSample):
        return data
    problems = _core.training_problems(data.samples)
    reported = np.concatenate([problems.zero_rows, problems.wild_rows])
    rest: LabelledData = data.take(np.setdiff1d(np.arange(len(data)), reported))
    return rest


def with_columns(data: LabelledData, columns: _core.Columns) -> LabelledData:
    """The same data, and their population, with only some adjacent features."""
    samples = np.ascontiguousarray(data.samples[:, columns.first : columns.first + columns.count])
    if not isinstance(data, PopulationSample):
        return replace(data, samples=samples)
    return replace(
        data,
        samples=samples,
        population=lambda then: data.population(_core.FeatureMap([columns, *then.steps])),
    )
