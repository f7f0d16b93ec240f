"""What a candidate is, and the user's pins on the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._learners import LADF, Cosine, Whitener
from .._model.model import Model
from .sources import Source
from .steps import Angle, Distil, Fit, Normalise, Reduce, Step, Transform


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
        learners = [step.estimator for step in self.scorer if isinstance(step, Fit | Angle)]
        return next((e for e in reversed(learners) if type(e) is not Cosine), learners[0])

    @property
    def adapts_locally(self) -> bool:
        """Whether it asks more of samples that resemble many people: by a cohort, or by LADF."""
        return isinstance(self.scorer[-1], Normalise) or isinstance(self.learner, LADF)

    @property
    def is_informed(self) -> bool:
        """Whether it learns from privileged features."""
        return any(isinstance(step, Distil) for step in self.space) or takes_privileged(
            self.learner
        )

    @property
    def ignores_rotation(self) -> bool:
        return isinstance(self.steps[0], Reduce | Angle)


def raw_cosine(source: Source) -> Candidate:
    return Candidate(source, (), (Angle("raw cosine"),), learns=False)


def with_whitener(candidates: Sequence[Candidate], whitener: Whitener | None) -> list[Candidate]:
    """Every scorer of the table, in the user's space."""
    space: tuple[Step, ...] = ()
    if whitener is not None:
        space = (Fit(_one_line(whitener), whitener, is_users=True), Transform())
    return _distinct([replace(c, space=space) for c in candidates])


def with_learner(candidates: Sequence[Candidate], learner: Model | type[Model]) -> list[Candidate]:
    """A class keeps its own candidates. An estimator goes in the spaces that suit its class."""
    kind: Any = learner if isinstance(learner, type) else type(learner)
    own = [c for c in candidates if type(c.learner) is kind]
    if own and kind is learner:
        return own
    estimator = kind() if isinstance(learner, type) else learner
    scorer = (Fit(_one_line(estimator), estimator, is_users=True),)
    return _distinct([Candidate(c.source, c.space, scorer) for c in own or candidates])


def takes_privileged(learner: Any) -> bool:
    from sklearn.utils.validation import has_fit_parameter

    return bool(has_fit_parameter(learner, "privileged"))


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    return list({candidate.name: candidate for candidate in candidates}.values())


def _one_line(estimator: Any) -> str:
    return " ".join(repr(estimator).split())
