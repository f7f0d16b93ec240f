"""Histograms of uniform local binary patterns over an aligned face, at several scales."""

import cv2
import numpy as np

from ._arrays import Array, Region, grey_face, pool_cells, unit_length

FACE = (slice(64, 192), slice(77, 173))
HEAD = (slice(28, 220), slice(53, 197))  # with hair, ears and neck
# The radius of the pattern and the side of a cell, in pixels.
FACE_SCALES = ((1, 16), (3, 8))
HEAD_SCALES = ((2, 16), (4, 16), (6, 24))
BLUR = 0.4  # of the radius
N_BINS = 59
TILE = 4  # pixels; counting in tiles before pooling into cells saves most of the time


def _uniform_bins() -> Array:
    """A bin for each pattern that changes at most twice around its circle; one for the rest."""
    changes = [(code ^ (code >> 1 | (code & 1) << 7)).bit_count() for code in range(256)]
    uniform = np.array(changes) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, N_BINS - 1)


UNIFORM_BINS = _uniform_bins()


def face_lbp(picture: Array) -> Array:
    """Fine patterns of the face alone."""
    return _lbp(picture, FACE, FACE_SCALES)


def head_lbp(picture: Array) -> Array:
    """Coarser patterns of the whole head."""
    return _lbp(picture, HEAD, HEAD_SCALES)


def _lbp(picture: Array, region: Region, scales: tuple[tuple[int, int], ...]) -> Array:
    """Square roots of the cells' histograms, scale by scale and row by row; unit length overall."""
    grey = grey_face(picture).astype(np.float32)
    histograms = []
    for radius, cell in scales:
        counts = _tile_counts(UNIFORM_BINS[_patterns(grey, region, radius)])
        histograms.append(unit_length(np.sqrt(pool_cells(counts, cell // TILE))).ravel())
    return unit_length(np.concatenate(histograms))


def _tile_counts(bins: Array) -> Array:
    height, width = (length // TILE for length in bins.shape)
    first_bin = N_BINS * np.arange(height * width).reshape(height, 1, width, 1)
    indices = first_bin + bins.reshape(height, TILE, width, TILE)
    counts = np.bincount(indices.ravel(), minlength=height * width * N_BINS)
    return counts.reshape(height, width, N_BINS).astype(np.float32)


def _patterns(grey: Array, region: Region, radius: int) -> Array:
    """For each pixel of the region, one bit for each of eight neighbours: is it brighter?"""
    blurred = cv2.GaussianBlur(grey, (0, 0), BLUR * radius)
    rows, columns = region
    threshold = blurred[region] + 1e-3  # rounding must not decide between equal pixels
    codes = np.zeros(threshold.shape, np.uint8)
    for angle in np.arange(8) * np.pi / 4:
        dy, dx = round(radius * np.sin(angle)), round(radius * np.cos(angle))
        neighbour = blurred[
            rows.start + dy : rows.stop + dy, columns.start + dx : columns.stop + dx
        ]
        codes = 2 * codes + (neighbour > threshold)
    return codes
