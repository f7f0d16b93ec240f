"""Distillation of privileged features into any learner's score."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles
from .._base.parameters import integer, number_or_auto, seed
from .._base.runtime import MEMORY_MB
from .._base.warn import muted, warn
from .._data.intake import check_data, per_sample, with_privileged
from .._data.labelled import LabelledData, PairData
from .._data.repeats import without_repeats
from .._model.model import Model
from .cosine import Cosine
from .nested import KeepsFittedParameters, inner_model
from .scored_pairs import ScoredPairs, folds_of_people, least_error
from .student import Regression
from .whitener import Whitener

_RIDGES = (0.01, 0.03, 0.1, 0.3, 1.0)  # Real sets did best between 0.03 and 0.5.
_TRUST = 0.5  # A network as teacher deserves more and attributes less, but both do well at this.
_WEIGHTS = (0.0, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0)
# The best of so many settings gains something by chance. It must gain this many standard errors.
_LEAST_GAIN = 2.0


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
    weight_: float
    ridge_: float

    def __init__(
        self,
        estimator: Any = None,
        *,
        weight: float | str = "auto",
        ridge: float | str = "auto",
        n_splits: int = 5,
        random_state: int | np.random.RandomState | None = 0,
        n_threads: int | None = None,
        memory_mb: float = MEMORY_MB,
    ) -> None:
        self.estimator = estimator
        self.weight = weight
        self.ridge = ridge
        self.n_splits = n_splits
        self.random_state = random_state
        self.n_threads = n_threads
        self.memory_mb = memory_mb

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
        data = with_privileged(data, per_sample(privileged, y, data))
        data, _ = without_repeats(data)
        if isinstance(data, PairData):  # Their table may hold samples that no pair refers to.
            data = data.take(np.arange(len(data)))
        assert data.privileged is not None
        if not np.ptp(data.privileged, axis=0).any():
            raise ValueError("Every column of privileged is constant, so it has nothing to teach")

        weights, ridges = self._grid()
        weight, ridge, threshold = weights[0], ridges[0], None
        if len(weights) * len(ridges) > 1:
            weight, ridge, threshold = self._choose(data, weights, ridges)
        if weight == 0:
            model = self._base(data)
        else:
            base, student = self._parts(data, weight < 1, [ridge])
            model = _blend(base, student, weight)
            if threshold is None:
                pairs = ScoredPairs.of(data)
                threshold = least_error(pairs.scores(model, self._running()), pairs.same)
            model.threshold = threshold
        self._adopt(model, data, weight_=weight, ridge_=ridge)
        return self

    def _grid(self) -> tuple[Sequence[float], Sequence[float]]:
        weight, ridge = number_or_auto(self.weight, "weight"), number_or_auto(self.ridge, "ridge")
        if weight is not None and not 0 <= weight <= 1:
            raise ValueError(f"weight must be 'auto' or from 0 to 1, not {weight}")
        if ridge is not None and not 0 < ridge < np.inf:
            raise ValueError(f"ridge must be 'auto' or positive and finite, not {ridge}")
        return _WEIGHTS if weight is None else [weight], _RIDGES if ridge is None else [ridge]

    def _base(self, data: LabelledData) -> _core.Model:
        from sklearn.pipeline import make_pipeline

        resources: dict[str, Any] = {"n_threads": self.n_threads, "memory_mb": self.memory_mb}
        default = make_pipeline(Whitener(**resources), Cosine(**resources))
        estimator = default if self.estimator is None else self.estimator
        return inner_model(estimator, data, "estimator")

    def _parts(
        self, data: LabelledData, with_base: bool, ridges: Sequence[float]
    ) -> list[_core.Model]:
        """The estimator's model, then a student for each ridge, all with standardised scores."""
        regression = Regression(data, self.n_threads, self.memory_mb)
        models = [regression.student(ridge, _TRUST) for ridge in ridges]
        if with_base:
            models.insert(0, self._base(data))
        pairs, standardised = ScoredPairs.of(data), []
        for model in models:
            different = pairs.scores(model, self._running())[~pairs.same]
            spread = float(different.std()) or 1.0
            standardised.append(_core.fuse([model], [1 / spread], -different.mean() / spread))
        return standardised if with_base else [standardised[0], *standardised]  # It weighs 0.

    def _held_out(
        self, data: LabelledData, with_base: bool, ridges: Sequence[float]
    ) -> Iterator[tuple[ScoredPairs, list[Doubles]]]:
        """Each fold's held-out pairs, and their scores under its `_parts`."""
        n_splits = integer(self.n_splits, "n_splits", least=2)
        remedy = "lower n_splits, or give weight and ridge as numbers"
        for train, test in folds_of_people(data, n_splits, seed(self.random_state), remedy):
            pairs = ScoredPairs.of(data.take(test))
            with muted():  # The last fit gives the same warnings, once.
                models = self._parts(data.take(train), with_base, ridges)
            yield pairs, [pairs.scores(model, self._running()) for model in models]

    def _choose(
        self, data: LabelledData, weights: Sequence[float], ridges: Sequence[float]
    ) -> tuple[float, float, float]:
        """The weight and the ridge that do best on held-out people, and their threshold."""
        folds = list(self._held_out(data, min(weights) < 1, ridges))

        def blended(weight: float, r: int) -> list[Doubles]:
            return [(1 - weight) * parts[0] + weight * parts[1 + r] for _, parts in folds]

        def losses(setting: tuple[float, int]) -> Doubles:
            each = zip(folds, blended(*setting), strict=True)
            return np.concatenate([pairs.losses(scores) for (pairs, _), scores in each])

        found = {(w, r): losses((w, r)) for w in weights for r in range(len(ridges) if w else 1)}
        weight, r = min(found, key=lambda setting: found[setting].mean())
        if len(weights) > 1:
            gains = found[0.0, 0] - found[weight, r]
            if gains.mean() <= _LEAST_GAIN * gains.std() / np.sqrt(len(gains)):
                weight = 0.0
                warn("The privileged features gave no clear gain on held-out people: left unused")
        scores = np.concatenate(blended(weight, r))
        same = np.concatenate([pairs.same for pairs, _ in folds])
        return weight, ridges[r], least_error(scores, same)


def _blend(base: _core.Model, student: _core.Model, weight: float) -> _core.Model:
    return student if weight == 1 else _core.fuse([base, student], [1 - weight, weight], 0.0)
