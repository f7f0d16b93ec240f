"""Results go to standard output or a file; notes, warnings and progress to standard error."""

import os
import re
import sys
import tempfile
import warnings
from argparse import Namespace
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from ..files import FileError, check_not_a_gallery, locked, write_csv, write_json
from .places import Place

Rows = Iterable[Sequence[object]]

_KALDI = re.compile(r"[\w,]*(ark|scp)[\w,]*:")


def say(message: str) -> None:
    print(_one_line(message), file=sys.stderr)


def note(path: Path, *notes: str) -> None:
    for text in notes:
        say(f"note: {path}: {text}")


def warn(path: Path, text: str) -> None:
    say(f"warning: {path}: {text}")


@contextmanager
def showing_warnings(about: Place | None = None, names: Sequence[object] = ()) -> Iterator[None]:
    """Show each of the library's warnings once, as a plain line. `names` are those of its rows."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            text = _without_arrays(str(message), names)
            subject = f"{about}: " if about else "the input " if text.startswith("has ") else ""
            say(f"warning: {subject}{text}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        # Reading a file has already named these.
        warnings.filterwarnings("ignore", r"\w+ has a vector of all zeros")
        yield


def _without_arrays(message: str, names: Sequence[object]) -> str:
    """The library speaks of X, Q and G and their rows, where the user has files and samples."""

    def named(found: re.Match[str]) -> str:
        return samples_called([names[int(row)] for row in found[1].split(", ")])

    if names and message.startswith(("X has ", "Q has ")):
        message = re.sub(r"\brows? (\d+(, \d+)*)", named, message)
    return re.sub(r"^([XQ]|pairs) has ", "has ", re.sub(r"^G has ", "the gallery has ", message))


def samples_called(names: Sequence[object]) -> str:
    listing = as_cell([repr(name) for name in names])
    origin = "" if isinstance(names[0], str) else " (counted from 0)"
    return f"sample{'s' * (len(names) > 1)} {listing}{origin}"


def progress(args: Namespace, message: str) -> None:
    if not args.quiet:
        say(message)


def taking_turns(
    args: Namespace, place: Place, source: Place | None = None
) -> AbstractContextManager[None]:
    """Around the loading of a file, or of `source` in its place, and its saving."""
    if not isinstance(place, Path):  # A database has turns of its own.
        return nullcontext()
    inputs = [path for path in inputs_of(args) if path is not (source or place)]
    check_output(place, inputs, may_be_gallery=True)
    if place.exists() and not place.is_file():  # Nobody can lock /dev/null.
        return nullcontext()
    waiting = f"Waiting for another command to finish with {place}"
    return locked(place, lambda: progress(args, waiting))


def shows_bars(args: Namespace) -> bool:
    """A bar redraws its line, which would fill a log file."""
    return not args.quiet and sys.stderr.isatty()


def inputs_of(args: Namespace) -> list[Path]:
    """Every file that the command was given to read."""
    paths = {name: value for name, value in vars(args).items() if isinstance(value, Path)}
    given = [path for name, path in paths.items() if name not in ("output", "report", "sheet")]
    # Kaldi's ark:FILE stands for FILE.
    return given + [Path(str(path).partition(":")[2]) for path in given if _KALDI.match(str(path))]


def check_output(path: Path, inputs: Iterable[Path] = (), *, may_be_gallery: bool = False) -> None:
    """Refuse now, and not after the work, a file that cannot or must not be written."""
    if path.is_dir():
        raise FileError(path, "is a folder; name a file to write")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise FileError(path, "is also an input; name another file to write")
    if path.exists() and not os.access(path, os.W_OK):
        raise FileError(path, "cannot be written: it is read-only")
    if not may_be_gallery:
        check_not_a_gallery(path)
    if path.is_file() or not path.exists():
        _check_writable(path.resolve().parent, path)


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise FileError(folder, "is a file; name a folder to write into")
    folder.mkdir(parents=True, exist_ok=True)
    _check_writable(folder, folder)


def check_report(args: Namespace, *, scores: bool = False) -> None:
    """Check `--output`, and take the format from its name unless one was asked for."""
    if args.output is None:
        return
    check_output(args.output, inputs_of(args))
    formats = {".csv": "csv", ".json": "json"} | ({".txt": "scores"} if scores else {})
    args.format = args.format or formats.get(args.output.suffix.lower())
    if args.format is None:
        fix = "name a .csv or .json file, or add --csv or --json"
        raise FileError(args.output, fix + "; for a score file, .txt or --scores" * scores)


def check_sheet(args: Namespace) -> None:
    if (args.sheet is None) != (args.pictures is None):
        raise ValueError("--sheet and --pictures go together")
    if args.sheet:
        if args.sheet.suffix.lower() != ".png":
            raise FileError(args.sheet, "the sheet's name must end in .png")
        check_output(args.sheet, inputs_of(args))


def report_columns(args: Namespace, columns: Mapping[str, Sequence[object]]) -> None:
    report(args, list(columns), zip(*columns.values(), strict=True))


def report(args: Namespace, header: Sequence[str], rows: Rows) -> None:
    """Write a table as text, CSV, or JSON with an object for each row."""
    destination = args.output or sys.stdout
    if args.format == "csv":
        write_csv(destination, header, rows)
    elif args.format == "json":
        write_json(destination, [dict(zip(header, row, strict=True)) for row in rows])
    else:
        print_table(header, rows)


def report_facts(
    form: str | None, facts: Mapping[str, object], in_full: Collection[str] = ()
) -> None:
    """As text, long lists are cut short unless their key is among those to show `in_full`."""
    if form == "json":
        write_json(sys.stdout, facts)
    elif form == "csv":
        cells = [", ".join(map(str, v)) if isinstance(v, list) else v for v in facts.values()]
        write_csv(sys.stdout, list(facts), [cells])
    else:
        width = max(map(len, facts))
        for key, value in facts.items():
            lines: Sequence[object] = value.splitlines() if isinstance(value, str) else [value]
            if key in in_full and isinstance(value, list):
                lines = value
            for at, line in enumerate(lines or [None]):
                print(f"{'' if at else key:{width}}  {as_cell(line)}".rstrip())


def print_table(header: Sequence[str], rows: Rows) -> None:
    values = list(rows)
    lines = [list(header), *([as_cell(value) for value in row] for row in values)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    is_text = [any(isinstance(row[at], str) for row in values) for at in range(len(header))]
    for line in lines:
        cells = zip(line, widths, is_text, strict=True)
        print("  ".join(c.ljust(w) if text else c.rjust(w) for c, w, text in cells).rstrip())


def counted(count: int, noun: str) -> str:
    plural = "people" if noun == "person" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def as_cell(value: object) -> str:
    """A value as one line of text. A long list is cut short."""
    if value is None or value != value:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e6 else f"{value:.3e}"
    if isinstance(value, list):
        value = ", ".join(map(str, [*value[:4], "...", value[-1]] if len(value) > 6 else value))
    return _one_line(str(value))


def _one_line(text: str) -> str:
    """Names come from files, and their control characters must not reach the terminal."""
    joined = " ".join(text.splitlines())
    if joined.isprintable():
        return joined
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in joined)


def _check_writable(folder: Path, wanted: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = error.strerror if folder.exists() else "its folder does not exist"
        raise FileError(wanted, f"cannot be written: {cause}") from None
