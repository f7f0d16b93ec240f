"""Measure a model, beside the raw cosine, on people that it has not seen; or a score file.

Every pair of samples is a trial, and every sample is a query against the others, unless --gallery
or --pairs says otherwise. Rates are fractions.
"""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files import FileError, is_pvcore_file, read_scores, staged
from ..metrics import verification
from . import options
from .findings import BASELINE, PLOTS, Findings, draw_page, draw_plots, report_findings
from .inputs import blaming, load_model_with_samples, means_cosine, raw_cosine
from .output import check_output, check_report, inputs_of, make_folder, note, progress
from .protocols import choose_protocol

EXAMPLE = """\
  pvcore evaluate model.pvc test.csv --identity person --group age --report report.html
  pvcore evaluate model.pvc queries.npz --gallery gallery.npz --camera camera --rerank
  pvcore evaluate cosine xvector.scp --pairs trials
  pvcore evaluate scores.txt --pairs trials
  pvcore evaluate genuine.txt --impostor impostor.txt"""

_NEED_SAMPLES = ("group", "gallery", "against", "rerank", "pooling", "camera", "trapezoid")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model_argument(parser, "; or, with no samples, a score file from any tool")
    parser.add_argument("samples", type=Path, nargs="?", help="a feature file")
    options.add_path(
        parser, "--gallery", help="compare the samples with those of this file, not with each other"
    )
    parser.add_argument("--rerank", action="store_true", help="re-rank by reciprocal neighbours")
    options.add_path(parser, "--against", help="with --pairs: holds the second of each pair")
    parser.add_argument("--label", metavar="COLUMN", help="of a score file: holds the truth")
    options.add_path(
        parser,
        "--impostor",
        help="the scores of different people; the score file then holds just the genuine ones",
    )
    options.add_pooling_option(parser)
    _add_measure_options(parser)
    options.add_label_options(parser)
    options.add_pair_options(parser, "labelled trials, as the only ones")
    options.add_reader_options(parser)
    options.add_side_options(parser, "gallery")
    options.add_side_options(parser, "against", ("array", "name"))
    options.add_format_options(parser)


def _add_measure_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("measures")
    group.add_argument(
        "--far",
        type=options.rate,
        default=0.01,
        help="the false accept rate of tar_at_far (default: 0.01)",
    )
    group.add_argument("--threshold", type=options.number, help="in place of the model's")
    group.add_argument(
        "--p-target",
        type=options.rate,
        default=0.01,
        metavar="P",
        help="the DCF's share of same pairs (default: 0.01)",
    )
    for option, error in ("--c-miss", "false reject"), ("--c-fa", "false accept"):
        group.add_argument(
            option,
            type=options.number,
            default=1.0,
            metavar="COST",
            help=f"the DCF's cost of a {error} (default: 1)",
        )
    group.add_argument(
        "--trapezoid", action="store_true", help="take mean_ap by Market-1501's trapezoid rule"
    )
    group.add_argument(
        "--group", metavar="COLUMN", help="give the error rates within each of these groups"
    )
    options.add_path(
        group, "--plots", metavar="DIR", help="draw the ROC, DET, scores and CMC there"
    )
    options.add_path(group, "--report", help="write tables and plots as one HTML page")


def run(args: Namespace) -> None:
    _check_options(args)
    findings = _evaluate_scores(args) if args.samples is None else _evaluate_model(args)
    contents = draw_plots(args.plots, findings) if args.plots else {}
    if args.report:
        title = f"{args.model.name} on {(args.samples or args.model).name}"
        contents[args.report] = draw_page(findings, title)
    if args.plots:
        make_folder(args.plots)
    with staged(contents):
        report_findings(args, findings)


def _check_options(args: Namespace) -> None:
    if args.pairs and (args.gallery or args.rerank or args.trapezoid):
        raise ValueError(
            "--pairs ranks nothing, so takes no --gallery, --rerank or --trapezoid; "
            "for two files, use --against"
        )
    if not args.pairs and (args.against or args.pooling):
        raise ValueError("--against and --pooling go with --pairs")
    if args.samples and (args.label or args.impostor):
        raise ValueError("--label and --impostor go with a score file")
    check_report(args)
    if args.plots or args.report:
        from .. import plot  # noqa: F401  Matplotlib is optional: miss it now, not after the work.
    outputs = [path for path in (args.output, args.report) if path]
    if args.plots and args.plots.exists():
        make_folder(args.plots)
        outputs += [args.plots / f"{name}.png" for name in PLOTS]
    elif args.plots:  # It is made only once there is something to put in it.
        outputs.append(
            [path for path in (args.plots, *args.plots.parents) if not path.exists()][-1]
        )
    for at, path in enumerate(outputs):
        check_output(path, inputs_of(args))
        if path.resolve() in map(Path.resolve, outputs[:at]):
            raise FileError(path, "is named for two outputs")


def _evaluate_scores(args: Namespace) -> Findings:
    if means_cosine(args.model) or is_pvcore_file(args.model):
        raise FileError(args.model, "is no score file; after a model, give a feature file")
    if any(vars(args)[option] for option in _NEED_SAMPLES):
        raise FileError(args.model, "is a score file, so has no samples to group, pool or rank")
    scores, same = read_scores(args.model, args.pairs, label=args.label, impostor=args.impostor)
    with blaming(args.model):
        return Findings({"scores": verification(scores, same)}, {}, args.threshold)


def _evaluate_model(args: Namespace) -> Findings:
    model, samples = load_model_with_samples(args, args.model, args.samples)
    protocol = choose_protocol(args, model, samples)
    findings = Findings({}, {}, args.threshold)
    applies = args.threshold is None and math.isfinite(model.threshold_) and protocol.audit
    with blaming(args.pairs or args.samples):
        # Samples of another kind are refused, and so meet no threshold.
        if applies and model.vouches_for(samples.features).mean() > 0.5:
            findings.threshold = model.threshold_
        models = {BASELINE: model}
        if not means_cosine(args.model):
            models = {"model": model, BASELINE: raw_cosine(samples)}
        for name, scorer in models.items():
            progress(args, f"Scoring with the {name}")
            if protocol.rank:  # First, since it checks the labels' spelling.
                findings.rankings[name] = protocol.rank(scorer)
            findings.trials[name] = protocol.verify(scorer)
        if args.group and findings.threshold is None:
            aim = f"a FAR of {args.far:g}"
            note(args.model, f"has no threshold, so one is set on these trials, for {aim}")
            findings.threshold = findings.own_trials.threshold_at_far(args.far)
        if (args.group or args.report) and findings.threshold is not None and protocol.audit:
            findings.audit = protocol.audit(model, findings.threshold)
    return findings
