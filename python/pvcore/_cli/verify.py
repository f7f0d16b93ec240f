"""Say whether two samples, or an enrolled person and a sample, are the same person.

Gives each trial's score, the decision, and the probability if the model is calibrated.
Samples without names are numbered from 0.
"""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np

from .. import Gallery, Model
from ..files import FileError, PairList, Samples, write_scores
from . import options
from .inputs import blaming, load_pairs, load_unlabelled, load_with_samples
from .output import check_report, note, report_columns
from .trials import Listed

EXAMPLE = """\
  pvcore verify model.pvc samples.csv --pairs trials.txt -o decisions.csv
  pvcore verify model.pvc enrolled.npy --against probe.npy --far 0.001
  pvcore verify cosine enrol/ --against test/ --pairs trials -o scores.txt
  pvcore verify door.pvc visitor.npy --claim ann"""


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model_argument(
        parser, "; or a gallery, whose people the samples claim to be", or_gallery=True
    )
    parser.add_argument("samples", type=Path, help="a feature file")
    options.add_path(
        parser,
        "--against",
        help="a second feature file; without --pairs it is compared row by row, and a single row "
        "with every row",
    )
    parser.add_argument(
        "--claim",
        type=options.label,
        metavar="LABEL",
        help="with a gallery: who the samples claim to be",
    )
    decision = parser.add_mutually_exclusive_group()
    decision.add_argument(
        "--far",
        type=options.rate,
        help="decide at this false accept rate, not at the calibrated one",
    )
    decision.add_argument("--threshold", type=options.number, help="accept scores above this")
    options.add_pooling_option(parser)
    options.add_pair_options(parser, "the trials: two samples, or a person and a sample")
    options.add_label_options(parser, cameras=None, junk=False)
    options.add_reader_options(parser)
    options.add_side_options(parser, "against", ("array", "name"))
    options.add_format_options(parser, scores=True)


def run(args: Namespace) -> None:
    if not (args.pairs or args.against or args.claim):
        raise ValueError("say what to compare: give --pairs FILE or --against FILE, or both")
    check_report(args, scores=True)
    stored, samples = load_with_samples(args, args.model, args.samples)
    if args.far is not None and stored.calibration_ is None:
        raise FileError(args.model, "is not calibrated, so has no threshold for --far")
    if isinstance(stored, Gallery):
        trials = _against_gallery(args, stored, samples)
    else:
        trials = _between_files(args, stored, samples)
    calibration, decides = stored.calibration_, args.format != "scores"
    if decides and args.threshold is None and calibration is None and math.isinf(stored.threshold_):
        note(args.model, "is uncalibrated, so decides nothing; calibrate it, or give --threshold")
        decides = False
    with blaming(args.samples):
        if decides:
            accepted, scores, vouched = trials.verdicts(stored)
        else:
            scores = trials.scores(stored)
    left, right = trials.names()
    if args.format == "scores":
        write_scores(args.output or sys.stdout, zip(left, right, scores.tolist(), strict=True))
        return

    columns: dict[str, list[Any]] = {"first": left, "second": right, "score": scores.tolist()}
    if decides:
        columns["accepted"] = accepted.astype(bool).tolist()
    if calibration and calibration.slope:  # Strangers alone say nothing of "same".
        columns["probability"] = (vouched * calibration.probability(scores)).tolist()
    if trials.listed.labels is not None:
        columns["label"] = trials.listed.labels.tolist()
    report_columns(args, columns)


def _between_files(args: Namespace, model: Model, first: Samples) -> Listed:
    if args.claim:
        raise FileError(args.model, "is not a gallery, so has nobody for --claim")
    second = load_unlabelled(args, args.against, model, "against") if args.against else first
    if args.pairs:
        listed = load_pairs(args, first, second)
    elif len(first) == len(second) or min(len(first), len(second)) == 1:
        rows = np.broadcast_arrays(np.arange(len(first)), np.arange(len(second)))
        listed = PairList(np.column_stack(rows))
        if len(first) > 1 and np.array_equal(first.features, second.features):
            cause = "would be compared with itself; name its other array with --against-array"
            raise FileError(args.against, cause)
    else:
        cause = f"has {len(second)} samples, but {args.samples} has {len(first)}"
        raise FileError(args.against, f"{cause}; to compare all with all, use pvcore search")
    return Listed(args, first, second, listed)


def _against_gallery(args: Namespace, gallery: Gallery, probes: Samples) -> Listed:
    if args.against or args.pooling or (args.pairs and args.claim):
        raise FileError(args.model, "is a gallery, so takes just one of --claim and --pairs")
    people = gallery.people.astype(str)
    enrolled = Samples(np.empty((len(people), 0)), identities=people)
    if args.pairs:
        listed = load_pairs(args, enrolled, probes)
    else:
        index = np.column_stack([np.zeros(len(probes), np.int64), np.arange(len(probes))])
        listed = PairList(index, people=np.array([args.claim]))
    if listed.people is None:
        raise FileError(args.pairs, "must name an enrolled person and a sample in each trial")
    return Listed(args, enrolled, probes, listed)
