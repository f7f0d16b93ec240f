"""Which protocol of `pvcore.metrics` the files given to `evaluate` call for."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import Model, metrics
from ..files import FileError, PairList, Samples
from .inputs import identities_of, labels_of, load_pairs, load_samples, load_unlabelled, vector_ids
from .output import note, warn
from .trials import Listed


class Protocol(NamedTuple):
    """What can be measured. Trials of whole people have no audit, nor the model's threshold."""

    verify: Callable[[Model], metrics.VerificationResult]
    rank: Callable[[Model], metrics.RetrievalResult] | None = None
    audit: Callable[[Model, float], metrics.Audit] | None = None


def choose_protocol(args: Namespace, model: Model, samples: Samples) -> Protocol:
    if args.pairs:
        return _listed(args, model, samples)
    people = identities_of(samples, args.samples)
    if args.gallery:
        # An identity file that is joined by row could fit the gallery too, and label it wrongly.
        gallery = load_samples(args, args.gallery, model, side="gallery", without=["identity_file"])
        known = identities_of(gallery, args.gallery, "gallery")
        if (samples.cameras is None) != (gallery.cameras is None):
            raise ValueError("give the cameras of both files, or of neither")
        if not np.array_equal(samples.features, gallery.features):
            queries = _without_repeats(samples, args.samples)
            return _against_gallery(args, queries, _without_repeats(gallery, args.gallery))
        fix = "if the file has a gallery of its own, give --gallery-array and --gallery-identity"
        if not np.array_equal(people, known):
            raise FileError(args.gallery, f"holds the queries, under other identities; {fix}")
        warn(args.gallery, f"holds the queries, so each is compared with the others only; {fix}")
    return _all_pairs(args, _without_repeats(samples, args.samples))


def _without_repeats(samples: Samples, path: Path) -> Samples:
    people = np.unique(identities_of(samples, path), return_inverse=True)[1]
    firsts = np.unique(vector_ids(samples)[0] * len(samples) + people, return_index=True)[1]
    if len(firsts) == len(samples):
        return samples
    count = len(samples) - len(firsts)
    note(path, f"{count} samples repeat another of their person exactly, and are left out")
    return samples.select(np.sort(firsts))


def _all_pairs(args: Namespace, samples: Samples) -> Protocol:
    """Every pair of samples is a trial, and every sample is a query against the others."""
    X, y, cameras = samples.features, np.asarray(samples.identities), samples.cameras
    ranking = {"rerank": args.rerank, "trapezoid": args.trapezoid, "leave_one_out": True}
    return Protocol(
        lambda model: metrics.verification_from_model(model, X, y, cameras),
        lambda model: metrics.retrieval_from_model(model, X, X, y, y, cameras, cameras, **ranking),
        lambda model, cut: metrics.audit(model, X, y, samples.groups, cameras, threshold=cut),
    )


def _against_gallery(args: Namespace, queries: Samples, gallery: Samples) -> Protocol:
    """Each query against each gallery sample, but never within a camera, nor against its copy."""

    def both(*fields: str) -> list[Any]:
        return [getattr(side, field) for field in fields for side in (queries, gallery)]

    def audit(model: Model, cut: float) -> metrics.Audit:
        X, y = np.concatenate(both("features")), np.concatenate(both("identities"))
        groups = np.concatenate(both("groups")) if args.group else None
        if queries.cameras is not None:
            note(args.gallery, "the audit counts cross-camera pairs within each file too")
            cameras = np.concatenate(both("cameras"))
            return metrics.audit(model, X, y, groups, cameras, threshold=cut)
        # As cameras, the two files leave only the pairs across them, unless they overlap.
        asked, known = vector_ids(queries, gallery)
        files = None if np.isin(asked, known).any() else np.repeat([0, 1], [len(asked), len(known)])
        return replace(metrics.audit(model, X, y, groups, files, threshold=cut), cameras={})

    sides = both("features", "identities", "cameras")
    ranking = {"rerank": args.rerank, "trapezoid": args.trapezoid}
    return Protocol(
        lambda model: metrics.verification_between(model, *sides),
        lambda model: metrics.retrieval_from_model(model, *sides, **ranking),
        audit,
    )


def _listed(args: Namespace, model: Model, first: Samples) -> Protocol:
    """The trials of a list, and no queries."""
    second = load_unlabelled(args, args.against, model, "against") if args.against else first
    listed = load_pairs(args, first, second)
    same, groups = labels_of(args, listed), first.groups
    if listed.people is None:  # Else a sample is scored against its person's others.
        left, right = vector_ids(first, second)
        is_twin = same & (left[listed.index[:, 0]] == right[listed.index[:, 1]])
        if is_twin.any():
            note(args.pairs, f"{is_twin.sum()} same pairs are one sample twice, and are left out")
        listed, same = PairList(listed.index[~is_twin]), same[~is_twin]
    elif args.group:
        raise FileError(args.pairs, "lists people, but --group needs pairs of samples")
    if groups is not None and second is not first:
        groups = np.concatenate([groups, np.asarray(second.groups)])
    trials = Listed(args, first, second, listed)

    def audit(model: Model, cut: float) -> metrics.Audit:
        return metrics.audit(model, trials.pairs(), same, groups, threshold=cut)

    return Protocol(
        lambda model: metrics.verification(trials.scores(model), same),
        audit=audit if listed.people is None else None,
    )
