"""One-line messages that name the file, the row and the cause."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class FileError(ValueError):
    """A file that cannot be read or written as asked."""


def file_error(path: Path, cause: str, row: int | None = None) -> FileError:
    place = f"{path}" if row is None else f"{path}, row {row}"
    return FileError(" ".join(f"{place}: {cause}".splitlines()))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(names: Sequence[str], limit: int = 8) -> str:
    shown = ", ".join(map(quoted, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Name the file in whatever a reader library raises: for damaged files, a dozen types."""
    try:
        yield
    except FileError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise file_error(path, error.strerror) from error
        raise file_error(path, f"cannot be read as {kind} ({error})") from error
