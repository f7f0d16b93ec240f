"""Find each query's best matches in a gallery.

Lists the best samples or people or, with --identify, names one person or nobody. The gallery is
one from pvcore enrol, or a feature file after a model. The identity options refer to that file.
Samples without names are numbered from 0.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from .. import Gallery
from ..files import FileError, Samples, is_pvcore_file, staged
from . import matches, options, places
from .inputs import (
    blaming,
    identities_of,
    load_gallery,
    load_model_with_samples,
    load_unlabelled,
    means_cosine,
)
from .output import check_report, check_sheet, note, report_columns, warn

EXAMPLE = """\
  pvcore search door.pvc visitors.npy --identify
  pvcore search model.pvc gallery.csv queries.csv --identity person -k 5
  pvcore search cosine gallery.npz queries.npz --rerank --sheet best.png --pictures crops"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, nargs="?", help=f"{options.MODEL_HELP} (the default)")
    parser.add_argument(
        "gallery",
        type=places.place,
        help=f"a gallery ({places.HELP}), or a feature file of known samples",
    )
    parser.add_argument("queries", type=Path, help="a feature file of samples to look up")
    task = parser.add_mutually_exclusive_group()
    task.add_argument(
        "-k", type=options.count, metavar="N", default=5, help="matches to list (default: 5)"
    )
    task.add_argument("--identify", action="store_true", help="name the person, or a stranger")
    decision = parser.add_mutually_exclusive_group()
    decision.add_argument(
        "--fpir",
        type=options.rate,
        help="with --identify: the share of strangers to name; by default as calibrated, or 0.01",
    )
    decision.add_argument(
        "--threshold", type=options.number, help="with --identify: accept scores above this"
    )
    parser.add_argument("--people", action="store_true", help="list the best people, not samples")
    options.add_pooling_option(parser)
    parser.add_argument("--rerank", action="store_true", help="re-rank by reciprocal neighbours")
    sheet = options.add_sheet_options(parser, "a picture of each query beside its matches")
    options.add_path(sheet, "--query-pictures", metavar="DIR", help="if the queries' are elsewhere")
    options.add_label_options(parser, "samples from a query's own camera are then left out")
    options.add_reader_options(parser)
    options.add_side_options(parser, "gallery")
    options.add_side_options(parser, "query")
    options.add_format_options(parser)


def run(args: Namespace) -> None:
    is_saved = isinstance(args.gallery, places.Database) or is_pvcore_file(args.gallery)
    _check_options(args, is_saved)
    gallery, known, queries = _open_saved(args) if is_saved else _enrol_from_file(args)
    own_rows = matches.own_rows(known, queries)
    n_enrolled = np.sum(own_rows != matches.ABSENT)
    if _is_by_person(args):
        if n_enrolled:
            warn(args.queries, f"{n_enrolled} queries are in the gallery, and match themselves")
        report_columns(args, _by_person(args, gallery, queries))
        return
    if n_enrolled:
        note(args.queries, "queries that are in the gallery are not listed as their own matches")
    found = matches.best_samples(args, gallery, queries, own_rows)
    pictures = {}
    if args.sheet and known is not None:
        from .sheet import draw_sheet  # OpenCV and Pillow are optional.

        pictures[args.sheet] = draw_sheet(args, queries, known, found)
    with staged(pictures):
        report_columns(args, matches.as_columns(found, gallery, known, queries))


def _is_by_person(args: Namespace) -> bool:
    return bool(args.identify or args.people or args.pooling)


def _check_options(args: Namespace, is_saved: bool) -> None:
    if not args.identify and (args.fpir, args.threshold) != (None, None):
        raise ValueError("--fpir and --threshold go with --identify")
    cameras = args.camera or args.camera_from or args.query_camera
    if _is_by_person(args) and (args.rerank or args.sheet or cameras):
        others = "--identify, --people or --pooling"
        raise ValueError(f"--rerank, --sheet and --camera rank samples, so do not go with {others}")
    if is_saved and args.model:
        cause = "holds a model of its own; give just the gallery and the queries"
        raise FileError(args.gallery, cause)
    check_report(args)
    check_sheet(args)
    if args.sheet and is_saved:
        raise FileError(args.gallery, "keeps no sample names, so --sheet needs a feature file")


def _open_saved(args: Namespace) -> tuple[Gallery, None, Samples]:
    gallery = load_gallery(args.gallery)
    if args.pooling not in (None, gallery.pooling) or args.junk:
        cause = "is a saved gallery; --pooling and --junk go with pvcore enrol"
        raise FileError(args.gallery, cause)
    return gallery, None, load_unlabelled(args, args.queries, gallery.model, "query")


def _enrol_from_file(args: Namespace) -> tuple[Gallery, Samples, Samples]:
    args.model = args.model or Path("cosine")
    model, known = load_model_with_samples(args, args.model, args.gallery, "gallery")
    if means_cosine(args.model):
        note(args.gallery, "is searched by the raw cosine, which is uncalibrated")
    if _is_by_person(args):
        identities_of(known, args.gallery)
    # A sheet marks the true matches, so there a rule for identities serves the queries too.
    shared = ["identity_from"] if args.sheet else []
    queries = load_unlabelled(args, args.queries, model, "query", shared)
    if (known.cameras is None) != (queries.cameras is None):
        raise ValueError("give the cameras of both files, or of neither")
    with blaming(args.gallery, known):
        pooling = args.pooling or "max"
        gallery = Gallery(model, known.features, known.identities, pooling, cameras=known.cameras)
    return gallery, known, queries


def _by_person(args: Namespace, gallery: Gallery, queries: Samples) -> matches.Columns:
    if args.identify:
        return matches.identify(args, gallery, queries, _open_set_threshold(args, gallery))
    return matches.best_people(args, gallery, queries)


def _open_set_threshold(args: Namespace, gallery: Gallery) -> float:
    if args.threshold is not None:
        return float(args.threshold)
    source = args.model or args.gallery
    try:
        with blaming(source):
            return gallery.open_set_threshold(args.fpir)
    except FileError:
        if gallery.calibration_ is not None:
            raise
    fix = "use pvcore calibrate, or give --threshold"
    raise FileError(source, f"is not calibrated, so cannot tell strangers; {fix}")
