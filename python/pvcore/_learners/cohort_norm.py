"""Adaptive score normalisation around any model."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Floats, check_columns, column_names
from .._base.parameters import integer, optional, seed, with_parameters
from .._base.runtime import MEMORY_MB
from .._base.warn import warn
from .._data.checks import as_samples
from .._data.intake import check_data, check_unlabelled
from .._data.labelled import LabelledData
from .._model.model import Model
from .cosine import Cosine
from .nested import KeepsFittedParameters, inner_model

_FEW_PEOPLE = 10


@with_parameters
class CohortNorm(KeepsFittedParameters, Model):
    """Another model's score, normalised against a cohort of other people (AS-norm).

    With m and s the mean and standard deviation of a sample's `top` highest scores against the
    cohort, the score f of x and y becomes `((f - m(x)) / s(x) + (f - m(y)) / s(y)) / 2`. So a
    sample that resembles many people needs a higher f to be accepted. That helps on some data and
    harms on other data: compare on held-out people, as `Verifier` does.

    Parameters
    ----------
    estimator : a learner, a Pipeline that ends in one, or a fitted model, optional
        By default the raw cosine. A learner is copied and fitted on the same data. A fitted model
        is used as it is.
    top : int, optional
        By default a twentieth of the cohort, and at least 50. It is never more than the cohort.
    cohort : int or array of shape (m, d)
        The number of points to draw from a mixture of Gaussians fitted to X, so that the model
        keeps no training sample. Or samples of people who will not be enrolled, which it keeps.
    random_state : int, RandomState or None
        Seeds the draw.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.

    Attributes
    ----------
    top_, cohort_size_ : int

    Examples
    --------
    >>> import numpy as np
    >>> import pvcore
    >>> X = np.random.default_rng(0).normal(size=(200, 8))
    >>> model = pvcore.CohortNorm(pvcore.Cosine(), top=100).fit(X)
    >>> model.top_, model.cohort_size_
    (100, 4000)
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}
    _needs_labels = False

    estimator: Any = None
    top: int | None = None
    _: KW_ONLY
    cohort: int | ArrayLike = 4000
    random_state: int | np.random.RandomState | None = 0
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, *, cameras: ArrayLike | None = None
    ) -> "CohortNorm":
        """Fit the estimator unless it is fitted, make the cohort, and set a first threshold.

        The threshold comes from some of the people, scored against a cohort made without them.

        Parameters
        ----------
        X, y
            Samples and their identities, or pairs and their labels. Without `y`, `threshold_` is
            infinite: nobody is accepted until the model is calibrated.
        cameras : array of shape (n,), optional
            If given, only pairs across cameras count.

        Returns
        -------
        self
        """
        data = check_unlabelled(X) if y is None else check_data(X, y, cameras).distinct()
        top = optional(integer, self.top, "top", least=2)
        cohort, options = self._given_cohort(data), _core.CohortOptions()
        if cohort is None:
            options.size = integer(self.cohort, "cohort", least=2)
            options.seed = seed(self.random_state)
        default = Cosine(centre=False, n_threads=self.n_threads)
        estimator = default if self.estimator is None else self.estimator
        inner = inner_model(estimator, data, "estimator", labelled=y is not None)
        with self._running() as execution:
            if y is not None:
                model = _core.fit_cohort_norm(
                    inner, data.dataset(), cohort, top, options, execution
                )
            else:
                if cohort is None:
                    cohort = _core.draw_cohort(data.samples, options, execution)
                model = _core.cohort_normalised(inner, cohort, top, execution)
        if y is not None and cohort is None and (count := len(set(data.people))) < _FEW_PEOPLE:
            warn(
                f"A cohort drawn from {count} people says little about strangers: give a cohort "
                "of others, or use the estimator alone"
            )
        self._adopt(model, data)
        return self

    def _given_cohort(self, data: LabelledData) -> Floats | None:
        if np.ndim(self.cohort) == 0:
            return None
        check_columns(column_names(self.cohort), data.columns, "cohort")
        return as_samples(self.cohort, "cohort", data.samples.shape[1])

    @property
    def top_(self) -> int:
        """How many of its best cohort scores normalise a sample."""
        return self._model.normalised_terms[0].top

    @property
    def cohort_size_(self) -> int:
        """The number of entries in the cohort."""
        return self._model.normalised_terms[0].size
