"""Local maximal occurrence of colours and textures, after Liao, Hu, Zhu and Li (2015)."""

import cv2
import numpy as np

from ._arrays import PEDESTRIAN_SIZE, Array, resized, unit_length, windows

WINDOW = 10
STRIDE = 5
N_SCALES = 3
N_COLOURS = 8**3
N_PATTERNS = 3**4
SILTP_RADII = (3, 5)
SILTP_TOLERANCE = 0.3
RETINEX_SIGMAS = (5, 20)
RETINEX_CLIP = 2.5  # standard deviations


def lomo(picture: Array) -> Array:
    """Colour, colour after Retinex and texture, each as log(1 + count) at unit length."""
    picture = resized(picture, PEDESTRIAN_SIZE)
    parts = [_colour(picture), _colour(retinex(picture)), _texture(picture)]
    return np.concatenate([unit_length(np.log1p(counts)) for counts in parts])


def retinex(picture: Array) -> Array:
    """Discount the lighting: each channel's log ratio to its surroundings, stretched to 8 bits."""
    light = picture.astype(np.float32) + 1
    surroundings = [np.log(cv2.GaussianBlur(light, (0, 0), sigma)) for sigma in RETINEX_SIGMAS]
    ratio = np.log(light) - np.mean(surroundings, axis=0)
    # The floor keeps rounding noise in a flat channel from being stretched into colours.
    deviation = np.maximum(ratio.std(axis=(0, 1)), 0.01)
    standard = (ratio - ratio.mean(axis=(0, 1))) / deviation
    stretched: Array = np.clip(127.5 * (1 + standard / RETINEX_CLIP), 0, 255).astype(np.uint8)
    return stretched


def siltp_codes(grey: Array, radius: int) -> Array:
    """One base-3 digit for each of four neighbours: alike, brighter or darker by the tolerance."""
    padded = np.pad(grey, radius, mode="edge")
    height, width = grey.shape
    brighter, darker = grey * (1 + SILTP_TOLERANCE), grey * (1 - SILTP_TOLERANCE)
    codes = np.zeros(grey.shape, np.intp)
    for top, left in (radius, 2 * radius), (0, radius), (radius, 0), (2 * radius, radius):
        neighbour = padded[top : top + height, left : left + width]
        codes = 3 * codes + (neighbour > brighter) + 2 * (neighbour < darker)
    return codes


def row_maxima(codes: Array, n_codes: int) -> Array:
    """Each code's largest count in any window of a row, which a turn of the body changes little."""
    grid = windows(codes, WINDOW, STRIDE)
    n_rows, n_columns = grid.shape[:2]
    first_bin = n_codes * np.arange(n_rows * n_columns).reshape(n_rows, n_columns, 1, 1)
    counts = np.bincount((grid + first_bin).ravel(), minlength=n_rows * n_columns * n_codes)
    maxima: Array = counts.reshape(n_rows, n_columns, n_codes).max(axis=1)
    return maxima.ravel()


def _colour(picture: Array) -> Array:
    maxima = []
    for level in _pyramid(picture):
        hsv = cv2.cvtColor(level, cv2.COLOR_BGR2HSV_FULL) // 32
        maxima.append(row_maxima(hsv @ np.array([64, 8, 1]), N_COLOURS))
    return np.concatenate(maxima)


def _texture(picture: Array) -> Array:
    levels = _pyramid(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    codes = [siltp_codes(level, radius) for radius in SILTP_RADII for level in levels]
    return np.concatenate([row_maxima(level, N_PATTERNS) for level in codes])


def _pyramid(picture: Array) -> list[Array]:
    width, height = PEDESTRIAN_SIZE
    return [resized(picture, (width >> scale, height >> scale)) for scale in range(N_SCALES)]
