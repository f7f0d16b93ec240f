"""Set the threshold of a model or a gallery, on samples that it has not seen.

A model needs samples with identities, or labelled pairs. A gallery takes samples that are not
enrolled: of strangers, which need no identities, and if possible of its own people too.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import Gallery, Model, StoredGallery
from ..files import FileError, Samples
from . import options
from .info import report_change
from .inputs import as_labels_of, blaming, labelled_data, load_with_samples, means_cosine
from .output import note, taking_turns

EXAMPLE = """\
  pvcore calibrate cosine held-out.csv --far 0.001 -o model.pvc
  pvcore calibrate door.pvc strangers.npy --far 0.01 --confidence 0.95"""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model_argument(parser, "; or a gallery", or_gallery=True)
    parser.add_argument("samples", type=Path, help="a feature file")
    options.add_path(parser, "-o", "--output", help="write there, and leave the original as it is")
    options.add_rate_options(parser, "the rate that it has, or else the least error")
    options.add_label_options(parser)
    options.add_pair_options(parser, "for a model: labelled pairs, in place of identities")
    options.add_reader_options(parser)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    if means_cosine(args.model) and args.output is None:
        raise ValueError("say where to write the calibrated cosine: give -o FILE")
    target = args.output or args.model
    is_file = isinstance(target, Path)
    with taking_turns(args, target, args.model):
        stored, samples = load_with_samples(args, args.model, args.samples)
        if is_file and isinstance(stored, StoredGallery):
            stored = stored.copy()
        with blaming(args.pairs or args.samples, samples):
            if isinstance(stored, Gallery):
                _calibrate_gallery(args, stored, samples)
            else:
                X, y, cameras = labelled_data(args, samples)
                stored.calibrate(X, y, far=args.far, cameras=cameras, confidence=args.confidence)
        if is_file:
            stored.save(target)
    report_change(args, target, stored, _outcome(stored))


def _outcome(stored: Model | Gallery) -> str:
    calibration = stored.calibration_
    assert calibration is not None
    aim = "the least error" if calibration.far is None else f"a FAR of {calibration.far:g}"
    if calibration.far is not None and calibration.confidence is not None:
        aim += f" at a confidence of {calibration.confidence:g}"
    return f"The threshold for {aim} is {stored.threshold_:.4g}"


def _calibrate_gallery(args: Namespace, gallery: Gallery, probes: Samples) -> None:
    if args.pairs or probes.cameras is not None:
        raise FileError(args.model, "is a gallery, so takes neither --pairs nor --camera")
    labels = None if probes.identities is None else as_labels_of(gallery, probes.identities)
    if labels is None:
        note(args.samples, "has no identities, so each sample is taken for another stranger")
    gallery.calibrate(probes.features, labels, far=args.far, confidence=args.confidence)
