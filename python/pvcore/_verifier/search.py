"""Validates every candidate, chooses among them, and refits the choice on all the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from .. import _core
from .._arrays import Floats
from .._runtime import running
from .candidates import Candidate, Recipe
from .evidence import Evidence
from .folds import Fold
from .selection import choose, clearly_better
from .trials import Trial, held_out_scores

BASELINE = 0  # Cosine's number: it is the first candidate of the first recipe.


@dataclass
class Search:
    recipes: list[Recipe]
    privileged: Floats | None

    def __post_init__(self) -> None:
        self.entries: list[tuple[Recipe, Candidate]] = [
            (recipe, candidate) for recipe in self.recipes for candidate in recipe.candidates
        ]
        self.names = [recipe.name_of(candidate) for recipe, candidate in self.entries]
        self.scores: dict[int, Floats] = {}
        self.refusals: dict[int, ValueError] = {}

    def validate(self, folds: list[Fold], n_jobs: int | None, verbose: bool) -> None:
        """Fill `scores`, or `refusals`, for each candidate's number."""
        if n_jobs is None and effective_n_jobs(None) == 1:
            n_jobs = _core.config().n_threads
        jobs = [
            delayed(held_out_scores)(r.source.data, r.whitener, r.candidates, fold, self.privileged)
            for r in self.recipes
            for fold in folds
        ]
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(jobs)
        done = list(tqdm(results, "Verifier", len(jobs), unit="fit", disable=not verbose))
        by_candidate = (
            parts
            for first in range(0, len(jobs), len(folds))
            for parts in zip(*done[first : first + len(folds)], strict=True)
        )
        for number, parts in enumerate(by_candidate):
            if refusals := [part for part in parts if isinstance(part, ValueError)]:
                self.refusals[number] = refusals[0]
            else:
                self.scores[number] = np.concatenate(parts)

    def decide(
        self, evidence: Evidence, max_members: int, pinned: bool
    ) -> tuple[dict[int, float], dict[str, Any]]:
        """The members' weights, and the figures behind the choice."""
        eligible = {k: v for k, v in self.scores.items() if not (pinned and k == BASELINE)}
        if not eligible or BASELINE in self.refusals:
            raise next(iter(self.refusals.values()))
        weights, reason = choose(eligible, evidence, max_members), "the best on held-out people"
        cosine = evidence.resampled(self.scores[BASELINE])
        chosen = evidence.resampled(self.fused_scores(weights))
        n_people = evidence.counts["people"]
        if not (pinned or clearly_better(chosen["quality"], cosine["quality"], n_people)):
            weights, chosen, reason = {BASELINE: 1.0}, cosine, "nothing clearly beat cosine"

        def with_intervals(scores: Floats, draws: dict[str, Any]) -> dict[str, Any]:
            intervals = {k: np.quantile(v, [0.025, 0.975]).tolist() for k, v in draws.items()}
            return {**evidence.figures(scores), "intervals": intervals}

        return weights, {
            "reason": reason,
            "counts": evidence.counts,
            "chosen": with_intervals(self.fused_scores(weights), chosen),
            "cosine": with_intervals(self.scores[BASELINE], cosine),
            "tried": {self.names[k]: evidence.figures(v) for k, v in self.scores.items()},
            "refused": {self.names[k]: str(reason) for k, reason in self.refusals.items()},
        }

    def fused_scores(self, weights: dict[int, float]) -> Floats:
        return np.asarray(sum(weight * self.scores[key] for key, weight in weights.items()))

    def refit(self, weights: dict[int, float], n_features: int) -> _core.Model:
        """The weighted sum of those candidates, fitted on everybody, over the user's features."""
        models, current, trial = [], None, None
        for key in sorted(weights):
            recipe, candidate = self.entries[key]
            if trial is None or recipe is not current:
                current, trial = recipe, Trial(recipe.source.data, recipe.whitener, self.privileged)
            model, steps = trial.complete(trial.fit(candidate)), recipe.source.steps
            with running() as execution:
                models.append(model.after(_core.FeatureMap(steps), n_features, execution))
        return _core.fuse(models, [weights[key] for key in sorted(weights)], 0.0)
