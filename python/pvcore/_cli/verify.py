"""Say whether two samples show the same person.

Gives each pair's score, the decision, and the probability if the model is calibrated.
Samples without names are numbered from 0.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from .. import Pairs
from .._base.warn import warn_if_unsupported
from .._model.model import Model
from ..files import FileError, Samples, read_pairs
from . import options
from .inputs import blaming, load_model, load_samples, names_of
from .output import check_report, report

EXAMPLE = """\
  pvcore verify model.pvc samples.csv --pairs trials.txt -o decisions.csv
  pvcore verify model.pvc enrolled.npy --against probe.npy --far 0.001"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model from pvcore fit")
    parser.add_argument("samples", type=Path, help="a feature file")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="FILE",
        help="a second feature file, compared row by row; a single row is compared with every row",
    )
    decision = parser.add_mutually_exclusive_group()
    decision.add_argument(
        "--far", type=options.rate, help="decide at this false accept rate, not at the model's own"
    )
    decision.add_argument("--threshold", type=options.number, help="accept scores above this")
    options.add_pair_options(parser, "the pairs of samples to compare")
    options.add_reader_options(parser)
    options.add_format_options(parser)


def run(args: Namespace) -> None:
    if (args.pairs is None) == (args.against is None):
        raise ValueError("say what to compare: give either --pairs FILE or --against FILE")
    check_report(args, args.model, args.samples, args.pairs, args.against)
    model = load_model(args.model)
    threshold = _threshold(args, model)
    first = second = load_samples(args, args.samples, model)
    if args.pairs:
        listed = read_pairs(args.pairs, first, by=args.by)
        index, labels = listed.index, listed.labels
        pairs = Pairs(first.features, index)
    else:
        second = load_samples(args, args.against, model)
        pairs, labels = _row_by_row(args, first, second), None
    with blaming(args.samples):
        scores = model.pair_score(pairs)

    left, right = names_of(first), names_of(second)
    columns = {
        "first": [left[row] for row in pairs.index[:, 0]],
        "second": [right[row] for row in pairs.index[:, 1]],
        "score": scores.tolist(),
        "accepted": (scores > threshold).tolist(),
    }
    if calibration := model._model.calibration:
        columns["probability"] = calibration.probability(scores).tolist()
    if labels is not None:
        columns["label"] = labels.tolist()
    report(args, list(columns), zip(*columns.values(), strict=True))


def _threshold(args: Namespace, model: Model) -> float:
    if args.far is None:
        return float(model.threshold_ if args.threshold is None else args.threshold)
    calibration = model._model.calibration
    if calibration is None:
        raise FileError(args.model, "is not calibrated, so has no threshold for --far")
    warn_if_unsupported(args.far, calibration.n_impostors)
    with blaming(args.model):
        return calibration.threshold_for(args.far)


def _row_by_row(args: Namespace, first: Samples, second: Samples) -> Pairs:
    if len(first) != len(second) and min(len(first), len(second)) > 1:
        cause = f"has {len(second)} samples, but {args.samples} has {len(first)}"
        raise FileError(args.against, f"{cause}; to compare all with all, use pvcore search")
    rows = np.broadcast_arrays(np.arange(len(first)), np.arange(len(second)))
    return Pairs(first.features, np.column_stack(rows), second.features)
