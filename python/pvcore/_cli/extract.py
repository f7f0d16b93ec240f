"""Turn a folder of pictures into a feature file.

Needs the extra "images". Columns are named after their descriptor, so that pvcore fit
--fuse-blocks can fit a model to each.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..files import FileError, Samples, check_feature_path, labels_from_names, write_features
from . import options
from .output import check_output, progress, report_facts, shows_bars

EXAMPLE = """\
  pvcore extract viper -d lomo -d gog --identity-from prefix --camera-from folder -o viper.npz
  pvcore extract faces -d dense-sift --mirror --identity-from folder -o faces.npz"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="searched for pictures, with its subfolders")
    options.add_path(parser, "-o", "--output", required=True, help=".npz, .csv or .parquet")
    options.add_list(
        parser,
        "-d",
        "--descriptor",
        metavar="NAME",
        help="for pedestrians lomo (the default) or gog; for aligned faces point-sift, "
        "dense-sift, face-lbp or head-lbp",
    )
    parser.add_argument(
        "--mirror", action="store_true", help="average each picture's features with its mirror's"
    )
    parser.add_argument(
        "--identity-from", type=options.rule, metavar="RULE", help=options.RULE_HELP
    )
    parser.add_argument(
        "--camera-from", type=options.rule, metavar="RULE", help="the same, for cameras"
    )
    options.add_jobs_option(parser)
    options.add_format_options(parser, to_file=False)


def run(args: Namespace) -> None:
    from ..images import extract, find_pictures  # OpenCV is optional.

    check_output(args.output)
    check_feature_path(args.output)
    names = find_pictures(args.folder)
    identities = _labels(args.folder, names, args.identity_from, "--identity-from")
    cameras = _labels(args.folder, names, args.camera_from, "--camera-from")
    if names:
        progress(args, f"Describing {len(names):,} pictures")
    found = extract(
        args.folder,
        args.descriptor or "lomo",
        mirror=args.mirror,
        n_jobs=args.jobs or -1,
        verbose=shows_bars(args),
    )
    if found.names != names:
        raise FileError(args.folder, "changed while it was read; run the command again")
    columns = tuple(
        f"{name}_{at}"
        for name, block in found.blocks.items()
        for at in range(block.stop - block.start)
    )
    samples = Samples(found.averaged(), columns, identities, cameras, np.array(names))
    write_features(args.output, samples)
    facts = {
        "file": str(args.output),
        "n_pictures": len(names),
        "n_features": len(columns),
        "n_identities": None if identities is None else len(set(identities)),
        "n_cameras": None if cameras is None else len(set(cameras)),
    }
    report_facts(args.format, facts)


def _labels(
    folder: Path, names: list[str], rule: str | None, option: str
) -> NDArray[np.str_] | None:
    try:
        return None if rule is None else labels_from_names(names, rule)
    except ValueError as error:
        raise FileError(folder, f"{option}: {error}") from None
