"""LADF (Li et al., CVPR 2013)."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field
from typing import Any, ClassVar

import numpy as np

from .. import _core
from .._base.arrays import Doubles, Ints
from .._base.parameters import (
    base_kernel,
    choice,
    integer,
    number,
    number_or_auto,
    optional,
    with_parameters,
)
from .._base.runtime import MEMORY_MB
from .._base.warn import warn
from .._data.labelled import LabelledData
from .iterative import Iterative
from .nested import is_estimator
from .prior import prior_learner

_MANY_SAME_PAIRS = 30_000  # Many become support pairs, and each step of SMO visits all of those.


@with_parameters
class LADF(Iterative):
    """A locally adaptive decision function: f = x'Ax/2 + y'Ay/2 + x'By + c'(x + y) + b.

    Minimises `(|A - A0|^2 + |B - B0|^2 + |c|^2) / 2 + sum(C * weight * loss(label * f))`.

    `LADF()` takes embeddings of any length. It starts from `PLDA()`, and corrects that for as many
    steps as held-out people gain by; with fewer than 50 people, none. The paper is `LADF(prior=0)`,
    for features of about unit length, as `Whitener` gives.

    Parameters
    ----------
    C : float
        The weight of the loss.
    prior : "auto", float, estimator or fitted model
        A number shrinks f toward `-prior |x - y|^2 / sigma`, with sigma the training pairs' mean
        squared distance. A model with a quadratic form, such as a pipeline of `Whitener()` and
        `Cosine()`, is scaled to suit the loss, and LADF learns a correction in that model's own
        features. An estimator is fitted on the same data; a fitted model is used as it is.
        "auto" is `PLDA()`. It is 5 instead (0 with a non-linear kernel) with fewer than 8 features,
        or where a form or a solver is named: by `kernel`, `loss`, `constraint`, `rank`, `tol`,
        `max_iter`, `blocks=False` or `early_stopping=False`.
    p_target : "auto" or float
        The same pairs' share of the loss; a small one aims at a low FAR. "auto" is 0.01 with
        a model as prior and no class weights; otherwise it counts every pair alike.
    class_weight : None, "balanced" or dict
        Multiplies C for each class of pairs. A dict's keys are pair labels.
    kernel : "linear", "rbf", "poly" or "chi2"
        The base kernel. A non-linear model holds its support samples.
    gamma : "auto" or float
        Of the kernel; "auto" suits the samples' spread.
    degree, coef0 : int, float
        Of the "poly" kernel.
    loss : "auto", "hinge", "log" or "smooth_hinge"
        "auto" is "log" from the automatic `PLDA()`, and otherwise "hinge".
    constraint : None or "semidefinite"
        Keep A negative and B positive semidefinite.
    rank : int, optional
        Learn A = A0 - MM' and B = B0 + NN', with this many columns.
    early_stopping : "auto" or bool
        Train on blocks, for the number of steps that does best on held-out people; it may be 0.
        "auto" does so with a model as prior, unless there is a `max_iter`, a rank or a constraint,
        or `blocks` is False.
    blocks : "auto" or bool
        Let each step take the pairs within a random block of about 1,000 samples, so that its cost
        does not grow with the data. `tol` then has no effect. "auto" does so beyond 8,192 samples
        with identities, for a smooth loss or a model as prior.
    tol : float, optional
        The largest KKT violation for SMO, the relative duality gap with a constraint, and otherwise
        the relative decrease over ten steps. By default 0.001.
    max_iter : int, optional
        By default 10^7 steps of SMO, 2,000 of another exact solver, or on blocks until the
        objective levels off.
    max_pairs : int, optional
        Train on at most this many pairs: positives, the nearest negatives and random ones. Beyond
        500,000, or what `memory_mb` can list, all pairs within random groups of people.
    random_state : int, RandomState or None
        Seeds that choice, the blocks and the people held out.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    A_, B_, c_, intercept_
        With the linear kernel. They include the prior. If that first scales samples to unit length,
        as `PLDA()` does, they apply to such samples. If it does so later, they do not exist.
    support_, dual_coef_, duality_gap_
        After a fit in the dual: the support pairs (two rows of X each or, for listed pairs, their
        numbers), label * alpha for each, and the primal less the dual objective.
    n_iter_, converged_, objective_, history_
        The solver's report.

    Examples
    --------
    The first feature tells these people apart, and the second does not.

    >>> import pvcore
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> model = pvcore.LADF().fit(X, y)
    >>> model.predict([[[0.5, 1], [0.5, 4]], [[0.5, 2], [1.8, 2]]]).tolist()
    [True, False]
    """

    _fitted: ClassVar[tuple[str, ...]] = ("support_", "dual_coef_", "duality_gap_")
    support_: Ints = field(init=False)
    dual_coef_: Doubles = field(init=False)
    duality_gap_: float = field(init=False)

    C: float = 10.0
    _: KW_ONLY
    prior: Any = "auto"
    p_target: float | str | None = "auto"
    class_weight: Mapping[Any, float] | str | None = None
    kernel: str = "linear"
    gamma: float | str | None = "auto"
    degree: int = 3
    coef0: float = 1.0
    loss: str = "auto"
    constraint: str | None = None
    rank: int | None = None
    early_stopping: bool | str = "auto"
    blocks: bool | str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    max_pairs: int | None = None
    random_state: Any = 0
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB
    verbose: bool = False

    def _fit(self, data: LabelledData) -> "LADF":
        options, dataset = self._options(), data.dataset()
        if is_estimator(self.prior):
            options.set_prior_learner(prior_learner(self.prior, data))
        has_prior_model = is_estimator(self.prior) or _core.starts_from_plda(dataset, options)
        self._warn_if_slow(dataset, has_prior_model)
        with self._running() as execution, self._progress() as progress:
            model, report, keys, pairs, coefficients = _core.fit_ladf(
                dataset, options, execution, progress
            )
        dual = {}
        if not np.isnan(report.gap):
            dual = {
                "support_": self._support(data, keys, pairs),
                "dual_coef_": coefficients,
                "duality_gap_": report.gap,
            }
        is_warned = report.status == _core.Status.badly_scaled
        if self.kernel == "linear" and not has_prior_model and not is_warned:
            for text in _core.scale_warnings(model, options.C):
                warn(text)
        self._finish(model, data, report, **dual)
        return self

    def _options(self) -> _core.LadfOptions:
        options = _core.LadfOptions()
        options.C = number(self.C, "C")
        weight = None if is_estimator(self.prior) else number_or_auto(self.prior, "prior")
        if weight is not None:
            options.set_prior_weight(weight)
        options.p_target = number_or_auto(self.p_target, "p_target")
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            if options.p_target is not None:
                raise ValueError("class_weight='balanced' is p_target=0.5: give only one of them")
            options.p_target = 0.5
        else:
            options.different_weight, options.same_weight = self._class_weights()
        options.training = self._training()
        gamma = number_or_auto(self.gamma, "gamma")
        options.auto_gamma = gamma is None
        options.kernel = base_kernel(
            self.kernel, 1 if gamma is None else gamma, self.degree, self.coef0
        )
        options.loss = choice(self.loss, "loss", {"auto": None} | _core.Loss.__members__)
        options.semidefinite = choice(
            self.constraint, "constraint", {None: False, "semidefinite": True}
        )
        options.rank = optional(integer, self.rank, "rank")
        options.tol = optional(number, self.tol, "tol")
        options.max_iter = optional(integer, self.max_iter, "max_iter")
        return options

    def _warn_if_slow(self, dataset: _core.Dataset, has_prior_model: bool) -> None:
        is_hinge = self.loss in ("auto", "hinge")
        unbounded_smo = is_hinge and self.rank is None and self.max_iter is None
        on_blocks = self.blocks is True or self.early_stopping is True
        on_blocks |= has_prior_model and self.blocks == self.early_stopping == "auto"
        n_same = dataset.n_same
        if self.max_pairs and self._is_sampled(dataset):
            n_same = min(n_same, self.max_pairs // 2)
        if unbounded_smo and not on_blocks and n_same > _MANY_SAME_PAIRS:
            remedy = "loss='smooth_hinge' or max_pairs" if self.kernel == "linear" else "max_pairs"
            warn(f"With {n_same:,} same pairs SMO will be slow; {remedy} is far quicker")

    def _class_weights(self) -> tuple[float, float]:
        """For different pairs, then for same pairs."""
        weights = {} if self.class_weight is None else self.class_weight
        if isinstance(weights, Mapping) and (set(weights) <= {0, 1} or set(weights) <= {-1, 1}):
            different, same = weights.get(0, weights.get(-1, 1)), weights.get(1, 1)
            return number(different, "class_weight"), number(same, "class_weight")
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict by pair label (bool, 0/1 or -1/+1), "
            f"not {weights!r}"
        )

    def _is_sampled(self, dataset: _core.Dataset) -> bool:
        return self.max_pairs is not None and dataset.n_same + dataset.n_different > self.max_pairs

    def _support(self, data: LabelledData, keys: Ints, pairs: Ints) -> Ints:
        if data.listed is None:
            return pairs
        if not self._is_sampled(data.dataset()):
            return keys
        # The keys count the sampled pairs only. Repeats of a pair are interchangeable.
        shape = (len(data.samples),) * 2
        listed, wanted = (
            np.ravel_multi_index(tuple(some.T), shape) for some in (data.listed, pairs)
        )
        codes, firsts = np.unique(listed, return_index=True)
        return np.asarray(firsts[np.searchsorted(codes, wanted)])

    def _weights(self) -> tuple[Doubles, Doubles, Doubles, float]:
        model = self._model
        try:
            with self._running() as execution:
                return _core.explicit_form(model, execution)
        except ValueError as reason:
            raise AttributeError(str(reason)) from None

    @property
    def A_(self) -> Doubles:
        """The (d, d) matrix of each sample's own term in f."""
        return self._weights()[0]

    @property
    def B_(self) -> Doubles:
        """The (d, d) matrix of the term of f that joins the two samples."""
        return self._weights()[1]

    @property
    def c_(self) -> Doubles:
        """The (d,) vector of the linear term of f."""
        return self._weights()[2]

    @property
    def intercept_(self) -> float:
        """The constant b of f."""
        return self._weights()[3]
