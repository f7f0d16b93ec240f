"""The ways in which `evaluate` makes trials and queries of its files."""

import math
from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .. import Model
from ..files import FileError, PairList, Samples
from ..metrics import (
    Audit,
    RetrievalResult,
    VerificationResult,
    audit,
    retrieval_from_model,
    verification,
    verification_from_model,
)
from .inputs import identities_of, labels_of, load_pairs, load_samples, load_unlabelled, vector_ids
from .output import note, warn
from .trials import as_pairs, note_pooled_scores, score_trials

_BLOCK_SCORES = 1 << 23  # 64 MB.
_MOST_IMPOSTORS = 1 << 24  # As many as the library keeps of all the pairs in one file.


class Trials(Protocol):
    def verify(self, model: Model) -> VerificationResult: ...

    def rank(self, model: Model) -> RetrievalResult | None: ...

    def audit(self, model: Model, threshold: float) -> Audit | None: ...


def choose_trials(args: Namespace, model: Model, samples: Samples) -> Trials:
    if args.pairs:
        if samples.cameras is not None:
            raise ValueError("--camera goes with identities, not with --pairs")
        against = load_unlabelled(args, args.against, model, "against") if args.against else None
        listed = load_pairs(args, samples, against)
        if listed.people is not None and args.group:
            raise FileError(args.pairs, "lists people, but --group needs pairs of samples")
        if listed.people is not None and math.isfinite(model.threshold_):
            note_pooled_scores(args)
        return _Listed(args, samples, samples if against is None else against, listed)
    people = identities_of(samples, args.samples)
    if not args.gallery:
        return _AllPairs(samples, people, args.rerank)
    # An identity file that is joined by row could fit the gallery too, and label it wrongly.
    gallery = load_samples(args, args.gallery, model, side="gallery", without=["identity_file"])
    known = identities_of(gallery, args.gallery, "gallery")
    if (samples.cameras is None) != (gallery.cameras is None):
        raise ValueError("give the cameras of both files, or of neither")
    if np.array_equal(samples.features, gallery.features):
        fix = "if the file has a gallery of its own, give --gallery-array and --gallery-identity"
        if not np.array_equal(people, known):
            raise FileError(args.gallery, f"holds the queries, under other identities; {fix}")
        warn(args.gallery, f"holds the queries, so each is compared with the others only; {fix}")
        return _AllPairs(samples, people, args.rerank)
    return _AgainstGallery(args, samples, gallery, np.concatenate([people, known]))


@dataclass
class _AllPairs:
    """Every pair of samples is a trial, and every sample is a query against the others."""

    samples: Samples
    people: NDArray[np.str_]
    rerank: bool

    def verify(self, model: Model) -> VerificationResult:
        return verification_from_model(
            model, self.samples.features, self.people, self.samples.cameras
        )

    def rank(self, model: Model) -> RetrievalResult:
        X, y, cameras = self.samples.features, self.people, self.samples.cameras
        return retrieval_from_model(
            model, X, X, y, y, cameras, cameras, leave_one_out=True, rerank=self.rerank
        )

    def audit(self, model: Model, threshold: float) -> Audit:
        own = self.samples
        return audit(model, own.features, self.people, own.groups, own.cameras, threshold=threshold)


class _AgainstGallery:
    """Each query against each gallery sample, but never within a camera, nor against its copy."""

    def __init__(
        self, args: Namespace, queries: Samples, gallery: Samples, people: NDArray[np.str_]
    ) -> None:
        self._args, self._queries, self._gallery = args, queries, gallery
        self._people = self._codes(people)
        # Without cameras, a sample has a view of its own, which only its copies share.
        copies = np.concatenate(vector_ids(queries, gallery))
        self._views = self._codes(copies * len(people) + np.concatenate(self._people))
        self._is_copy = np.isin(*self._views)
        if queries.cameras is not None:
            self._views = self._codes(self._joined("cameras"))
        elif self._is_copy.any():
            note(args.gallery, f"holds {self._is_copy.sum()} of the queries; none is its own match")

    def verify(self, model: Model) -> VerificationResult:
        (people, known), (views, known_views) = self._people, self._views
        genuine, impostor = [], []
        size = max(1, _BLOCK_SCORES // len(known))
        share, rng = _MOST_IMPOSTORS / (len(people) * len(known)), np.random.default_rng(0)
        for block in (slice(start, start + size) for start in range(0, len(people), size)):
            scores = model.score_matrix(self._queries.features[block], self._gallery.features)
            counts, same = views[block, None] != known_views, people[block, None] == known
            genuine.append(scores[counts & same])
            if share < 1:
                counts &= rng.random(scores.shape, np.float32) < share
            impostor.append(scores[counts & ~same])
        if not sum(map(len, genuine)):
            cause = "has no true match for any query; are the identities spelt alike?"
            raise FileError(self._args.gallery, cause)
        if share < 1:
            note(self._args.gallery, f"a random {share:.1%} of the different pairs stand for all")
        return VerificationResult(*(np.sort(np.concatenate(kind)) for kind in (genuine, impostor)))

    def rank(self, model: Model) -> RetrievalResult:
        Q, G = self._queries.features, self._gallery.features
        return retrieval_from_model(
            model, Q, G, *self._people, *self._views, rerank=self._args.rerank
        )

    def audit(self, model: Model, threshold: float) -> Audit:
        kept = np.concatenate([~self._is_copy, np.ones(len(self._gallery), bool)])
        X, y = self._joined("features")[kept], np.concatenate(self._people)[kept]
        groups = self._joined("groups")[kept] if self._args.group else None
        if self._queries.cameras is not None:
            note(self._args.gallery, "the audit counts cross-camera pairs within each file too")
            return audit(model, X, y, groups, self._joined("cameras")[kept], threshold=threshold)
        # As cameras, the two files leave only the pairs across them.
        files = np.repeat([0, 1], [len(self._queries), len(self._gallery)])[kept]
        found = audit(
            model, X, y, groups, None if self._is_copy.any() else files, threshold=threshold
        )
        return replace(found, cameras={})

    def _joined(self, field: str) -> NDArray[Any]:
        return np.concatenate([getattr(side, field) for side in (self._queries, self._gallery)])

    def _codes(self, labels: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        codes = np.unique(labels, return_inverse=True)[1]
        return codes[: len(self._queries)], codes[len(self._queries) :]


@dataclass
class _Listed:
    """The trials of a list, and no queries."""

    args: Namespace
    first: Samples
    second: Samples
    listed: PairList

    def verify(self, model: Model) -> VerificationResult:
        same = labels_of(self.args, self.listed)
        return verification(
            score_trials(self.args, model, self.first, self.second, self.listed), same
        )

    def rank(self, model: Model) -> None:
        return None

    def audit(self, model: Model, threshold: float) -> Audit | None:
        if self.listed.people is not None:
            return None
        groups = self.first.groups
        if groups is not None and self.second is not self.first:
            groups = np.concatenate([groups, np.asarray(self.second.groups)])
        pairs = as_pairs(self.first, self.second, self.listed)
        return audit(model, pairs, labels_of(self.args, self.listed), groups, threshold=threshold)
