"""The descriptors by name."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array
from ._dense_sift import dense_sift
from ._fisher import FisherVectors
from ._gog import gog
from ._lbp import face_lbp, head_lbp
from ._lomo import lomo
from ._pictures import as_bgr
from ._point_sift import point_sift

_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "lomo": lomo,
    "gog": gog,
    "point-sift": point_sift,
    "dense-sift": dense_sift,
    "face-lbp": face_lbp,
    "head-lbp": head_lbp,
}

DESCRIPTORS = tuple(_FUNCTIONS)


def describe(image: ArrayLike, descriptor: str | FisherVectors = "lomo") -> NDArray[np.float32]:
    """Return the feature vector of one picture.

    Parameters
    ----------
    image : array of shape (height, width) or (height, width, channels)
        Grey, BGR or BGRA, of any size: uint8, uint16, or floating point within [0, 1].
    descriptor : str or FisherVectors
        "lomo" or "gog" for a pedestrian; "point-sift", "dense-sift", "face-lbp", "head-lbp" or
        a fitted `FisherVectors` for an aligned face.

    Returns
    -------
    float32 array of shape (n_features,)
    """
    if isinstance(descriptor, FisherVectors):
        return descriptor(as_bgr(image))
    if descriptor not in DESCRIPTORS:
        raise ValueError(f"unknown descriptor {descriptor!r}; choose from {', '.join(DESCRIPTORS)}")
    return _FUNCTIONS[descriptor](as_bgr(image)).astype(np.float32)
