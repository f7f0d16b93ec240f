"""How well one threshold tells same pairs from different ones."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles
from .._base.parameters import number
from .._base.runtime import running
from .._base.warn import warn, warn_if_unsupported
from .._data.checks import as_pair_labels
from .._model.compose import as_model
from .._model.estimator import core_of, samples_for
from .._model.model import data_for, evaluate
from ._scores import as_scores
from ._sides import encode_sides


class VerificationResult:
    """What `verification` returns. Rates are fractions, and each is computed when it is read.

    A pair is accepted when `score > threshold`. Thresholds lie midway between adjacent distinct
    scores, or beyond the ends.

    Parameters
    ----------
    genuine, impostor : arrays
        The scores of the same pairs, and of the different pairs.
    """

    __module__ = "pvcore.metrics"

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        self._roc = _core.Roc(genuine, impostor)

    @property
    def genuine(self) -> Doubles:
        """The scores of the same pairs, ascending."""
        return self._roc.genuine

    @property
    def impostor(self) -> Doubles:
        """The scores of the different pairs, ascending."""
        return self._roc.impostor

    @cached_property
    def auc(self) -> float:
        """The area under the ROC curve; a tie counts one half."""
        return self._roc.auc()

    @cached_property
    def eer(self) -> float:
        """The error rate where the linearly interpolated curve has FAR = FRR."""
        return self._roc.eer()

    @property
    def accuracy(self) -> float:
        """The share of pairs that `threshold` decides rightly. It is chosen on these very pairs."""
        return self._most_accurate[1]

    @property
    def threshold(self) -> float:
        """The most accurate threshold."""
        return self._most_accurate[0]

    @cached_property
    def cllr(self) -> float:
        """The cost in bits of the scores, read as natural log-likelihood ratios."""
        return self._roc.cllr()

    @cached_property
    def min_cllr(self) -> float:
        """That cost after the best monotone map of the scores, which may be of any kind."""
        return self._roc.min_cllr()

    def tar_at_far(self, far: float) -> float:
        """The best true accept rate whose false accept rate is at most `far`.

        Parameters
        ----------
        far : float

        Returns
        -------
        float
        """
        return self._at_far(far).tar

    def threshold_at_far(self, far: float) -> float:
        """The threshold that gives `tar_at_far(far)`.

        Parameters
        ----------
        far : float

        Returns
        -------
        float
        """
        return self._at_far(far).threshold

    def errors_at(self, threshold: float) -> tuple[float, float]:
        """The false accept and false reject rates of a threshold.

        Parameters
        ----------
        threshold : float

        Returns
        -------
        far, frr : float
        """
        return self._roc.errors_at(number(threshold, "threshold"))

    def dcf(
        self, threshold: float, p_target: float = 0.01, c_miss: float = 1.0, c_fa: float = 1.0
    ) -> float:
        """The actual detection cost of a threshold, over that of the best constant answer.

        The cost is `c_miss * p_target * FRR + c_fa * (1 - p_target) * FAR`. For log-likelihood
        ratios, it calls for the threshold `log(c_fa * (1 - p_target) / (c_miss * p_target))`.

        Parameters
        ----------
        threshold : float
        p_target : float
            The expected share of same pairs.
        c_miss, c_fa : float
            The costs of a false reject and of a false accept.

        Returns
        -------
        float
        """
        return self._cost(number(threshold, "threshold"), p_target, c_miss, c_fa)

    def min_dcf(self, p_target: float = 0.01, c_miss: float = 1.0, c_fa: float = 1.0) -> float:
        """The least `dcf` of any threshold.

        Parameters
        ----------
        p_target : float
            The expected share of same pairs.
        c_miss, c_fa : float
            The costs of a false reject and of a false accept.

        Returns
        -------
        float
        """
        return self._cost(None, p_target, c_miss, c_fa)

    def curve(self) -> tuple[Doubles, Doubles, Doubles]:
        """FAR, TAR and threshold of every operating point, from rejecting all to accepting all."""
        thresholds, far, tar = self._roc.curve()
        return far, tar, thresholds

    def _cost(self, threshold: float | None, p_target: float, c_miss: float, c_fa: float) -> float:
        costs = number(p_target, "p_target"), number(c_miss, "c_miss"), number(c_fa, "c_fa")
        return self._roc.cost(threshold, *costs)

    @cached_property
    def _most_accurate(self) -> tuple[float, float]:
        return self._roc.best_accuracy()

    def _at_far(self, far: float) -> _core.OperatingPoint:
        point = self._roc.at_far(number(far, "far"))
        warn_if_unsupported(far, len(self.impostor))
        return point

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.genuine, self.impostor)

    def __repr__(self) -> str:
        return (
            f"<VerificationResult: AUC {self.auc:.4f}, EER {self.eer:.4f}, "
            f"{len(self.genuine)} same and {len(self.impostor)} different pairs>"
        )


def verification(scores: ArrayLike, same: ArrayLike) -> VerificationResult:
    """AUC, EER, accuracy, TAR at a FAR, minDCF and Cllr, from one sort.

    Parameters
    ----------
    scores : array of shape (n,)
        Higher means more alike, so negate distances.
    same : array of shape (n,)
        Which pairs show one person: bool, 0/1 or -1/+1.

    Returns
    -------
    VerificationResult

    Examples
    --------
    >>> import pvcore
    >>> result = pvcore.metrics.verification([0.9, 0.4, 0.5, 0.1], [1, 1, 0, 0])
    >>> result.auc, result.errors_at(0.3)
    (0.75, (0.5, 0.0))
    """
    values = as_scores(scores, 1, "(n,), one score a pair")
    if not len(values):
        raise ValueError("scores is empty")
    is_same = as_pair_labels(same, "same", len(values))[0]
    result = VerificationResult.__new__(VerificationResult)  # Its __init__ would copy the scores.
    roc = _core.Roc.of_trials(np.require(values, np.float64, ["C", "A"]), is_same.view(np.uint8))
    result._roc = roc  # noqa: SLF001
    if result.auc < 0.3:
        warn(
            f"The AUC is {result.auc:.2f}, far below chance. Were distances passed as scores? "
            "A higher score must mean more alike, so negate them"
        )
    return result


def verification_from_model(
    model: Any, X: ArrayLike, y: ArrayLike, cameras: ArrayLike | None = None
) -> VerificationResult:
    """`verification` of a model on labelled data, streamed so that no score matrix exists.

    Parameters
    ----------
    model : a fitted model, or anything else that `pvcore.as_model` takes
    X, y
        Samples and their identities, of which every pair counts; or pairs and their labels.
        A sample and its exact copy are no same pair.
    cameras : array, optional
        The camera of each sample. Only pairs across cameras then count.

    Returns
    -------
    VerificationResult
        A class with more than 2^24 pairs is represented by a fixed random sample of that size.

    Examples
    --------
    >>> import pvcore
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> pvcore.metrics.verification_from_model(pvcore.XQDA().fit(X, y), X, y)
    <VerificationResult: AUC 1.0000, EER 0.0000, 3 same and 12 different pairs>
    """
    fitted = as_model(model)
    roc = evaluate(fitted, data_for(fitted, X, y, cameras).distinct())
    return VerificationResult(roc.genuine, roc.impostor)


def verification_between(
    model: Any,
    Q: ArrayLike,
    G: ArrayLike,
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cameras: ArrayLike | None = None,
    gallery_cameras: ArrayLike | None = None,
    ignore_ids: Iterable[Any] = (),
) -> VerificationResult:
    """`verification` of every query against every gallery sample, streamed.

    Parameters
    ----------
    model, Q, G, query_ids, gallery_ids, query_cameras, gallery_cameras, ignore_ids
        As for `retrieval_from_model`. With cameras, only pairs across cameras count.

    Returns
    -------
    VerificationResult
        Beyond 2^24 pairs, a fixed random sample stands for the different ones.
    """
    fitted = as_model(model)
    queries, gallery = samples_for(fitted, Q, "Q"), samples_for(fitted, G, "G")
    given = query_ids, gallery_ids, query_cameras, gallery_cameras, ignore_ids
    labels = encode_sides((len(queries), len(gallery)), *given)
    with running(vars(fitted).get("n_threads")) as execution:
        roc = _core.evaluate_between(core_of(fitted), queries, gallery, labels, execution)
    return VerificationResult(roc.genuine, roc.impostor)
