"""What candidates are made of. A step leads from one stage to the next."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from .. import _core
from .._base.arrays import Floats
from .._base.warn import muted, warn
from .._data.labelled import LabelledData, SampleData
from .._learners import Cosine, Whitener
from .._learners.ermml_plus import is_constant_within_people
from .._learners.student import Regression
from .._model.estimator import core_of
from .._model.model import Model
from .._model.transformer import feature_map_of
from .stage import Resources, Stage, mapped

# The mean squared distance after `Reduce`. ERMML's loss depends on it, and suits this value.
_SIGMA = 4.0
_SCALE_SAMPLES = 2000  # Enough to know a total variance to about one per cent.
_DETECTOR_FOLDS = 5
_STUDENT_RIDGE = 0.35  # Times features over samples, with which a covariance's error grows.
# Of features. Most networks give no more, and a wider cohort or PLDA costs more than all the rest.
WIDEST_EMBEDDING = 1024


class Unsuited(Exception):
    """A step cannot work on these data, though other candidates may."""


class Step(Protocol):
    """Candidates that begin with the same step objects share their work."""

    @property
    def name(self) -> str: ...

    def __call__(self, stage: Stage) -> Stage: ...


@dataclass(frozen=True, eq=False)
class Fit:
    """Fits an estimator in the stage's space. A learner's model becomes the stage's."""

    name: str
    estimator: Any
    is_users: bool = False  # Only then do its warnings mean something to the user.
    corrects: bool = False  # It starts from the model before it, which becomes its `prior`.

    def __call__(self, stage: Stage) -> Stage:
        from sklearn.base import clone

        estimator, resources = clone(self.estimator), stage.resources
        settings = {"n_threads": resources.n_threads, "memory_mb": resources.memory_mb}
        estimator.set_params(**{k: v for k, v in settings.items() if k in estimator.get_params()})
        if self.corrects:
            estimator.set_params(prior=stage.estimator)
        with muted() as notices:
            data = _as_wanted_by(estimator, stage.train)
            estimator.fit(data.X, data.y, **data.fit_arguments)
        for notice in notices if self.is_users else ():
            warn(*notice)
        model = core_of(estimator) if isinstance(estimator, Model) else None
        return stage.then(estimator=estimator, model=model)


def _as_wanted_by(estimator: Any, data: LabelledData) -> LabelledData:
    """Privileged features if it takes them. Those given per person become detectors' outputs."""
    from sklearn.utils.validation import has_fit_parameter

    from .._learners.attributes import AttributeDetectors

    if not has_fit_parameter(estimator, "privileged"):
        return replace(data, privileged=None)
    if isinstance(data, SampleData) and is_constant_within_people(data):
        detectors = AttributeDetectors(n_splits=min(_DETECTOR_FOLDS, len(np.unique(data.y))))
        assert data.privileged is not None
        outputs = detectors.fit_transform(data.samples, data.privileged, data.y)
        return replace(data, privileged=outputs)
    return data


@dataclass(frozen=True, eq=False)
class Transform:
    """Moves into the space of the estimator before it: a whitener, or a metric."""

    name: str = ""

    def __call__(self, stage: Stage) -> Stage:
        feature_map = feature_map_of(stage.estimator)
        is_empty = feature_map.output_width(stage.estimator.n_features_in_) == 0
        return stage.then([] if is_empty else feature_map.steps)


@dataclass(frozen=True, eq=False)
class Reduce:
    """The training samples' principal components, at a fixed scale.

    New people lose their part outside the training span. So must a fold's held-out people, or the
    threshold would be misplaced.
    """

    n_components: int
    name: str = ""

    def __call__(self, stage: Stage) -> Stage:
        samples, resources = stage.train.samples, stage.resources
        pca = principal_components(samples, self.n_components, resources)
        centre, few = _core.Centre(pca.mean_), samples[:: 1 + len(samples) // _SCALE_SAMPLES]
        peak = float(np.abs(few - pca.mean_).max()) or 1.0  # Keeps the squares within float32.
        components = pca.components_ / peak
        table = mapped([centre, _core.Projection(components)], few.copy(), resources)
        scale = np.sqrt(_SIGMA / (2 * table.var(axis=0, dtype=np.float64).sum() or _SIGMA))
        return stage.then([centre, _core.Projection(scale * components)])


def principal_components(samples: Floats, count: int, resources: Resources) -> Whitener:
    pca = Whitener(
        count,
        whiten=None,
        unit_length=False,
        n_threads=resources.n_threads,
        memory_mb=resources.memory_mb,
    )
    with muted():
        return pca.fit(samples)


@dataclass(frozen=True, eq=False)
class Strongest:
    """After PLDA, the directions that tell people apart best, with PLDA's score in those."""

    count: int
    name: str = ""

    def __call__(self, stage: Stage) -> Stage:
        assert stage.model is not None
        (term,) = stage.model.terms
        *front, projection = term.map.steps
        assert isinstance(term.form, _core.SparseQuadratic)
        assert isinstance(projection, _core.Projection)
        own, shared = term.form.a[: self.count], 2 * term.form.b_values[: self.count]
        steps = [*front, _core.Projection(projection.components[: self.count])]
        return stage.then(steps, Model.from_quadratic(np.diag(own), np.diag(shared)))


@dataclass(frozen=True, eq=False)
class UnitLength:
    name: str = "unit length"

    def __call__(self, stage: Stage) -> Stage:
        return stage.then([_core.UnitLength()])


@dataclass(frozen=True, eq=False)
class Regress:
    """What all students share."""

    name: str = ""

    def __call__(self, stage: Stage) -> Stage:
        data, resources = stage.train, stage.resources
        assert data.privileged is not None
        if not np.ptp(data.privileged, axis=0).any():
            raise Unsuited("every column of privileged is constant")
        return stage.then(estimator=Regression(data, resources.n_threads, resources.memory_mb))


@dataclass(frozen=True, eq=False)
class Distil:
    """After `Regress`, a student's outputs. `Regression` explains the settings."""

    trust: float
    floor: float = 0

    @property
    def name(self) -> str:
        return f"distil(trust={self.trust:g})"

    def __call__(self, stage: Stage) -> Stage:
        ridge = _STUDENT_RIDGE * stage.width / len(stage.train.samples)
        return stage.then(stage.estimator.outputs(ridge, self.trust, self.floor))


@dataclass(frozen=True, eq=False)
class Angle:
    """The cosine in the stage's space. It learns nothing, so no training sample is mapped."""

    name: str = "cosine"
    estimator: Any = field(default_factory=lambda: Cosine(centre=False))

    def __call__(self, stage: Stage) -> Stage:
        from sklearn.base import clone

        with muted():
            estimator = clone(self.estimator).fit(np.ones((2, stage.width)))
        return stage.then(estimator=estimator, model=core_of(estimator))


@dataclass(frozen=True, eq=False)
class Normalise:
    """Cohort normalisation. A fit draws one cohort, from its training samples alone."""

    size: int
    name: str = "cohort"

    def __call__(self, stage: Stage) -> Stage:
        try:
            return stage.then(model=self._normalised(stage))
        except ValueError as error:  # The samples are all alike, or their scores are.
            raise Unsuited(error) from error

    def _normalised(self, stage: Stage) -> _core.Model:
        assert stage.model is not None
        home = next((s for s in stage.history() if s.width <= WIDEST_EMBEDDING), stage.start)
        if "cohort" not in home.tables:
            options, samples = _core.CohortOptions(), home.train.samples
            options.size, options.seed = self.size, stage.resources.seed
            with stage.resources.running() as execution:
                home.tables["cohort"] = _core.draw_cohort(samples, options, execution)
        cohort = stage.table("cohort")
        with stage.resources.running() as execution:
            return _core.cohort_normalised(stage.model, cohort, None, execution)
