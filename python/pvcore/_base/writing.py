"""The core's file writer, for the files that Python writes."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from .. import _core


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file when the block ends. If it raises, the old file stays.

    Links, owners, permissions and devices are treated as by `Model.save`. Every failure is an
    `OSError`. The block may close the stream, as a text wrapper around it does.
    """
    with closing(_core.FileWriter(path)) as writer:
        with open(writer.fileno(), "wb", closefd=False) as stream:
            yield stream
        writer.commit()
