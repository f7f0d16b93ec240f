"""The table of what is tried, and the user's pins on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from .._learners import ERMML, LADF, PLDA, XQDA, Cosine, ERMMLPlus, Euclidean, Whitener
from .._model.model import Model
from .sources import Source
from .steps import (
    SIGMA,
    Fit,
    Leading,
    Normalise,
    Reduce,
    Step,
    Transform,
    UnitLength,
    Whiten,
    within_person_axes,
)

_MAX_COMPONENTS = 600  # More cost their cube in time, and gained nothing on any set.
_MIN_LEADING = 8  # Fewer principal components are not worth a trial.
_HINGE_PAIRS = 300_000
_METRIC_PAIRS = 3_000_000
# A cohort is drawn from Gaussians, which take this many samples to be worth fitting.
_COHORT_SAMPLES = 300


@dataclass(frozen=True, eq=False)
class Candidate:
    """Steps into a space of features, and then steps that end in a model."""

    source: Source
    space: tuple[Step, ...]
    scorer: tuple[Step, ...]
    learns: bool = True  # False for the raw cosine, whose scores are alike in every fit.

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.space + self.scorer

    @property
    def name(self) -> str:
        return " > ".join(filter(None, [self.source.name, *(step.name for step in self.steps)]))

    @property
    def learner(self) -> Any:
        """The last that it fits, other than a cosine in the space of a metric."""
        learners = [step.estimator for step in self.scorer if isinstance(step, Fit)]
        return next((e for e in reversed(learners) if type(e) is not Cosine), learners[0])


@dataclass(frozen=True)
class Shape:
    """What the table needs to know of the data."""

    n_samples: int
    n_same: int
    n_different: int
    has_privileged: bool


def raw_cosine(source: Source) -> Candidate:
    return Candidate(source, (), (Fit("raw cosine", Cosine(centre=False)),), learns=False)


def table(source: Source, shape: Shape, baseline: Candidate) -> Iterator[Candidate]:
    """Neighbours that begin with the same steps share them, so the order matters to the time."""
    # A limit that bound the refit but not the smaller fits would hide the drift between them.
    limit = _MAX_COMPONENTS if 0.64 * shape.n_samples > _MAX_COMPONENTS else source.width
    width = min(source.width, shape.n_samples, limit)
    pca, axes = (Reduce(width),), within_person_axes()
    cosine, into, cohort = Fit("cosine", Cosine()), Transform(), Normalise()

    def row(space: tuple[Step, ...], *scorer: Step) -> Candidate:
        return Candidate(source, space, scorer)

    if source is baseline.source:
        yield baseline
        yield row((), *baseline.scorer, cohort)
    yield row(pca, cosine)
    yield row(pca, cosine, cohort)
    for ridge in (0, 0.1, 0.3, 1, 5):
        white = (*pca, axes, Whiten(ridge))
        yield row(white, cosine)
        if ridge in (0.1, 1, 5):
            yield row(white, cosine, cohort)
        if ridge in (0.1, 1):
            plda = Fit("PLDA", PLDA(ridge=(4 if ridge == 0.1 else 0.3) / width))
            yield row(white, plda)
            yield row(white, plda, cohort)
    for count in (width // 2, width // 4, width // 8):
        if count >= _MIN_LEADING:
            leading = Leading(count, f"{count} components")
            yield row((*pca, leading, within_person_axes(), Whiten(0.01)), cosine)
    xqda = Fit("XQDA", XQDA())
    early = Fit("ERMML(max_iter=6)", ERMML(max_iter=6, max_pairs=_METRIC_PAIRS))
    for metric in (xqda, early):
        yield row(pca, metric)
        yield row(pca, metric, into, cosine)
    yield row(pca, Fit("PLDA", PLDA(ridge=0.1 * SIGMA / width)))
    yield row(pca, Fit("Euclidean", Euclidean()))
    if shape.has_privileged:
        yield row(pca, Fit("ERMML+(max_iter=30)", ERMMLPlus(max_iter=30, tol=3e-3)))
    if shape.n_same <= 8000:
        ladf = LADF(10, tol=0.02, max_iter=100_000, max_pairs=_HINGE_PAIRS)
        yield row((*pca, UnitLength()), Fit("LADF(C=10)", ladf))


def standardised_table(source: Source) -> Iterator[Candidate]:
    """For columns in different units: within-person whitening, strong and weak."""
    start, cosine = (Reduce(_MAX_COMPONENTS), within_person_axes()), Fit("cosine", Cosine())
    for ridge in (0.1, 10):
        yield Candidate(source, (*start, Whiten(ridge)), (cosine,))


def with_whitener(candidates: Sequence[Candidate], whitener: Whitener | None) -> list[Candidate]:
    """Every scorer of the table, in the user's space."""
    space: tuple[Step, ...] = ()
    if whitener is not None:
        space = (Fit(_one_line(whitener), whitener, is_users=True), Transform())
    return _distinct([replace(c, space=space) for c in candidates if c.space])


def with_learner(candidates: Sequence[Candidate], learner: Model | type[Model]) -> list[Candidate]:
    """A class keeps its own candidates. An estimator goes in the spaces that suit its class."""
    kind = learner if isinstance(learner, type) else type(learner)
    own = [c for c in candidates if type(c.learner) is kind]
    if own and kind is learner:
        return own
    estimator = kind() if isinstance(learner, type) else learner
    scorer = (Fit(_one_line(estimator), estimator, is_users=True),)
    return _distinct([Candidate(c.source, c.space, scorer) for c in own or candidates])


def takes_privileged(learner: Any) -> bool:
    return bool(has_fit_parameter(learner, "privileged"))


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    return list({candidate.name: candidate for candidate in candidates}.values())


def _one_line(estimator: Any) -> str:
    return " ".join(repr(estimator).split())
