"""Descriptors that turn pictures of pedestrians and aligned faces into feature vectors."""

try:
    import cv2  # noqa: F401
except ImportError as error:
    raise ImportError(
        f'pvcore.images needs OpenCV ({error}); install it with: pip install ".[images]"'
    ) from error

from ._descriptors import DESCRIPTORS, describe
from ._extract import PictureFeatures, extract

__all__ = ["DESCRIPTORS", "PictureFeatures", "describe", "extract"]
