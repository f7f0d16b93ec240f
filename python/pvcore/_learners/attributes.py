"""Per-image privileged features from attributes that are known per person."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.linear_model import Ridge
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._base.arrays import Doubles, Floats, as_labels, column_names
from .._base.parameters import flag, with_parameters
from .._base.runtime import running
from .._data.checks import as_samples
from ..model_selection import IdentityKFold

_RIDGE = 0.1  # Of the mean eigenvalue of the features' scatter, so that their unit does not matter.


@with_parameters
class AttributeDetectors(BaseEstimator):  # type: ignore[misc]
    """Detectors whose outputs serve as the privileged features of `ERMMLPlus`.

    Attributes given per person are equal on every same pair, so they cannot tell a hard pair from
    an easy one. A detector's outputs differ from image to image. `fit_transform` takes each
    person's outputs from detectors that never saw that person, since a detector recalls its own
    training labels too well.

    Parameters
    ----------
    estimator : scikit-learn regressor or classifier, optional
        A classifier needs attributes of two values; its output is `predict_proba`, or else
        `decision_function`, or else `predict`. The default is ridge regression, with a tenth of
        the mean eigenvalue of the features' scatter matrix as its penalty.
    n_splits : int
        Number of folds of identities.
    scale : bool
        Centre the outputs, and give them the total variance of the features.
    random_state : int, RandomState or None
        Seeds the folds.

    Attributes
    ----------
    scale_ : float
        The factor on the outputs.
    n_features_in_ : int
    """

    __module__ = "pvcore"

    estimator: Any = None
    n_splits: int = 5
    _: KW_ONLY
    scale: bool = True
    random_state: int | np.random.RandomState | None = 0

    def fit(
        self, X: ArrayLike, attributes: ArrayLike, identities: ArrayLike
    ) -> "AttributeDetectors":
        """Fit detectors for `transform`.

        Parameters
        ----------
        X, attributes, identities
            As for `fit_transform`.

        Returns
        -------
        self
        """
        self.fit_transform(X, attributes, identities)
        return self

    def fit_transform(self, X: ArrayLike, attributes: ArrayLike, identities: ArrayLike) -> Doubles:
        """Cross-fitted outputs, of the shape of `attributes`. Give training identities only.

        Parameters
        ----------
        X : array of shape (m, d)
        attributes : array of shape (m, k)
            The attributes of the person in each sample.
        identities : array of shape (m,)

        Returns
        -------
        array of shape (m, k)
        """
        samples = as_samples(X).astype(np.float64, copy=False)
        targets = as_samples(attributes, "attributes").astype(np.float64, copy=False)
        if len(targets) != len(samples):
            raise ValueError(f"attributes has {len(targets)} rows, but X has {len(samples)}")
        people = as_labels(identities, "identities", len(samples))
        folds = IdentityKFold(self.n_splits, shuffle=True, random_state=self.random_state)
        splits = list(folds.split(samples, people))
        estimator, radius = self.estimator, _core.dispersion_of(samples)[1]
        if estimator is None:
            estimator = Ridge(alpha=_RIDGE * len(samples) * radius**2 / samples.shape[1] or 1.0)
        elif is_classifier(estimator):
            targets = _binary(targets)

        outputs = np.empty(targets.shape)
        for train, test in splits:
            outputs[test] = Detectors(estimator, samples[train], targets[train])(samples[test])
        self._mean, self.scale_ = np.zeros(targets.shape[1]), 1.0
        mean, own_radius = _core.dispersion_of(outputs)
        if flag(self.scale, "scale") and own_radius > 0:
            self._mean, self.scale_ = mean, radius / own_radius
        self._detectors = Detectors(estimator, samples, targets)
        self._columns = column_names(X)
        self.n_features_in_ = samples.shape[1]
        return self._scaled(outputs)

    def transform(self, X: ArrayLike) -> Doubles:
        """The outputs for new people, from detectors fitted on all the training samples.

        Parameters
        ----------
        X : array of shape (n, d)

        Returns
        -------
        array of shape (n, k)
        """
        check_is_fitted(self)
        samples = as_samples(X, "X", self.n_features_in_, self._columns)
        return self._scaled(self._detectors(samples))

    def _scaled(self, outputs: Doubles) -> Doubles:
        factors = np.diag(np.full(len(self._mean), self.scale_))
        scaling = _core.FeatureMap([_core.Centre(self._mean), _core.Projection(factors)])
        with running() as execution:
            return scaling.transform(outputs, execution)


class Detectors:
    """A fitted copy of the estimator for each attribute that varies, or one for them all."""

    def __init__(self, estimator: Any, samples: Floats, targets: Floats) -> None:
        self._constants = targets[0].copy()
        if is_classifier(estimator) and _output_method(estimator) == "decision_function":
            self._constants = 2 * self._constants - 1  # On the margin.
        varying = np.flatnonzero(np.ptp(targets, axis=0))
        joint = not is_classifier(estimator) and get_tags(estimator).target_tags.multi_output
        groups: list[Any] = [varying] if joint and len(varying) > 1 else list(varying)
        self._fitted = [
            (group, clone(estimator).fit(samples, targets[:, group])) for group in groups
        ]

    def __call__(self, samples: Floats) -> Doubles:
        outputs: Doubles = np.tile(self._constants, (len(samples), 1))
        for group, detector in self._fitted:
            method = _output_method(detector)
            output = getattr(detector, method)(samples)
            outputs[:, group] = output[:, 1] if method == "predict_proba" else output
        return outputs


def _output_method(estimator: Any) -> str:
    methods = ("predict_proba", "decision_function")
    return next((method for method in methods if hasattr(estimator, method)), "predict")


def _binary(targets: NDArray[Any]) -> Doubles:
    """1 for the greater value of each attribute, and 0 for the other."""
    high, low = targets == targets.max(axis=0), targets == targets.min(axis=0)
    if not (high | low).all():
        raise ValueError(
            f"Column {np.argmin((high | low).all(axis=0))} of attributes has more than two "
            "values: use a regressor, or give each value a column"
        )
    return np.asarray(high, np.float64)
