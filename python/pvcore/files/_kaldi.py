"""Kaldi's archives (ark) of vectors, and its scripts (scp), which list places in archives.

An archive is a run of records: a key, a space, and an object. In text that is `[ 1 2 3 ]`, with a
line for each row of a matrix. In binary it is the bytes NUL and B, a type (FV or DV for a vector of
floats or doubles, FM or DM for a matrix), a space, each dimension as the byte 4 and an int32, and
the values, all little-endian.
"""

import math
import mmap
import re
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ._arrays import Arrays, Entry
from ._delimited import read_lines
from ._errors import Allowance, FileError, quoted, reading, unclear, unique_keys

_MAX_KEY_BYTES = 4096
_KEY = re.compile(rb"\s*(\S{1,%d})[ \t]" % _MAX_KEY_BYTES)
_END = re.compile(rb"\s*\Z")
_BINARY = re.compile(rb"\0B([FD])(?:V \x04(....)|M \x04(....)\x04(....))", re.DOTALL)
_TEXT = re.compile(rb"\s*\[([^\]]*)\]")
# A key, and a file with perhaps an offset and a range: `utt1 a.ark:13[0:0,4:7]`.
_PLACE = re.compile(r"(\S+)\s+(\S.*?)(?::(\d{1,18}))?(?:\[([\d:,]{1,80})\])?")
_NOT_UTTERANCES = re.compile(r"(wav|vad|cmvn)\..*|(spk|speaker)s?[_.].*")
_USUAL_NAMES = ("xvector", "ivector", "embedding", "embeddings")


def find_vector_file(folder: Path) -> Path | None:
    """The script or archive of the utterances' vectors, if this is a Kaldi folder."""
    files = sorted(path for path in folder.iterdir() if path.suffix in (".scp", ".ark"))
    found = [path for path in files if not _NOT_UTTERANCES.fullmatch(path.name)]
    found = [path for path in found if path.stem in _USUAL_NAMES] or found
    scripts = [path for path in found if path.suffix == ".scp"]
    listing = b"".join(map(Path.read_bytes, scripts))  # A script stands for its archives.
    rest = (path for path in found if path.with_suffix(".scp") not in scripts)
    found = scripts + [path for path in rest if path.name.encode() not in listing]
    if len(found) > 1:
        raise unclear(folder, "the utterances' vectors", [quoted(path.name) for path in found])
    return found[0] if found else None


def read_ark(path: Path, stream: BinaryIO) -> Arrays:
    content = stream.read().removeprefix(b"\xef\xbb\xbf")
    entries, place = [], 0
    while not _END.match(content, place):
        if not (found := _KEY.match(content, place)):
            cause = f"has no key at byte {place}, or one over the limit of {_MAX_KEY_BYTES:,} bytes"
            raise FileError(path, cause)
        key = found[1].decode()
        array, place = _read_object(path, key, content, found.end())
        entries.append((key, Entry.of(array)))
    return Arrays(path, unique_keys(path, entries), is_keyed=True)


def read_scp(path: Path, stream: BinaryIO) -> Arrays:
    places = []
    for row, line in enumerate(map(str.strip, read_lines(path, stream)), 1):
        if line.endswith("|"):
            raise FileError(path, "holds a command, which is never run; use copy-vector first", row)
        if found := _PLACE.fullmatch(line):
            places.append((found[1], found.groups("")))
        elif line:
            raise FileError(path, "is not a key and a file, so lists no stored vector", row)
    entries: dict[str, Any] = unique_keys(path, places)  # In the script's order.
    archives = {
        written: _find_archive(path, written) for written in sorted({p[1] for _, p in places})
    }
    n_stored = sum(file.stat().st_size for file in {path, *archives.values()})
    allowance = Allowance(path, n_stored, "list each vector once")
    for written, own in groupby(sorted(entries.values(), key=itemgetter(1)), itemgetter(1)):
        with reading(archive := archives[written], "a Kaldi archive"), archive.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        for key, _, start, ranges in own:
            # Recipes rename keys in scripts, so only a moved archive must prove itself.
            marker, offset = key.encode() + b" ", int(start or 0)
            is_moved = offset and archive != Path(written)
            if is_moved and content[offset - len(marker) : offset] != marker:
                raise FileError(path, f"{written} is missing, and {archive} is another archive")
            array = _within(path, key, _read_object(archive, key, content, offset)[0], ranges)
            allowance.use(array.nbytes)
            entries[key] = Entry.of(array)
    return Arrays(path, entries, is_keyed=True)


def _within(path: Path, key: str, array: NDArray[Any], ranges: str) -> NDArray[Any]:
    """A range includes both its ends. That of a vector is of its values, and else of rows first."""
    for axis, span in enumerate(ranges.split(",")):
        if span.strip(":"):
            first, last = map(int, span.split(":"))
            if axis >= array.ndim or not first <= last < array.shape[axis]:
                raise FileError(path, f"{quoted(key)} has shape {array.shape}, so no [{ranges}]")
            array = array.take(range(first, last + 1), axis)
    return array


def _find_archive(script: Path, written: str) -> Path:
    """Kaldi's paths start at the working folder. A folder that was copied has the archive in it."""
    beside = script.with_name(re.split(r"[/\\]", written)[-1])
    for candidate in Path(written), beside:
        if candidate.is_file():
            return candidate
    raise FileError(script, f"refers to {quoted(written)}, which is neither there nor beside it")


def _read_object(
    path: Path, key: str, content: bytes | mmap.mmap, start: int
) -> tuple[NDArray[Any], int]:
    """The vector or matrix at `start`, and where it ends."""
    if found := _BINARY.match(content, start):
        dtype = np.dtype("<f4" if found[1] == b"F" else "<f8")
        shape = [int.from_bytes(size, "little") for size in found.groups()[1:] if size]
        end = found.end() + math.prod(shape) * dtype.itemsize
        if end > len(content):
            raise FileError(path, f"is cut short within {quoted(key)}")
        return np.frombuffer(content[found.end() : end], dtype).reshape(shape), end
    if found := _TEXT.match(content, start):
        with reading(path, f"numbers under {quoted(key)}"):
            rows = [line.split() for line in found[1].decode().strip().splitlines()]
            is_vector = len(rows) == 1 and not found[1].lstrip(b" ").startswith((b"\n", b"\r"))
            return np.array(rows[0] if is_vector else rows, np.float64), found.end()
    if content[start : start + 4] == b"\0BCM":
        raise FileError(path, f"{quoted(key)} is compressed; unpack it with Kaldi's copy-matrix")
    raise FileError(path, f"{quoted(key)} is not followed by a whole Kaldi vector, at byte {start}")
