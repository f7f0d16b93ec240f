"""Refusals, in one line that names the file, the row and the cause; and the limits on size."""

import importlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TypeVar

PathName = str | PathLike[str]
T = TypeVar("T")
# Above all our descriptors for faces, or for pedestrians, side by side.
MAX_COLUMNS = 150_000
ROW_BYTES = 48  # What a row or a name takes in Python, beyond its content.
# Real vectors shrink by a few times when compressed, and codes of 0 and 1 by up to 64.
_MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 64 << 20  # Bytes.


class FileError(ValueError):
    """A file that cannot be read or written as asked. Its message is one line.

    Parameters
    ----------
    path : path
    cause : str
    row : int, optional
        Counted from 1, as an editor does.
    """

    __module__ = "pvcore.files"

    def __init__(self, path: PathName, cause: str, row: int | None = None) -> None:
        super().__init__(path, cause, row)
        self.path, self.cause, self.row = path, cause, row

    def __str__(self) -> str:
        place = f"{self.path}" if self.row is None else f"{self.path}, row {self.row}"
        return " ".join(f"{place}: {self.cause}".splitlines())


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(names: Sequence[str], limit: int = 8) -> str:
    shown = ", ".join(map(quoted, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def unclear(path: Path, what: str, readings: Sequence[str], fix: str = "say which") -> FileError:
    named = " or ".join([*readings[:8]] + ["others"] * (len(readings) > 8))
    return FileError(path, f"{what} could {f'be {named}' if named else 'not be found'}; {fix}")


def the_only(path: Path, what: str, readings: Sequence[T], fix: str) -> T:
    """The one reading that fits. No reader takes the first of several: they are refused by name."""
    if len(readings) != 1:
        names = [quoted(name) if isinstance(name, str) else str(name) for name in readings]
        raise unclear(path, what, names, fix)
    return readings[0]


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Name the file in whatever a reader library raises: for damaged files, a dozen types."""
    try:
        yield
    except FileError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise FileError(path, error.strerror) from error
        raise FileError(path, f"cannot be read as {kind} ({error})") from error


def import_extra(path: Path, module: str, extra: str) -> ModuleType:
    """The optional library that the format of `path` needs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise FileError(path, f"needs the extra {extra!r}: pip install {package}") from None


@dataclass
class Allowance:
    """The one limit on all that is read from a file, or from several that count as one."""

    path: Path
    n_stored: int = 0  # Bytes; by default the file's size.
    fix: str = "save it in full, without compression"
    n_used: int = 0

    def use(self, n_bytes: int) -> None:
        self.n_stored = self.n_stored or self.path.stat().st_size
        if self.n_used + n_bytes > (limit := max(_ALWAYS_UNPACKED, _MAX_EXPANSION * self.n_stored)):
            rule = f"{_MAX_EXPANSION} times its size, or {_ALWAYS_UNPACKED >> 20} MB"
            cause = f"would unpack to over {limit >> 20:,} MB, its limit ({rule})"
            raise FileError(self.path, f"{cause}; {self.fix}")
        self.n_used += n_bytes


def check_table_size(path: Path, n_rows: int, width: int, n_cells: int) -> None:
    """Short rows are padded to the table's width, which must not square the size of the file."""
    if width > MAX_COLUMNS:
        raise FileError(path, f"has over {MAX_COLUMNS:,} columns; save such features as .npz")
    fix = f"it has {width:,} columns, but its rows leave nearly all of them out"
    Allowance(path, n_cells, fix).use(ROW_BYTES * n_rows * width)


def unique_keys(path: Path, members: list[tuple[str, T]]) -> dict[str, T]:
    if len(content := dict(members)) < len(members):  # It has silently kept the last.
        ((key, _),) = Counter(key for key, _ in members).most_common(1)
        raise FileError(path, f"has the key {quoted(key)} more than once")
    return content
