"""Add people to a gallery, or create one with --model.

Nothing is retrained. Commands that change one gallery at the same time take turns.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Gallery, Model, open_gallery
from ..files import FileError, Samples
from . import options, places
from .info import report_change
from .inputs import (
    as_labels_of,
    blaming,
    identities_of,
    load_gallery,
    load_model_with_samples,
    load_samples,
)
from .output import as_cell, check_output, counted, inputs_of, taking_turns

EXAMPLE = """\
  pvcore enrol door.pvc staff.csv --model model.pvc --pooling template
  pvcore enrol postgresql://localhost/door staff.csv --model model.pvc
  pvcore enrol door.pvc newcomer.npy --as ann"""

_COMPARED_SAMPLES = 8  # Enough to tell two models apart by their scores.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "gallery", type=places.place, help=f"the gallery to change or create: {places.HELP}"
    )
    parser.add_argument("samples", type=Path, help="a feature file")
    parser.add_argument("--model", type=Path, help=f"for a new gallery: {options.MODEL_HELP}")
    parser.add_argument(
        "--as",
        dest="person",
        type=options.label,
        metavar="LABEL",
        help="the person in all the samples",
    )
    options.add_pooling_option(parser)
    options.add_label_options(parser, "pvcore search can then leave out a query's own")
    options.add_reader_options(parser)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    opened = _in_database if isinstance(args.gallery, places.Database) else _in_file
    with opened(args) as (gallery, samples):
        labels = _people(args, gallery, samples)
        known = set(gallery.people)
        newcomers = [label for label in dict.fromkeys(labels) if label not in known]
        earlier_ids = gallery.ids
        with blaming(args.samples, samples):
            ids = gallery.add(samples.features, labels, cameras=samples.cameras)
    new = (
        f"{counted(len(newcomers), 'person')} new: {as_cell(newcomers)}"
        if newcomers
        else "nobody new"
    )
    n_added = len(np.setdiff1d(ids, earlier_ids))
    if n_added < len(samples):
        new += f"; {len(samples) - n_added} enrolled already"
    report_change(args, args.gallery, gallery, f"Enrolled {counted(n_added, 'sample')} ({new})")


def _people(args: Namespace, gallery: Gallery, samples: Samples) -> list[Any]:
    if args.person is not None:
        return as_labels_of(gallery, [args.person] * len(samples))
    fix = "or, if they show one person, --as LABEL"
    return as_labels_of(gallery, identities_of(samples, args.samples, more=f"; {fix}"))


@contextmanager
def _in_database(args: Namespace) -> Iterator[tuple[Gallery, Samples]]:
    if args.model is None:
        gallery = open_gallery(args.gallery.url, pooling=args.pooling)
        yield gallery, load_samples(args, args.samples, gallery.model)
        return
    model, samples = load_model_with_samples(args, args.model, args.samples)
    _people(args, Gallery(model), samples)  # A file without labels creates nothing.
    yield open_gallery(args.gallery.url, model, args.pooling), samples


@contextmanager
def _in_file(args: Namespace) -> Iterator[tuple[Gallery, Samples]]:
    inputs = [path for path in inputs_of(args) if path is not args.gallery]
    check_output(args.gallery, inputs, may_be_gallery=True)
    if not (args.model or args.gallery.exists()):
        raise FileError(args.gallery, "does not exist; to create it, give --model")
    with taking_turns(args, args.gallery):
        gallery, samples = _open(args)
        yield gallery, samples
        gallery.save(args.gallery)


def _open(args: Namespace) -> tuple[Gallery, Samples]:
    gallery = load_gallery(args.gallery) if args.gallery.exists() else None
    if gallery is not None and args.pooling not in (None, gallery.pooling):
        raise FileError(
            args.gallery, f"exists with the pooling {gallery.pooling}, which cannot change"
        )
    if gallery is not None and args.model is None:
        return gallery, load_samples(args, args.samples, gallery.model)
    model, samples = load_model_with_samples(args, args.model, args.samples)
    if gallery is None:
        return Gallery(model, pooling=args.pooling or "max"), samples
    # The same line may be run twice, or twice at once, so its own model is no error.
    with blaming(args.samples):
        is_same = _agree(gallery.model, model, samples.features[:_COMPARED_SAMPLES])
    if not is_same:
        raise FileError(
            args.gallery, "exists with another model; leave out --model, or name a new file"
        )
    return gallery, samples


def _agree(first: Model, second: Model, X: NDArray[Any]) -> bool:
    if (first.n_features_in_, first.threshold_) != (second.n_features_in_, second.threshold_):
        return False
    return np.allclose(first.score_matrix(X, X), second.score_matrix(X, X))
