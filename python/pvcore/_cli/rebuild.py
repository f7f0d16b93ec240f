"""Put a gallery under another model, and keep its people.

Their samples are encoded again. Decisions then rest on the new model's calibration.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from .. import Cosine, Gallery, Model, open_gallery
from ..files import FileError
from . import options, places
from .info import report_change
from .inputs import blaming, load_file, load_gallery, means_cosine
from .output import as_cell, check_output, note, taking_turns

EXAMPLE = """\
  pvcore rebuild door.pvc --model refitted.pvc"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", type=places.place, help=f"a gallery: {places.HELP}")
    parser.add_argument("--model", type=Path, required=True, help=options.MODEL_HELP)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    rebuild = _in_database if isinstance(args.gallery, places.Database) else _in_file
    rebuilt, was_calibrated = rebuild(args)
    if was_calibrated:
        note(args.gallery, "its own calibration was for the old model; run pvcore calibrate again")
    report_change(args, args.gallery, rebuilt, f"Rebuilt under {as_cell(str(args.model))}")


def _in_file(args: Namespace) -> tuple[Gallery, bool]:
    check_output(args.gallery, [args.model], may_be_gallery=True)
    with taking_turns(args, args.gallery):
        gallery = load_gallery(args.gallery)
        model = _new_model(args.model, gallery.model)
        with blaming(args.gallery):
            rebuilt = gallery.with_model(model)
        rebuilt.save(args.gallery)
    return rebuilt, gallery.calibrated_


def _in_database(args: Namespace) -> tuple[Gallery, bool]:
    gallery = open_gallery(args.gallery.url)
    model, was_calibrated = _new_model(args.model, gallery.model), gallery.calibrated_
    with blaming(args.gallery):
        gallery.rebuild(model)
    return gallery, was_calibrated


def _new_model(path: Path, old: Model) -> Model:
    if means_cosine(path):  # It learns nothing but the width.
        return Cosine(centre=False).fit(np.ones((2, old.n_features_in_)))
    stored = load_file(path)
    if isinstance(stored, Gallery):
        raise FileError(path, "holds a gallery, not a model")
    return stored
