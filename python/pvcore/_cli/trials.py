"""Listed trials: of two samples, or of an enrolled person against a sample."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Gallery, Model, Pairs
from ..files import FileError, PairList, Samples
from .inputs import names_of, vector_ids
from .output import note

_BLOCK_VALUES = 1 << 23  # 64 MB of features.


def score_trials(
    args: Namespace, model: Model, first: Samples, second: Samples, listed: PairList
) -> NDArray[np.float64]:
    if listed.people is not None:
        return _score_claims(args.pairs, model, first, second, listed, args.pooling or "max")
    if args.pooling:
        raise ValueError("--pooling goes with trials that set a person against a sample")
    return model.pair_score(as_pairs(first, second, listed))


def note_pooled_scores(args: Namespace) -> None:
    if args.threshold is None:
        fix = "for scores of whole people, calibrate a gallery"
        note(args.model, f"its threshold is for one sample against one; {fix}")


def as_pairs(first: Samples, second: Samples, listed: PairList) -> Pairs:
    return Pairs(first.features, listed.index, None if second is first else second.features)


def trial_names(first: Samples, second: Samples, listed: PairList) -> tuple[list[Any], list[Any]]:
    left = names_of(first) if listed.people is None else listed.people.tolist()
    right = names_of(second)
    rows, other_rows = listed.index.T.tolist()
    return [left[row] for row in rows], [right[row] for row in other_rows]


def _score_claims(
    path: Path, model: Model, enrolled: Samples, probes: Samples, listed: PairList, pooling: str
) -> NDArray[np.float64]:
    """A probe that is among the claimed person's samples is scored against the others."""
    assert listed.people is not None and enrolled.identities is not None
    enrolled_ids, probe_ids = (ids.tolist() for ids in vector_ids(enrolled, probes))
    rows_of: dict[int, list[int]] = {}
    for row, person in enumerate(np.searchsorted(listed.people, enrolled.identities).tolist()):
        rows_of.setdefault(person, []).append(row)
    ids_of = {person: {enrolled_ids[row] for row in rows} for person, rows in rows_of.items()}

    # The gallery has an entry for each person, and one more for each sample that is left out.
    entries: dict[tuple[int, int | None], int] = {}
    claims = []
    for person, probe in listed.index.tolist():
        left_out = probe_ids[probe] if probe_ids[probe] in ids_of[person] else None
        claims.append(entries.setdefault((person, left_out), len(entries)))
    gallery = Gallery(model, pooling=pooling)
    for (person, left_out), entry in entries.items():
        rows = [row for row in rows_of[person] if enrolled_ids[row] != left_out]
        if not rows:
            name = str(listed.people[person])
            raise FileError(path, f"sets {name!r} against the only sample that they have")
        gallery.add(enrolled.features[rows], entry)
    return claim_scores(gallery, probes, listed.index[:, 1], claims)


def claim_scores(
    gallery: Gallery, probes: Samples, rows: NDArray[np.int64], claims: list[Any]
) -> NDArray[np.float64]:
    """In blocks, since each trial takes a copy of its probe."""
    size = max(1, _BLOCK_VALUES // probes.features.shape[1])
    blocks = (slice(start, start + size) for start in range(0, len(rows), size))
    scores = [gallery.claim_scores(probes.features[rows[b]], claims[b]) for b in blocks]
    return np.concatenate(scores)
