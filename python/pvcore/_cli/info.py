"""Describe a model, a gallery or a feature file; or this installation.

For a feature file, it shows what the other commands would read from it.
"""

from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from .. import Gallery, Verifier, load, show_config
from ..files import Samples
from . import options
from .inputs import blaming, load_samples
from .output import report_facts

EXAMPLE = """\
  pvcore info model.pvc
  pvcore info samples.csv --identity person"""

_FEATURE_SUFFIXES = (".csv", ".tsv", ".txt", ".npy", ".npz", ".mat", ".parquet", ".pq")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        help=f"a feature file if it ends in {', '.join(_FEATURE_SUFFIXES)}",
    )
    options.add_label_options(parser)
    options.add_reader_options(parser)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    if args.file is None:
        facts = _installation()
    elif args.file.suffix.lower() in _FEATURE_SUFFIXES:
        facts = _describe_samples(args.file, load_samples(args, args.file))
    else:
        with blaming(args.file):
            facts = describe(args.file, load(args.file))
    report_facts(args.format, facts)


def describe(path: Path, stored: Any) -> dict[str, object]:
    """The facts about a fitted model or a gallery."""
    is_gallery = isinstance(stored, Gallery)
    model = (stored.model if is_gallery else stored)._model
    calibration = model.calibration
    facts = {
        "file": str(path),
        "kind": type(stored).__name__,
        "n_features": model.n_features,
        "columns": model.columns or None,
        "n_terms": len(model.terms),
        "threshold": stored.threshold_,
        "calibrated": calibration is not None,
        "far": calibration.far if calibration else None,
        "n_impostors": calibration.n_impostors if calibration else None,
    }
    if is_gallery:
        return facts | {"n_samples": len(stored), "pooling": stored.pooling}
    return facts | {"summary": stored.summary() if isinstance(stored, Verifier) else repr(stored)}


def _installation() -> dict[str, object]:
    with redirect_stdout(StringIO()) as printed:
        show_config()
    lines = (line.partition(": ") for line in printed.getvalue().splitlines())
    return {name.lower().replace(" ", "_"): value for name, _, value in lines}


def _describe_samples(path: Path, samples: Samples) -> dict[str, object]:
    def distinct(labels: Any) -> list[str] | None:
        return None if labels is None else list(dict.fromkeys(labels.tolist()))

    identities = distinct(samples.identities)
    return {
        "file": str(path),
        "n_samples": len(samples),
        "n_features": samples.features.shape[1],
        "columns": None if samples.columns is None else list(samples.columns),
        "smallest": float(samples.features.min()),
        "largest": float(samples.features.max()),
        "mean": float(samples.features.mean(dtype=np.float64)),
        "n_identities": None if identities is None else len(identities),
        "identities": identities,
        "cameras": distinct(samples.cameras),
        "names": None if samples.names is None else samples.names.tolist(),
    }
