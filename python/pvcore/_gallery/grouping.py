"""Who is who in a collection without labels."""

from collections.abc import Iterator, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Ints, as_numbers
from .._base.parameters import number, optional
from .._base.runtime import running
from .._model.compose import as_model
from .._model.estimator import core_of, samples_to_decide
from .._model.input_checks import warn_of_refused


def cluster(
    model: Any,
    X: ArrayLike,
    groups: ArrayLike | None = None,
    same: ArrayLike | None = None,
    different: ArrayLike | None = None,
    *,
    far: float | None = None,
    threshold: float | None = None,
    n_threads: int | None = None,
) -> Ints:
    """Group samples by person, by average linkage.

    The two groups with the highest mean score between them are joined, until no two are above the
    cut. By default at most 1% of a collection of strangers are joined. The cut follows from a
    calibration on labelled people, or else from the collection itself. A sample that the model
    cannot vouch for joins nobody by its score. Time grows with the new samples times all of them,
    and memory in proportion to them.

    Parameters
    ----------
    model : a fitted model, or anything else that `as_model` takes
    X : array of shape (n, d)
    groups : array of n int, optional
        An earlier result, with -1 for each new sample. Earlier groups keep their samples and their
        numbers, unless `same` or `different` says otherwise.
    same : pairs of rows, optional
        Each shows one person, so their groups become one, under the lower number.
    different : pairs of rows, optional
        Each shows two people. A group that holds both is divided between them, and its largest
        part keeps the number. Pairs that contradict `same` raise a ValueError.
    far : float, optional
        Cut at the calibrated threshold for this false accept rate instead.
    threshold : float, optional
        Cut at this score instead.
    n_threads : int, optional
        By default the model's.

    Returns
    -------
    labels : array of shape (n,)
        New groups are numbered in the order of their first samples, from 0 or after the earlier.

    Examples
    --------
    >>> import pvcore
    >>> X = [[0, 0], [5, 5], [0, 1], [9, 0], [5, 6]]
    >>> model = pvcore.Euclidean().fit(X)
    >>> pvcore.cluster(model, X, threshold=-4)
    array([0, 1, 0, 2, 1])
    >>> pvcore.cluster(model, X, groups=[7, 3, -1, -1, -1], same=[(3, 4)], threshold=-4)
    array([7, 3, 7, 3, 3])
    """
    fitted = as_model(model)
    if far is not None and threshold is not None:
        raise ValueError("cluster takes far or threshold, not both")
    if far is not None:
        threshold = fitted.threshold_at_far(far)
    cut = optional(number, threshold, "threshold")
    samples = samples_to_decide(fitted, X)
    earlier = None if groups is None else _whole_numbers(groups, "groups")
    if earlier is not None and earlier.shape != (len(samples),):
        raise ValueError(
            f"groups must have a number for each of X's {len(samples)} rows, with -1 for a new "
            f"sample, but has shape {earlier.shape}"
        )
    pairs = _row_pairs(same, "same"), _row_pairs(different, "different")
    with running(vars(fitted).get("n_threads") if n_threads is None else n_threads) as execution:
        labels, problems = _core.cluster(core_of(fitted), samples, earlier, *pairs, cut, execution)
    warn_of_refused(problems, "X")
    return labels


def _whole_numbers(values: ArrayLike, name: str) -> Ints:
    array = as_numbers(values, name)
    with np.errstate(invalid="ignore"):
        whole = np.array(array, np.int64, order="C")
    if array.dtype == bool or (whole != array).any():
        wrong = array.flat[np.argmax(whole != array)]
        raise ValueError(f"{name} must hold whole numbers, not {wrong}")
    return whole


def _row_pairs(pairs: Any, name: str) -> Ints:
    listed = [] if pairs is None else list(pairs) if isinstance(pairs, Set | Iterator) else pairs
    rows = _whole_numbers(listed, name)
    if rows.size and rows.shape[1:] != (2,):
        raise ValueError(f"{name} must list pairs of rows, as [(0, 5)], but has shape {rows.shape}")
    return rows.reshape(-1, 2)
