"""LADF (Li et al., CVPR 2013)."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, Ints
from .._base.parameters import base_kernel, choice, flag, integer, number, number_or_auto
from .._base.runtime import MEMORY_MB
from .._base.warn import warn
from .._data.intake import check_data
from .._data.labelled import LabelledData, PairData
from .iterative import Iterative

_MANY_SAME_PAIRS = 30_000  # Many become support pairs, and each step of SMO visits all of those.


class LADF(Iterative):
    """A locally adaptive decision function: f = x'Ax/2 + y'Ay/2 + x'By + c'(x + y) + b.

    Minimises `(|A - A0|^2 + |B - B0|^2 + |c|^2) / 2 + sum(C * weight * loss(label * f))`. It is
    meant for features of about unit length, as `Whitener` gives. The paper is `LADF(prior=0)`.

    Parameters
    ----------
    C : float
        The weight of the loss.
    prior : "auto" or float
        Shrinks f toward `-prior |x - y|^2 / sigma`, with sigma the training pairs' mean squared
        distance. "auto" is 5, or 0 with a non-linear kernel.
    class_weight : None, "balanced" or dict
        Multiplies C for each class of pairs. A dict's keys are pair labels.
    kernel : "linear", "rbf", "poly" or "chi2"
        The base kernel. A non-linear model holds its support samples.
    gamma : "auto" or float
        Of the kernel; "auto" suits the samples' spread.
    degree, coef0 : int, float
        Of the "poly" kernel.
    loss : "hinge", "log" or "smooth_hinge"
    constraint : None or "semidefinite"
        Keep A negative and B positive semidefinite.
    rank : int, optional
        Learn A = A0 - MM' and B = B0 + NN', with this many columns.
    tol : float
        The largest KKT violation for SMO, the relative duality gap with a constraint, and otherwise
        the relative decrease over ten steps.
    max_iter : int, optional
        By default 10^7 steps of SMO, or 2,000 of another solver.
    warm_start : bool
        Start from the last fit's dual solution, if that was over the same labelled pairs.
    max_pairs : int, optional
        Train on at most this many pairs: positives, the nearest negatives and random ones.
    random_state : int, RandomState or None
        Seeds that choice.
    n_threads : int, optional
        By default OpenMP's number.
    memory_mb : float
        The working memory for `fit`, in MiB.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    A_, B_, c_, intercept_
        With the linear kernel. They include the prior.
    support_, dual_coef_, duality_gap_
        After a fit in the dual: the support pairs (two rows of X each or, for listed pairs, their
        numbers), label * alpha for each, and the primal less the dual objective.
    n_iter_, converged_, objective_, history_
        The solver's report.
    """

    _fitted: ClassVar[tuple[str, ...]] = (
        "support_",
        "dual_coef_",
        "duality_gap_",
        "_dual_keys",
        "_dual_problem",
    )
    support_: Ints
    dual_coef_: Doubles
    duality_gap_: float
    _dual_keys: Ints
    _dual_problem: str | None = None

    def __init__(
        self,
        C: float = 10.0,
        *,
        prior: float | str | None = "auto",
        class_weight: Mapping[Any, float] | str | None = None,
        kernel: str = "linear",
        gamma: float | str | None = "auto",
        degree: int = 3,
        coef0: float = 1.0,
        loss: str = "hinge",
        constraint: str | None = None,
        rank: int | None = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        warm_start: bool = False,
        max_pairs: int | None = None,
        random_state: Any = 0,
        n_threads: int | None = None,
        memory_mb: float = MEMORY_MB,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.prior = prior
        self.class_weight = class_weight
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.loss = loss
        self.constraint = constraint
        self.rank = rank
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.max_pairs = max_pairs
        self.random_state = random_state
        self.n_threads = n_threads
        self.memory_mb = memory_mb
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, *, cameras: ArrayLike | None = None) -> "LADF":
        """Fit on samples and their identities, or on pairs and their labels."""
        options, data = self._options(), check_data(X, y, cameras)
        with self._running() as execution, self._progress() as progress:
            dataset = self._dataset(data, execution)
            options.different_weight, options.same_weight = self._class_weights(dataset)
            self._warn_if_slow(dataset)
            problem = self._fingerprint(data)
            if flag(self.warm_start, "warm_start") and problem and problem == self._dual_problem:
                options.warm_start = _core.DualSolution(self._dual_keys, self.dual_coef_)
            result = _core.fit_ladf(dataset, options, execution, progress)
        report, keys, dual = result.report, result.dual.keys, {}
        if not np.isnan(report.gap):
            dual = {
                "support_": self._support(data, dataset, keys),
                "dual_coef_": result.dual.coefficients,
                "duality_gap_": report.gap,
                "_dual_keys": keys,
                "_dual_problem": problem,
            }
        self._finish(result.model, data, report, report.status, **dual)
        return self

    def _options(self) -> _core.LadfOptions:
        options = _core.LadfOptions()
        options.C = number(self.C, "C")
        options.prior = number_or_auto(self.prior, "prior")
        gamma = number_or_auto(self.gamma, "gamma")
        options.auto_gamma = gamma is None
        options.kernel = base_kernel(
            self.kernel, 1 if gamma is None else gamma, self.degree, self.coef0
        )
        options.loss = choice(self.loss, "loss", _core.Loss.__members__)
        options.semidefinite = choice(
            self.constraint, "constraint", {None: False, "semidefinite": True}
        )
        options.rank = None if self.rank is None else integer(self.rank, "rank")
        options.tol = number(self.tol, "tol")
        options.max_iter = None if self.max_iter is None else integer(self.max_iter, "max_iter")
        return options

    def _warn_if_slow(self, dataset: _core.Dataset) -> None:
        unbounded_smo = self.loss == "hinge" and self.rank is None and self.max_iter is None
        if unbounded_smo and dataset.n_same > _MANY_SAME_PAIRS:
            remedy = "loss='smooth_hinge' or max_pairs" if self.kernel == "linear" else "max_pairs"
            warn(f"With {dataset.n_same:,} same pairs SMO will be slow; {remedy} is far quicker")

    def _class_weights(self, dataset: _core.Dataset) -> tuple[float, float]:
        """For different pairs, then for same pairs."""
        weights = {} if self.class_weight is None else self.class_weight
        if isinstance(weights, str) and weights == "balanced":
            half = (dataset.n_different + dataset.n_same) / 2
            return half / dataset.n_different, half / dataset.n_same
        if isinstance(weights, Mapping) and (set(weights) <= {0, 1} or set(weights) <= {-1, 1}):
            different, same = weights.get(0, weights.get(-1, 1)), weights.get(1, 1)
            return number(different, "class_weight"), number(same, "class_weight")
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict by pair label (bool, 0/1 or -1/+1), "
            f"not {weights!r}"
        )

    def _is_sampled(self, data: LabelledData) -> bool:
        if self.max_pairs is None:
            return False
        whole = data.dataset()
        return whole.n_same + whole.n_different > self.max_pairs

    def _fingerprint(self, data: LabelledData) -> str | None:
        """Equal for two fits in which a key means the same pair; None if they cannot repeat."""
        listed = isinstance(data, PairData)
        parts = [None, None, data.X.index, data.y] if listed else [data.y, data.cameras, None, None]
        if self._is_sampled(data):
            if not isinstance(self.random_state, int | np.integer):
                return None
            parts += [data.samples, np.array([self.max_pairs, self.random_state])]
        digest = blake2b(digest_size=16)
        for part in parts:
            digest.update(b"-" if part is None else np.ascontiguousarray(part).data)
        return digest.hexdigest()

    def _support(self, data: LabelledData, dataset: _core.Dataset, keys: Ints) -> Ints:
        if not isinstance(data, PairData):
            return dataset.rows_of(keys)
        if dataset.n_same + dataset.n_different == len(data):
            return keys
        # The keys count the sampled pairs only. Repeats of a pair are interchangeable.
        weights = np.array([len(data.samples), 1])
        listed = data.index @ weights
        order = np.argsort(listed, kind="stable")
        places: Ints = np.searchsorted(listed, dataset.rows_of(keys) @ weights, sorter=order)
        return order[places]

    def _centred_form(self) -> tuple[_core.Quadratic, float, Doubles]:
        """The model is weight * form(x - mean, y - mean) + bias."""
        term, *others = self._model.terms
        match term.form, term.map.steps, others:
            case _core.Quadratic() as form, [_core.Centre(mean=mean)], []:
                return form, term.weight, mean
        raise AttributeError("A_, B_, c_ and intercept_ exist only with kernel='linear'")

    @property
    def A_(self) -> Doubles:
        form, weight, _ = self._centred_form()
        return weight * form.a

    @property
    def B_(self) -> Doubles:
        form, weight, _ = self._centred_form()
        return weight * form.b

    @property
    def c_(self) -> Doubles:
        form, weight, mean = self._centred_form()
        return weight * (form.c - (form.a + form.b) @ mean)

    @property
    def intercept_(self) -> float:
        form, weight, mean = self._centred_form()
        return self._model.bias + weight * float(((form.a + form.b) @ mean - 2 * form.c) @ mean)
