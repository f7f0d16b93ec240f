"""The core's file writer and lock, for the files that Python writes."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from .. import _core

SaveConflict = _core.SaveConflict
check_not_a_gallery = _core.check_holds_no_gallery


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file when the block ends. If it raises, the old file stays.

    Links, owners, permissions and devices are treated as by `Model.save`. A gallery at `path` is
    a `SaveConflict`, and every other failure an `OSError`. The block may close the stream, as a
    text wrapper around it does.
    """
    with closing(_core.FileWriter(path)) as writer:
        with open(writer.fileno(), "wb", closefd=False) as stream:
            yield stream
        writer.commit()


def locking(
    path: str | os.PathLike[str], while_waiting: Callable[[], object]
) -> closing[_core.FileLock]:
    """Wait for the file's lock. Calling `while_waiting` also lets Ctrl-C through."""
    return closing(_core.FileLock(path, while_waiting))
