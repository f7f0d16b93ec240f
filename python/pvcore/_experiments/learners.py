"""Ways to learn from one side of a split, and to combine them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import Cosine, Euclidean, Verifier, as_model
from .._arrays import Doubles
from .._validation import muted
from ..metrics import verification
from ..model_selection import IdentityKFold
from .labelled import Labelled
from .picture_recipe import fit_fused


@dataclass(frozen=True)
class Fitted:
    # The score of each listed pair, or of each sample against each.
    scores: Callable[[Labelled], Doubles]
    threshold: float | None = None  # If the method sets its own.
    far_threshold: float | None = None  # Meant to accept 1% of the different pairs.
    settings: Mapping[str, Any] | None = None  # If the method chose them.
    history: Doubles | None = None


Learner = Callable[[Labelled], Fitted]


def fit(estimator: Any, train: Labelled) -> Any:
    extra = {} if train.privileged is None else {"privileged": train.arranged(train.privileged)}
    # With no tolerance the number of steps is prescribed, and reaching it deserves no warning.
    with muted() if getattr(estimator, "tol", None) == 0 else nullcontext():
        return clone(estimator).fit(train.X, train.y, cameras=train.cameras, **extra)


def fitted(model: Any) -> Fitted:
    def scores(data: Labelled) -> Doubles:
        if data.index is None:
            return np.asarray(model.score_matrix(data.table, data.table))
        return np.asarray(model.pair_score(data.X))

    return Fitted(scores, history=getattr(model, "history_", None))


def plain(estimator: Any, *, own_threshold: bool = False) -> Learner:
    def learn(train: Labelled) -> Fitted:
        model = fit(estimator, train)
        return replace(fitted(model), threshold=model.threshold_ if own_threshold else None)

    return learn


def after(transformer: Any, learner: Learner) -> Learner:
    return lambda train: _in_space_of(fit(transformer, train), learner, train)


def _in_space_of(transformer: Any, learner: Learner, train: Labelled) -> Fitted:
    def mapped(data: Labelled) -> Labelled:
        return data.with_table(transformer.transform(data.table))

    inner = learner(mapped(train))
    return replace(inner, scores=lambda data: inner.scores(mapped(data)))


def summed(learners: Sequence[Learner]) -> Learner:
    """The sum of the scores, each divided by its deviation on the training data."""

    def learn(train: Labelled) -> Fitted:
        parts = [learner(train).scores for learner in learners]
        weights = [1 / scores(train).std() for scores in parts]
        return Fitted(lambda data: np.tensordot(weights, [scores(data) for scores in parts], 1))

    return learn


def cosine_after(transformer: Any) -> Learner:
    return after(transformer, plain(Cosine()))


def held_out_threshold(
    learner: Learner, train: Labelled, n_splits: int = 5
) -> tuple[Fitted, float]:
    """A fit on all but one fold of the pairs, and its most accurate threshold on that fold."""
    rows, other_rows = next(IdentityKFold(n_splits).split(train.X, train.y))
    inner, held_out = learner(train.take(rows)), train.take(other_rows)
    return inner, verification(inner.scores(held_out), held_out.y).threshold


def matched_threshold(learner: Learner, model: Fitted, train: Labelled) -> float:
    """The held-out threshold, carried to `model` as a quantile of the scores of random pairs.

    The two fits can stop at very different steps, so their scales differ.
    """
    inner, threshold = held_out_threshold(learner, train)
    index = np.random.default_rng(0).integers(len(train.table), size=(5000, 2))
    random_pairs = Labelled(train.table, np.zeros(len(index), bool), index)
    share = np.mean(inner.scores(random_pairs) <= threshold)
    return float(np.quantile(model.scores(random_pairs), share))


def verifier(train: Labelled) -> Fitted:
    """One fit serves both thresholds: its calibration holds what `far=0.01` would choose."""
    model = fit(Verifier(), train)
    calibration = as_model(model)._model.calibration
    assert calibration is not None
    return replace(
        fitted(model), threshold=model.threshold_, far_threshold=calibration.threshold_for(0.01)
    )


def fused_descriptors(blocks: Mapping[str, slice], train: Labelled) -> Fitted:
    def learn(data: Labelled) -> Fitted:
        return fitted(fit_fused(data.X, data.y, blocks, cameras=data.cameras))

    if train.index is None:
        return learn(train)
    # The fit is too costly to repeat on all the pairs.
    inner, threshold = held_out_threshold(learn, train, n_splits=9)
    return replace(inner, threshold=threshold)


def itml(train: Labelled) -> Fitted:
    """On listed pairs; from identities, on 3,000 same and 3,000 different pairs drawn from them."""
    from metric_learn import ITML, ITML_Supervised

    if train.index is None:
        people = np.unique(train.y, return_inverse=True)[1]
        outside = ITML_Supervised(n_constraints=3000, random_state=0).fit(train.table, people)
    else:
        outside = ITML().fit(train.table[train.index], np.where(train.y, 1, -1))
    return _in_space_of(outside, plain(Euclidean()), train)


def lmnn(train: Labelled) -> Fitted:
    """With one target neighbour, since a person may have only two samples."""
    from metric_learn import LMNN

    people = np.unique(train.y, return_inverse=True)[1]
    outside = LMNN(n_neighbors=1, init="identity").fit(train.table, people)
    return _in_space_of(outside, plain(Euclidean()), train)
