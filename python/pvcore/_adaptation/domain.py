"""A fitted model, moved to another domain."""

from typing import Any

from numpy.typing import ArrayLike

from .. import _core
from .._base.parameters import number
from .._base.runtime import running
from .._base.warn import muted
from .._data.intake import check_unlabelled
from .._model.compose import as_model
from .._model.estimator import core_of, samples_for
from .._model.input_checks import attach_statistics, warn_of_training_problems
from .._model.model import Model, from_core


def adapt(
    model: Any, X: ArrayLike, reference: ArrayLike | None = None, *, ridge: float = 3.0
) -> Model:
    """Move a fitted model to a new domain, from unlabelled samples of that domain.

    The new model shifts a sample so that the new domain's mean falls on the training mean, and
    then scores as before. With `reference` it also maps one covariance toward the other (CORAL).

    Parameters
    ----------
    model : a fitted model, or anything else that `as_model` takes
        It is not changed.
    X : array of shape (n, d)
        Samples of the new domain: a few hundred or more, of many people.
    reference : array of shape (m, d), optional
        Samples of the domain that the model was fitted on.
    ridge : float
        Added to the eigenvalues of both covariances, as a multiple of their mean. The larger it
        is, the less they are matched.

    Returns
    -------
    Model
        It has the old threshold, but that stands for no error rate here, so it is not calibrated.

    Examples
    --------
    >>> import numpy as np
    >>> import pvcore
    >>> old = np.random.default_rng(0).normal(size=(100, 4))
    >>> model, new = pvcore.Cosine().fit(old), old + 5
    >>> moved = pvcore.adapt(model, new)
    >>> np.allclose(moved.score_matrix(new, new), model.score_matrix(old, old))
    True
    """
    fitted, ridge = as_model(model), number(ridge, "ridge")
    with muted():  # They are expected to be unlike the training samples.
        data = check_unlabelled(samples_for(fitted, X))
    warn_of_training_problems(data, columns=False)
    n_threads = vars(fitted).get("n_threads")
    with running(n_threads) as execution:
        if reference is None:
            core = _core.recentre(core_of(fitted), data.samples, execution)
        else:
            old = samples_for(fitted, reference, "reference")
            core = _core.adapt(core_of(fitted), data.samples, old, ridge, execution)
    attach_statistics(core, data, learned=False)
    moved = from_core(core)
    moved.n_threads = n_threads
    return moved
