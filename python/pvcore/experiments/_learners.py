"""Ways to learn from one side of a split, and to combine them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

from .. import Cosine, DescriptorFusion, Model, Verifier, as_model, fuse
from ..data import LabelledData, PairData
from ._types import Doubles


@dataclass(frozen=True)
class Fitted:
    model: Any
    threshold: float | None = None  # If the method sets its own.
    far_threshold: float | None = None  # Meant to accept 1% of the different pairs.
    settings: Mapping[str, Any] | None = None  # If the method chose them.
    prior: "Fitted | None" = None  # What the method started from, to be measured beside it.

    def scores(self, data: LabelledData) -> Doubles:
        """Of each listed pair, or of each sample against each."""
        if isinstance(data, PairData):
            return np.asarray(self.model.pair_score(data.X))
        return np.asarray(self.model.score_matrix(data.samples, data.samples))


Learner = Callable[[LabelledData], Fitted]

INNER_FOLDS = 3  # More would multiply the cost of every method.


def fit(estimator: Any, train: LabelledData, *, informed: bool = False) -> Any:
    """A fitted copy. It sees the privileged features only if it is `informed`."""
    arguments = (train if informed else replace(train, privileged=None)).fit_arguments
    with warnings.catch_warnings():
        if getattr(estimator, "tol", None) == 0:  # The number of steps is then prescribed.
            warnings.simplefilter("ignore", ConvergenceWarning)
        return clone(estimator).fit(train.X, train.y, **arguments)


def plain(estimator: Any, *, own_threshold: bool = False) -> Learner:
    def learn(train: LabelledData) -> Fitted:
        model = fit(estimator, train)
        return Fitted(model, model.threshold_ if own_threshold else None)

    return learn


def after(transformer: Any, learner: Learner) -> Learner:
    def learn(train: LabelledData) -> Fitted:
        first = fit(transformer, train)
        second = learner(train.with_samples(first.transform(train.samples))).model
        return Fitted(as_model(make_pipeline(first, second)))

    return learn


def summed(learners: Sequence[Learner]) -> Learner:
    """The sum of the scores, each divided by its deviation on the training data."""

    def learn(train: LabelledData) -> Fitted:
        parts = [learner(train) for learner in learners]
        weights = [1 / part.scores(train).std() for part in parts]
        return Fitted(fuse([part.model for part in parts], weights))

    return learn


def cosine_after(transformer: Any) -> Learner:
    return after(transformer, plain(Cosine()))


def on_held_out(learners: Mapping[str, Callable[[LabelledData], Any]], train: LabelledData) -> Any:
    """The learner that does best on held-out people, refitted, with their threshold."""
    if (known := train.privileged) is not None:  # Some faces have no attributes.
        train = replace(train, privileged=np.where(np.isnan(known), np.nanmean(known, 0), known))
    chooser = Verifier(learner=learners, whitener=None, fuse=False, n_splits=INNER_FOLDS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Steps are among the settings.
        warnings.filterwarnings("ignore", "The privileged features are constant")
        return fit(chooser, train, informed=True)


def with_held_out_threshold(learner: Learner, train: LabelledData) -> Fitted:
    model = on_held_out({"method": lambda data: learner(data).model}, train)
    return Fitted(model, model.threshold_)


def verifier(train: LabelledData, *, informed: bool = False) -> Fitted:
    """One fit serves both thresholds: its calibration holds what `far=0.01` would choose."""
    model = fit(Verifier(), train, informed=informed)
    try:
        far_threshold = model.threshold_at_far(0.01)
    except ValueError:  # Too few people for that rate, so nobody is accepted.
        far_threshold = np.inf
    return Fitted(model, model.threshold_, far_threshold)


def fused_descriptors(blocks: Mapping[str, slice], correct: bool, train: LabelledData) -> Fitted:
    model = fit(DescriptorFusion(blocks, correct=correct), train)
    found = Fitted(model, model.threshold_, settings=model.settings_)
    if not correct:
        return found
    is_its_prior = model.settings_["ladf_steps"] == 0
    return replace(found, prior=found if is_its_prior else fused_descriptors(blocks, False, train))


def itml(train: LabelledData) -> Fitted:
    """On listed pairs; from identities, on 3,000 same and 3,000 different pairs drawn from them."""
    from metric_learn import ITML, ITML_Supervised

    if not isinstance(train, PairData):
        people = np.unique(train.y, return_inverse=True)[1]
        outside = ITML_Supervised(n_constraints=3000, random_state=0).fit(train.samples, people)
    else:
        outside = ITML().fit(train.samples[train.index], np.where(train.y, 1, -1))
    return Fitted(Model.from_mahalanobis(outside.get_mahalanobis_matrix()))


def lmnn(train: LabelledData) -> Fitted:
    """With one target neighbour, since a person may have only two samples."""
    from metric_learn import LMNN

    people = np.unique(train.y, return_inverse=True)[1]
    outside = LMNN(n_neighbors=1, init="identity").fit(train.samples, people)
    return Fitted(Model.from_mahalanobis(outside.get_mahalanobis_matrix()))
