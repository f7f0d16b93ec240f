"""RootSIFT on a regular grid over an aligned face, at several scales."""

import cv2
import numpy as np

from ._arrays import Array, grey_face, orientation_maps, pool_cells, unit_length

FACE = (slice(56, 200), slice(77, 173))  # hairline to chin and cheek to cheek
CELLS = (6, 8, 12)  # pixels; a descriptor spans 4 x 4 cells
BLUR = 1 / 6  # of the cell's side
STRIDE = 2  # cells
CLIP = 0.2


def dense_sift(picture: Array) -> Array:
    """Upright SIFT descriptors, scale by scale and row by row; unit length overall."""
    face = grey_face(picture)[FACE].astype(np.float32)
    return unit_length(np.concatenate([_descriptors(face, cell).ravel() for cell in CELLS]))


def _descriptors(face: Array, cell: int) -> Array:
    # Neighbouring descriptors share cells, so pooling once is far cheaper than OpenCV's SIFT.
    blurred = cv2.GaussianBlur(face, (0, 0), BLUR * cell)
    cells = pool_cells(orientation_maps(blurred, 8), cell)
    tops, lefts = (range(0, n - 3, STRIDE) for n in cells.shape[:2])
    histograms = np.array([cells[y : y + 4, x : x + 4].ravel() for y in tops for x in lefts])
    # Clipping limits the say of a few strong edges; roots turn cosine into Hellinger's kernel.
    return unit_length(np.sqrt(np.minimum(unit_length(histograms), CLIP)))
