"""Listed trials: of two samples, or of an enrolled person against a sample."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Gallery, Model, Pairs
from ..files import FileError, PairList, Samples
from .inputs import names_of, vector_ids

_BLOCK_VALUES = 1 << 23  # 64 MB of features.

#: A gallery's array, or arrays, for some probes and their claims.
Ask = Callable[[Gallery, NDArray[Any], list[Any]], Any]


@dataclass
class Claims:
    """Some of the trials: their places in the list, their probes' rows, and whom they claim."""

    gallery: Gallery
    places: list[int] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)


@dataclass
class _Layer(Claims):
    """A gallery holds each person and each vector once, so another form of them needs another."""

    members: dict[int, list[int]] = field(default_factory=dict)  # Their rows.
    vectors: set[int] = field(default_factory=set)

    def has_room(self, person: int, vectors: set[int]) -> bool:
        return person not in self.members and self.vectors.isdisjoint(vectors)


def score_trials(
    stored: Model | Gallery, claims: list[Claims], first: Samples, second: Samples, listed: PairList
) -> NDArray[np.float64]:
    if claims:
        return _answers(Gallery.claim_scores, claims, second)
    assert isinstance(stored, Model)
    return stored.pair_score(as_pairs(first, second, listed))


def decide_trials(
    stored: Model | Gallery,
    claims: list[Claims],
    first: Samples,
    second: Samples,
    listed: PairList,
    far: float | None,
    threshold: float | None,
) -> NDArray[np.float64]:
    """Three rows: whether each trial is accepted, its score, and whether it is vouched for."""
    if claims:
        return _answers(partial(Gallery.verdicts, far=far, threshold=threshold), claims, second)
    assert isinstance(stored, Model)
    return np.array(stored.verdicts(as_pairs(first, second, listed), far=far, threshold=threshold))


def as_pairs(first: Samples, second: Samples, listed: PairList) -> Pairs:
    return Pairs(first.features, listed.index, None if second is first else second.features)


def trial_names(first: Samples, second: Samples, listed: PairList) -> tuple[list[Any], list[Any]]:
    left = names_of(first) if listed.people is None else listed.people.tolist()
    right = names_of(second)
    rows, other_rows = listed.index.T.tolist()
    return [left[row] for row in rows], [right[row] for row in other_rows]


def claims_among(
    args: Namespace, model: Model, enrolled: Samples, probes: Samples, listed: PairList
) -> list[Claims]:
    """Empty for pairs of samples. A probe that its person has is set against their others."""
    if listed.people is None:
        if args.pooling:
            raise ValueError("--pooling goes with trials that set a person against a sample")
        return []
    assert enrolled.identities is not None
    enrolled_ids, probe_ids = (ids.tolist() for ids in vector_ids(enrolled, probes))
    rows_of: dict[int, list[int]] = {}
    for row, person in enumerate(np.searchsorted(listed.people, enrolled.identities).tolist()):
        rows_of.setdefault(person, []).append(row)
    ids_of = {person: {enrolled_ids[row] for row in rows} for person, rows in rows_of.items()}

    layers: list[_Layer] = []
    forms: dict[tuple[int, int | None], Claims] = {}
    for place, (person, probe) in enumerate(listed.index.tolist()):
        left_out = probe_ids[probe] if probe_ids[probe] in ids_of[person] else None
        if (person, left_out) not in forms:
            own = ids_of[person] - {left_out}
            if not own:
                name = str(listed.people[person])
                raise FileError(args.pairs, f"sets {name!r} against the only sample that they have")
            layer = next((layer for layer in layers if layer.has_room(person, own)), None)
            if layer is None:
                layers.append(layer := _Layer(Gallery(model, pooling=args.pooling or "max")))
            layer.vectors |= own
            layer.members[person] = [row for row in rows_of[person] if enrolled_ids[row] in own]
            forms[person, left_out] = layer
        claims = forms[person, left_out]
        claims.places.append(place)
        claims.rows.append(probe)
        claims.labels.append(person)
    for layer in layers:
        labels = [person for person, rows in layer.members.items() for _ in rows]
        layer.gallery.add(enrolled.features[np.concatenate([*layer.members.values()])], labels)
    return list(layers)


def _answers(ask: Ask, claims: list[Claims], probes: Samples) -> NDArray[Any]:
    """One for each trial. They are asked in blocks, since each takes a copy of its probe."""
    found = []
    for some in claims:
        n_blocks = 1 + len(some.rows) * probes.features.shape[1] // _BLOCK_VALUES
        for block in np.array_split(np.arange(len(some.rows)), n_blocks):
            rows, labels = [some.rows[k] for k in block], [some.labels[k] for k in block]
            found.append(ask(some.gallery, probes.features[rows], labels))
    places = np.concatenate([some.places for some in claims])
    return np.asarray(np.concatenate(found, axis=-1)[..., np.argsort(places)])
