"""The Euclidean baseline."""

from dataclasses import KW_ONLY

from .. import _core
from .._base.parameters import with_parameters
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import PlainScore
from .metric import Metric


@with_parameters
class Euclidean(Metric, PlainScore):
    """The squared Euclidean distance, negated. It needs labels only for its threshold.

    Parameters
    ----------
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.
    """

    _: KW_ONLY
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        return _core.fit_euclidean(dataset, execution)
