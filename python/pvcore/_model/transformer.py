"""Estimators that map samples to a new space."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, Floats, as_numbers
from .._base.scikit_learn import NamedTransformerMixin
from .._data.checks import as_pairs, as_samples
from .._data.pairs import Pairs
from .estimator import Estimator
from .input_checks import check_served, check_served_pairs


class _TableTransformer(NamedTransformerMixin, Estimator):
    """scikit-learn wraps what this returns in a data frame, if `set_output` asks for one."""

    def _feature_map(self) -> _core.FeatureMap:
        return self._model.terms[0].map

    @property
    def _n_features_out(self) -> int:
        return self._feature_map().output_width(self.n_features_in_)

    def transform(self, X: ArrayLike) -> Any:
        samples = as_samples(X, "X", self.n_features_in_, self._columns_for(X))
        check_served(self._model, samples, "X")
        return self._mapped(samples)

    def _mapped(self, samples: Floats) -> Doubles:
        feature_map = self._feature_map()
        mapped = np.empty((len(samples), feature_map.output_width(samples.shape[1])))
        with self._running(uses_blas=len(samples) > 1) as execution:
            feature_map.transform(samples, mapped, execution)
        return mapped


class Transformer(_TableTransformer, auto_wrap_output_keys=None):
    """Applies `_feature_map`, which `as_model` can fold into the model that follows.

    No data frame could hold pairs, so they stay as they are whatever `set_output` says.
    """

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **fit_params: Any) -> Any:
        """`fit`, then `transform`.

        Parameters
        ----------
        X, y, **fit_params
            As for `fit`.

        Returns
        -------
        mapped
            As from `transform`.
        """
        return self.fit(X, y, **fit_params).transform(X)

    def transform(self, X: ArrayLike) -> Any:
        """Map samples, an (n, 2, d) array or `Pairs` to float64 data of the same form.

        New `Pairs` have one table, of just the samples that they refer to.

        Parameters
        ----------
        X : array of shape (n, d) or (n, 2, d), or Pairs

        Returns
        -------
        array or Pairs
        """
        width, columns = self.n_features_in_, self._columns_for(X)
        if isinstance(X, Pairs):
            samples, index = as_pairs(X, "X", width, columns)
            check_served_pairs(self._model, (samples, index), "X")
            return Pairs(self._mapped(samples), index)
        array: Any = X if hasattr(X, "shape") else as_numbers(X, "X")
        if len(array.shape) < 3:
            return super().transform(array)
        samples, index = as_pairs(array, "X", width)
        check_served_pairs(self._model, (samples, index), "X")
        mapped = self._mapped(samples)
        return mapped.reshape(len(array), 2, mapped.shape[1])


def feature_map_of(transformer: Transformer) -> _core.FeatureMap:
    """What `transform` applies."""
    return transformer._feature_map()


def find_step(estimator: Estimator, kind: type) -> Any:
    """The last step of this kind in the estimator's feature map, or None."""
    steps = estimator._model.terms[0].map.steps
    return next((step for step in reversed(steps) if isinstance(step, kind)), None)
