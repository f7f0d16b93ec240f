"""Listed trials: of two samples, or of an enrolled person against a sample."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Gallery, Model, Pairs
from ..files import FileError, PairList, Samples
from .inputs import as_labels_of, names_of, vector_ids

_BLOCK_VALUES = 1 << 23  # 64 MB of features.

# A gallery, the places in the list of the trials that it answers, and whom those claim.
_Claims = tuple[Gallery, list[int], list[Any]]


@dataclass
class _Layer:
    """A gallery holds each person and each vector once, so another form of them needs another."""

    members: dict[int, list[int]] = field(default_factory=dict)  # Their rows.
    vectors: set[int] = field(default_factory=set)
    places: list[int] = field(default_factory=list)

    def has_room(self, person: int, vectors: set[int]) -> bool:
        return person not in self.members and self.vectors.isdisjoint(vectors)


@dataclass
class Listed:
    args: Namespace
    first: Samples
    second: Samples
    listed: PairList

    def __post_init__(self) -> None:
        if self.args.pooling and self.listed.people is None:
            raise ValueError("--pooling goes with trials that set a person against a sample")

    def pairs(self) -> Pairs:
        against = None if self.second is self.first else self.second.features
        return Pairs(self.first.features, self.listed.index, against)

    def names(self) -> tuple[list[Any], list[Any]]:
        left = names_of(self.first) if self.listed.people is None else self.listed.people.tolist()
        right, (rows, other_rows) = names_of(self.second), self.listed.index.T.tolist()
        return [left[row] for row in rows], [right[row] for row in other_rows]

    def scores(self, stored: Model | Gallery) -> NDArray[np.float64]:
        if self.listed.people is None and isinstance(stored, Model):
            return stored.pair_score(self.pairs())
        return self._ask(Gallery.claim_scores, stored)

    def verdicts(self, stored: Model | Gallery) -> NDArray[np.float64]:
        """Three rows: whether each trial is accepted, its score, and whether it is vouched for."""
        cut = {"far": self.args.far, "threshold": self.args.threshold}
        if self.listed.people is None and isinstance(stored, Model):
            return np.array(stored.verdicts(self.pairs(), **cut))
        return self._ask(Gallery.verdicts, stored, **cut)

    def _ask(self, ask: Callable[..., Any], stored: Model | Gallery, **cut: Any) -> NDArray[Any]:
        """Claims are asked in blocks, since each takes a copy of its probe."""
        (people, rows), probes, found = self.listed.index.T, self.second.features, []
        if isinstance(stored, Gallery):
            labels = as_labels_of(stored, np.asarray(self.listed.people)[people])
            claims = [(stored, list(range(len(rows))), labels)]
        else:
            claims = self._enrol(stored)
        size = max(_BLOCK_VALUES // probes.shape[1], 1)
        for gallery, places, labels in claims:
            for block in (slice(start, start + size) for start in range(0, len(places), size)):
                found.append(ask(gallery, probes[rows[places[block]]], labels[block], **cut))
        order = np.argsort(np.concatenate([places for _, places, _ in claims]))
        return np.asarray(np.concatenate(found, axis=-1)[..., order])

    def _enrol(self, model: Model) -> list[_Claims]:
        """A probe that its person has is set against their other samples."""
        enrolled, index, people = self.first, self.listed.index, self.listed.people
        assert people is not None and enrolled.identities is not None
        enrolled_ids, probe_ids = (ids.tolist() for ids in vector_ids(enrolled, self.second))
        rows_of: dict[int, list[int]] = {}
        for row, person in enumerate(np.searchsorted(people, enrolled.identities).tolist()):
            rows_of.setdefault(person, []).append(row)
        ids_of = {person: {enrolled_ids[row] for row in rows} for person, rows in rows_of.items()}

        layers: list[_Layer] = []
        forms: dict[tuple[int, int | None], _Layer] = {}
        for place, (person, probe) in enumerate(index.tolist()):
            left_out = probe_ids[probe] if probe_ids[probe] in ids_of[person] else None
            if (person, left_out) not in forms:
                if not (own := ids_of[person] - {left_out}):
                    cause = f"sets {str(people[person])!r} against the only sample that they have"
                    raise FileError(self.args.pairs, cause)
                layer = next((layer for layer in layers if layer.has_room(person, own)), None)
                if layer is None:
                    layers.append(layer := _Layer())
                layer.vectors |= own
                layer.members[person] = [row for row in rows_of[person] if enrolled_ids[row] in own]
                forms[person, left_out] = layer
            forms[person, left_out].places.append(place)
        claims = []
        for layer in layers:
            X = enrolled.features[np.concatenate([*layer.members.values()])]
            y = [person for person, rows in layer.members.items() for _ in rows]
            gallery = Gallery(model, X, y, self.args.pooling or "max")
            claims.append((gallery, layer.places, index[layer.places, 0].tolist()))
        return claims
