"""The three questions that `search` asks of a gallery: which samples, which people, and who?"""

import math
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from .. import Gallery
from ..files import Samples
from .inputs import blaming, names_of, vector_ids
from .output import shows_bars
from .places import Database

Columns = dict[str, list[Any]]

_BATCH = 4096  # Queries between updates of the progress bar.
ABSENT = -1


class Matches(NamedTuple):
    """An element for each match, by query and then best first."""

    queries: NDArray[np.intp]
    ranks: NDArray[np.intp]
    ids: NDArray[np.int64]
    scores: NDArray[np.float64]


def own_rows(known: Samples | None, queries: Samples) -> NDArray[np.intp]:
    """The gallery's row of each query that is itself in the gallery, or ABSENT.

    That takes the same name and vector, or the same file: an equal vector alone is a fair match.
    """
    if known is not None and len(known) > 1 and np.array_equal(known.features, queries.features):
        return np.arange(len(queries))
    if known is None or known.names is None or queries.names is None:
        return np.full(len(queries), ABSENT)
    known_ids, query_ids = vector_ids(known, queries)
    rows = {key: row for row, key in enumerate(zip(known.names, known_ids, strict=True))}
    return np.array([rows.get(key, ABSENT) for key in zip(queries.names, query_ids, strict=True)])


def identify(args: Namespace, gallery: Gallery, queries: Samples, threshold: float) -> Columns:
    # A gallery in a database may grow or get another model meanwhile, so it is given the rate.
    is_shared = isinstance(args.gallery, Database)
    fpir, cut = (args.fpir, args.threshold) if is_shared else (None, threshold)

    def ask(batch: Samples) -> Any:
        return gallery.identify(batch.features, fpir=fpir, threshold=cut, return_scores=True)

    people, scores = _in_batches(args, ask, queries)
    return {
        "query": names_of(queries),
        "identity": people.tolist(),
        "score": scores.tolist(),
        "threshold": [threshold] * len(queries),
    }


def best_people(args: Namespace, gallery: Gallery, queries: Samples) -> Columns:
    scores, people = _in_batches(
        args, lambda batch: gallery.best_people(batch.features, args.k), queries
    )
    k = scores.shape[1]
    return {
        "query": [name for name in names_of(queries) for _ in range(k)],
        "rank": list(range(1, k + 1)) * len(queries),
        "identity": people.ravel().tolist(),
        "score": scores.ravel().tolist(),
    }


def best_samples(
    args: Namespace, gallery: Gallery, queries: Samples, left_out: NDArray[np.intp]
) -> Matches:
    """`left_out` has, for each query, an id that is not listed."""
    k = args.k + bool(np.any(left_out != ABSENT))

    def ask(batch: Samples) -> tuple[Any, Any]:
        return gallery.search(batch.features, k, cameras=batch.cameras, rerank=args.rerank)

    # In re-ranking the queries are each other's neighbours, so they go together.
    scores, ids = _in_batches(args, ask, queries, len(queries) if args.rerank else _BATCH)
    is_listed = (ids >= 0) & (ids != left_out[:, None])
    ranks = is_listed.cumsum(axis=1)
    is_listed &= ranks <= args.k
    return Matches(np.nonzero(is_listed)[0], ranks[is_listed], ids[is_listed], scores[is_listed])


def as_columns(
    matches: Matches, gallery: Gallery, known: Samples | None, queries: Samples
) -> Columns:
    """A saved gallery has no `known` samples, so its matches go by their ids."""
    query_names, ids = names_of(queries), matches.ids
    columns = {
        "query": [query_names[row] for row in matches.queries],
        "rank": matches.ranks.tolist(),
        "match": (ids if known is None or known.names is None else known.names[ids]).tolist(),
    }
    if gallery.label_type is not None:
        columns["identity"] = gallery.labels_of(ids).tolist()
    return columns | {"score": matches.scores.tolist()}


def _in_batches(
    args: Namespace, ask: Callable[[Samples], Sequence[Any]], queries: Samples, size: int = _BATCH
) -> list[NDArray[Any]]:
    answers, hidden = [], not shows_bars(args)
    named = replace(queries, names=np.array(names_of(queries)))
    with tqdm(total=len(queries), unit="query", delay=1, leave=False, disable=hidden) as bar:
        # Of equal sizes, since a change of network may show only in a crowd.
        for rows in np.array_split(np.arange(len(queries)), math.ceil(len(queries) / size)):
            batch = named.select(rows)
            with blaming(args.queries, batch):
                answers.append(ask(batch))
            bar.update(len(batch))
    return [np.concatenate(parts) for parts in zip(*answers, strict=True)]
