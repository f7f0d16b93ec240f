"""Two-covariance PLDA, also known as Joint Bayesian."""

from dataclasses import KW_ONLY

from .. import _core
from .._base.parameters import number_or_auto, with_parameters
from .._base.runtime import MEMORY_MB, Execution
from .closed_form import ClosedForm


@with_parameters
class PLDA(ClosedForm):
    """The log-likelihood ratio under Gaussian variation within and between people.

    By default the samples are scaled to unit length, and both covariances are shrunk toward those
    that give the raw cosine: the fewer the people, the further. Fewer than 8 features are not.

    Parameters
    ----------
    ridge : "auto" or float
        A number gives plain PLDA, on the samples as they are, with this added to the diagonal of
        the same pairs' covariance.
    evidence : "auto" or float
        How far to trust the covariance within a person: it multiplies the odds of the share that is
        kept. "auto" is 1, unless held-out people do clearly better with another.
        A `ridge` replaces it.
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

    _: KW_ONLY
    ridge: float | str = "auto"
    evidence: float | str = "auto"
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def _solve(self, dataset: _core.Dataset, execution: Execution) -> _core.Model:
        ridge = number_or_auto(self.ridge, "ridge")
        evidence = number_or_auto(self.evidence, "evidence")
        if ridge is None:
            return _core.fit_shrunk_plda(dataset, evidence, execution)
        return _core.fit_plda(dataset, ridge, execution)
