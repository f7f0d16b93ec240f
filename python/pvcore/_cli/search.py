"""Find each query's best matches in a gallery.

Lists the best samples or people or, with --identify, names one person or nobody. The gallery is
one from pvcore enrol, or a feature file after a model. The identity options refer to that file.
Samples without names are numbered from 0.
"""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Gallery
from ..files import FileError, Samples, is_pvcore_file
from . import options
from .inputs import (
    blaming,
    identities_of,
    load_gallery,
    load_model_with_samples,
    load_samples,
    load_unlabelled,
    means_cosine,
    names_of,
    vector_ids,
)
from .output import check_output, check_report, inputs_of, note, report_columns, say

EXAMPLE = """\
  pvcore search door.pvc visitors.npy --identify
  pvcore search model.pvc gallery.csv queries.csv --identity person -k 5
  pvcore search cosine gallery.npz queries.npz --rerank --sheet best.png --pictures crops"""

Columns = dict[str, list[Any]]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, nargs="?", help=f"{options.MODEL_HELP} (the default)")
    parser.add_argument("gallery", type=Path, help="a saved gallery, or a feature file of known samples")
    parser.add_argument("queries", type=Path, help="a feature file of samples to look up")
    task = parser.add_mutually_exclusive_group()
    task.add_argument("-k", type=options.count, default=5, help="matches to list (default: 5)")
    task.add_argument("--identify", action="store_true", help="name the person, or a stranger")
    decision = parser.add_mutually_exclusive_group()
    decision.add_argument(
        "--fpir", type=options.rate, help="with --identify: the share of strangers to be misnamed"
    )
    decision.add_argument(
        "--threshold", type=options.number, help="with --identify: accept scores above this"
    )
    parser.add_argument("--people", action="store_true", help="list the best people, not samples")
    options.add_pooling_option(parser)
    parser.add_argument("--rerank", action="store_true", help="re-rank by reciprocal neighbours")
    sheet = parser.add_argument_group("a picture of each query beside its matches")
    sheet.add_argument("--sheet", type=Path, metavar="FILE", help="the .png file to draw")
    sheet.add_argument("--pictures", type=Path, metavar="DIR", help="has a picture for each sample's name")
    sheet.add_argument("--query-pictures", type=Path, metavar="DIR", help="if the queries' are elsewhere")
    options.add_label_options(parser, "samples from a query's own camera are then left out")
    options.add_reader_options(parser)
    options.add_side_options(parser, "gallery")
    options.add_side_options(parser, "query")
    options.add_format_options(parser)


def run(args: Namespace) -> None:
    is_saved = is_pvcore_file(args.gallery)
    _check_options(args, is_saved)
    gallery, known, queries = _open_saved(args) if is_saved else _enrol_from_file(args)
    by_person = args.identify or args.people or args.pooling
    if by_person and (args.rerank or args.sheet or queries.cameras is not None):
        raise ValueError("--rerank, --sheet and --camera rank samples, so go with -k alone")
    own_rows = _own_rows(known, queries)
    if by_person and (n_enrolled := np.sum(own_rows >= 0)):
        say(f"warning: {args.queries}: {n_enrolled} queries are in the gallery, and match themselves")
    with blaming(args.queries):
        if args.identify:
            columns = _identify(args, gallery, queries)
        elif by_person:
            columns = _rank_people(args, gallery, queries)
        else:
            columns = _rank_samples(args, gallery, known, queries, own_rows)
    report_columns(args, columns)


def _check_options(args: Namespace, is_saved: bool) -> None:
    if not args.identify and (args.fpir, args.threshold) != (None, None):
        raise ValueError("--fpir and --threshold go with --identify")
    if is_saved and args.model:
        raise FileError(args.gallery, "holds a model of its own; give just the gallery and the queries")
    if (args.sheet is None) != (args.pictures is None):
        raise ValueError("--sheet and --pictures go together")
    check_report(args)
    if args.sheet:
        if is_saved or args.sheet.suffix.lower() != ".png":
            raise FileError(args.sheet, "must be a .png file, and needs a feature file as the gallery")
        check_output(args.sheet, inputs_of(args))


def _open_saved(args: Namespace) -> tuple[Gallery, None, Samples]:
    gallery = load_gallery(args.gallery)
    if args.pooling not in (None, gallery.pooling) or args.junk:
        raise FileError(args.gallery, "is a saved gallery; --pooling and --junk go with pvcore enrol")
    return gallery, None, load_unlabelled(args, args.queries, gallery.model, "query")


def _enrol_from_file(args: Namespace) -> tuple[Gallery, Samples, Samples]:
    args.model = args.model or Path("cosine")
    model, known = load_model_with_samples(args, args.model, args.gallery, "gallery")
    if means_cosine(args.model):
        note(args.gallery, "is searched by the raw cosine, which is uncalibrated")
    # A sheet marks the true matches, so there a rule for identities serves the queries too.
    others = ["identity", "identity_file", *([] if args.sheet else ["identity_from"])]
    queries = load_samples(args, args.queries, model, side="query", without=others)
    if args.identify or args.people or args.pooling:
        identities_of(known, args.gallery)
    with blaming(args.gallery):
        gallery = Gallery(model, known.features, known.identities, args.pooling or "max", cameras=known.cameras)
    return gallery, known, queries


def _own_rows(known: Samples | None, queries: Samples) -> NDArray[np.intp]:
    """The gallery's row of each query that is in it, or -1. An equal vector alone is a match."""
    if known is not None and np.array_equal(known.features, queries.features):
        return np.arange(len(queries))
    if known is None or known.names is None or queries.names is None:
        return np.full(len(queries), -1)
    known_ids, query_ids = vector_ids(known, queries)
    rows = {key: row for row, key in enumerate(zip(known.names, known_ids, strict=True))}
    return np.array([rows.get(key, -1) for key in zip(queries.names, query_ids, strict=True)])


def _identify(args: Namespace, gallery: Gallery, queries: Samples) -> Columns:
    if args.threshold is None and gallery.calibration_ is None and (args.fpir or math.isinf(gallery.threshold_)):
        fix = "use pvcore calibrate, or give --threshold"
        raise FileError(args.model or args.gallery, f"is not calibrated, so cannot tell strangers; {fix}")
    threshold = gallery.open_set_threshold(args.fpir) if args.threshold is None else args.threshold
    return {
        "query": names_of(queries),
        "identity": gallery.identify(queries.features, threshold=threshold).tolist(),
        "score": gallery.best_people(queries.features)[0].tolist(),
        "threshold": [threshold] * len(queries),
    }


def _rank_people(args: Namespace, gallery: Gallery, queries: Samples) -> Columns:
    scores, people = gallery.best_people(queries.features, args.k)
    k = scores.shape[1]
    return {
        "query": [name for name in names_of(queries) for _ in range(k)],
        "rank": list(range(1, k + 1)) * len(queries),
        "identity": people.ravel().tolist(),
        "score": scores.ravel().tolist(),
    }


def _rank_samples(
    args: Namespace, gallery: Gallery, known: Samples | None, queries: Samples, own_rows: NDArray[np.intp]
) -> Columns:
    has_own = bool(np.any(own_rows >= 0))
    if has_own:
        note(args.queries, "queries that are in the gallery are not listed as their own matches")
    k = min(args.k + has_own, max(len(gallery), 1))
    scores, ids = gallery.search(queries.features, k, cameras=queries.cameras, rerank=args.rerank)
    is_match = (ids >= 0) & (ids != own_rows[:, None])
    ranks = is_match.cumsum(axis=1)
    is_match &= ranks <= args.k
    query_rows, matches, scores = np.nonzero(is_match)[0], ids[is_match], scores[is_match]

    query_names = names_of(queries)
    columns = {
        "query": [query_names[row] for row in query_rows],
        "rank": ranks[is_match].tolist(),
        "match": (matches if known is None or known.names is None else known.names[matches]).tolist(),
    }
    if gallery.label_type is not None:
        columns["identity"] = gallery.labels_of(matches).tolist()
    if args.sheet and known is not None:
        from .sheet import draw_sheet  # OpenCV and Pillow are optional.

        draw_sheet(args, queries, known, query_rows, matches, scores)
    return columns | {"score": scores.tolist()}
