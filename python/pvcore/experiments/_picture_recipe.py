"""The model for described pictures: PLDA on each descriptor, with the scores added up."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from .. import PLDA, Model, Pairs, Whitener, fuse

WHITENING_RIDGE = 0.1
PLDA_RIDGE = 4.0  # Over the number of components, since the samples have unit length.
# PCA costs the cube of the smaller of rows and columns. Where both are many, bands of adjacent
# columns, which for a face are bands of the picture, are far cheaper and as accurate.
BAND_WIDTH = 1800
BAND_COMPONENTS = 200


def fit_fused(X: Any, y: Any, blocks: Mapping[str, slice], *, cameras: Any = None) -> Model:
    """Scores are log-likelihood ratios, so they share a scale and are added without weights."""
    parts: list[tuple[slice, int | None]]
    if len(X) <= BAND_WIDTH:
        parts = [(block, None) for block in blocks.values()]
    else:
        parts = [(band, BAND_COMPONENTS) for block in blocks.values() for band in _bands(block)]
    models = [_fit_part(X, y, cameras, columns, size) for columns, size in parts]
    return fuse(models, columns=[columns for columns, _ in parts])


def _bands(block: slice) -> list[slice]:
    count = -(-(block.stop - block.start) // BAND_WIDTH)
    edges = np.linspace(block.start, block.stop, count + 1).astype(int).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _fit_part(X: Any, y: Any, cameras: Any, columns: slice, n_components: int | None) -> Any:
    # As Whitener(columns=columns) would, but without checking all the other columns each time.
    part = Pairs(X.X[:, columns].copy(), X.index) if isinstance(X, Pairs) else X[:, columns].copy()
    whitener = Whitener(n_components, whiten="within", ridge=WHITENING_RIDGE)
    whitened = whitener.fit(part, y, cameras=cameras).transform(part)
    plda = PLDA(ridge=PLDA_RIDGE / whitened.shape[-1]).fit(whitened, y, cameras=cameras)
    return make_pipeline(whitener, plda)
