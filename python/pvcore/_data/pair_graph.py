"""Listed pairs as a graph: a pair is an edge between two samples, or between two people."""

from hashlib import blake2b
from typing import Any

import numpy as np
import scipy  # It imports `sparse` on first use.
from numpy.typing import NDArray

from .._base.arrays import Bools, Doubles, Ints
from .pairs import Pairs


def sample_ends(pairs: Any) -> Ints:
    """The (n, 2) samples of the pairs, numbered so that equal rows are one sample."""
    numbers: dict[bytes, int] = {}

    def number(row: NDArray[Any]) -> int:
        values = np.add(row, 0.0, dtype=np.float64)  # Adding zero turns -0.0 into 0.0.
        return numbers.setdefault(blake2b(values.tobytes(), digest_size=16).digest(), len(numbers))

    if not isinstance(pairs, Pairs):
        return np.array([[number(x), number(y)] for x, y in np.asarray(pairs)], np.int64)
    ends = np.empty((len(pairs), 2), np.int64)
    for side, table in enumerate([pairs.X, pairs.X if pairs.other is None else pairs.other]):
        rows, places = np.unique(pairs.index[:, side], return_inverse=True)
        ends[:, side] = np.array([number(table[row]) for row in rows])[places]
    return ends


def person_ends(ends: Ints, same: Bools) -> Ints:
    """The ends renumbered so that samples joined by a chain of positive pairs are one person."""
    people: Ints = scipy.sparse.csgraph.connected_components(
        _graph(ends[same], int(ends.max()) + 1)
    )[1]
    return people[ends]


def pack(
    ends: Ints,
    same: Bools,
    n_folds: int,
    slack: float,
    rng: np.random.RandomState | None,
) -> Ints:
    """A fold for each node, such that few pairs straddle two and each class is spread evenly.

    Connected components stay whole unless they hold more than `slack` times a fold's share.
    """
    n_nodes = int(ends.max()) + 1
    counts = [np.bincount(ends[rows].ravel(), minlength=n_nodes) for rows in (same, ~same)]
    shares = np.column_stack([count / max(int(count.sum()), 1) for count in counts])
    pieces = _pieces(ends, np.add(*counts) * n_folds / ends.size, slack, rng)
    weights = np.column_stack([np.bincount(pieces, share) for share in shares.T])
    sizes = weights.sum(axis=1)
    if rng is not None:
        sizes = sizes * rng.uniform(0.5, 1, len(sizes))

    folds = np.empty(len(weights), np.int64)
    loads = np.zeros((n_folds, 2))
    for piece in np.argsort(-sizes, kind="stable"):
        # The fold with the least of what this piece brings; among equals, the emptiest.
        folds[piece] = np.argmin(loads @ (weights[piece] + 1e-6 * sizes[piece]))
        loads[folds[piece]] += weights[piece]
    return folds[pieces]


def _pieces(ends: Ints, sizes: Doubles, slack: float, rng: np.random.RandomState | None) -> Ints:
    """Connected components, after cutting parts of size 1 off those larger than `slack`."""
    cut = np.zeros(len(sizes), bool)
    while True:
        graph = _graph(ends, len(sizes))
        pieces: Ints = scipy.sparse.csgraph.connected_components(graph)[1]
        uncut_sizes = np.bincount(pieces, np.where(cut, 0, sizes))
        if uncut_sizes.max() <= slack + 1e-9:
            return pieces
        nodes = np.flatnonzero(pieces == uncut_sizes.argmax())
        start = nodes[0] if rng is None else rng.choice(nodes)
        # A breadth-first prefix is connected, so it keeps many more pairs than a random subset.
        order = scipy.sparse.csgraph.breadth_first_order(graph, start, return_predecessors=False)
        cut[order[: np.abs(np.cumsum(sizes[order]) - 1).argmin() + 1]] = True
        ends = ends[cut[ends[:, 0]] == cut[ends[:, 1]]]


def _graph(ends: Ints, n_nodes: int) -> Any:
    edges = scipy.sparse.csr_matrix((np.ones(len(ends)), tuple(ends.T)), shape=(n_nodes, n_nodes))
    return edges + edges.T
