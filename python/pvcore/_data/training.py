"""What a fit learns from: data in memory, or a sample that stands for a Dask array."""

from dataclasses import replace
from typing import Any

import numpy as np

from .. import _core
from .._base.arrays import column_names, encode_labels, is_dask, with_known_shape
from .._base.imports import imported
from .._base.warn import muted, warn
from .intake import check_data, check_not_side_by_side, check_unlabelled
from .labelled import LabelledData, SampleOfPopulation

# For steps on blocks of people, and for thresholds at low rates: 128 blocks, and 8e9 pairs.
_LARGE_SAMPLE = 2**17
_BYTES_PER_VALUE = 64  # A fit may hold its sample in eight spaces of doubles.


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

    A Dask array stays where it is, and gives a sample of its people; a small one is its own sample.
    That is as large as a closed-form learner needs, or as a fit in `sample_mb` of memory can use.
    Its rows that are zero or wild are named in a warning and, with `drop_wild`, left out.
    """

    def checked(X: Any, y: Any, cameras: Any) -> LabelledData:
        return check_data(X, y, cameras) if labelled else check_unlabelled(X, cameras)

    if isinstance(X, SampleOfPopulation):
        return replace(checked(X, y, cameras), population=X.population)
    if not is_dask(X) or X.ndim != 2 or (labelled and y is None):
        return checked(X, y, cameras)

    array = with_known_shape(X)
    room = sample_mb * 2**20 / (_BYTES_PER_VALUE * max(array.shape[1], 1))
    size = max(_core.STAND_IN_SAMPLES, int(min(_LARGE_SAMPLE, room)))
    if len(array) <= size or not array.size:
        return replace(checked(array.compute(), y, cameras), columns=column_names(X))

    population = imported("pvcore._data.cluster.population").ClusterPopulation(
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
        survey.labels.warn()
    with muted():  # A warning about the sample alone would mislead.
        data = checked(samples, labels, views)
    return replace(data, columns=column_names(X), population=population)


def with_columns(data: LabelledData, columns: _core.Columns) -> LabelledData:
    """The same data, and their population, with only some adjacent features."""
    samples = np.ascontiguousarray(data.samples[:, columns.first : columns.first + columns.count])
    if not (population := data.population):
        return replace(data, samples=samples)
    return replace(
        data,
        samples=samples,
        population=lambda then: population(_core.FeatureMap([columns, *then.steps])),
    )
