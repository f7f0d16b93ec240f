"""Preprocessing: centring, PCA, whitening and unit length."""

from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles
from .._base.parameters import (
    adjacent_columns,
    choice,
    flag,
    integer,
    number,
    optional,
    with_parameters,
)
from .._base.runtime import MEMORY_MB
from .._data.training import training_data, with_columns
from .._model.input_checks import attach_statistics, warn_of_training_problems
from .._model.transformer import Transformer, find_step


@with_parameters
class Whitener(Transformer):
    """Centres, projects on principal components, whitens, and scales to unit length.

    Parameters
    ----------
    n_components : int, optional
        At most this many components; by default all that have any variance.
    whiten : "auto", "within", "total" or None
        The covariance that becomes the identity: that within a person, which needs labels, or that
        of all samples. "auto" is "within" if `fit` is given labels, and otherwise "total".
    ridge : float
        Added to that covariance's eigenvalues, as a multiple of their mean.
    unit_length : bool
        Scale each result to length 1.
    columns : slice, optional
        Use only these adjacent features.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.

    Examples
    --------
    >>> import pvcore
    >>> from sklearn.pipeline import make_pipeline
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> pipeline = make_pipeline(pvcore.Whitener(), pvcore.Cosine()).fit(X, y)
    >>> pvcore.as_model(pipeline).score_matrix(X[:2], X).shape
    (2, 6)
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}

    n_components: int | None = None
    _: KW_ONLY
    whiten: str | None = "auto"
    ridge: float = 1.0
    unit_length: bool = True
    columns: slice | None = None
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, *, cameras: ArrayLike | None = None
    ) -> "Whitener":
        """Learn the map. Only within-person whitening reads `y` and `cameras`.

        Parameters
        ----------
        X, y
            Samples of shape (m, d) and their identities, or pairs and their labels.
            A Dask array of samples stays on its workers.
        cameras : array of shape (m,), optional
            The camera of each sample. Only pairs across cameras then count.

        Returns
        -------
        self
        """
        options = self._options(labelled=y is not None)
        if options.whiten != _core.Whitening.__members__["within"]:
            data = training_data(X, None, labelled=False)
        elif y is None:
            raise ValueError("whiten='within' needs labels: pass y, or use whiten='total'")
        else:
            data = training_data(X, y, cameras)
        whole, width, selection = data, data.samples.shape[1], []
        if self.columns is not None:
            selection.append(adjacent_columns(self.columns, width))
            data = with_columns(data, selection[0])
        else:
            warn_of_training_problems(data, columns=self.whiten is None or options.ridge > 0)
        with self._running() as execution:
            steps = _core.fit_whitener(data.dataset(), options, execution).steps
        # A map is kept as a model, so that it is stored in the one file format.
        term = _core.Term(_core.FeatureMap([*selection, *steps]), _core.InnerProduct())
        model = _core.Model(width, [term])
        model.columns = data.columns or []
        attach_statistics(model, whole)
        self._install(model, {})
        return self

    def _options(self, labelled: bool) -> _core.WhitenerOptions:
        auto = "within" if labelled else "total"
        kinds = {"auto": auto, "within": "within", "total": "total", None: "none"}
        options = _core.WhitenerOptions()
        options.whiten = _core.Whitening.__members__[choice(self.whiten, "whiten", kinds)]
        options.n_components = optional(integer, self.n_components, "n_components")
        options.ridge = number(self.ridge, "ridge")
        options.unit_length = flag(self.unit_length, "unit_length")
        return options

    @property
    def mean_(self) -> Doubles:
        """The mean of the training samples' `columns`."""
        return np.asarray(find_step(self, _core.Centre).mean)

    @property
    def components_(self) -> Doubles:
        """The rows onto which `transform` projects the centred columns, before it scales them."""
        return self._components()

    @property
    def n_components_(self) -> int:
        """The number of columns that `transform` returns."""
        return self._n_features_out
