"""XQDA (Liao et al., CVPR 2015)."""

from dataclasses import KW_ONLY

from .. import _core
from .._base.parameters import number_or_auto, with_parameters
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import ClosedForm
from .metric import Metric


@with_parameters
class XQDA(Metric, ClosedForm):
    """KISSME in the directions where different pairs differ more than same pairs do.

    Parameters
    ----------
    ridge : "auto" or float
        Added to the diagonal of the same pairs' covariance. "auto" follows the features' scale;
        the paper has 0.001.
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
    >>> model = pvcore.XQDA().fit(X, y)
    >>> model.predict([[[0.5, 1], [0.5, 4]], [[0.5, 2], [1.8, 2]]]).tolist()
    [True, False]
    """

    _: KW_ONLY
    ridge: float | str | None = "auto"
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        return _core.fit_xqda(dataset, number_or_auto(self.ridge, "ridge"), execution)
