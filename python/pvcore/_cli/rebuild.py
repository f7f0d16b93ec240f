"""Put a gallery under another model, and keep its people.

Their samples are encoded again. Decisions then rest on the new model's calibration.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from .. import Cosine, Model, StoredGallery
from . import options, places
from .info import report_change
from .inputs import blaming, load_file, load_gallery, means_cosine, only_a_model
from .output import as_cell, note, taking_turns

EXAMPLE = """\
  pvcore rebuild door.pvc --model refitted.pvc"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gallery", type=places.place, help=f"a gallery: {places.HELP}")
    parser.add_argument("--model", type=Path, required=True, help=options.MODEL_HELP)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    with taking_turns(args, args.gallery):
        gallery = load_gallery(args.gallery)
        was_calibrated = gallery.calibrated_
        if means_cosine(args.model):  # It learns nothing but the width.
            model: Model = Cosine(centre=False).fit(np.ones((2, gallery.model.n_features_in_)))
        else:
            model = only_a_model(args.model, load_file(args.model))
        with blaming(args.gallery):
            if isinstance(gallery, StoredGallery):
                gallery.rebuild(model)
            else:
                gallery = gallery.with_model(model)
                gallery.save(args.gallery)
    if was_calibrated:
        note(args.gallery, "its own calibration was for the old model; run pvcore calibrate again")
    report_change(args, args.gallery, gallery, f"Rebuilt under {as_cell(str(args.model))}")
