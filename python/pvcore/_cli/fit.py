"""Learn a model from samples, with identities or without, or from labelled pairs.

Unless they are named, the learner and its settings are chosen by cross-validation. The threshold
and the probabilities come from people held out of the fit.
"""

import re
import warnings
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from ast import literal_eval
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import pvcore

from .. import Pairs, Verifier, Whitener
from ..files import FileError, Samples, read_samples
from . import options
from .info import report_stored
from .inputs import blaming, labelled_data, load_samples, raw_cosine
from .output import check_output, inputs_of, note, progress, shows_bars
from .scheduler import on_cluster

EXAMPLE = """\
  pvcore fit samples.csv --identity person --camera cam --far 0.01 -o model.pvc
  pvcore fit faces.npz --pairs pairs.txt --learner ladf --set C=3 --components 300 -o model.pvc
  pvcore fit parts/ --identity person --scheduler local -o model.pvc"""

_CLASSES = ("Cosine", "Euclidean", "KISSME", "XQDA", "PLDA", "LADF", "ERMML", "ERMMLPlus")
_LEARNERS = {name.lower().replace("plus", "+"): name for name in _CLASSES}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("samples", type=Path, help="a feature file, or a folder of Parquet parts")
    options.add_path(parser, "-o", "--output", required=True, help="the model to write")
    options.add_rate_options(parser, "the least error")
    parser.add_argument("--seed", type=int, default=0, help="seeds the folds (default: 0)")
    options.add_jobs_option(parser)
    parser.add_argument(
        "--memory",
        type=options.count,
        default=2048,
        metavar="MB",
        help="the working memory of the fit (default: 2048)",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="let this Dask scheduler's workers read the Parquet parts; local starts workers here",
    )
    options.add_label_options(parser)
    options.add_pair_options(parser, "labelled pairs, in place of identities")
    _add_model_options(parser)
    options.add_reader_options(parser)
    options.add_format_options(parser, to_file=False)


def _add_model_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--learner", type=str.lower, choices=_LEARNERS, metavar="NAME", help=", ".join(_LEARNERS)
    )
    options.add_list(
        group,
        "--set",
        type=_setting,
        metavar="NAME=VALUE",
        help="a parameter of that learner, whose others then keep their defaults",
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
    options.add_path(
        group,
        "--privileged",
        help="for ermml+: features known only in training, one row for each sample",
    )


def run(args: Namespace) -> None:
    verifier = Verifier(
        far=args.far,
        confidence=args.confidence,
        n_jobs=args.jobs,
        random_state=args.seed,
        learner=_learner(args),
        whitener=_whitener(args),
        memory_mb=args.memory,
        verbose=shows_bars(args),
    )
    check_output(args.output, inputs_of(args))
    if args.scheduler is None:
        _fit_in_memory(args, verifier)
        return
    with on_cluster(args) as parts, blaming(args.samples):
        warnings.filterwarnings("default", "X has a vector of all zeros")  # No reader named it.
        X = parts.features
        _fit(args, verifier, X.shape, X.columns, X, parts.identities, cameras=parts.cameras)


def _fit_in_memory(args: Namespace, verifier: Verifier) -> None:
    samples = load_samples(args, args.samples)
    shows_nobody_twice = samples.identities is None or len(set(samples.identities)) == len(samples)
    if shows_nobody_twice and not args.pairs and args.learner == "cosine":
        _save_raw_cosine(args, samples)
        return
    if shows_nobody_twice and not args.pairs and samples.identities is not None:
        fix = "to rank by the raw cosine, which needs no fit, use --learner cosine"
        raise FileError(args.samples, f"No identity has two samples to learn from; {fix}")
    X, y, cameras = samples, None, samples.cameras
    if args.pairs or samples.identities is not None:
        X, y, cameras = labelled_data(args, samples)
    more = {"cameras": cameras, "privileged": _privileged(args, samples, X)}
    with blaming(args.pairs or args.samples, samples):
        _fit(args, verifier, samples.features.shape, samples.columns, X, y, **more)


def _fit(
    args: Namespace, verifier: Verifier, shape: Any, columns: Any, X: Any, y: Any, **more: Any
) -> None:
    if y is None:
        fix = "if it has any, give --identity, --identity-file or --identity-from"
        note(args.samples, f"no identities were found, so the fit goes without; {fix}")
    if args.fuse_blocks:
        verifier.set_params(blocks=_blocks(args.samples, columns or ()))
    progress(args, "Fitting on {:,} samples of {:,} features".format(*shape))
    verifier.fit(X, y, **more).save(args.output)
    report_stored(args, args.output, verifier)


def _save_raw_cosine(args: Namespace, samples: Samples) -> None:
    if args.far is not None:
        fix = "leave it out, enrol the people, and calibrate the gallery on strangers"
        raise FileError(args.samples, f"shows nobody twice, so cannot set --far; {fix}")
    model = raw_cosine(samples)
    model.save(args.output)
    note(args.samples, "shows nobody twice, so the model is the raw cosine, uncalibrated")
    report_stored(args, args.output, model)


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
    learner = getattr(pvcore, _LEARNERS[args.learner])()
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


def _blocks(path: Path, columns: Sequence[str]) -> dict[str, slice]:
    blocks: dict[str, slice] = {}
    start = 0
    for stem, names in groupby(columns, lambda name: re.sub(r"_?\d+$", "", name)):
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
    note(args.privileged, *extra.notes)
    if extra.names is not None and samples.names is not None:
        ours, theirs = samples.names.tolist(), extra.names.tolist()
        rows = {name: row for row, name in enumerate(theirs)}
        if len(rows) == len(theirs) and rows.keys() >= set(ours):
            extra = extra.select(np.array([rows[name] for name in ours]))
        elif ours != theirs and rows.keys() & set(ours):
            raise FileError(args.privileged, f"does not name each sample of {args.samples} once")
        elif ours != theirs:
            note(args.privileged, "names other samples, so it is matched row by row")
    if len(extra) != len(samples):
        raise FileError(args.privileged, f"has {len(extra)} rows for {len(samples)} samples")
    return Pairs(extra.features, X.index) if isinstance(X, Pairs) else extra.features
