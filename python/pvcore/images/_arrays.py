"""Array types and operations that several descriptors share."""

from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]
Region = tuple[slice, slice]  # rows, columns

PEDESTRIAN_SIZE = (48, 128)  # width, height
FACE_SIZE = (250, 250)


def resized(picture: Array, size: tuple[int, int]) -> Array:
    """Stretch to (width, height), averaging over areas when shrinking so that nothing aliases."""
    shrinking = picture.shape[1] >= size[0] and picture.shape[0] >= size[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=method)


def grey_face(picture: Array) -> Array:
    """The 8-bit grey picture of FACE_SIZE that all face descriptors start from."""
    return resized(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), FACE_SIZE)


def unit_length(vectors: Array) -> Array:
    """Scale along the last axis to unit length; zero vectors stay zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Array = vectors / np.maximum(lengths, 1e-12)
    return scaled


def windows(pixels: Array, side: int, stride: int) -> Array:
    """A view of the square windows on a grid: (rows, columns, [channels,] side, side)."""
    view: Array = sliding_window_view(pixels, (side, side, *pixels.shape[2:]))[::stride, ::stride]
    return view if pixels.ndim == 2 else np.moveaxis(view[:, :, 0], -1, 2)


def orientation_maps(grey: Array, n_bins: int) -> Array:
    """Gradient magnitude shared between the two nearest of n_bins directions: (h, w, n_bins)."""
    dy, dx = np.gradient(grey)
    magnitude = np.sqrt(dx * dx + dy * dy).ravel()
    position = np.arctan2(dy, dx).ravel() * (n_bins / (2 * np.pi))
    lower = np.floor(position)
    upper_share = magnitude * (position - lower)
    bins = lower.astype(np.intp)
    first_bin = np.arange(grey.size) * n_bins
    maps = np.zeros(grey.size * n_bins, grey.dtype)
    maps[first_bin + bins % n_bins] = magnitude - upper_share
    maps[first_bin + (bins + 1) % n_bins] = upper_share
    return maps.reshape(*grey.shape, n_bins)


def pool_cells(maps: Array, cell: int) -> Array:
    """Sum (h, w, bins) maps over square cells, each pixel shared bilinearly between cells."""
    height, width, n_bins = maps.shape
    rows = _cell_weights(height, cell) @ maps.reshape(height, -1)
    cells: Array = _cell_weights(width, cell) @ rows.reshape(-1, width, n_bins)
    return cells


def _cell_weights(length: int, cell: int) -> Array:
    positions = (np.arange(length) + 0.5) / cell
    centres = np.arange(length // cell)[:, None] + 0.5
    weights: Array = np.maximum(1 - np.abs(positions - centres), 0).astype(np.float32)
    return weights
