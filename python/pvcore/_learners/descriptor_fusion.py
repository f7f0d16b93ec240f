"""LADF on each descriptor, started from PLDA, with the scores added up."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from .. import _core
from .._base.parameters import flag, integer, named_blocks, seed, with_parameters
from .._base.runtime import MEMORY_MB
from .._data.intake import check_data
from .._model.model import Model
from .own_learner import column_groups


@with_parameters
class DescriptorFusion(Model):
    """A recipe for wide classical descriptors, such as those of `pvcore.images`.

    Each descriptor is whitened within people and gets a LADF, which starts from PLDA. The scores
    are added up. The ridges, the components, LADF's steps, each descriptor's weight and the
    threshold are chosen on held-out people. For a network's embeddings, use `Verifier`.

    Parameters
    ----------
    blocks : list or dict of slices, optional
        The columns of each descriptor. With more than 1,800 samples, wider ones are cut into bands.
    correct : bool
        False leaves out LADF, and so gives its prior alone.
    n_splits : int
        The number of folds.
    random_state : int, RandomState or None
        Seeds the folds.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for each part's fit, in MiB.

    Attributes
    ----------
    settings_ : dict
        What was chosen.

    Examples
    --------
    >>> import numpy as np
    >>> import pvcore
    >>> rng, y = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    >>> X = rng.normal(size=(40, 30))[y] + 0.5 * rng.normal(size=(120, 30))
    >>> pvcore.DescriptorFusion([slice(0, 20), slice(20, 30)]).fit(X, y).n_terms_
    2
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}
    _fitted: ClassVar[tuple[str, ...]] = ("settings_",)
    settings_: dict[str, Any] = field(init=False)

    blocks: Sequence[slice] | Mapping[str, slice] | None = None
    _: KW_ONLY
    correct: bool = True
    n_splits: int = 4
    random_state: Any = 0
    n_threads: int | None = None
    memory_mb: float = MEMORY_MB

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, cameras: ArrayLike | None = None
    ) -> "DescriptorFusion":
        """Choose the settings, and fit every descriptor's model.

        Parameters
        ----------
        X, y
            Samples and their identities, or pairs and their labels.
        cameras : array of shape (n,), optional
            If given, only pairs across cameras count.

        Returns
        -------
        self
        """
        data = check_data(X, y, cameras).distinct()
        correct = flag(self.correct, "correct")
        folds = integer(self.n_splits, "n_splits", least=2), seed(self.random_state)
        descriptors = column_groups(self.blocks, data.samples.shape[1])
        with self._running() as execution:
            model, settings, weights = _core.fit_descriptor_fusion(
                data.dataset(), descriptors, correct, *folds, execution
            )
        settings["weights"] = dict(zip(named_blocks(self.blocks), weights.tolist(), strict=True))
        self._adopt(model, data, settings_=settings)
        return self
