"""Group unlabelled samples by person.

It needs no model and no threshold: both can come from the samples themselves. Groups are numbered
from 0, and keep their numbers when you give the earlier result as --groups.
"""

import re
import warnings
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .. import Model, cluster
from ..files import FileError, Samples, read_samples, staged
from . import options
from .inputs import (
    as_read,
    blaming,
    labels_of,
    load_model_with_samples,
    load_pairs,
    load_samples,
    names_of,
    raw_cosine,
)
from .output import check_report, check_sheet, counted, note, progress, report_columns

EXAMPLE = """\
  pvcore cluster album.npz -o monday.csv --sheet monday.png --pictures photos
  pvcore cluster album.npz --groups monday.csv --different 017.jpg 231.jpg -o tuesday.csv
  pvcore cluster model.pvc album.npz"""

_Rows = dict[str, list[int]]  # The samples of each name.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model",
        type=Path,
        nargs="?",
        help=f"{options.MODEL_HELP} (default: one that is fitted on the samples)",
    )
    parser.add_argument("samples", type=Path, help="a feature file")
    cut = parser.add_mutually_exclusive_group()
    cut.add_argument(
        "--far", type=options.rate, help="cut at the threshold for this false accept rate"
    )
    cut.add_argument(
        "--threshold",
        type=options.number,
        help="join groups whose mean score is above this; without a model, their mean cosine",
    )
    known = parser.add_argument_group("what is known already")
    options.add_path(
        known,
        "--groups",
        help="the file that cluster wrote earlier; the samples that it lacks are new",
    )
    for option, meaning in ("--same", "one person"), ("--different", "two people"):
        options.add_list(
            known,
            option,
            nargs=2,
            metavar="SAMPLE",
            help=f"two samples, named as in the output, that show {meaning}",
        )
    options.add_pair_options(parser, "such corrections, as pairs that are labelled same or not")
    options.add_sheet_options(parser, "a picture of the groups")
    options.add_reader_options(parser)
    options.add_format_options(parser)


def run(args: Namespace) -> None:
    check_report(args)
    check_sheet(args)
    if args.model:
        model, samples = load_model_with_samples(args, args.model, args.samples)
    else:
        model, samples = None, load_samples(args, args.samples)
    names = names_of(samples)
    rows: _Rows = defaultdict(list)
    for row, name in enumerate(names):
        rows[str(name)].append(row)
    earlier, first_free = _earlier_groups(args, samples, rows)
    same, different = _corrections(args, samples, rows)

    with blaming(args.samples, samples):
        model = model or _own_model(args, samples)
        try:
            groups = cluster(
                model, samples, earlier, same, different, far=args.far, threshold=args.threshold
            )
        except ValueError as error:  # The library knows a pair by its rows.
            named = re.sub(
                r"\((\d+), (\d+)\)",
                lambda pair: repr(tuple(names[int(row)] for row in pair.groups())),
                str(error),
            )
            raise ValueError(named) from None
    # The number of a group whose samples are all gone is not given to somebody else.
    groups[groups > earlier.max()] += first_free - earlier.max() - 1
    progress(args, f"{counted(len(samples), 'sample')} in {counted(len(set(groups)), 'group')}")

    pictures = {}
    if args.sheet:
        from .sheet import draw_groups  # OpenCV and Pillow are optional.

        pictures[args.sheet] = draw_groups(args, samples, groups)
    with staged(pictures):
        report_columns(args, {"sample": names, "cluster": groups.tolist()})


def _own_model(args: Namespace, samples: Samples) -> Model:
    if args.threshold is not None:  # Nobody knows the scale of a model that is yet to be fitted.
        return raw_cosine(samples)
    from .. import Verifier  # It imports scikit-learn, which is slow.

    with warnings.catch_warnings():
        # These are about the model's own threshold, which grouping does not use.
        warnings.filterwarnings("ignore", ".*refuses to decide|A FAR of ")
        return Verifier(verbose=False).fit(samples.features)


def _earlier_groups(
    args: Namespace, samples: Samples, rows: _Rows
) -> tuple[NDArray[np.int64], int]:
    """Each sample's group or -1, and the first number that is free."""
    groups = np.full(len(samples), -1, np.int64)
    if args.groups is None:
        return groups, 0
    written = read_samples(args.groups, name="sample", columns=["cluster"], keep=["cluster"])
    numbers = written.features[:, 0]
    if len(wrong := numbers[(numbers < -1) | (numbers >= 2**53) | (numbers % 1 != 0)]):
        raise FileError(args.groups, f"has the cluster {wrong[0]:g}, which is no group's number")
    unmatched = {name: iter(own) for name, own in rows.items()}  # Namesakes match in their order.
    gone = []
    for name, number in zip(names_of(written), numbers, strict=True):
        if name in unmatched and (row := next(unmatched[name], None)) is not None:
            groups[row] = number
        else:
            gone.append(name)
    if gone:
        cause = f"lists {counted(len(gone), 'sample')} that {args.samples} lacks, as {gone[0]!r}"
        # Without names, a sample that is gone has moved the numbers of those after it.
        if len(gone) == len(written) or samples.names is None:
            raise FileError(args.groups, f"{cause}; give the earlier samples and then the new ones")
        note(args.groups, cause)
    return groups, int(numbers.max()) + 1


def _corrections(args: Namespace, samples: Samples, rows: _Rows) -> list[list[list[int]]]:
    """The same pairs and the different pairs, as rows."""

    def row_of(name: str) -> int:
        if len(found := rows.get(as_read(name), [])) != 1:
            raise FileError(args.samples, f"has {len(found) or 'no'} samples called {name!r}")
        return found[0]

    same = [list(map(row_of, pair)) for pair in args.same]
    different = [list(map(row_of, pair)) for pair in args.different]
    if args.pairs:
        listed = load_pairs(args, samples)
        if listed.people is not None:
            raise FileError(args.pairs, "lists people, but a correction names two samples")
        is_same = labels_of(args, listed)
        same += listed.index[is_same].tolist()
        different += listed.index[~is_same].tolist()
    return [same, different]
