"""Two-covariance PLDA, also known as Joint Bayesian."""

from .. import _core
from .._base.parameters import number
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import ClosedForm


class PLDA(ClosedForm):
    """The log-likelihood ratio under Gaussian variation within and between people.

    Parameters
    ----------
    ridge : float
        Added to the diagonal of the same pairs' covariance.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.

    Examples
    --------
    The first feature tells these people apart, and the second does not.

    >>> import pvcore
    >>> X = [[0.0, 0], [0.1, 4], [1.0, 3], [1.1, 0], [2.1, 1], [2.0, 5]]
    >>> y = ["ann", "ann", "bo", "bo", "cy", "cy"]
    >>> model = pvcore.PLDA().fit(X, y)
    >>> model.predict([[[0.5, 1], [0.5, 4]], [[0.5, 2], [1.8, 2]]]).tolist()
    [True, False]
    """

    def __init__(
        self, *, ridge: float = 0.0, n_threads: int | None = None, memory_mb: float = MEMORY_MB
    ) -> None:
        self.ridge = ridge
        self.n_threads = n_threads
        self.memory_mb = memory_mb

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        return _core.fit_plda(dataset, number(self.ridge, "ridge"), execution)
