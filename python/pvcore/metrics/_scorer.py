"""The metrics as scikit-learn's `scoring=` takes them."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._base.imports import imported
from .._base.parameters import choice, number
from .._base.scikit_learn import is_instance, named
from .._base.warn import warn_if_unsupported
from .._data.labelled import LabelledData
from .._model.compose import as_model
from .._model.model import data_for, evaluate
from ._retrieval import retrieval_from_model

_METRICS = ("auc", "eer", "rank1", "tar")


@dataclass(frozen=True)
class Scorer:
    metric: str
    far: float | None

    def __call__(
        self, estimator: Any, X: Any, y: ArrayLike, *, cameras: ArrayLike | None = None
    ) -> float:
        estimator = getattr(estimator, "best_estimator_", estimator)
        if is_instance(estimator, "pipeline.Pipeline"):  # Its steps need not be ours.
            return self(estimator[-1], _transformed(estimator, X, cameras), y, cameras=cameras)
        model = as_model(estimator)
        if self.metric == "rank1":
            return _rank1(model, data_for(model, X, y, cameras))
        roc = evaluate(model, data_for(model, X, y, cameras).distinct())
        if self.far is None:
            return roc.auc() if self.metric == "auc" else -roc.eer()
        warn_if_unsupported(self.far, len(roc.impostor))
        return roc.at_far(self.far).tar

    def get_metadata_routing(self) -> Any:
        request = named("utils.metadata_routing.MetadataRequest")(owner=repr(self))
        request.score.add_request(param="cameras", alias=True)
        return request


def scorer(metric: str = "auc", far: float | None = None) -> Scorer:
    """A scorer for `scoring=`, on samples with identities or on listed pairs.

    With metadata routing it asks for `cameras`.

    Parameters
    ----------
    metric : {"auc", "eer", "rank1", "tar"}
        "eer" is negated, because scikit-learn takes the greatest score. For "rank1" each sample
        is a query against all the others; with listed pairs, its true matches are the samples
        that positive pairs join it to.
    far : float, optional
        The false accept rate of "tar"; by default 0.01.

    Returns
    -------
    callable
        It takes an estimator, X and y, and returns a float.

    Examples
    --------
    >>> import pvcore
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> pvcore.metrics.scorer("rank1")(pvcore.XQDA().fit(X, y), X, y)
    1.0
    """
    choice(metric, "metric", dict.fromkeys(_METRICS))
    if metric == "tar":
        far = 0.01 if far is None else number(far, "far")
        if not 0 <= far <= 1:
            raise ValueError(f"far must be from 0 to 1, not {far}")
    elif far is not None:
        raise ValueError(f"far goes with the metric 'tar', not {metric!r}")
    return Scorer(metric, far)


def _transformed(pipeline: Any, X: Any, cameras: ArrayLike | None) -> Any:
    """X after every step but the last. The steps that ask for the cameras get them."""
    if len(pipeline) == 1:
        return X
    steps = pipeline[:-1]
    is_routed = cameras is not None and imported("sklearn").get_config()["enable_metadata_routing"]
    routing_of = named("utils.metadata_routing.get_routing_for_object")
    if is_routed and routing_of(steps).consumes("transform", ["cameras"]):
        return steps.transform(X, cameras=cameras)
    return steps.transform(X)


def _rank1(model: Any, data: LabelledData) -> float:
    samples, identities = data.samples, data.people
    if data.listed is not None:  # A sample may stand in the table more than once.
        rows = _core.rows_without_repeats(samples, identities)
        samples, identities = samples[rows], identities[rows]
    labels = identities, identities, data.cameras, data.cameras
    return retrieval_from_model(model, samples, samples, *labels, leave_one_out=True).rank(1)
