"""Gaussians of patch Gaussians, after Matsukawa, Okabe, Suzuki and Sato (2016)."""

import cv2
import numpy as np

from ._arrays import PEDESTRIAN_SIZE, Array, orientation_maps, resized, windows

PATCH = 5
STRIDE = 2
STRIP_HEIGHT = 32
STRIP_STRIDE = 16
RIDGE = 1e-3  # as a share of a covariance's trace
SMALLEST_TRACE = 0.01  # so that a flat patch has a ridge too
# These bring a patch's correlations and means to about the range of its log variances.
CORRELATION_WEIGHT = 2
MEAN_WEIGHT = 8


def gog(picture: Array) -> Array:
    """The Gaussians of seven overlapping horizontal strips, in each of four colour spaces."""
    picture = resized(picture, PEDESTRIAN_SIZE).astype(np.float32) / 255
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    rows, columns = np.mgrid[: len(grey), : grey.shape[1]]
    shape = np.dstack([rows / len(grey), 2 * orientation_maps(grey, 4)])
    weights = _strip_weights(_patch_centres(rows), _patch_centres(columns))
    strips = []
    for colour in _colour_spaces(picture):
        patches = _patch_gaussians(np.dstack([shape, colour]))
        strips.append(_strip_gaussians(patches, weights).ravel())
    return np.concatenate(strips)


def embed_gaussians(means: Array, covariances: Array) -> Array:
    """Map Gaussians to vectors whose Euclidean distance is the log-Euclidean one.

    N(m, S) becomes the upper triangle of log P, where P = [[S + m m', m], [m', 1]] is scaled
    to determinant 1. Entries off the diagonal occur twice in log P, so they weigh sqrt(2).
    """
    n, d = means.shape
    extended = np.column_stack([means, np.ones(n)])
    moments = extended[:, :, None] * extended[:, None, :]
    ridges = _ridge(np.trace(covariances, axis1=1, axis2=2))
    moments[:, :d, :d] += covariances + ridges[:, None, None] * np.eye(d)
    values, vectors = np.linalg.eigh(moments)
    logs = np.log(values)
    logs -= logs.mean(axis=1, keepdims=True)
    logarithms = (vectors * logs[:, None, :]) @ vectors.transpose(0, 2, 1)
    row, column = np.triu_indices(d + 1)
    embedded: Array = logarithms[:, row, column] * np.where(row == column, 1, np.sqrt(2))
    return embedded


def _colour_spaces(picture: Array) -> list[Array]:
    """RGB, Lab, HSV and normalised red and green, each channel within [0, 1]."""
    lab = (cv2.cvtColor(picture, cv2.COLOR_BGR2Lab) + np.array([0, 128, 128])) / (100, 255, 255)
    hsv = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV) / np.array([360, 1, 1])
    lit = picture + 1 / 255  # makes black a neutral grey rather than 0 / 0
    return [picture, lab, hsv, lit[..., 1:] / lit.sum(axis=2, keepdims=True)]


def _patch_centres(coordinates: Array) -> Array:
    return windows(coordinates, PATCH, STRIDE)[..., PATCH // 2, PATCH // 2].ravel()


def _patch_gaussians(pixels: Array) -> Array:
    """Each patch's Gaussian in log-Cholesky coordinates.

    These are the log conditional variances, the Cholesky factor of the correlations below its
    diagonal, and the means. The authors take a matrix logarithm here too, but an
    eigendecomposition for each patch would take several times as long as all the rest.
    """
    # With the patches along the last axis, each step is one long vector operation. That is far
    # quicker than calling LAPACK for each small matrix.
    grids = windows(pixels.astype(np.float32), PATCH, STRIDE).transpose(2, 3, 4, 0, 1)
    patches = grids.reshape(len(grids), PATCH**2, -1)
    means = patches.mean(axis=1)
    patches -= means[:, None]
    variances = np.einsum("cip,cip->cp", patches, patches) / (PATCH**2 - 1)
    ridge = _ridge(variances.sum(axis=0))
    factor = np.zeros((len(means), *means.shape), np.float32)
    for j in range(len(means)):
        remainder = np.einsum("cip,ip->cp", patches[j:], patches[j]) / (PATCH**2 - 1)
        remainder[0] += ridge
        remainder -= np.einsum("ckp,kp->cp", factor[j:, :j], factor[j, :j])
        factor[j:, j] = remainder / np.sqrt(remainder[0])
    row, column = np.tril_indices(len(means), -1)
    log_variances = 2 * np.log(factor.diagonal().T)
    correlations = factor[row, column] / np.sqrt(variances + ridge)[row]
    parts = [log_variances, CORRELATION_WEIGHT * correlations, MEAN_WEIGHT * means]
    return np.concatenate(parts).T.astype(np.float64, order="C")


def _ridge(traces: Array) -> Array:
    ridge: Array = RIDGE * np.maximum(traces, SMALLEST_TRACE)
    return ridge


def _strip_weights(rows: Array, columns: Array) -> Array:
    """(strips, patches) weights that fall off towards the sides, where the background is."""
    width, height = PEDESTRIAN_SIZE
    tops = np.arange(0, height - STRIP_HEIGHT + 1, STRIP_STRIDE)[:, None]
    inside = (tops <= rows) & (rows < tops + STRIP_HEIGHT)
    weights = inside * np.exp(-0.5 * ((columns - (width - 1) / 2) / (width / 4)) ** 2)
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _strip_gaussians(patches: Array, weights: Array) -> Array:
    means = weights @ patches
    covariances = []
    for mean, shares in zip(means, weights, strict=True):
        inside = shares > 0
        weighted = (patches[inside] - mean) * np.sqrt(shares[inside, None])
        covariances.append(weighted.T @ weighted)
    return embed_gaussians(means, np.array(covariances))
