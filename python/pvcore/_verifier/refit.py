"""The third stage: the chosen candidates, fitted on everybody and summed."""

import numpy as np

from .. import _core
from .._base.warn import muted, warn
from .candidates import Candidate
from .fitting import Refusal, Workers, anchors_of, by_source, fit_in_turn
from .folds import fold_of
from .stage import Stage


def refit(factors: dict[Candidate, float], workers: Workers) -> _core.Model:
    """The sum of the candidates' anchored scores times their factors, over the user's features."""
    data, resources = workers.data, workers.resources
    fold = fold_of(data, np.arange(len(data)))
    models, weights, bias = [], [], 0.0
    with muted() as notices, workers.progress("Refitting", len(factors)) as bar:
        for source, group in by_source(list(factors)).items():
            stages = fit_in_turn(workers.data_of(source), group, fold, resources)
            for candidate, stage in zip(group, stages, strict=True):
                if isinstance(stage, Refusal):
                    raise ValueError(stage.reason)
                weight = factors[candidate]
                if candidate.learns:
                    anchors = anchors_of(stage, fold)
                    weight /= anchors.spread
                    bias -= weight * anchors.median
                models.append(_over_users_features(candidate, stage, data.samples.shape[1]))
                weights.append(weight)
                bar.update()
    for notice in dict.fromkeys(notices):
        warn(*notice)
    return _core.fuse(models, weights, bias)


def _over_users_features(candidate: Candidate, stage: Stage, n_features: int) -> _core.Model:
    assert stage.model is not None
    steps = [*candidate.source.steps(), *stage.all_steps()]
    with stage.resources.running() as execution:
        # Composing merges the projections, so that scoring takes one product for them all.
        merged = _core.FeatureMap([]).compose(_core.FeatureMap(steps), execution)
        return stage.model.after(merged, n_features, execution)
