"""Repeat a benchmark's protocol, and print its table of results."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..experiments import EXPERIMENTS, reproduce
from . import options
from .output import make_folder

EXAMPLE = """\
  pvcore reproduce viper viper.npz -o results
  pvcore reproduce viper pictures/viper --method fused-ladf"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "experiment", choices=list(EXPERIMENTS), metavar="experiment", help=", ".join(EXPERIMENTS)
    )
    parser.add_argument(
        "data", type=Path, help="the feature file, a folder that holds it, or the picture folder"
    )
    options.add_list(parser, "-m", "--method", metavar="NAME", help="run this only")
    parser.add_argument(
        "--trials", type=options.count, metavar="N", help="run only the first N splits or folds"
    )
    options.add_path(
        parser, "-o", "--output", metavar="DIR", help="write the table, JSON and plots there"
    )
    options.add_jobs_option(parser)


def run(args: Namespace) -> None:
    if args.output:
        make_folder(args.output)
    table = reproduce(
        args.experiment,
        args.data,
        output=args.output,
        methods=args.method or None,
        n_trials=args.trials,
        n_jobs=args.jobs or -1,
        verbose=not args.quiet,
    )
    print(table)
