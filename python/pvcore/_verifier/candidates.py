"""What is tried: whiteners, and the learners that follow each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._base.arrays import Ints
from .._base.parameters import choice
from .._data.labelled import LabelledData
from .._learners import ERMML, LADF, LEARNERS, PLDA, XQDA, Cosine, ERMMLPlus, Euclidean
from .._learners.whitener import Whitener
from .._model.model import Model
from .sources import SIGMA, Source, has_uneven_columns, narrowed_width, reduced, selected

_MAX_PAIRS = 300_000
_MIN_ANCHOR_PEOPLE = 20
_MAX_HINGE_POSITIVES = 8000  # Beyond, there are so many support pairs that the primal is quicker.


@dataclass(frozen=True)
class Candidate:
    label: str
    learner: Model
    then_cosine: bool = False  # Score by the cosine in the space that the learner found.
    anchored: bool = True  # Whether scores are scaled by those of the training pairs.


@dataclass(frozen=True)
class Recipe:
    """Candidates that share a whitener. Neighbours in the list share work where they can."""

    source: Source
    whitener: Whitener | None
    candidates: list[Candidate]
    stage: str = ""

    def name_of(self, candidate: Candidate) -> str:
        return " > ".join(filter(None, [self.source.name, self.stage, candidate.label]))


def baseline(data: LabelledData, people: Ints) -> Recipe:
    # Centring on a few people pushes their own scores far below a stranger's: a poor anchor.
    anchored = len(set(people.tolist())) >= _MIN_ANCHOR_PEOPLE
    cosine = Candidate("cosine", Cosine(), anchored=anchored)
    return Recipe(selected(data, "", slice(None)), None, [cosine])


def plan(
    data: LabelledData,
    blocks: dict[str, slice],
    learner: Any,
    whitener: Any,
    privileged: bool,
) -> list[Recipe]:
    """Every recipe that the user's pins allow."""
    if not isinstance(learner, Model):
        learner = choice(learner, "learner", {"auto": None} | LEARNERS)
    if not (whitener is None or isinstance(whitener, Whitener) or whitener == "auto"):
        raise ValueError(f"whitener must be 'auto', None or a Whitener, not {whitener!r}")
    if not privileged and (learner is ERMMLPlus or isinstance(learner, ERMMLPlus)):
        raise ValueError("ERMMLPlus needs privileged features: pass privileged=, or use ERMML")

    menu, recipes = _Menu(data, privileged), []
    for name, columns in blocks.items():
        source = selected(data, name, columns)
        if whitener != "auto":
            stage = "" if whitener is None else repr(whitener)
            recipes.append(Recipe(source, whitener, menu.everything(), stage))
            continue
        recipes += menu.recipes(reduced(source))
        if has_uneven_columns(source):
            standardised = reduced(source, standardise=True)
            recipes += [_within(standardised, ridge, None) for ridge in (0.1, 10)]
    return list(_pinned(recipes, learner))


def _within(source: Source, ridge: float, width: int | None, *others: Candidate) -> Recipe:
    stage = f"whiten(ridge={ridge:g}{'' if width is None else f', {width} components'})"
    whitener = Whitener(width, whiten="within", ridge=ridge)
    return Recipe(source, whitener, [Candidate("cosine", Cosine()), *others], stage)


class _Menu:
    def __init__(self, data: LabelledData, privileged: bool) -> None:
        self._privileged = privileged
        self._few_positives = data.dataset().n_same <= _MAX_HINGE_POSITIVES

    def ladf(self, *path: float) -> list[Candidate]:
        """A path of rising C, on which each fit starts from the last."""
        loss, limit = ("hinge", 100_000) if self._few_positives else ("smooth_hinge", 60)
        shared: dict[str, Any] = {"tol": 0.02, "max_iter": limit, "max_pairs": _MAX_PAIRS}
        return [Candidate(f"LADF(C={C:g})", LADF(C, loss=loss, **shared)) for C in path]

    def metrics(self) -> list[Candidate]:
        """Stopping is ERMML's regulariser, so it is tried both early and late."""
        shared: dict[str, Any] = {"tol": 3e-3, "max_pairs": 10 * _MAX_PAIRS}
        xqda, early = XQDA(), ERMML(max_iter=6, **shared)
        candidates = [
            Candidate("XQDA", xqda),
            Candidate("XQDA > cosine", xqda, then_cosine=True),
            Candidate("ERMML(max_iter=6)", early),
            Candidate("ERMML(max_iter=6) > cosine", early, then_cosine=True),
            Candidate("ERMML(max_iter=30)", ERMML(max_iter=30, **shared)),
        ]
        if self._privileged:
            candidates.append(Candidate("ERMML+(max_iter=30)", ERMMLPlus(max_iter=30, **shared)))
        return candidates

    def everything(self) -> list[Candidate]:
        plain = [Candidate("cosine", Cosine()), Candidate("Euclidean", Euclidean())]
        return [*plain, Candidate("PLDA", PLDA()), *self.metrics(), *self.ladf(0.1, 1, 10)]

    def recipes(self, source: Source) -> list[Recipe]:
        width = narrowed_width(source)
        plda = Candidate("PLDA", PLDA(ridge=0.1 * SIGMA / width))
        # New people lose their part outside the training span. So must a fold's held-out people.
        pca, unit = Whitener(whiten=None, unit_length=False), Whitener(whiten=None)
        return [
            _within(source, 1, None, *self.ladf(0.1, 1)),
            Recipe(source, unit, self.ladf(1, 10), "unit length"),
            Recipe(source, pca, [*self.metrics(), plda, Candidate("Euclidean", Euclidean())]),
            _within(source, 0.1, None, Candidate("PLDA", PLDA(ridge=4 / width))),
            *(_within(source, ridge, None) for ridge in (0, 0.3, 5)),
            *(_within(source, 0.01, width // k) for k in (2, 4, 8) if width // k >= 8),
        ]


def _pinned(recipes: list[Recipe], learner: Any) -> Iterator[Recipe]:
    """A class keeps its own candidates. An estimator follows the whiteners that suit its class."""
    if learner is None:
        yield from recipes
        return
    kind = type(learner) if isinstance(learner, Model) else learner
    on_menu = any(type(c.learner) is kind for recipe in recipes for c in recipe.candidates)
    for recipe in recipes:
        kept = [c for c in recipe.candidates if type(c.learner) is kind]
        if not on_menu or (kept and kind is not learner):
            estimator = kind() if kind is learner else learner
            kept = [Candidate(" ".join(repr(estimator).split()), estimator)]
        if kept:
            yield replace(recipe, candidates=kept)
