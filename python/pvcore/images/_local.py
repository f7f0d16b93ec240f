"""Many small descriptors from all over a face, with their places."""

from collections.abc import Iterator

import cv2
import numpy as np

from ._arrays import Array, grey_face, orientation_maps
from ._dense_sift import BLUR, CLIP

FACE = (slice(45, 205), slice(62, 188))  # the head, with a little background
FACE_CELLS = (4, 6, 9, 13)  # pixels; a descriptor spans 4 x 4 cells
FACE_STRIDE = 4  # pixels


def face_sift(picture: Array) -> Iterator[tuple[Array, Array]]:
    """Upright RootSIFT, scale by scale: rows of 128 values, and their y and x within +-1/2."""
    face = grey_face(picture)[FACE].astype(np.float32)
    return (_sift_grid(face, cell) for cell in FACE_CELLS)


def _sift_grid(face: Array, cell: int) -> tuple[Array, Array]:
    maps = orientation_maps(cv2.GaussianBlur(face, (0, 0), BLUR * cell), 8)
    tent = np.bartlett(2 * cell + 1).astype(np.float32)
    cells: Array = cv2.sepFilter2D(maps, -1, tent, tent)  # a cell around every pixel
    tops, lefts = (np.arange(cell // 2, n - 7 * cell // 2, FACE_STRIDE) for n in face.shape)
    steps = cell * np.arange(4)
    rows, columns = (tops[:, None] + steps)[:, None, :, None], (lefts[:, None] + steps)[:, None]
    histograms = cells.reshape(-1, 8).take(rows * face.shape[1] + columns, axis=0).reshape(-1, 128)
    # As in `dense_sift`, but in place: there are fifty times as many.
    lengths = np.sqrt(np.einsum("ij,ij->i", histograms, histograms))
    np.minimum(histograms, CLIP * lengths[:, None], out=histograms)
    histograms /= np.maximum(histograms.sum(axis=1, keepdims=True), 1e-12)
    centres = np.stack(np.meshgrid(tops, lefts, indexing="ij"), axis=-1).reshape(-1, 2) + 1.5 * cell
    return np.sqrt(histograms, out=histograms), (centres / face.shape - 0.5).astype(np.float32)
