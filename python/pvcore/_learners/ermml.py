"""ERMML (Yang et al., IJCAI 2016)."""

from dataclasses import KW_ONLY
from typing import Any, TypeVar

from .. import _core
from .._base.arrays import Floats
from .._base.parameters import choice, integer, number, optional, with_parameters
from .._base.runtime import MEMORY_MB
from .._data.labelled import LabelledData
from .iterative import Iterative
from .metric import Metric
from .prior import prior_learner

Self = TypeVar("Self", bound="ERMML")

_LOSSES = {name: loss for name, loss in _core.Loss.__members__.items() if name != "hinge"}


@with_parameters
class ERMML(Metric, Iterative):
    """A Mahalanobis metric by empirical risk minimisation.

    With f = sigma - D_M, and sigma the training pairs' mean squared distance, minimises the
    class-balanced mean of `loss(label * f)`, plus `alpha |M|^2 / 2`, over semidefinite M. Without a
    penalty, stopping is what regularises. The paper's Algorithm 1 is `step="monotone"`.

    `ERMML()` starts from the covariances within and between people, shrunk toward the Euclidean
    metric: the fewer the people, the further. It then takes as many steps as held-out people gain
    by; with fewer than 50 people, none. Give it embeddings at unit length, where that metric ranks
    as the cosine does. With fewer than 8 features, `blocks=False`, or any of `alpha`, `solver`,
    `step`, `early_stopping`, `tol` and `max_iter`, M starts from the identity instead.

    Parameters
    ----------
    loss : "log", "smooth_hinge" or "squared"
    alpha : float
        The penalty on M.
    prior : estimator or fitted model, optional
        A Mahalanobis metric, such as `XQDA()`, for M to start from. An estimator is fitted on the
        same data; a fitted model is used as it is.
    solver : "apg" or "gradient"
        Projected gradient descent, accelerated or plain.
    step : "adaptive" or "monotone"
        Whether the step may grow again after it has shrunk.
    early_stopping : "auto" or bool
        Find the best number of steps on a held-out fifth of the people, then refit on all. "auto"
        does so if alpha, solver, step, tol and max_iter are left as they are, and the people are
        enough.
    blocks : "auto" or bool
        Let each step take the pairs within a random block of about 1,000 samples, so that its cost
        does not grow with the data. `tol` then has no effect. "auto" does so beyond 8,192 samples
        with identities, with the default solver and step.
    tol : float, optional
        End when the objective falls by less than this a step, over three steps; by default 0.001.
    max_iter : int, optional
        By default 1,000; on blocks, until the objective levels off.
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
    components_, rank_
        The (rank_, d) matrix L of M = L'L.
    n_iter_, converged_, objective_, history_
        The solver's report.

    Examples
    --------
    The first feature tells these people apart, and the second does not.

    >>> import pvcore
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> model = pvcore.ERMML().fit(X, y)
    >>> model.predict([[[0.5, 1], [0.5, 4]], [[0.5, 2], [1.8, 2]]]).tolist()
    [True, False]
    """

    loss: str = "log"
    _: KW_ONLY
    alpha: float = 0.0
    prior: Any = None
    solver: str = "apg"
    step: str = "adaptive"
    early_stopping: bool | str = "auto"
    blocks: bool | str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    max_pairs: int | None = None
    random_state: Any = 0
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB
    verbose: bool = False

    def _options(self) -> _core.ErmmlOptions:
        options = _core.ErmmlOptions()
        options.loss = choice(self.loss, "loss", _LOSSES)
        options.alpha = number(self.alpha, "alpha")
        options.accelerated = choice(self.solver, "solver", {"apg": True, "gradient": False})
        options.adaptive_steps = choice(self.step, "step", {"adaptive": True, "monotone": False})
        options.training = self._training()
        options.tol = optional(number, self.tol, "tol")
        options.max_iter = optional(integer, self.max_iter, "max_iter")
        return options

    def _privileged(self, table: Floats) -> _core.Privileged | None:
        return None

    def _fit(self: Self, data: LabelledData) -> Self:
        options = self._options()
        if self.prior is not None:
            options.set_prior_learner(prior_learner(self.prior, data))
        privileged = None if data.privileged is None else self._privileged(data.privileged)
        with self._running() as execution, self._progress() as progress:
            model, report, matrix = _core.fit_ermml(
                data.dataset(), options, execution, progress, privileged
            )
        self._finish(model, data, report, privileged_matrix_=matrix)
        return self
