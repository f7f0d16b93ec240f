"""Which protocol of `pvcore.metrics` the files given to `evaluate` call for."""

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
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
    verification_between,
    verification_from_model,
)
from .inputs import identities_of, labels_of, load_pairs, load_samples, load_unlabelled, vector_ids
from .output import note, warn
from .trials import as_pairs, claims_among, score_trials


class Trials(Protocol):
    @property
    def pools(self) -> bool:
        """Whether the scores are of whole people, which a model's threshold is not for."""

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
        second = samples if against is None else against
        return _Listed(args, samples, second, _without_twins(args, samples, second, listed))
    people = identities_of(samples, args.samples)
    if not args.gallery:
        return _AllPairs(args, _without_repeats(samples, args.samples))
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
        return _AllPairs(args, _without_repeats(samples, args.samples))
    queries = _without_repeats(samples, args.samples)
    return _AgainstGallery(args, queries, _without_repeats(gallery, args.gallery))


def _without_repeats(samples: Samples, path: Path) -> Samples:
    people = np.unique(identities_of(samples, path), return_inverse=True)[1]
    firsts = np.unique(vector_ids(samples)[0] * len(samples) + people, return_index=True)[1]
    if len(firsts) == len(samples):
        return samples
    count = len(samples) - len(firsts)
    note(path, f"{count} samples repeat another of their person exactly, and are left out")
    return samples.select(np.sort(firsts))


def _without_twins(args: Namespace, first: Samples, second: Samples, listed: PairList) -> PairList:
    if listed.people is not None:  # There, a sample is scored against its person's others.
        return listed
    same, (left, right) = labels_of(args, listed), vector_ids(first, second)
    is_twin = same & (left[listed.index[:, 0]] == right[listed.index[:, 1]])
    if is_twin.any():
        note(args.pairs, f"{is_twin.sum()} same pairs are one sample twice, and are left out")
    return replace(listed, index=listed.index[~is_twin], labels=same[~is_twin], folds=None)


@dataclass
class _AllPairs:
    """Every pair of samples is a trial, and every sample is a query against the others."""

    args: Namespace
    samples: Samples
    pools = False

    def verify(self, model: Model) -> VerificationResult:
        return verification_from_model(model, self.samples.features, self._y, self.samples.cameras)

    def rank(self, model: Model) -> RetrievalResult:
        X, y, cameras = self.samples.features, self._y, self.samples.cameras
        return retrieval_from_model(
            model, X, X, y, y, cameras, cameras, leave_one_out=True, **_ranking(self.args)
        )

    def audit(self, model: Model, threshold: float) -> Audit:
        own = self.samples
        return audit(model, own.features, self._y, own.groups, own.cameras, threshold=threshold)

    @property
    def _y(self) -> NDArray[Any]:
        return np.asarray(self.samples.identities)


def _ranking(args: Namespace) -> dict[str, Any]:
    return {"rerank": args.rerank, "trapezoid": args.trapezoid}


@dataclass
class _AgainstGallery:
    """Each query against each gallery sample, but never within a camera, nor against its copy."""

    args: Namespace
    queries: Samples
    gallery: Samples
    pools = False

    def verify(self, model: Model) -> VerificationResult:
        return verification_between(model, *self._sides("features", "identities", "cameras"))

    def rank(self, model: Model) -> RetrievalResult:
        sides = self._sides("features", "identities", "cameras")
        return retrieval_from_model(model, *sides, **_ranking(self.args))

    def audit(self, model: Model, threshold: float) -> Audit:
        X, y = (np.concatenate(self._sides(field)) for field in ("features", "identities"))
        groups = np.concatenate(self._sides("groups")) if self.args.group else None
        if self.queries.cameras is not None:
            note(self.args.gallery, "the audit counts cross-camera pairs within each file too")
            cameras = np.concatenate(self._sides("cameras"))
            return audit(model, X, y, groups, cameras, threshold=threshold)
        # As cameras, the two files leave only the pairs across them, unless they overlap.
        files = np.repeat([0, 1], [len(self.queries), len(self.gallery)])
        asked, known = vector_ids(self.queries, self.gallery)
        overlap = np.isin(asked, known).any()
        found = audit(model, X, y, groups, None if overlap else files, threshold=threshold)
        return replace(found, cameras={})

    def _sides(self, *fields: str) -> list[Any]:
        return [getattr(side, field) for field in fields for side in (self.queries, self.gallery)]


@dataclass
class _Listed:
    """The trials of a list, and no queries."""

    args: Namespace
    first: Samples
    second: Samples
    listed: PairList

    @property
    def pools(self) -> bool:
        return self.listed.people is not None

    def verify(self, model: Model) -> VerificationResult:
        same = labels_of(self.args, self.listed)
        trials = self.first, self.second, self.listed
        claims = claims_among(self.args, model, *trials)
        return verification(score_trials(model, claims, *trials), same)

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
