"""What candidates are made of. A step leads from one stage to the next."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import has_fit_parameter

from .. import _core
from .._base.arrays import Floats
from .._base.warn import muted, warn
from .._data.labelled import LabelledData, SampleData
from .._learners import AttributeDetectors, Whitener
from .._learners.ermml_plus import is_constant_within_people
from .._model.estimator import core_of
from .._model.model import Model
from .._model.transformer import feature_map_of
from .stage import Resources, Stage, mapped

# The mean squared distance after `Reduce`. ERMML's loss depends on it, and suits this value.
SIGMA = 4.0
_SCALE_SAMPLES = 2000  # Enough to know a total variance to about one per cent.
_DETECTOR_FOLDS = 5
# Of the mean variance. Whitening without a ridge must not magnify rounding error.
_VARIANCE_FLOOR = 1e-8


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
        estimator, resources = clone(self.estimator), stage.resources
        settings = {"n_threads": resources.n_threads, "memory_mb": resources.memory_mb}
        estimator.set_params(**{k: v for k, v in settings.items() if k in estimator.get_params()})
        if self.corrects:
            estimator.set_params(prior=FrozenEstimator(stage.estimator))
        with muted() as notices:
            data = _as_wanted_by(estimator, stage.train)
            estimator.fit(data.X, data.y, **data.fit_arguments)
        for notice in notices if self.is_users else ():
            warn(*notice)
        model = core_of(estimator) if isinstance(estimator, Model) else None
        return stage.then(estimator=estimator, model=model)


def _as_wanted_by(estimator: Any, data: LabelledData) -> LabelledData:
    """Privileged features if it takes them. Those given per person become detectors' outputs."""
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
        scale = np.sqrt(SIGMA / (2 * table.var(axis=0, dtype=np.float64).sum() or SIGMA))
        return stage.then([centre, _core.Projection(scale * components)])


def principal_components(samples: Floats, count: int, resources: Resources) -> Whitener:
    pca = Whitener(count, whiten=None, unit_length=False, n_threads=resources.n_threads)
    with muted():
        return pca.set_params(memory_mb=resources.memory_mb).fit(samples)


@dataclass(frozen=True, eq=False)
class Leading:
    """The first few principal components."""

    count: int
    name: str

    def __call__(self, stage: Stage) -> Stage:
        return stage.then([_core.Columns(0, min(self.count, stage.train.samples.shape[1]))])


@dataclass(frozen=True, eq=False)
class UnitLength:
    name: str = "unit length"

    def __call__(self, stage: Stage) -> Stage:
        return stage.then([_core.UnitLength()])


def within_person_axes() -> Fit:
    """The one eigendecomposition from which `Whiten` takes any ridge."""
    return Fit("", Whitener(whiten="within", ridge=1, unit_length=False))


@dataclass(frozen=True, eq=False)
class Whiten:
    """After `within_person_axes`, what `Whitener(whiten="within", ridge=ridge)` would do."""

    ridge: float

    @property
    def name(self) -> str:
        return f"whiten(ridge={self.ridge:g})"

    def __call__(self, stage: Stage) -> Stage:
        # At a ridge of 1, an axis with the variance v has the squared length 1 / (v + mean v).
        axes = stage.estimator.components_
        ridged = 1 / np.square(axes).sum(axis=1)
        mean = ridged.mean() / 2
        wanted = np.maximum(ridged + (self.ridge - 1) * mean, _VARIANCE_FLOOR * mean)
        projection = _core.Projection(axes * np.sqrt(ridged / wanted)[:, None])
        return stage.then([_core.Centre(stage.estimator.mean_), projection, _core.UnitLength()])


@dataclass(frozen=True, eq=False)
class Normalise:
    """Cohort normalisation. One cohort is drawn for each fit, from its training samples alone."""

    name: str = "cohort"

    def __call__(self, stage: Stage) -> Stage:
        assert stage.model is not None
        start, options = stage.start, _core.CohortOptions()
        options.seed = stage.resources.seed
        if "cohort" not in start.tables:
            with stage.resources.running() as execution:
                start.tables["cohort"] = _core.draw_cohort(start.train.samples, options, execution)
        cohort = stage.table("cohort")
        with stage.resources.running() as execution:
            return stage.then(model=_core.cohort_normalised(stage.model, cohort, None, execution))
