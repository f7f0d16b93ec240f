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
from .input_checks import check_served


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
        with self._running(uses_blas=len(samples) > 1) as execution:
            return self._feature_map().transform(samples, execution)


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
        given: Any = X if hasattr(X, "shape") else as_numbers(X, "X")
        if len(given.shape) < 3:
            return super().transform(given)
        samples, index = as_pairs(given, "X", self.n_features_in_, self._columns_for(X))
        check_served(self._model, samples, "X", index)
        mapped = self._mapped(samples)
        if isinstance(X, Pairs):
            return Pairs(mapped, index)
        return mapped.reshape(len(index), 2, mapped.shape[1])

    def _components(self) -> Doubles:
        projection = find_step(self, _core.Projection)
        return np.eye(self._n_features_out) if projection is None else projection.components


def find_step(estimator: Estimator, kind: type) -> Any:
    """The last step of this kind in the estimator's feature map, or None."""
    steps = estimator._model.terms[0].map.steps
    return next((step for step in reversed(steps) if isinstance(step, kind)), None)
