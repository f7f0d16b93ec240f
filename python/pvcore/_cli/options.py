"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ArgumentTypeError(f"{text!r} is not a number such as 0.01")
    return value


def rate(text: str) -> float:
    if not 0 < number(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not between 0 and 1; one in a hundred is 0.01")
    return float(text)


def add_label_options(parser: ArgumentParser, *, camera: bool = True) -> None:
    group = parser.add_argument_group("identities")
    group.add_argument(
        "--identity", metavar="COLUMN", help="the column or array of identities (default: identity)"
    )
    if camera:
        group.add_argument(
            "--camera",
            metavar="COLUMN",
            help="the column or array of cameras; only pairs across cameras then count",
        )
    group.add_argument(
        "--identity-file",
        type=Path,
        metavar="FILE",
        help="a second file with the identities, one row for each sample",
    )


def add_pair_options(parser: ArgumentParser, meaning: str) -> None:
    group = parser.add_argument_group("listed pairs")
    group.add_argument("--pairs", type=Path, metavar="FILE", help=meaning)
    group.add_argument(
        "--by",
        choices=("name", "row0", "row1"),
        help="whether the list holds sample names, or row numbers from 0 or from 1",
    )


def add_reader_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument("--name", metavar="COLUMN", help="the column or array of sample names")
    for option, meaning in ("--ignore", "is not a feature"), ("--keep", "is a feature"):
        group.add_argument(
            option,
            action="append",
            default=[],
            metavar="COLUMN",
            help=f"a column that {meaning}; may be repeated",
        )
    group.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,"
    )
    group.add_argument("--array", metavar="NAME", help="the features' array in a .npz or .mat file")


def add_format_options(parser: ArgumentParser, *, to_file: bool = True) -> None:
    group = parser.add_argument_group("output")
    formats = group.add_mutually_exclusive_group()
    for name in "json", "csv":
        formats.add_argument(
            f"--{name}",
            dest="format",
            action="store_const",
            const=name,
            help=f"write {name.upper()}",
        )
    if to_file:
        group.add_argument(
            "-o", "--output", type=Path, metavar="FILE", help="write to this .csv or .json file"
        )


def add_jobs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=count, metavar="N", help="use N cores (default: all of them)"
    )
