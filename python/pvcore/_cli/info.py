"""Describe a model, a gallery or a feature file; or this installation.

For a feature file, it shows what the other commands would read from it.
"""

import math
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np

from .. import Gallery, Model, Verifier, show_config
from ..files import Samples, is_pvcore_file
from . import options, places
from .inputs import load_file, load_samples, model_of
from .output import as_cell, counted, report_facts

EXAMPLE = """\
  pvcore info model.pvc
  pvcore info samples.csv --identity person"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=places.place, nargs="?", help="a model, a gallery or a feature file"
    )
    options.add_label_options(parser)
    options.add_reader_options(parser)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    if args.file is None:
        report_facts(args.format, _installation())
    elif isinstance(args.file, places.Database) or is_pvcore_file(args.file):
        report_stored(args, args.file, load_file(args.file))
    else:
        report_facts(args.format, _describe_samples(args.file, load_samples(args, args.file)))


def report_change(
    args: Namespace, path: places.Place, stored: Model | Gallery, change: str
) -> None:
    """A line for people to read, or all the facts for programs."""
    if args.format:
        report_stored(args, path, stored)
    elif isinstance(stored, Gallery):
        holds = f"{counted(len(stored), 'sample')} of {counted(len(stored.people), 'person')}"
        print(f"{change}. {as_cell(str(path))} holds {holds}.")
    else:
        print(f"{change}. Saved as {as_cell(str(path))}.")


def report_stored(args: Namespace, path: places.Place, stored: Model | Gallery) -> None:
    """Print the facts about a model, or about a gallery with its own threshold and its people."""
    model, calibration = model_of(stored), stored.calibration_
    columns = getattr(model, "feature_names_in_", None)
    facts = {
        "file": str(path),
        "kind": "Gallery" if isinstance(stored, Gallery) else type(stored).__name__,
        "n_features": model.n_features_in_,
        "columns": None if columns is None else columns.tolist(),
        "n_terms": model.n_terms_,
        "threshold": None if stored.threshold_ == math.inf else stored.threshold_,
        "calibrated": calibration is not None,
        "far": calibration.far if calibration else None,
        "confidence": calibration.confidence if calibration else None,
        "n_impostors": calibration.n_impostors if calibration else None,
    }
    if isinstance(stored, Gallery):
        people = stored.people.tolist()
        facts |= {"n_samples": len(stored), "pooling": stored.pooling}
        facts |= {"n_people": len(people), "people": people}
    else:
        facts["summary"] = stored.summary() if isinstance(stored, Verifier) else repr(stored)
    report_facts(args.format, facts, in_full=["people"])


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
