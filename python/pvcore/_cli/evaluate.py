"""Measure a model, beside cosine, on people that it has not seen.

Every pair of samples is a trial, and every sample is a query against the others. The cosine is
taken about the mean of these samples. Rates are fractions.
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .. import Cosine, as_model
from .._base.arrays import Doubles
from .._model.model import Model
from ..files import Samples, write_json
from ..metrics import (
    RetrievalResult,
    VerificationResult,
    retrieval_from_model,
    verification_from_model,
)
from . import options
from .inputs import blaming, cameras_of, identities_of, labelled_data, load_model, load_samples
from .output import check_output, check_report, make_folder, print_table, progress, report

EXAMPLE = """\
  pvcore evaluate model.pvc test.csv --identity person --json --plots plots
  pvcore evaluate model.pvc faces.npz --pairs pairs.txt"""

_PLOTS = ("roc", "det", "scores", "cmc")


@dataclass(frozen=True)
class _Outcome:
    trials: VerificationResult
    ranking: RetrievalResult | None
    threshold: float | None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model from pvcore fit")
    parser.add_argument("samples", type=Path, help="a feature file")
    parser.add_argument(
        "--gallery",
        type=Path,
        metavar="FILE",
        help="compare the samples with those of this file, not with each other",
    )
    parser.add_argument(
        "--far",
        type=options.rate,
        default=0.01,
        help="the false accept rate of tar_at_far (default: 0.01)",
    )
    parser.add_argument(
        "--plots", type=Path, metavar="DIR", help="draw the ROC, DET, scores and CMC there"
    )
    options.add_label_options(parser)
    options.add_pair_options(parser, "labelled pairs, as the only trials")
    options.add_reader_options(parser)
    options.add_format_options(parser)


def run(args: Namespace) -> None:
    if args.gallery and (args.pairs or args.identity_file):
        raise ValueError("--gallery cannot be combined with --pairs or --identity-file")
    inputs = args.model, args.samples, args.gallery, args.pairs, args.identity_file
    check_report(args, *inputs)
    model = load_model(args.model)
    if args.plots:
        from .. import plot  # noqa: F401  Matplotlib is optional: miss it now, not after the work.

        make_folder(args.plots)
        for name in _PLOTS:
            check_output(args.plots / f"{name}.png", *inputs)
    trials, queries = _tasks(args, model)

    outcomes = {}
    with blaming(args.pairs or args.samples):
        cosine = as_model(Cosine().fit(*trials[:2], cameras=trials[2]))
        for name, scorer in ("model", model), ("cosine", cosine):
            progress(args, f"Scoring with the {name}")
            found = verification_from_model(scorer, *trials)
            outcomes[name] = _Outcome(
                found,
                retrieval_from_model(scorer, *queries) if queries else None,
                model.threshold_ if scorer is model else None,
            )
    _report(args, outcomes)
    if args.plots:
        _draw(args.plots, outcomes)


def _tasks(args: Namespace, model: Model) -> tuple[tuple[Any, ...], tuple[Any, ...] | None]:
    """The arguments for verification and, where there are identities, for retrieval."""
    samples = load_samples(args, args.samples, model)
    if args.gallery:
        return _against_gallery(args, samples, load_samples(args, args.gallery, model))
    X, y, cameras = labelled_data(args, samples)
    if args.pairs:
        return (X, y, None), None
    # With a camera of its own, a sample is kept from finding itself.
    views = np.arange(len(y)) if cameras is None else cameras
    return (X, y, cameras), (X, X, y, y, views, views)


def _against_gallery(
    args: Namespace, queries: Samples, gallery: Samples
) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    features = queries.features, gallery.features
    people = identities_of(queries, args.samples), identities_of(gallery, args.gallery)
    cameras = cameras_of(args, queries, args.samples), cameras_of(args, gallery, args.gallery)
    sides = np.repeat([0, 1], [len(queries), len(gallery)])  # As cameras: only pairs across count.
    return (np.concatenate(features), np.concatenate(people), sides), (*features, *people, *cameras)


def _figures(outcome: _Outcome, far: float) -> dict[str, float | None]:
    trials, ranking, threshold = outcome.trials, outcome.ranking, outcome.threshold

    def accepted(scores: Doubles) -> float | None:
        return None if threshold is None else float(np.mean(scores > threshold))

    return {
        "auc": trials.auc,
        "eer": trials.eer,
        "tar_at_far": trials.tar_at_far(far),
        "min_dcf": trials.min_dcf(0.01),
        **{f"rank{k}": ranking.rank(k) if ranking else None for k in (1, 5, 10)},
        "mean_ap": ranking.mean_ap if ranking else None,
        "far_at_threshold": accepted(trials.impostor),
        "tar_at_threshold": accepted(trials.genuine),
    }


def _report(args: Namespace, outcomes: dict[str, _Outcome]) -> None:
    model, cosine = (_figures(outcome, args.far) for outcome in outcomes.values())
    own = outcomes["model"]
    context = {
        "far": args.far,
        "threshold": own.threshold,
        "n_same": len(own.trials.genuine),
        "n_different": len(own.trials.impostor),
        "n_queries": len(own.ranking.ranks) if own.ranking else None,
        "n_dropped": own.ranking.n_dropped if own.ranking else None,
    }
    if args.format == "json":
        write_json(args.output or sys.stdout, {**model, **context, "cosine": cosine})
        return
    rows = [(key, model[key], cosine[key]) for key in model if model[key] is not None]
    if args.format == "csv":
        report(args, ["metric", "model", "cosine"], rows)
        return
    print_table(["metric", "model", "cosine"], rows)
    print("\n{n_same:,} same and {n_different:,} different pairs".format(**context), end="; ")
    print(f"tar_at_far is at a FAR of {args.far:g}.")
    if own.ranking:
        print("{n_queries:,} queries, of which {n_dropped:,} have no match.".format(**context))


def _draw(folder: Path, outcomes: dict[str, _Outcome]) -> None:
    from matplotlib.figure import Figure

    from .. import plot

    own = outcomes["model"]
    figures = {name: Figure(layout="constrained") for name in _PLOTS}
    axes = {name: figure.subplots() for name, figure in figures.items()}
    plot.score_histograms(own.trials, ax=axes["scores"], threshold=own.threshold)
    for name, outcome in outcomes.items():
        plot.roc(outcome.trials, ax=axes["roc"], name=name)
        plot.det(outcome.trials, ax=axes["det"], name=name)
        if outcome.ranking:
            plot.cmc(outcome.ranking, ax=axes["cmc"], name=name)
    for name, figure in figures.items():
        if axes[name].has_data():
            figure.savefig(folder / f"{name}.png", dpi=150)
