"""The tables that candidates start from, made without the labels."""

from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from .._base.arrays import Floats, Ints
from .._base.parameters import adjacent_columns
from .._base.runtime import running
from .._data.labelled import LabelledData, PairData
from .._learners.whitener import Whitener

_MAX_COMPONENTS = 600
_SHARED_COMPONENTS = 1500  # Found once, on all the samples, to spare each fold most of the work.
SIGMA = 4.0  # The mean squared distance of a reduced table. ERMML's loss depends on it.
_MAX_PCA_SAMPLES = 7000
_UNEVEN = 10.0  # Columns whose spreads differ by this factor may be in different units.


@dataclass(frozen=True)
class Source:
    """`data` holds the user's samples after `steps`."""

    name: str
    data: LabelledData
    steps: list[_core.Columns | _core.Centre | _core.Projection]
    is_reduced: bool = False


def selected(data: LabelledData, name: str, columns: slice) -> Source:
    """Some columns, as they are."""
    step = adjacent_columns(columns, data.samples.shape[1])
    samples = np.ascontiguousarray(data.samples[:, columns])
    return Source(name, replace(data, samples=samples, columns=None), [step])


def reduced(source: Source, *, standardise: bool = False) -> Source:
    """Principal components at a fixed scale, so that the features' scale and offset are gone."""
    samples = source.data.samples
    units = _spreads(samples) if standardise else np.ones(1)
    pca = _pca(samples / units if standardise else samples, _SHARED_COMPONENTS, None)
    mean, components = pca.mean_ * units, pca.components_ / units
    table = _projected(samples, mean, components, None)
    scale = float(np.sqrt(SIGMA / (2 * table.var(axis=0).sum() or SIGMA)))
    return Source(
        f"{source.name} standardised".strip() if standardise else source.name,
        replace(source.data, samples=(table * scale).astype(np.float32)),
        [*source.steps, _core.Centre(mean), _core.Projection(components * scale)],
        is_reduced=True,
    )


def narrowed_width(source: Source) -> int:
    """A limit that bound the refit but not the smaller fits would hide the drift between them."""
    n_samples, width = source.data.samples.shape
    return width if 0.64 * n_samples <= _MAX_COMPONENTS else min(width, _MAX_COMPONENTS)


def narrowing(source: Source) -> int | None:
    """The number of components that each fit keeps, or None for all."""
    width = narrowed_width(source)
    return width if source.is_reduced and width < source.data.samples.shape[1] else None


def narrowed(source: Source) -> Source:
    """The source of the refit on everybody."""
    if (width := narrowing(source)) is None:
        return source
    data, pca = _leading(source.data, np.arange(len(source.data)), width, None)
    steps = [*source.steps, _core.Centre(pca.mean_), _core.Projection(pca.components_)]
    return replace(source, data=data, steps=steps)


def narrowed_for_fold(data: LabelledData, train: Ints, width: int) -> LabelledData:
    """The data on the leading components of a fold's training rows.

    Components that had seen the held-out people would keep more of their variance than they will of
    a stranger's, and so misplace the threshold. This may run in another process, where a `Source`
    cannot go.
    """
    return _leading(data, train, width, 1)[0]


def _leading(
    data: LabelledData, rows: Ints, width: int, n_threads: int | None
) -> tuple[LabelledData, Whitener]:
    used = rows if not isinstance(data, PairData) else np.unique(data.index[rows])
    pca = _pca(data.samples[used], width, n_threads)
    table = _projected(data.samples, pca.mean_, pca.components_, n_threads)
    return replace(data, samples=table.astype(np.float32)), pca


def _pca(samples: Floats, count: int, n_threads: int | None) -> Whitener:
    if len(samples) > _MAX_PCA_SAMPLES:
        rows = np.random.default_rng(0).choice(len(samples), _MAX_PCA_SAMPLES, replace=False)
        samples = samples[np.sort(rows)]
    return Whitener(count, whiten=None, unit_length=False, n_threads=n_threads).fit(samples)


def _projected(samples: Floats, mean: Floats, components: Floats, n_threads: int | None) -> Floats:
    table = np.empty((len(samples), len(components)))
    steps = _core.FeatureMap([_core.Centre(mean), _core.Projection(components)])
    with running(n_threads) as execution:
        steps.transform(samples, table, execution)
    return table


def has_uneven_columns(source: Source) -> bool:
    spreads = _spreads(source.data.samples)
    return bool(spreads.max() > _UNEVEN * np.quantile(spreads, 0.1))


def _spreads(samples: Floats) -> Floats:
    """Each column's standard deviation; for a constant column, the largest of the others."""
    spreads = samples.std(axis=0, dtype=np.float64)
    return np.where(np.ptp(samples, axis=0) > 0, spreads, spreads.max() or 1.0)
