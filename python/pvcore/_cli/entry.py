"""Choosing the subcommand, and turning whatever stops it into one line and an exit status."""

import argparse
import errno
import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import NoReturn

from .._urls import is_url, without_secrets

# Each is a module here, and is imported only when it is needed.
_COMMANDS = (
    "demo",
    "extract",
    "fit",
    "calibrate",
    "evaluate",
    "verify",
    "enrol",
    "remove",
    "rebuild",
    "search",
    "cluster",
    "info",
    "reproduce",
)
_ALIASES = {"enrol": ["enroll"]}
# As a shell reports a process that these signals end.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r"\w+://\S+", lambda url: without_secrets(url[0]), message)
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from .. import __version__  # Searches the installed packages, so only when asked.

        print(f"pvcore {__version__}")
        parser.exit()


def help_of_commands() -> dict[str, str]:
    commands = _parsers(_COMMANDS)[1]
    return {name: commands[name].format_help() for name in _COMMANDS}


def _parsers(
    names: Sequence[str],
) -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    """The parser of the whole line, and that of each of these commands."""
    parser = _Parser(
        prog="pvcore",
        description="Person verification and retrieval with learned metrics.",
        epilog="Start with: pvcore demo. For a command's options: pvcore COMMAND --help",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        module = import_module(f".{name}", __package__)
        description = module.__doc__ or ""
        command = commands.add_parser(
            name,
            aliases=_ALIASES.get(name, ()),
            help=description.partition("\n")[0],
            description=description,
            epilog=f"example:\n{module.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.add_argument("-q", "--quiet", action="store_true", help="show no progress")
        command.set_defaults(run=module.run)
    return parser, commands.choices


def _parse(words: Sequence[str]) -> argparse.Namespace:
    first = words[0] if words else None
    for name in _COMMANDS:
        if first in (name, *_ALIASES.get(name, ())):
            parser = _parsers([name])[1][name]
            # Only so may options stand between files that are optional.
            args = parser.parse_intermixed_args(words[1:])
            paths = [os.fspath(arg) for arg in vars(args).values() if isinstance(arg, os.PathLike)]
            if any(map(is_url, paths)):  # Later messages would quote it, with its password.
                parser.error("a URL stands where a file is needed; only a gallery can be one")
            return args
    return _parsers(() if first == "--version" else _COMMANDS)[0].parse_args(words)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parse(sys.argv[1:] if argv is None else argv)
    from .output import say, showing_warnings  # Not before, since --version needs no NumPy.

    try:
        with showing_warnings():
            args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if _is_closed_pipe(error):
            # Python flushes once more at exit, and would report the pipe then.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _BROKEN_PIPE
        say(f"pvcore: error: {_cause(error)}")
        return 1
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument. So it does a bad path, but that has a name."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return f"out of memory ({error})" if isinstance(error, MemoryError) else str(error)
