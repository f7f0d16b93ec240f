"""Add people to a gallery, or create one with --model.

Nothing is retrained. Commands that change one gallery at the same time take turns.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from .. import Gallery, open_gallery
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
from .output import as_cell, counted, taking_turns

EXAMPLE = """\
  pvcore enrol door.pvc staff.csv --model model.pvc --pooling template
  pvcore enrol postgresql://localhost/door staff.csv --model model.pvc
  pvcore enrol door.pvc newcomer.npy --as ann"""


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
    with taking_turns(args, args.gallery):
        gallery, samples = _open(args)
        labels = as_labels_of(gallery, _people(args, samples))
        known, earlier_ids = set(gallery.people), gallery.ids
        with blaming(args.samples, samples):
            ids = gallery.add(samples.features, labels, cameras=samples.cameras)
        if isinstance(args.gallery, Path):
            gallery.save(args.gallery)
    people = [label for label in dict.fromkeys(labels) if label not in known]
    new = f"{counted(len(people), 'person')} new: {as_cell(people)}" if people else "nobody new"
    if (n_added := len(np.setdiff1d(ids, earlier_ids))) < len(samples):
        new += f"; {len(samples) - n_added} enrolled already"
    report_change(args, args.gallery, gallery, f"Enrolled {counted(n_added, 'sample')} ({new})")


def _people(args: Namespace, samples: Samples) -> list[str]:
    if args.person is not None:
        return [args.person] * len(samples)
    fix = "; or, if they show one person, --as LABEL"
    return list(identities_of(samples, args.samples, more=fix))


def _open(args: Namespace) -> tuple[Gallery, Samples]:
    place, is_file = args.gallery, isinstance(args.gallery, Path)
    if args.model is None:
        if is_file and not place.exists():
            raise FileError(place, "does not exist; to create it, give --model")
        gallery = load_gallery(place)
        if args.pooling not in (None, gallery.pooling):
            raise FileError(str(place), f"has the pooling {gallery.pooling}, which cannot change")
        return gallery, load_samples(args, args.samples, gallery.model)
    model, samples = load_model_with_samples(args, args.model, args.samples)
    _people(args, samples)  # A file without labels creates nothing.
    if not is_file:
        return open_gallery(place.url, model, args.pooling), samples
    if not place.exists():
        return Gallery(model, pooling=args.pooling or "max"), samples
    # The same line may be run twice, or twice at once, so only another model is an error.
    open_gallery(place, model, args.pooling).close()
    return load_gallery(place), samples
