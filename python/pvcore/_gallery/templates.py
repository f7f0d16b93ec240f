"""Several samples of one person, scored as one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, as_numbers
from .._data.checks import as_samples
from .._model.compose import as_model
from .._model.estimator import samples_for


def make_template(X: ArrayLike, weights: ArrayLike | None = None) -> Doubles:
    """One sample that stands for several of one person: their mean, weighted by their quality.

    It is what `Gallery(pooling="template")` enrols. Any model scores or embeds it like a sample, so
    a model that scales samples to unit length does so after the mean is taken.

    Parameters
    ----------
    X : array of shape (n, d)
    weights : n numbers, optional
        Not negative. Without them, or if all are zero, the samples count equally.

    Returns
    -------
    template : array of shape (d,)

    Examples
    --------
    >>> import pvcore
    >>> pvcore.make_template([[0, 4], [4, 0]], weights=[3, 1])
    array([1., 3.])
    """
    samples = as_samples(X)
    return _core.make_template(samples, as_quality(weights, len(samples)))


def template_scores(
    model: Any, X: ArrayLike, Q: ArrayLike, weights: ArrayLike | None = None
) -> Doubles:
    """Score queries against a set of one person's samples, without a gallery.

    Parameters
    ----------
    model : a fitted model, or a Pipeline or search that ends in one
    X : array of shape (n, d)
        The person's samples.
    Q : array of shape (m, d)
    weights : n numbers, optional
        As for `make_template`.

    Returns
    -------
    scores : array of shape (m,)
        Each query's score against `make_template(X, weights)`.
    """
    scorer = as_model(model)
    template = make_template(samples_for(scorer, X), weights)
    return scorer.score_matrix(Q, template[None])[:, 0]


def as_quality(weights: ArrayLike | None, n_samples: int) -> Doubles:
    """A weight for each sample, or none at all. The core checks their values."""
    if weights is None:
        return np.empty(0)
    values = as_numbers(weights, "weights")
    if values.shape not in ((), (n_samples,)):
        raise ValueError(f"weights must have shape ({n_samples},), not {values.shape}")
    return np.full(n_samples, values, dtype=np.float64)
