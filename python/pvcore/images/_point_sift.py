"""RootSIFT at the places where an aligned face has its eyes, nose and mouth."""

import cv2
import numpy as np

from ._arrays import Array, grey_face, unit_length

# (x, y) in the 250 x 250 frame, symmetric about x = 124.5.
POINTS = (
    *((x, 112) for x in (94, 114, 135, 155)),  # corners of the eyes
    (112, 139),  # nostril
    (124.5, 142),  # tip of the nose
    (137, 139),  # nostril
    *((x, 158) for x in (106, 143)),  # corners of the mouth
)
WIDTHS = (16, 32, 48)  # pixels spanned by a descriptor
TOP, LEFT = 72, 54  # no descriptor reaches these margins, so OpenCV need not blur them


def point_sift(picture: Array) -> Array:
    """Upright SIFT descriptors, point by point and scale by scale; unit length overall."""
    face = grey_face(picture)[TOP:-LEFT, LEFT:-LEFT]
    # OpenCV's descriptor is 6 times as wide as its key point.
    points = [cv2.KeyPoint(x - LEFT, y - TOP, width / 6, 0) for x, y in POINTS for width in WIDTHS]
    _, histograms = cv2.SIFT.create(nOctaveLayers=1).compute(face, points)
    return unit_length(unit_length(np.sqrt(histograms)).ravel())
