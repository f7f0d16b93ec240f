"""Validates every candidate, chooses among them, and refits the choice on all the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm.auto import tqdm

from .. import _core
from .._base.arrays import Floats
from .._base.batch import Batch
from .._base.runtime import running
from .candidates import Candidate, Recipe
from .evidence import Evidence
from .folds import Fold
from .selection import choose, clearly_better
from .sources import narrowed, narrowed_for_fold, narrowing
from .trials import Trial, held_out_scores

T = TypeVar("T")

BASELINE = 0  # Cosine's number: it is the first candidate of the first recipe.


@dataclass
class Search:
    recipes: list[Recipe]
    privileged: Floats | None
    n_jobs: int | None
    verbose: bool

    def __post_init__(self) -> None:
        self.entries: list[tuple[Recipe, Candidate]] = [
            (recipe, candidate) for recipe in self.recipes for candidate in recipe.candidates
        ]
        self.names = [recipe.name_of(candidate) for recipe, candidate in self.entries]
        self.scores: dict[int, Floats] = {}
        self._spreads: dict[int, float] = {}
        self.refusals: dict[int, ValueError] = {}

    def validate(self, folds: list[Fold]) -> None:
        """Fill `scores`, or `refusals`, for each candidate's number."""
        different = ~np.concatenate([fold.same for fold in folds])
        for key, result in enumerate(self._out_of_fold(self.recipes, folds, "Comparing")):
            if isinstance(result, ValueError):
                self.refusals[key] = result
                continue
            # Learners fit their own pairs to different degrees, so only on held-out pairs are
            # their deviations comparable.
            self._spreads[key] = float(result[different].std()) or 1.0
            self.scores[key] = result / self._spreads[key]

    def rescored(self, weights: dict[int, float], folds: list[Fold]) -> Floats | None:
        """As `fused_scores`, from fits on other folds; None if one of them is refused."""
        recipes = [
            replace(self.entries[key][0], candidates=[self.entries[key][1]]) for key in weights
        ]
        results = self._out_of_fold(recipes, folds, "Calibrating")
        if any(isinstance(result, ValueError) for result in results):
            return None
        factors = [weight / self._spreads[key] for key, weight in weights.items()]
        return np.asarray(np.average(np.array(results), 0, factors) * sum(factors))

    def _out_of_fold(
        self, recipes: list[Recipe], folds: list[Fold], stage: str
    ) -> list[Floats | ValueError]:
        wide = {id(r.source): r.source for r in recipes if narrowing(r.source)}
        places = {
            (key, k): (source.data, fold.train, narrowing(source))
            for key, source in wide.items()
            for k, fold in enumerate(folds)
        }
        narrow = self._in_parallel(narrowed_for_fold, list(places.values()), None)
        tables = dict(zip(places, narrow, strict=True))
        jobs = [
            (data, r.whitener, r.candidates, fold, self.privileged)
            for r in recipes
            for k, fold in enumerate(folds)
            for data in [tables.get((id(r.source), k), r.source.data)]
        ]
        done = self._in_parallel(held_out_scores, jobs, stage if self.verbose else None)
        return [
            next((part for part in parts if isinstance(part, ValueError)), None)
            or np.concatenate(parts)
            for first in range(0, len(jobs), len(folds))
            for parts in zip(*done[first : first + len(folds)], strict=True)
        ]

    def _in_parallel(
        self, function: Callable[..., T], jobs: Sequence[tuple[Any, ...]], label: str | None
    ) -> list[T]:
        n_jobs = self.n_jobs
        if n_jobs is None and effective_n_jobs(None) == 1:
            n_jobs = _core.config().n_threads
        with Batch() as batch:
            results = Parallel(n_jobs, prefer="threads", return_as="generator")(
                delayed(batch.run)(function, *job) for job in jobs
            )
            return list(tqdm(results, label, len(jobs), unit="fit", disable=label is None))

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
        models, sources = [], {}
        for key in sorted(weights):
            recipe, candidate = self.entries[key]
            if id(recipe.source) not in sources:
                sources[id(recipe.source)] = narrowed(recipe.source)
            source = sources[id(recipe.source)]
            trial = Trial(source.data, recipe.whitener, self.privileged)
            model, steps = trial.complete(trial.fit(candidate)), source.steps
            with running() as execution:
                models.append(model.after(_core.FeatureMap(steps), n_features, execution))
        factors = [weights[key] / self._spreads.get(key, 1) for key in sorted(weights)]
        return _core.fuse(models, factors, 0.0)
