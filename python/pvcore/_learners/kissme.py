"""KISSME (Koestinger et al., CVPR 2012)."""

from dataclasses import KW_ONLY

from .. import _core
from .._base.parameters import number, with_parameters
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import ClosedForm
from .metric import Metric


@with_parameters
class KISSME(Metric, ClosedForm):
    """The metric M = inv(S+) - inv(S-), clipped to semidefinite.

    S+ and S- are the mean of (x - y)(x - y)' over same and different pairs. Reduce the features
    first, with `Whitener(n_components)`, unless the same pairs far outnumber them.

    Parameters
    ----------
    ridge : float
        Added to the diagonals of S+ and S-.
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
    >>> model = pvcore.KISSME().fit(X, y)
    >>> model.predict([[[0.5, 1], [0.5, 4]], [[0.5, 2], [1.8, 2]]]).tolist()
    [True, False]
    """

    _: KW_ONLY
    ridge: float = 0.0
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        return _core.fit_kissme(dataset, number(self.ridge, "ridge"), execution)
