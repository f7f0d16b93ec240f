"""NumPy's .npy and .npz, and folders of .npy files, without unpickling."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO

from numpy.lib import format as npy
from numpy.typing import NDArray

from ._arrays import UNNAMED, Arrays, Entry
from ._errors import FileError, quoted, reading
from ._names import natural_key

_HEADER_BYTES = 10_240  # NumPy refuses a longer header, but only once it has read it.


def read_numpy(path: Path, stream: BinaryIO) -> Arrays:
    is_npz = stream.read(2) == b"PK"
    stream.seek(0)
    if not is_npz:
        return Arrays(path, {UNNAMED: Entry.of(_load(path, "it", lambda: stream))})
    archive, entries = zipfile.ZipFile(stream), {}
    for member in archive.infolist():
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            cause = "is packed by bzip2 or the like, which could unpack to any size at one read"
            raise FileError(path, f"{cause}; save it with numpy.savez_compressed")
        if (name := member.filename.removesuffix(".npy")) != member.filename:
            with archive.open(member) as content:
                start = io.BytesIO(content.read(_HEADER_BYTES))
            is_first = npy.read_magic(start)[0] == 1
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, _, dtype = read_header(start)
            load = partial(_load, path, quoted(name), partial(archive.open, member))
            entries[name] = Entry.stored(shape, dtype, load)
    return Arrays(path, entries)


def read_npy_folder(folder: Path) -> Arrays | None:
    """Each file is a sample, named by its path within the folder. Hidden files are left out."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.npy"))
    paths = {name.removesuffix(".npy"): folder / name for name in names if "/." not in f"/{name}"}
    entries = {name: Entry.of(_load(p, "it", partial(p.open, "rb"))) for name, p in paths.items()}
    has_order = names == sorted(names, key=natural_key)
    return Arrays(folder, entries, is_keyed=True, has_order=has_order) if entries else None


def _load(path: Path, what: str, opened: Callable[[], IO[Any]]) -> NDArray[Any]:
    with reading(path, "a NumPy array"), opened() as stream:
        try:
            return npy.read_array(stream, allow_pickle=False)
        except ValueError as error:
            if not re.search("pickle|magic", str(error)):
                raise
    # NumPy's own message would advise allowing pickles.
    cause = "is no array of numbers or text, and is never unpickled"
    raise FileError(path, f"{what} {cause}; save it with .astype(str) or a float type")
