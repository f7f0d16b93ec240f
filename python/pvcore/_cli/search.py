"""Find each query's best matches in a gallery.

Lists the best samples or, with --identify, names one person or nobody. The identity options
refer to the gallery. Samples without names are numbered from 0.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from tqdm import tqdm

from .. import Gallery
from ..files import FileError, Samples
from . import options
from .inputs import blaming, identities_of, load_model, load_samples, names_of
from .output import check_report, report, shows_bars

EXAMPLE = """\
  pvcore search model.pvc gallery.csv queries.csv --identity person -k 5
  pvcore search model.pvc gallery.csv queries.csv --identity person --identify --fpir 0.01"""

_BATCH = 4096  # Queries between updates of the progress bar.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model from pvcore fit")
    parser.add_argument("gallery", type=Path, help="a feature file of known samples")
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
    options.add_label_options(parser, camera=False)
    options.add_reader_options(parser)
    options.add_format_options(parser)


def run(args: Namespace) -> None:
    if not args.identify and (args.fpir, args.threshold) != (None, None):
        raise ValueError("--fpir and --threshold go with --identify")
    check_report(args, args.model, args.gallery, args.queries, args.identity_file)
    model = load_model(args.model)
    if args.fpir is not None and model._model.calibration is None:
        raise FileError(args.model, "is not calibrated, so has no threshold for --fpir")
    known = load_samples(args, args.gallery, model)
    queries = load_samples(args, args.queries, model, labelled=False)
    labels = identities_of(known, args.gallery) if args.identify else known.identities
    with blaming(args.gallery):
        gallery = Gallery(model, known.features, labels)
    with blaming(args.queries):
        if args.identify:
            columns = _identify(args, gallery, queries)
        else:
            columns = _rank(args, gallery, known, queries)
    report(args, list(columns), zip(*columns.values(), strict=True))


def _identify(args: Namespace, gallery: Gallery, queries: Samples) -> dict[str, list[Any]]:
    people: list[Any] = []
    for batch in _batches(args, queries):
        people += gallery.identify(batch, fpir=args.fpir, threshold=args.threshold).tolist()
    return {"query": names_of(queries), "identity": people}


def _rank(
    args: Namespace, gallery: Gallery, known: Samples, queries: Samples
) -> dict[str, list[Any]]:
    k = min(args.k, len(known))
    scores: list[float] = []
    rows: list[int] = []
    for batch in _batches(args, queries):
        best, ids = gallery.search(batch, k)
        scores += best.ravel().tolist()
        rows += ids.ravel().tolist()
    names = names_of(known)
    columns = {
        "query": [name for name in names_of(queries) for _ in range(k)],
        "rank": list(range(1, k + 1)) * len(queries),
        "match": [names[row] for row in rows],
    }
    if known.identities is not None:
        columns["identity"] = known.identities[rows].tolist()
    return columns | {"score": scores}


def _batches(args: Namespace, queries: Samples) -> Iterator[NDArray[Any]]:
    hidden = not shows_bars(args)
    with tqdm(total=len(queries), unit="query", delay=1, leave=False, disable=hidden) as bar:
        for start in range(0, len(queries), _BATCH):
            batch = queries.features[start : start + _BATCH]
            yield batch
            bar.update(len(batch))
