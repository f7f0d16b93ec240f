"""What each protocol measures on the test side of a split."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..data import LabelledData
from ..metrics import retrieval, verification
from ..model_selection import SingleShotSplit
from ._learners import Fitted
from ._types import Doubles

RANKS = (1, 10, 20)
MAX_RANK = 30
FAR_GRID = np.linspace(0, 1, 201)
LOW_FAR_GRID = np.geomspace(1e-5, 1e-1, 41)
STEPS = (10, 30, 100)


@dataclass
class Outcome:
    """Of one method in one trial. Rates are in per cent, and curves in fractions."""

    figures: dict[str, float]
    curve: Doubles
    settings: dict[str, Any] = field(default_factory=dict)


Measure = Callable[[Fitted, LabelledData], Outcome]


def ranking(model: Fitted, test: LabelledData) -> Outcome:
    """The CMC of one camera against the other, or the mean over ten single-shot galleries."""
    scores = model.scores(test)
    if test.cameras is None:
        draws = list(SingleShotSplit(random_state=0).split(test.samples, test.y))
    else:
        first = test.cameras == np.unique(test.cameras)[0]
        draws = [(np.flatnonzero(~first), np.flatnonzero(first))]
    results = [
        retrieval(scores[queries][:, gallery], test.y[queries], test.y[gallery], max_rank=MAX_RANK)
        for gallery, queries in draws
    ]
    cmc = np.mean([result.cmc for result in results], axis=0)
    figures = {f"Rank-{rank}": 100 * cmc[rank - 1] for rank in RANKS}
    figures["mAP"] = 100 * np.mean([result.mean_ap for result in results])
    different = test.y[:, None] != test.y
    if test.cameras is not None:
        different &= test.cameras[:, None] != test.cameras
    return Outcome(figures | _realised_far(model, scores[different]), cmc)


def accuracy(model: Fitted, test: LabelledData) -> Outcome:
    """At the threshold from training; and, as a bound, at the best one for the test pairs."""
    scores = model.scores(test)
    result = verification(scores, test.y)
    assert model.threshold is not None
    figures = {
        "Accuracy": 100 * float(np.mean((scores > model.threshold) == test.y)),
        "At best threshold": 100 * result.accuracy,
        "AUC": 100 * result.auc,
    }
    far, tar, _ = result.curve()
    return Outcome(figures | _realised_far(model, result.impostor), np.interp(FAR_GRID, far, tar))


def objectives(model: Fitted, test: LabelledData) -> Outcome:
    """The training objective at each step. A solver that has ended keeps its last value."""
    history = np.pad(model.model.history_, (0, STEPS[-1] - len(model.model.history_)), "edge")
    return Outcome({f"Step {step}": history[step - 1] for step in STEPS}, history)


def _realised_far(model: Fitted, impostors: Doubles) -> dict[str, float]:
    if model.far_threshold is None:
        return {}
    return {"FAR for 1%": 100 * float(np.mean(impostors > model.far_threshold))}
