"""ERMML (Yang et al., IJCAI 2016)."""

from contextlib import suppress
from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Floats, Ints
from .._base.parameters import choice, flag, integer, number, seed
from .._base.runtime import MEMORY_MB
from .._base.warn import muted
from .._data.intake import check_data
from .._data.labelled import LabelledData
from .hold_out import hold_out, is_ample
from .iterative import Iterative
from .metric import Metric

_LOSSES = {name: loss for name, loss in _core.Loss.__members__.items() if name != "hinge"}


class ERMML(Metric, Iterative):
    """A Mahalanobis metric by empirical risk minimisation.

    With f = sigma - D_M, and sigma the training pairs' mean squared distance, minimises the
    class-balanced mean of `loss(label * f)`, plus `alpha |M|^2 / 2`, over semidefinite M. Without a
    penalty, stopping is what regularises. The paper's Algorithm 1 is `step="monotone"`.

    Parameters
    ----------
    loss : "log", "smooth_hinge" or "squared"
    alpha : float
        The penalty on M.
    solver : "apg" or "gradient"
        Projected gradient descent, accelerated or plain.
    step : "adaptive" or "monotone"
        Whether the step may grow again after it has shrunk.
    early_stopping : "auto" or bool
        Find the best number of steps on a held-out fifth of the people, then refit on all. "auto"
        does so if alpha, solver, step, tol and max_iter are left at their defaults, and X has
        twice as many rows as features, with 50 identities of two samples or 200 pairs of each
        class.
    tol : float, optional
        End when the objective falls by less than this a step, over three steps; by default 0.001.
    max_iter : int, optional
        By default 1,000.
    max_pairs : int, optional
        Train on at most this many pairs: positives, the nearest negatives and random ones.
    random_state : int, RandomState or None
        Seeds that choice, and the people held out.
    n_threads : int, optional
        By default OpenMP's number.
    memory_mb : float
        The working memory for `fit`, in MiB.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    components_, rank_
        The (rank_, d) matrix L of M = L'L.
    n_iter_, converged_, objective_, history_
        The solver's report.
    """

    def __init__(
        self,
        loss: str = "log",
        *,
        alpha: float = 0.0,
        solver: str = "apg",
        step: str = "adaptive",
        early_stopping: bool | str = "auto",
        tol: float | None = None,
        max_iter: int | None = None,
        max_pairs: int | None = None,
        random_state: Any = 0,
        n_threads: int | None = None,
        memory_mb: float = MEMORY_MB,
        verbose: bool = False,
    ) -> None:
        self.loss = loss
        self.alpha = alpha
        self.solver = solver
        self.step = step
        self.early_stopping = early_stopping
        self.tol = tol
        self.max_iter = max_iter
        self.max_pairs = max_pairs
        self.random_state = random_state
        self.n_threads = n_threads
        self.memory_mb = memory_mb
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, *, cameras: ArrayLike | None = None) -> "ERMML":
        """Fit on samples and their identities, or on pairs and their labels."""
        self._fit(check_data(X, y, cameras))
        return self

    def _options(self) -> _core.ErmmlOptions:
        options = _core.ErmmlOptions()
        options.loss = choice(self.loss, "loss", _LOSSES)
        options.alpha = number(self.alpha, "alpha")
        options.accelerated = choice(self.solver, "solver", {"apg": True, "gradient": False})
        options.adaptive_steps = choice(self.step, "step", {"adaptive": True, "monotone": False})
        if self.tol is not None:
            options.tol = number(self.tol, "tol")
        if self.max_iter is not None:
            options.max_iter = integer(self.max_iter, "max_iter")
        return options

    def _stopping_split(self, data: LabelledData) -> tuple[Ints, Ints] | None:
        """The rows to train and to validate on, if the fit is to stop early."""
        if not isinstance(self.early_stopping, str):
            wanted = flag(self.early_stopping, "early_stopping")
            return hold_out(data, seed(self.random_state)) if wanted else None
        choice(self.early_stopping, "early_stopping", {"auto": 0, True: 0, False: 0})
        settings = self.alpha, self.solver, self.step, self.tol, self.max_iter
        if settings == (0, "apg", "adaptive", None, None) and is_ample(data):
            random_state = seed(self.random_state)
            with muted(), suppress(ValueError):
                return hold_out(data, random_state)
        return None

    def _privileged(self, table: Floats) -> _core.Privileged | None:
        return None

    def _fit(self, data: LabelledData) -> None:
        options, trial = self._options(), None
        if split := self._stopping_split(data):
            train, test = split
            trial = self._solve(data.take(train), options, data.take(test)).report
            options.max_iter, options.tol = max(trial.iterations, 1), 0
        result = self._solve(data, options)
        status = result.report.status
        if trial is not None and status != _core.Status.badly_scaled:
            status = trial.status
        self._finish(
            result.model, data, result.report, status, privileged_matrix_=result.privileged_matrix
        )

    def _solve(
        self,
        data: LabelledData,
        options: _core.ErmmlOptions,
        held_out: LabelledData | None = None,
    ) -> _core.ErmmlResult:
        privileged = None if data.privileged is None else self._privileged(data.privileged)
        stage = "" if held_out is None else " (early stopping)"
        with self._running() as execution, self._progress(stage) as progress:
            validation = None if held_out is None else held_out.dataset()
            dataset = self._dataset(data, execution)
            return _core.fit_ermml(dataset, options, execution, progress, privileged, validation)
