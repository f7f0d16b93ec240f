"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..files import labels_from_names
from .places import place

MODEL_HELP = "a model file, or the word cosine for the raw cosine"
RULE_HELP = (
    "take identities from the samples' names: folder (a sample's own), top-folder, name, prefix "
    "(up to the first _), stem (up to the last _), or a regular expression with one (group)"
)
_ACROSS_CAMERAS = "only pairs across cameras then count"
_SIDE_OPTIONS = ("array", "name", "identity", "identity-file", "camera")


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


def label(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("a person's label cannot be empty")
    return text


def rule(text: str) -> str:
    try:
        labels_from_names([], text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return text


def add_path(parser: Any, *flags: str, help: str, metavar: str = "FILE", **more: Any) -> None:
    parser.add_argument(*flags, type=Path, metavar=metavar, help=help, **more)


def add_list(parser: Any, *flags: str, help: str, metavar: str, **more: Any) -> None:
    help += "; may be repeated"
    parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=help, **more)


def add_sheet_options(parser: ArgumentParser, title: str) -> Any:
    group = parser.add_argument_group(title)
    add_path(group, "--sheet", help="the .png file to draw")
    add_path(group, "--pictures", metavar="DIR", help="has a picture for each sample's name")
    return group


def add_model_argument(parser: ArgumentParser, more: str = "", *, or_gallery: bool = False) -> None:
    parser.add_argument("model", type=place if or_gallery else Path, help=f"{MODEL_HELP}{more}")


def add_label_options(
    parser: ArgumentParser, cameras: str | None = _ACROSS_CAMERAS, *, junk: bool = True
) -> None:
    """`cameras` says what the command does with them, if anything."""
    group = parser.add_argument_group("identities")
    group.add_argument(
        "--identity", metavar="COLUMN", help="the column or array of identities (default: identity)"
    )
    add_path(
        group,
        "--identity-file",
        help="a second file with the identities, such as utt2spk; joined by name, or else by row",
    )
    group.add_argument("--identity-from", type=rule, metavar="RULE", help=RULE_HELP)
    if cameras:
        group.add_argument(
            "--camera", metavar="COLUMN", help=f"the column or array of cameras; {cameras}"
        )
        group.add_argument(
            "--camera-from", type=rule, metavar="RULE", help="take cameras from the samples' names"
        )
    if junk:
        add_list(
            group,
            "--junk",
            metavar="LABEL",
            help="leave out the samples of this identity, as those of -1 are",
        )


def add_side_options(
    parser: ArgumentParser, side: str, names: Sequence[str] = _SIDE_OPTIONS
) -> None:
    """For a command with two feature files: --gallery-array, say, for one of them alone."""
    group = parser.add_argument_group(f"the {side} file alone")
    for name in names:
        group.add_argument(
            f"--{side}-{name}",
            type=Path if name == "identity-file" else str,
            metavar="FILE" if name == "identity-file" else "NAME",
            help=f"in place of --{name}",
        )


def add_pooling_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pooling",
        choices=("max", "mean", "template"),
        help="a person's score: that of their best sample (the default), the mean of their "
        "samples' scores, or that of one template made of their samples",
    )


def add_rate_options(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--far",
        type=rate,
        help=f"the false accept rate to set the threshold for (default: {default})",
    )
    parser.add_argument(
        "--confidence",
        type=rate,
        help="make that rate hold with this probability, such as 0.95, and not just on average",
    )


def add_pair_options(parser: ArgumentParser, meaning: str) -> None:
    group = parser.add_argument_group("listed pairs")
    add_path(group, "--pairs", help=meaning)
    group.add_argument(
        "--by",
        choices=("name", "person", "row0", "row1"),
        help="the list holds sample names, people against samples, or row numbers from 0 or 1",
    )


def add_reader_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading files")
    group.add_argument("--name", metavar="COLUMN", help="the column or array of sample names")
    add_list(group, "--ignore", metavar="COLUMN", help="a column that is not a feature")
    add_list(group, "--keep", metavar="COLUMN", help="a column that is a feature")
    group.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,"
    )
    group.add_argument(
        "--array",
        metavar="NAME",
        help="the array, or the column of vectors, that holds the features; * for all arrays",
    )


def add_format_options(
    parser: ArgumentParser, *, to_file: bool = True, scores: bool = False
) -> None:
    group = parser.add_argument_group("output")
    formats = group.add_mutually_exclusive_group()
    helps = {"json": "write JSON", "csv": "write CSV"}
    helps |= {"scores": "write lines of 'first second score'"} if scores else {}
    for name, help in helps.items():
        formats.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=help
        )
    if to_file:
        add_path(
            group, "-o", "--output", help=f"write to this {'.txt, ' * scores}.csv or .json file"
        )


def add_jobs_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=count, metavar="N", help="use N cores (default: all of them)"
    )
