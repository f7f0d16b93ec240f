"""The tables that candidates start from, each made once and without the labels."""

from dataclasses import dataclass, replace

import numpy as np

from .. import _core
from .._arrays import Floats
from .._runtime import running
from .._validation import Data
from .._whitener import Whitener, _adjacent_columns

MAX_COMPONENTS = 600
SIGMA = 4.0  # The mean squared distance of a reduced table. ERMML's loss depends on it.
_MAX_PCA_SAMPLES = 7000
_UNEVEN = 10.0  # Columns whose spreads differ by this factor may be in different units.


@dataclass(frozen=True)
class Source:
    """`data` holds the user's samples after `steps`."""

    name: str
    data: Data
    steps: list[_core.Columns | _core.Centre | _core.Projection]


def selected(data: Data, name: str, columns: slice) -> Source:
    """Some columns, as they are."""
    step = _adjacent_columns(columns, data.samples.shape[1])
    samples = np.ascontiguousarray(data.samples[:, columns])
    return Source(name, replace(data, samples=samples, columns=None), [step])


def reduced(source: Source, rng: np.random.Generator, *, standardise: bool = False) -> Source:
    """Principal components at a fixed scale, so that the features' scale and offset are gone."""
    samples = source.data.samples
    if len(samples) > _MAX_PCA_SAMPLES:
        samples = samples[np.sort(rng.choice(len(samples), _MAX_PCA_SAMPLES, replace=False))]
    units = _spreads(samples) if standardise else np.ones(1)
    pca = Whitener(MAX_COMPONENTS, whiten=None, unit_length=False)
    pca.fit(samples / units if standardise else samples)
    centre, components = _core.Centre(pca.mean_ * units), pca.components_ / units

    table = np.empty((len(source.data.samples), len(components)))
    with running() as execution:
        _core.FeatureMap([centre, _core.Projection(components)]).transform(
            source.data.samples, table, execution
        )
    scale = float(np.sqrt(SIGMA / (2 * table.var(axis=0).sum() or SIGMA)))
    return Source(
        f"{source.name} standardised".strip() if standardise else source.name,
        replace(source.data, samples=(table * scale).astype(np.float32)),
        [*source.steps, centre, _core.Projection(components * scale)],
    )


def has_uneven_columns(source: Source) -> bool:
    spreads = _spreads(source.data.samples)
    return bool(spreads.max() > _UNEVEN * np.quantile(spreads, 0.1))


def _spreads(samples: Floats) -> Floats:
    """Each column's standard deviation; for a constant column, the largest of the others."""
    spreads = samples.std(axis=0, dtype=np.float64)
    return np.where(np.ptp(samples, axis=0) > 0, spreads, spreads.max() or 1.0)
