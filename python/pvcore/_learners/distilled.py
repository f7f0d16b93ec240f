"""Distillation of privileged features into any learner's score."""

from dataclasses import KW_ONLY, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.parameters import integer, number_or_auto, seed, with_parameters
from .._base.runtime import MEMORY_MB
from .._base.scikit_learn import named
from .._base.warn import warn
from .._data.intake import check_data, per_sample, with_privileged
from .._data.labelled import LabelledData
from .._model.model import Model
from .cosine import Cosine
from .nested import KeepsFittedParameters, inner_model
from .own_learner import OwnLearner
from .whitener import Whitener


@with_parameters
class Distilled(KeepsFittedParameters, Model):
    """Any learner's score, plus one that is learned from privileged features.

    Privileged features exist only in training, and tell people apart: attributes, or the embeddings
    of a network too heavy to deploy. The student is a linear map that keeps what they explain of X.
    The cosine of two samples' outputs is added to the learner's score. The result is an ordinary
    model, which needs nothing but X.

    Parameters
    ----------
    estimator : a learner, a Pipeline that ends in one, or a fitted model, optional
        By default the cosine after `Whitener()`. A learner is copied and fitted on the same data.
        A fitted model is used as it is; if it saw these people, "auto" underrates the student.
    weight : "auto" or float from 0 to 1
        The student's share, when both scores have the same spread. At 1 the estimator is not
        used. "auto" chooses on held-out people, and is 0 unless they show a clear gain.
    ridge : "auto" or float
        Steadies the student's whitening, as a multiple of the mean variance that it whitens.
    n_splits : int
        The folds of people for "auto". The estimator is fitted on each.
    random_state : int, RandomState or None
        Seeds the folds.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.

    Attributes
    ----------
    weight_, ridge_ : float

    Examples
    --------
    >>> import numpy as np
    >>> import pvcore
    >>> rng, y = np.random.default_rng(0), np.repeat(np.arange(100), 2)
    >>> teacher = rng.normal(size=(100, 8))[y]
    >>> X = np.hstack([teacher, np.zeros((200, 60))]) + rng.normal(size=(200, 68))
    >>> pvcore.Distilled().fit(X, y, privileged=teacher).weight_ > 0.5
    True
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True, "privileged": True}
    _fitted: ClassVar[tuple[str, ...]] = ("weight_", "ridge_")
    weight_: float = field(init=False)
    ridge_: float = field(init=False)

    estimator: Any = None
    _: KW_ONLY
    weight: float | str = "auto"
    ridge: float | str = "auto"
    n_splits: int = 5
    random_state: int | np.random.RandomState | None = 0
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        cameras: ArrayLike | None = None,
        privileged: Any = None,
    ) -> "Distilled":
        """Fit the estimator and the student, and weigh them.

        Parameters
        ----------
        X, y
            Samples and their identities, or pairs and their labels.
        cameras : array of shape (n,), optional
            If given, only pairs across cameras count.
        privileged
            In the form of X, with its own width. With identities it may instead be per person: a
            dict or a data frame by identity, or a row for each in the order of `np.unique(y)`.

        Returns
        -------
        self
        """
        data = check_data(X, y, cameras)
        if privileged is None:
            raise ValueError("Distilled needs privileged features: pass privileged=")
        data = with_privileged(data, per_sample(privileged, y, data)).distinct()
        assert data.privileged is not None
        asked, ridge = number_or_auto(self.weight, "weight"), number_or_auto(self.ridge, "ridge")
        folds = integer(self.n_splits, "n_splits", least=2), seed(self.random_state)
        base = OwnLearner("estimator", lambda part: self._base(replace(part, columns=data.columns)))
        with base as learner, self._running() as execution:
            model, weight, ridge = _core.fit_distilled(
                data.dataset(), data.privileged, learner, asked, ridge, *folds, execution
            )
        if asked is None and weight == 0:
            warn("The privileged features gave no clear gain on held-out people: left unused")
        self._adopt(model, data, weight_=weight, ridge_=ridge)
        return self

    def _base(self, data: LabelledData) -> _core.Model:
        resources: dict[str, Any] = {"n_threads": self.n_threads, "memory_mb": self.memory_mb}
        default = named("pipeline.make_pipeline")(Whitener(**resources), Cosine(**resources))
        return inner_model(default if self.estimator is None else self.estimator, data, "estimator")
