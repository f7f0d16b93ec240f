"""Fisher vectors of dense SIFT (Simonyan, Parkhi, Vedaldi and Zisserman, BMVC 2013)."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._base.parameters import integer
from ._arrays import Array, unit_length
from ._local import face_sift
from ._pictures import as_bgr

_WIDTH = 64  # Principal components of SIFT, as in the paper. They make the variances diagonal.
_POINTS_PER_GAUSSIAN = 400  # Enough for a variance to within a tenth.
_STEPS = 20  # Of EM. The likelihood has all but stopped rising by then.
# Of a variance. Flat patches are all alike, and would otherwise get a Gaussian of no width.
_VARIANCE_FLOOR = 1e-4
_LEAST_LOG = -40  # Of a posterior. Smaller ones would be subnormal numbers, which are very slow.


class FisherVectors(BaseEstimator):  # type: ignore[misc]
    """A descriptor of aligned faces, which says how their dense SIFT departs from a mixture.

    Unlike the other descriptors it is learned, though without labels. To measure accuracy, fit it
    on no picture of a test person. Once fitted, `describe` and `extract` take it like a name.

    Parameters
    ----------
    n_gaussians : int
        The size of the mixture. Each gives 132 features.
    random_state : int, RandomState or None

    Examples
    --------
    >>> import numpy as np
    >>> from pvcore.images import FisherVectors, describe
    >>> faces = np.random.default_rng(0).random((3, 250, 250))
    >>> describe(faces[0], FisherVectors(n_gaussians=4).fit(faces)).shape
    (528,)
    """

    def __init__(self, n_gaussians: int = 256, random_state: Any = 0) -> None:
        self.n_gaussians = n_gaussians
        self.random_state = random_state

    def fit(self, pictures: Iterable[ArrayLike], y: Any = None) -> "FisherVectors":
        """Fit the mixture.

        Parameters
        ----------
        pictures : arrays, as `describe` takes them
            A few hundred are enough.
        y : ignored

        Returns
        -------
        self
        """
        count, rng = integer(self.n_gaussians, "n_gaussians"), check_random_state(self.random_state)
        if not (pictures := list(pictures)):
            raise ValueError("FisherVectors needs at least one picture to fit")
        each = -(-_POINTS_PER_GAUSSIAN * count // len(pictures))
        points = np.vstack([_some_points(as_bgr(picture), each, rng) for picture in pictures])
        sift, places = np.hsplit(points, [-2])
        if not sift.any():
            raise ValueError("The pictures are blank, so no mixture can be fitted to them")
        self._axes = PCA(_WIDTH, svd_solver="covariance_eigh").fit(sift).components_
        mixture = GaussianMixture(
            count,
            covariance_type="diag",
            reg_covar=_VARIANCE_FLOOR,
            max_iter=_STEPS,
            init_params="random_from_data",
            random_state=rng,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            mixture.fit(np.hstack([sift @ self._axes.T, places]))
        order = np.argsort(mixture.means_[:, -2])  # So adjacent features describe a band of a face.
        self.weights_, self.means_, self.variances_ = (
            part[order].astype(np.float32)
            for part in (mixture.weights_, mixture.means_, mixture.covariances_)
        )
        return self

    def __call__(self, picture: Array) -> NDArray[np.float32]:
        """For each Gaussian, the mean of (x - m) / s and of ((x - m)^2 / s^2 - 1) / sqrt(2) under
        its posterior, over the root of its weight. Then signed roots, and unit length."""
        check_is_fitted(self)
        means, variances = self.means_, self.variances_
        constant = np.log(self.weights_) - (means**2 / variances + np.log(variances)).sum(1) / 2
        log_density = np.column_stack([means / variances, -0.5 / variances, constant])
        moments = np.zeros_like(log_density)  # Both have a column for each of x, x^2 and 1.
        for sift, places in face_sift(picture):  # A scale at a time stays in the cache.
            x = np.hstack([sift @ self._axes.T, places])
            powers = np.hstack([x, x * x, np.ones((len(x), 1), np.float32)])
            posteriors = log_density @ powers.T
            posteriors -= posteriors.max(axis=0)
            np.exp(np.maximum(posteriors, _LEAST_LOG, out=posteriors), out=posteriors)
            powers /= posteriors.sum(axis=0)[:, None]
            moments += posteriors @ powers
        first, second, mass = np.hsplit(moments, [means.shape[1], -1])
        shifts = (first - mass * means) / np.sqrt(variances)
        spreads = ((second - 2 * first * means + mass * means**2) / variances - mass) * 0.5**0.5
        vector = (np.hstack([shifts, spreads]) / np.sqrt(self.weights_)[:, None]).ravel()
        return unit_length(np.sign(vector) * np.sqrt(np.abs(vector)))


def _some_points(picture: Array, count: int, rng: np.random.RandomState) -> Array:
    points = np.vstack([np.hstack(scale) for scale in face_sift(picture)])
    return points[rng.permutation(len(points))[:count]]
