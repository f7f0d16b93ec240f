"""How early the true matches come when a gallery is ranked for each query."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, Ints
from .._base.parameters import flag, integer, number
from .._base.runtime import running
from .._base.warn import warn, warn_if_unsupported
from .._data.labelled import LabelFindings
from .._model.compose import as_model
from .._model.estimator import core_of, samples_for
from ._scores import as_scores
from ._sides import encode_sides


@dataclass(frozen=True, eq=False, repr=False)
class RetrievalResult:
    """What `retrieval` returns. Means leave out the dropped queries, and are NaN if none is left.

    Attributes
    ----------
    cmc : array of shape (max_rank,)
        `cmc[k - 1]` is the share of queries with a true match among their first k items.
    mean_ap : float
        The mean over queries of the mean precision at each true match.
    n_dropped : int
        The number of queries with no true match in the gallery.
    ranks : array of shape (n_queries,)
        The rank of each query's best true match, from 1; 0 if it was dropped.
    average_precisions : array of shape (n_queries,)
        NaN for a dropped query.
    """

    __module__ = "pvcore.metrics"

    cmc: Doubles
    mean_ap: float
    n_dropped: int
    ranks: Ints
    average_precisions: Doubles

    def rank(self, k: int) -> float:
        """The share of queries with a true match among their first k items.

        Parameters
        ----------
        k : int
            From 1. It may exceed the gallery's size.

        Returns
        -------
        float
        """
        found = self.ranks[self.ranks > 0] <= integer(k, "k")
        return float(found.mean()) if len(found) else math.nan

    def __repr__(self) -> str:
        return (
            f"<RetrievalResult: rank-1 {self.rank(1):.4f}, mAP {self.mean_ap:.4f}, "
            f"{len(self.ranks)} queries, {self.n_dropped} dropped>"
        )


def retrieval(
    scores: ArrayLike,
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cameras: ArrayLike | None = None,
    gallery_cameras: ArrayLike | None = None,
    ignore_ids: Iterable[Any] = (),
    *,
    leave_one_out: bool = False,
    max_rank: int | None = None,
    trapezoid: bool = False,
    n_threads: int | None = None,
) -> RetrievalResult:
    """The CMC curve and mean average precision.

    A true match ranks after every non-match that ties with it, so the gallery's order never
    matters. Queries with no true match are dropped and counted.

    Parameters
    ----------
    scores : array of shape (n_queries, n_gallery)
        Higher means more alike, so negate distances.
    query_ids, gallery_ids : arrays of shape (n_queries,) and (n_gallery,)
        Identities, as integers or strings; 7 is "7". Identities or cameras that the two sides
        seem to spell differently, such as "7" and "007", are refused.
    query_cameras, gallery_cameras : the same shapes, optional
        Gallery items of a query's identity and camera are ignored for that query.
    ignore_ids : iterable
        Identities whose gallery items are ignored altogether, such as a junk label.
    leave_one_out : bool
        The queries are the gallery's items, in the same order, and each ignores itself.
    max_rank : int, optional
        The length of `cmc`; by default the gallery's size.
    trapezoid : bool
        Average precision by Market-1501's trapezoid rule.
    n_threads : int, optional
        By default all cores.

    Returns
    -------
    RetrievalResult

    Examples
    --------
    >>> import pvcore
    >>> scores = [[0.9, 0.2], [0.7, 0.6]]
    >>> result = pvcore.metrics.retrieval(scores, ["ann", "bo"], ["ann", "bo"])
    >>> result.rank(1), result.mean_ap
    (0.5, 0.75)
    """
    matrix = as_scores(scores, 2, "(queries, gallery items)")
    given = query_ids, gallery_ids, query_cameras, gallery_cameras, ignore_ids, leave_one_out
    labels, length = encode_sides(matrix.shape, *given), _length(max_rank, matrix.shape)
    with running(n_threads, uses_blas=False) as execution:
        return _result(*_core.rank_queries(matrix, labels, length, bool(trapezoid), execution))


def retrieval_from_model(
    model: Any,
    Q: ArrayLike,
    G: ArrayLike,
    query_ids: ArrayLike,
    gallery_ids: ArrayLike,
    query_cameras: ArrayLike | None = None,
    gallery_cameras: ArrayLike | None = None,
    ignore_ids: Iterable[Any] = (),
    *,
    leave_one_out: bool = False,
    rerank: bool = False,
    max_rank: int | None = None,
    trapezoid: bool = False,
    n_threads: int | None = None,
) -> RetrievalResult:
    """`retrieval` of `model.score_matrix(Q, G)`, streamed so that the matrix never exists.

    A query's exact copy is not its match, and the gallery's copies of one sample count once. With
    `leave_one_out`, such copies are dropped as queries too.

    Parameters
    ----------
    model : a fitted model, or anything else that `pvcore.as_model` takes
    Q, G : arrays of shape (n_queries, d) and (n_gallery, d)
    query_ids, gallery_ids, query_cameras, gallery_cameras, ignore_ids, leave_one_out
        As for `retrieval`.
    rerank : bool
        Add the overlap of reciprocal neighbours to the scores, as `Gallery.search` can. Where
        most people have one sample to find, it cannot help and is left out.
    max_rank, trapezoid, n_threads
        As for `retrieval`.

    Returns
    -------
    RetrievalResult
    """
    fitted = as_model(model)
    queries, gallery = samples_for(fitted, Q, "Q"), samples_for(fitted, G, "G")
    shape = len(queries), len(gallery)
    given = query_ids, gallery_ids, query_cameras, gallery_cameras, ignore_ids, leave_one_out
    sides = queries, gallery, encode_sides(shape, *given)
    options = flag(rerank, "rerank"), _length(max_rank, shape), bool(trapezoid)
    with running(n_threads) as execution:
        found = _core.rank_queries_by_model(core_of(fitted), *sides, *options, execution)
    LabelFindings(n_repeats=_core.count_repeats(*sides)).warn()
    return _result(*found)


def identification_rate(
    scores: ArrayLike, query_ids: ArrayLike, gallery_ids: ArrayLike, fpir: float
) -> float:
    """The open-set detection and identification rate, at a false-alarm rate of at most `fpir`.

    Queries whose identity is not in the gallery are strangers, and one raises a false alarm when
    its best score exceeds the threshold. The rate is the share of the other queries whose best
    item is a true match and exceeds that threshold.

    Parameters
    ----------
    scores, query_ids, gallery_ids
        As for `retrieval`.
    fpir : float

    Returns
    -------
    float
    """
    matrix = as_scores(scores, 2, "(queries, gallery items)")
    asked, known, *_ = encode_sides(matrix.shape, query_ids, gallery_ids, None, None, ())
    with running(uses_blas=False) as execution:
        rate = _core.identification_rate(matrix, asked, known, number(fpir, "fpir"), execution)
    warn_if_unsupported(fpir, int(np.isin(asked, known, invert=True).sum()))
    return rate


def _length(max_rank: int | None, shape: tuple[int, ...]) -> int:
    """That of the CMC curve, which is empty if either side is."""
    length = shape[1] if max_rank is None else integer(max_rank, "max_rank")
    return length if all(shape) else 0


def _result(
    first_ranks: Ints, precisions: Doubles, cmc: Doubles, mean_ap: float, n_dropped: int
) -> RetrievalResult:
    if n_dropped == len(first_ranks) > 0 and len(cmc):
        warn("No query has a true match in the gallery. Are the identities spelt alike in both?")
    precisions[first_ranks < 0] = math.nan
    return RetrievalResult(cmc, mean_ap, n_dropped, first_ranks + 1, precisions)
