"""Finding and reading picture files, and bringing pixels to 8-bit BGR."""

import os
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array

# The last few may be beyond the installed OpenCV: better an error than a picture silently left out.
SUFFIXES = frozenset(
    {".bmp", ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".jp2"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".gif", ".avif", ".heic", ".heif"}
)


def find_pictures(folder: Path) -> list[str]:
    """Sorted POSIX paths, relative to the folder, of the pictures that are not hidden."""
    names = []
    for parent, folders, files in os.walk(folder, onerror=_refuse_folder, followlinks=True):
        here = Path(parent)
        ancestors = {path.resolve() for path in (here, *here.parents)}
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and (here / name).resolve() not in ancestors  # link loops
        ]
        names += [
            (here / name).relative_to(folder).as_posix()
            for name in files
            if not name.startswith(".") and Path(name).suffix.lower() in SUFFIXES
        ]
    return sorted(names)


def read_picture(path: Path) -> Array:
    """Decode a file to 8-bit BGR, turned as its EXIF orientation says."""
    try:
        # cv2.imread cannot open non-ASCII paths on Windows.
        content = np.frombuffer(path.read_bytes(), np.uint8)
    except OSError as error:
        raise ValueError(error.strerror) from error
    if content.size == 0:
        raise ValueError("the file is empty")
    try:
        pixels = cv2.imdecode(content, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ValueError("damaged, or not in a format that OpenCV reads")
    return as_bgr(pixels)


def as_bgr(image: ArrayLike) -> Array:
    """Convert grey or BGR pixels, with or without alpha, to contiguous 8-bit BGR."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or pixels.size == 0 or np.atleast_3d(pixels).shape[2] > 4:
        raise ValueError(
            "a picture must be an array of shape (height, width) or (height, width, 1 to 4 "
            f"channels), got shape {pixels.shape}"
        )
    pixels = np.atleast_3d(pixels)
    colour = pixels[..., :3] if pixels.shape[2] >= 3 else np.repeat(pixels[..., :1], 3, axis=2)
    return np.ascontiguousarray(_as_bytes(colour))


def _as_bytes(pixels: Array) -> Array:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "u" and pixels.dtype.itemsize == 2:
        pixels = pixels / 65535
    elif pixels.dtype.kind != "f":
        raise ValueError(f"pixels must be uint8, uint16 or floating point, got {pixels.dtype}")
    levels: Array = np.rint(pixels * 255.0)
    if not (levels.min() >= 0 and levels.max() <= 255):  # also catches NaN
        raise ValueError(
            f"floating-point pixels must lie within [0, 1], got {pixels.min()} to {pixels.max()}"
        )
    return levels.astype(np.uint8)


def _refuse_folder(error: OSError) -> None:
    raise ValueError(f"cannot list the folder {error.filename}: {error.strerror}") from error
