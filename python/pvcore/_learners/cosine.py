"""The cosine baseline."""

from dataclasses import KW_ONLY

from .. import _core
from .._base.parameters import flag, with_parameters
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import PlainScore


@with_parameters
class Cosine(PlainScore):
    """The cosine of two samples. It needs labels only for its threshold.

    Parameters
    ----------
    centre : bool
        Whether to subtract the training mean first, which helps features with a common offset but
        needs many people. False gives the raw cosine, as networks' embeddings are usually compared.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for `fit`, in MiB.

    Examples
    --------
    >>> import pvcore
    >>> model = pvcore.Cosine(centre=False).fit([[3, 4], [0, 2]])
    >>> model.pair_score([[[3, 4], [0, 2]]])
    array([0.8])
    """

    _: KW_ONLY
    centre: bool = True
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        fit = _core.fit_cosine if flag(self.centre, "centre") else _core.fit_raw_cosine
        return fit(dataset, execution)
