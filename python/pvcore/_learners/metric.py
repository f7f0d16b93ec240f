"""Models whose score is a squared Mahalanobis distance, negated."""

from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles
from .._model.model import Model
from .._model.transformer import Transformer, find_step


class Metric(Transformer, Model):
    """As in metric-learn, M is `components_.T @ components_`, and `transform` does not centre."""

    def _feature_map(self) -> _core.FeatureMap:
        projection = find_step(self, _core.Projection)
        return _core.FeatureMap([] if projection is None else [projection])

    @property
    def components_(self) -> Doubles:
        """The (rank_, d) matrix L; `transform(X)` is `X @ L.T`."""
        return self._components()

    @property
    def rank_(self) -> int:
        """The number of columns that `transform` returns."""
        return self._n_features_out

    def get_mahalanobis_matrix(self) -> Doubles:
        """The (d, d) matrix M of the score `-(x - y)' M (x - y)`."""
        with self._running() as execution:
            return _core.mahalanobis_matrix(self.components_, execution)

    def pair_distance(self, pairs: ArrayLike) -> Doubles:
        """The learned distance of each pair, not squared.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)

        Returns
        -------
        distances : array of shape (n,)
        """
        return _core.distances_from(self.pair_score(pairs))
