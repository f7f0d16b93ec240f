"""Finding and reading picture files, and bringing pixels to 8-bit BGR."""

import io
import os
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps, UnidentifiedImageError

from ._arrays import Array

# The last few may be beyond the installed Pillow: better an error than a picture silently left out.
SUFFIXES = frozenset(
    {".bmp", ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".jp2"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".gif", ".avif", ".heic", ".heif"}
)
# Whatever a file's name, only these decoders see it. Some of Pillow's others start programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "GIF", "AVIF")


def find_pictures(folder: str | os.PathLike[str]) -> list[str]:
    """List the pictures that `extract` would describe.

    Parameters
    ----------
    folder : path

    Returns
    -------
    list of str
        Sorted POSIX paths, relative to the folder, of the pictures that are not hidden.
    """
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


def read_picture(path: str | os.PathLike[str]) -> Array:
    """Decode a picture file as Pillow does, turned as its EXIF orientation says.

    Parameters
    ----------
    path : path

    Returns
    -------
    uint8 array of shape (height, width, 3)
        In OpenCV's BGR order.
    """
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(error.strerror) from error
    if not content:
        raise ValueError("the file is empty")
    try:
        pixels = _decode(content)
    except Exception as error:  # For damaged files the decoders raise a dozen types.
        raise ValueError("damaged, or not in a format that Pillow reads") from error
    return as_bgr(pixels)


def _decode(content: bytes) -> Array:
    try:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content), formats=_FORMATS))
    except UnidentifiedImageError:
        if not content.startswith((b"II", b"MM")):
            raise
        # Pillow has no mode for a TIFF with several floating-point channels.
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise
        return pixels
    if picture.mode == "F":
        return np.asarray(picture)
    if picture.mode.startswith("I"):  # Deep grey, which Pillow would clip to 255 and not scale.
        return np.asarray(picture).astype(np.uint16)
    return np.asarray(picture.convert("RGBA"))[..., 2::-1]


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
