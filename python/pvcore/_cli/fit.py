"""Learn a model from samples with identities, or from labelled pairs.

Unless they are named, the learner and its settings are chosen by cross-validation. The threshold
and the probabilities come from people held out of the fit.
"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from ast import literal_eval
from itertools import groupby
from pathlib import Path
from typing import Any

from .. import Pairs, Verifier, Whitener
from .._learners import LEARNERS
from ..files import FileError, Samples, read_samples
from . import options
from .info import describe
from .inputs import blaming, labelled_data, load_samples
from .output import check_output, progress, report_facts, say, shows_bars

EXAMPLE = """\
  pvcore fit samples.csv --identity person --camera cam --far 0.01 -o model.pvc
  pvcore fit faces.npz --pairs pairs.txt --learner ladf --set C=3 --components 300 -o model.pvc"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("samples", type=Path, help="a feature file")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the model to write"
    )
    parser.add_argument(
        "--far",
        type=options.rate,
        help="the false accept rate to set the threshold for (default: the least error)",
    )
    parser.add_argument("--seed", type=int, default=0, help="seeds the folds (default: 0)")
    options.add_jobs_option(parser)
    options.add_label_options(parser)
    options.add_pair_options(parser, "labelled pairs, in place of identities")
    _add_model_options(parser)
    options.add_reader_options(parser)
    options.add_format_options(parser, to_file=False)


def _add_model_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--learner", type=str.lower, choices=LEARNERS, metavar="NAME", help=", ".join(LEARNERS)
    )
    group.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of that learner, whose others then keep their defaults; may be repeated",
    )
    group.add_argument(
        "--components", type=options.count, metavar="N", help="keep N principal components"
    )
    group.add_argument(
        "--whiten",
        choices=("within", "total", "none", "raw"),
        help="the covariance to whiten by; none is PCA and unit length, raw not even those",
    )
    group.add_argument(
        "--fuse-blocks",
        action="store_true",
        help="fit each run of columns such as lomo_0, lomo_1... apart, and fuse the scores",
    )
    group.add_argument(
        "--privileged",
        type=Path,
        metavar="FILE",
        help="for ermml+: features known only in training, one row for each sample",
    )


def run(args: Namespace) -> None:
    learner, whitener = _learner(args), _whitener(args)
    check_output(args.output, args.samples, args.pairs, args.identity_file, args.privileged)
    samples = load_samples(args, args.samples)
    X, y, cameras = labelled_data(args, samples)
    privileged = _privileged(args, samples, X)
    verifier = Verifier(
        far=args.far,
        n_jobs=args.jobs,
        random_state=args.seed,
        learner=learner,
        whitener=whitener,
        blocks=_blocks(args.samples, samples) if args.fuse_blocks else None,
        verbose=shows_bars(args),
    )
    progress(args, "Fitting on {:,} samples of {:,} features".format(*samples.features.shape))
    with blaming(args.pairs or args.samples):
        verifier.fit(X, y, cameras=cameras, privileged=privileged)
    verifier.save(args.output)
    report_facts(args.format, describe(args.output, verifier))


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as C=30")
    try:
        return name, literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value  # A word, as in kernel=rbf.


def _learner(args: Namespace) -> Any:
    if args.learner == "ermml+" and args.privileged is None:
        raise ValueError("--learner ermml+ needs --privileged FILE")
    if not args.set:
        return args.learner or "auto"
    if args.learner is None:
        raise ValueError("--set goes with --learner")
    learner = LEARNERS[args.learner]()
    known = learner.get_params()
    for name, _ in args.set:
        if name not in known:
            raise ValueError(f"{args.learner} has no parameter {name!r}; it has {', '.join(known)}")
    return learner.set_params(**dict(args.set))


def _whitener(args: Namespace) -> Any:
    if args.whiten == "raw":
        if args.components:
            raise ValueError("--whiten raw takes no --components; for PCA use --whiten none")
        return None
    if args.whiten is None and args.components is None:
        return "auto"
    return Whitener(
        args.components, whiten=None if args.whiten == "none" else args.whiten or "auto"
    )


def _blocks(path: Path, samples: Samples) -> dict[str, slice]:
    blocks: dict[str, slice] = {}
    start = 0
    for stem, names in groupby(samples.columns or (), lambda name: re.sub(r"_?\d+$", "", name)):
        if stem in blocks:
            raise FileError(path, f"--fuse-blocks needs the columns of {stem!r} side by side")
        blocks[stem] = slice(start, start + len(list(names)))
        start = blocks[stem].stop
    if len(blocks) < 2:
        raise FileError(path, "--fuse-blocks needs runs of columns, such as a0, a1, b0, b1")
    return blocks


def _privileged(args: Namespace, samples: Samples, X: Any) -> Any:
    if args.privileged is None:
        return None
    extra = read_samples(args.privileged, decimal=args.decimal)
    for note in extra.notes:
        say(f"note: {args.privileged}: {note}")
    if len(extra) != len(samples):
        raise FileError(args.privileged, f"has {len(extra)} rows for {len(samples)} samples")
    if extra.names is not None and samples.names is not None:
        ours, theirs = samples.names.tolist(), extra.names.tolist()
        if ours != theirs and set(ours) == set(theirs):
            raise FileError(args.privileged, f"has the samples of {args.samples} in another order")
    return Pairs(extra.features, X.index) if isinstance(X, Pairs) else extra.features
