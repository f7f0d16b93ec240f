"""What every fitted model can do: score, decide, calibrate, embed and save."""

import json
import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .._base.arrays import Bools, Doubles, Floats, Ints, as_numbers
from .._base.parameters import number, optional
from .._base.runtime import Execution, running
from .._base.scikit_learn import available_if, named, not_fitted
from .._base.warn import warn
from .._data.checks import as_pairs, as_weights
from .._data.intake import check_data
from .._data.labelled import LabelledData
from . import notes
from .calibration import (
    Calibration,
    described,
    target,
    threshold_at_far,
    warn_if_extrapolated,
    warn_if_no_threshold,
)
from .embedding import embedded
from .estimator import Estimator
from .input_checks import attach_statistics, check_served, warn_of_refused

Self = TypeVar("Self", bound="Model")
Result = TypeVar("Result")

_MAX_WEIGHTED_SAMPLES = 5000  # Weighted pairs are listed and sorted.
# The margin and log-likelihood ratio of a refused pair. scikit-learn refuses infinity.
_NO_MATCH = float(np.finfo(np.float32).min)


@lru_cache
def _parse_labels(different: str, same: str) -> NDArray[Any]:
    """Bools or numbers where the text spells them; a C++ program may use any text."""
    with suppress(ValueError, RecursionError):
        labels = np.array([json.loads(different), json.loads(same)])
        if labels.ndim == 1 and labels.dtype.kind in "bif":
            return labels
    return np.array([different, same])


class Model(Estimator):
    """The base class of every fitted model. It scores pairs of samples: higher means more alike.

    `as_model`, `fuse` and files from C++ give a plain `Model`, as do `from_mahalanobis` and
    `from_quadratic` for matrices of your own. A learner of your own is a subclass whose `fit` ends
    in `adopt`.

    Parameters
    ----------
    n_threads : int, optional
        For scoring; by default every core.

    Examples
    --------
    >>> import pvcore
    >>> model = pvcore.Model.from_mahalanobis([[4, 0], [0, 1]])
    >>> model.pair_score([[[0, 0], [1, 1]]])
    array([-5.])
    """

    __metadata_request__score: ClassVar[dict[str, bool]] = {"cameras": True}
    _fitted: ClassVar[tuple[str, ...]] = ("_with_cameras",)
    _with_cameras = False
    _needs_labels: ClassVar[bool] = True

    def __init__(self, *, n_threads: int | None = None) -> None:
        self.n_threads = n_threads

    @staticmethod
    def from_mahalanobis(M: ArrayLike) -> "Model":
        """The model that scores `-(x - y)' M (x - y)`. It accepts nobody until it is calibrated.

        Parameters
        ----------
        M : array of shape (d, d)
            Symmetric and positive semidefinite.

        Returns
        -------
        Model
        """
        with running() as execution:
            return from_core(_core.mahalanobis_model(as_numbers(M, "M", ndim=2), execution))

    @staticmethod
    def from_quadratic(
        A: ArrayLike, B: ArrayLike, c: ArrayLike | None = None, intercept: float = 0.0
    ) -> "Model":
        """The model that scores `x'Ax/2 + y'Ay/2 + x'By + c'(x + y) + intercept`, as LADF does.

        Its threshold is 0 until it is calibrated.

        Parameters
        ----------
        A, B : symmetric arrays of shape (d, d)
        c : array of shape (d,), optional
        intercept : float

        Returns
        -------
        Model
        """
        a, b = as_numbers(A, "A", ndim=2), as_numbers(B, "B", ndim=2)
        linear = np.zeros(len(a)) if c is None else as_numbers(c, "c", ndim=1)
        return from_core(_core.quadratic_model(a, b, linear, number(intercept, "intercept")))

    def adopt(self: Self, fitted: "Model") -> Self:
        """Take over the scores, threshold and calibration of another model.

        Parameters
        ----------
        fitted : Model

        Returns
        -------
        self
        """
        if not isinstance(fitted, Model):
            raise ValueError(f"adopt takes a fitted Model, not {type(fitted).__name__}")
        self._install(fitted._model.copy(), {"_with_cameras": fitted._with_cameras})
        return self

    def _adopt(self, model: _core.Model, data: LabelledData, **fitted: Any) -> None:
        """Become `model`, as fitted on `data`, with these values of the names in `_fitted`."""
        model = model.copy()
        model.columns = data.columns or []
        model.labels = [json.dumps(label) for label in data.classes]
        if model.training is None:
            attach_statistics(model, data)
        self._install(model, fitted | {"_with_cameras": data.cameras is not None})

    def __sklearn_tags__(self) -> Any:
        # Not a classifier, or cv=3 would put every identity on both sides of a split.
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels
        tags.input_tags.three_d_array = True
        return tags

    @property
    def threshold_(self) -> float:
        """A pair is accepted when its score is above this.

        It can be set. A gallery then decides at that very number, and not at a rate.
        """
        return self._model.threshold

    @threshold_.setter
    def threshold_(self, value: float) -> None:
        if not math.isfinite(number(value, "threshold_")):
            raise ValueError(f"threshold_ must be finite, not {value}")
        model, calibration = self._model, self._model.calibration
        if value == model.threshold:
            return
        if calibration is not None:
            calibration.far = None  # The threshold no longer stands for that rate.
            model.calibration = calibration
        model.threshold, model.threshold_is_given = float(value), True

    @property
    def n_terms_(self) -> int:
        """The number of scores that this model's score is the sum of."""
        return len(self._model.terms) + len(self._model.normalised_terms)

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that `predict` gives: different, then same."""
        return _parse_labels(*self._model.labels).copy()

    def pair_score(self, pairs: ArrayLike) -> Doubles:
        """Score each pair. Higher means more alike.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)

        Returns
        -------
        scores : float64 array of shape (n,)
        """
        model = self._model
        if (score := _core.score_of_one_pair(model, pairs)) is not None:
            return score
        scores, (samples, index) = self._on_pairs(pairs, partial(_core.pair_scores, model))
        check_served(model, samples, "pairs", index)
        return scores

    def _decided(self, pairs: ArrayLike, threshold: float | None = None) -> _core.Verdicts:
        model, cut = self._model, _core.Cut(None, threshold)
        verdicts, _ = self._on_pairs(pairs, lambda some, how: _core.predict(model, some, cut, how))
        if threshold is None:
            warn_if_no_threshold(model.threshold)
        warn_of_refused(verdicts.problems, "pairs")
        return verdicts

    def _on_pairs(
        self, pairs: ArrayLike, call: Callable[[tuple[Floats, Ints], Execution], Result]
    ) -> tuple[Result, tuple[Floats, Ints]]:
        """What the core's `call` gives, and the pairs as a table and an index."""
        width = self._model.n_features
        listed = as_pairs(pairs, "pairs", width, self._columns_for(pairs), check_values=False)
        try:
            with self._running(uses_blas=len(listed[1]) > 1) as execution:
                return call(listed, execution), listed
        except ValueError as error:
            refusal = error
        as_pairs(pairs)  # If a value was at fault, this names its row as the caller counts them.
        raise refusal

    def _samples(self, X: Any, name: str = "X") -> Floats:
        samples = super()._samples(X, name)
        check_served(self._model, samples, name)
        return samples

    def score_matrix(self, Q: ArrayLike, G: ArrayLike) -> Doubles:
        """Score every query against every gallery sample.

        Parameters
        ----------
        Q, G : arrays of shape (n_queries, d) and (n_gallery, d)

        Returns
        -------
        scores : float64 array of shape (n_queries, n_gallery)
        """
        model, queries, gallery = self._model, self._samples(Q, "Q"), self._samples(G, "G")
        scores = np.empty((len(queries), len(gallery)))
        with self._running() as execution:
            _core.score_matrix(model, queries, gallery, scores, execution)
        return scores

    def decision_function(self, pairs: ArrayLike) -> Doubles:
        """`pair_score - threshold_`: positive for the same person.

        A pair with a sample that the model does not vouch for gets the lowest float.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)

        Returns
        -------
        margins : array of shape (n,)
        """
        verdicts = self._decided(pairs)
        return np.where(verdicts.vouched, verdicts.scores - self.threshold_, _NO_MATCH)

    def vouches_for(self, X: ArrayLike) -> Bools:
        """Whether each sample is like those that the threshold was set on.

        No decision accepts one that is not: all zeros, on another scale, or from another network.
        A warning gives the cause. A small change shows only in a batch, and refuses all of it.

        Parameters
        ----------
        X : array of shape (n, d)

        Returns
        -------
        bool array of shape (n,)
        """
        vouched, problems = _core.vouched(self._model, super()._samples(X))
        warn_of_refused(problems, "X")
        return vouched

    def predict(self, pairs: ArrayLike) -> NDArray[Any]:
        """Decide whether each pair shows one person.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)

        Returns
        -------
        decisions : array of shape (n,)
            In the pair labels of the fit; bool after a fit on identities.
        """
        accepted = self._decided(pairs).accepted
        return np.asarray(self.classes_.take(accepted.astype(np.intp)))

    def verdicts(
        self, pairs: ArrayLike, *, far: float | None = None, threshold: float | None = None
    ) -> tuple[Bools, Doubles, Bools]:
        """Each pair's decision, its score, and whether the model vouches for its samples.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)
        far, threshold : float, optional
            One of them, to decide at in place of `threshold_`.

        Returns
        -------
        accepted, scores, vouched : arrays of shape (n,)
        """
        if far is not None and threshold is not None:
            raise ValueError("give far or threshold, not both")
        cut = threshold if far is None else self.threshold_at_far(far)
        found = self._decided(pairs, optional(number, cut, "threshold"))
        return found.accepted, found.scores, found.vouched

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        cameras: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """The area under the ROC curve.

        Parameters
        ----------
        X, y
            Samples of shape (m, d) and their identities, or pairs and their labels.
        cameras : array of shape (m,), optional
            The camera of each sample. Only pairs across cameras then count.
        sample_weight : array, optional
            A weight for each row of X. With identities, a pair weighs the product of its samples'
            weights.

        Returns
        -------
        float
        """
        data = data_for(self, X, y, cameras)
        if sample_weight is None:
            return evaluate(self, data).auc()
        weights, roc_auc_score = (
            as_weights(sample_weight, len(data)),
            named("metrics.roc_auc_score"),
        )
        if data.listed is not None:
            return float(roc_auc_score(data.y, self.pair_score(X), sample_weight=weights))
        if len(data) > _MAX_WEIGHTED_SAMPLES:
            raise ValueError(
                f"sample_weight with identities takes at most {_MAX_WEIGHTED_SAMPLES} samples, not "
                f"{len(data)}: list the pairs to weigh"
            )
        views = np.arange(len(data)) if data.cameras is None else data.cameras
        i, j = np.nonzero(views[:, None] < views)
        same, scores = data.y[i] == data.y[j], self.score_matrix(X, X)[i, j]
        return float(roc_auc_score(same, scores, sample_weight=weights[i] * weights[j]))

    def calibrate(
        self: Self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        far: float | None = None,
        cameras: ArrayLike | None = None,
        p_target: float | None = None,
        confidence: float | None = None,
    ) -> Self:
        """Set `threshold_` and the map to probabilities, on people whom the fit did not see.

        The evidence is counted in people. Where they are too few to show the rate, the threshold
        is strict, or the call is refused if hardly anybody could pass it. Of `far`, `p_target` and
        `confidence`, one that is left out stays as the last calibration had it. Samples of a new
        kind become those that the model vouches for.

        Parameters
        ----------
        X, y
            Samples and their identities, or pairs and their labels.
        far : float, optional
            The share of new people's different pairs to accept. If there has been none, the
            threshold makes the least error.
        cameras : array, optional
            The camera of each sample. Only pairs across cameras then count.
        p_target : float, optional
            The expected share of same pairs, for the probabilities and the least error.
            At first it is 0.5.
        confidence : float, optional
            The probability that `far` holds, such as 0.95. Without it, `far` holds on average.

        Returns
        -------
        self
        """
        wanted = target(far, p_target, confidence)
        data = data_for(self, X, y, cameras, of_any_kind=True).distinct()
        with self._running() as execution:
            model = _core.calibrated(self._model, data.dataset(), wanted, execution)
        assert model.calibration is not None
        warn_if_extrapolated(model.calibration, model.calibration.far)
        check_served(model, data.samples, "X", data.listed)
        self._core_model = model
        return self

    @property
    def calibration_(self) -> Calibration | None:
        """What the threshold was set for, and on how much evidence; None until calibrated."""
        return described(self._model.calibration)

    def threshold_at_far(self, far: float) -> float:
        """The threshold that accepts a share `far` of the different pairs, once calibrated.

        It is what `calibrate` would have set for that rate. The model is not changed.

        Parameters
        ----------
        far : float

        Returns
        -------
        float
        """
        return threshold_at_far(self._calibration, far)

    @property
    def _calibration(self) -> _core.Calibration:
        calibration = self._model.calibration
        if calibration is None:
            raise not_fitted(f"This {type(self).__name__} is not calibrated: call calibrate")
        return calibration

    def pair_llr(self, pairs: ArrayLike) -> Doubles:
        """ln p(score | same) - ln p(score | different), once calibrated.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)

        Returns
        -------
        ratios : array of shape (n,)
        """
        calibration, verdicts = self._calibration, self._decided(pairs, threshold=0)
        return np.where(verdicts.vouched, calibration.llr(verdicts.scores), _NO_MATCH)

    @available_if(
        lambda self: self.__sklearn_is_fitted__() and self.calibration_ is not None,
        "is not calibrated, so it has no predict_proba: call calibrate",
    )
    def predict_proba(self, pairs: ArrayLike) -> Doubles:
        """Once calibrated: the probabilities, at the calibration's `p_target`.

        Parameters
        ----------
        pairs : Pairs, or array of shape (n, 2, d)

        Returns
        -------
        probabilities : array of shape (n, 2)
            Of different people, then of the same person.
        """
        same = _core.probability(self.pair_llr(pairs), 1, 0, self._calibration.p_target)
        return np.column_stack([1 - same, same])

    def embed_queries(
        self, X: ArrayLike, dtype: DTypeLike = np.float32, *, metric: str = "ip"
    ) -> Floats:
        """Vectors to search an index of `embed_gallery`'s vectors with, under the same `metric`.

        Parameters
        ----------
        X : array of shape (n, d)
        dtype : float32 or float64
        metric : "ip" or "l2"

        Returns
        -------
        vectors : array with a row for each sample
        """
        return self._embed(X, _core.Side.query, dtype, metric)

    def embed_gallery(
        self, X: ArrayLike, dtype: DTypeLike = np.float32, *, metric: str = "ip"
    ) -> Floats:
        """Vectors to put in a nearest-neighbour index, such as faiss's; see `embed_queries`.

        Parameters
        ----------
        X : array of shape (n, d)
        dtype : float32 or float64
        metric : "ip" or "l2"
            With "ip", inner products are the scores. With "l2", a squared distance is a constant
            of the query less the score, and an approximate index finds more of the best matches.

        Returns
        -------
        vectors : array with a row for each sample
        """
        return self._embed(X, _core.Side.gallery, dtype, metric)

    def _embed(self, X: ArrayLike, side: _core.Side, dtype: DTypeLike, metric: str) -> Floats:
        model, samples = self._model, self._samples(X)
        run = self._running(uses_blas=len(samples) > 1)
        return embedded(model, samples, side, dtype, metric, run)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `pvcore.load` and C++ read. An old file is replaced whole or kept.

        It holds no training samples, except a non-linear kernel's support samples and a cohort.

        Parameters
        ----------
        path : path
        """
        self._export().save(os.fspath(path))


def data_for(
    model: Model, X: Any, y: Any, cameras: Any = None, *, of_any_kind: bool = False
) -> LabelledData:
    """Labelled data, checked against what the model was fitted on."""
    data = check_data(X, y, cameras, model.n_features_in_, model._columns_for(X))
    if not of_any_kind:
        check_served(model._model, data.samples, "X", data.listed)
    if model._with_cameras and cameras is None and data.listed is None:
        warn(
            "The model was fitted with cameras, but is scored without, so the easier pairs "
            "within a camera count too. Pass cameras (in a search, with metadata routing on)"
        )
    return data


def evaluate(model: Model, data: LabelledData) -> _core.Roc:
    """The model's scores on all the pairs of the data, streamed."""
    with model._running() as execution:
        return _core.evaluate(model._model, data.dataset(), execution)


def from_core(core: _core.Model) -> Model:
    """The estimator that `exported` described in the model's note; it takes `core` over."""
    try:
        note = notes.attached(core)
        known = issubclass(notes.class_named(note.get("class")) or object, Model)
        estimator: Model = notes.construct(note) if known else Model()
        estimator._install(core, note.get("fitted", {}))
    except (
        AttributeError,
        KeyError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"The model's Python note is damaged: {error!r}") from None
    return estimator
