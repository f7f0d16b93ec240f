"""ERMML+ (Yang et al., IJCAI 2016): ERMML with privileged information."""

from dataclasses import KW_ONLY, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, Floats
from .._base.parameters import choice, number, number_or_auto, with_parameters
from .._base.runtime import MEMORY_MB
from .._base.warn import warn
from .._data.intake import check_data, with_privileged
from .._data.labelled import LabelledData
from .ermml import ERMML


@with_parameters
class ERMMLPlus(ERMML):
    """ERMML with extra features that exist only in training, which set each pair's threshold.

    Here f = offset * sigma + D_P - D_M, with D_P a second learned distance, on the privileged
    features. Only M scores new pairs, so calibrate the model before trusting its decisions. The
    paper is `ERMMLPlus(offset=0, privileged_alpha=0, privileged_init="identity", step="monotone")`.

    Parameters
    ----------
    offset : float
        The part of each pair's threshold that is fixed, as a multiple of sigma.
    privileged_alpha : "auto" or float
        The penalty `privileged_alpha |P|^2 / 2`. "auto" follows the privileged features' scale, and
        grows where there are fewer than 10,000 pairs, or in effect fewer than 16 columns.
    privileged_init : "zero", "identity" or float
        P starts as this multiple of the identity.
    loss, alpha, prior, solver, step, early_stopping, blocks, tol, max_iter, max_pairs
        As in `ERMML`.
    random_state, n_threads, memory_mb, verbose
        As in `ERMML`.

    Attributes
    ----------
    privileged_matrix_ : array
        P. The other attributes are those of `ERMML`.
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True, "privileged": True}
    _fitted: ClassVar[tuple[str, ...]] = ("privileged_matrix_",)
    privileged_matrix_: Doubles = field(init=False)

    loss: str = "log"
    _: KW_ONLY
    alpha: float = 0.0
    prior: Any = None
    offset: float = 1.0
    privileged_alpha: float | str | None = "auto"
    privileged_init: float | str = 0.0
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        cameras: ArrayLike | None = None,
        privileged: ArrayLike | None = None,
    ) -> "ERMMLPlus":
        """Learn the metric, with the help of the privileged features.

        Parameters
        ----------
        X, y
            Samples of shape (m, d) and their identities, or pairs and their labels.
        cameras : array of shape (m,), optional
            The camera of each sample. Only pairs across cameras then count.
        privileged : array or Pairs
            Features that exist only in training: in the form of X, with a width of their own.

        Returns
        -------
        self
        """
        data = check_data(X, y, cameras)
        if privileged is None:
            raise ValueError("ERMMLPlus needs privileged features: pass privileged=, or use ERMML")
        data = with_privileged(data, privileged)
        if is_constant_within_people(data):
            warn(
                "The privileged features are constant within each identity, so their distance is "
                "zero on every same pair and cannot tell the hard ones from the easy. Turn them "
                "into per-image features with AttributeDetectors"
            )
        return self._fit(data)

    def _options(self) -> _core.ErmmlOptions:
        options = super()._options()
        options.offset = number(self.offset, "offset")
        return options

    def _privileged(self, table: Floats) -> _core.Privileged:
        init = self.privileged_init
        if isinstance(init, str):
            init = choice(init, "privileged_init", {"zero": 0, "identity": 1})
        alpha = number_or_auto(self.privileged_alpha, "privileged_alpha")
        return _core.Privileged(table, alpha, number(init, "privileged_init"))


def is_constant_within_people(data: LabelledData) -> bool:
    """Whether the privileged features are equal on every same pair."""
    assert data.privileged is not None
    _, firsts, people = np.unique(data.people, return_index=True, return_inverse=True)
    return all(np.array_equal(feature[firsts[people]], feature) for feature in data.privileged.T)
