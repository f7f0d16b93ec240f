"""The Euclidean baseline."""

from .. import _core
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import PlainScore
from .metric import Metric


class Euclidean(Metric, PlainScore):
    """The squared Euclidean distance, negated. It needs labels only for its threshold.

    Parameters
    ----------
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.
    """

    def __init__(self, *, n_threads: int | None = None, memory_mb: float = MEMORY_MB) -> None:
        self.n_threads = n_threads
        self.memory_mb = memory_mb

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        return _core.fit_euclidean(dataset, execution)
