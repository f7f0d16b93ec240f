"""The table of formats. Each reader turns an open file into text, a table or named arrays."""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from ._arrays import Arrays
from ._delimited import Text, read_text
from ._errors import ROW_BYTES, Allowance, FileError, PathName, import_extra, reading
from ._hdf5 import read_hdf5
from ._json import read_json, read_json_lines
from ._kaldi import find_vector_file, read_ark, read_scp
from ._matlab import read_mat
from ._numpy import read_npy_folder, read_numpy
from ._safetensors import read_safetensors
from ._table import Table

Source = Text | Table | Arrays


def _read_parquet(path: Path, stream: BinaryIO | None = None) -> Table:
    if not (stream or any(path.rglob("*.parquet"))):
        cause = "has no .npy, .parquet, .scp or .ark file; for pictures, use pvcore extract"
        raise FileError(path, cause)
    import_extra(path, "pyarrow", "parquet")
    from ._parquet import read_parquet

    return read_parquet(path, stream)


# By the end of a file's name. Any other file is delimited text.
_READERS: dict[tuple[str, ...], Callable[[Path, BinaryIO], Source]] = {
    (".npy", ".npz"): read_numpy,
    (".mat",): read_mat,
    (".h5", ".hdf5", ".hdf"): read_hdf5,
    (".safetensors",): read_safetensors,
    (".parquet", ".pq"): _read_parquet,
    (".json",): read_json,
    (".jsonl", ".ndjson"): read_json_lines,
    (".ark",): read_ark,
    (".scp",): read_scp,
}

_PVCORE_MAGIC = b"\x89PVCORE\n"
_SAVE = "and save the vectors with numpy.savez"
# What else users hand in, known by its name or else by its first bytes; and the way on.
_OTHER_FORMATS = (
    (".pvc", _PVCORE_MAGIC, "a pvcore model or gallery, not a file of samples"),
    (".xlsx .xlsm .xls .ods .numbers", b"\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV UTF-8"),
    (".pkl .pickle .joblib", rb"\x80[\x02-\x05]", f"a pickle; if you trust it, load it {_SAVE}"),
    (".pt .pth .ckpt", None, f"a PyTorch pickle; if you trust it, use torch.load {_SAVE}"),
    (".feather .arrow", b"ARROW1|FEA1", "an Arrow file; save it as Parquet"),
    (".db .sqlite .sqlite3", b"SQLite format", "an SQLite database; export its table as CSV"),
    (".faiss", b"IxF[2I]", f"a faiss index; call reconstruct_n {_SAVE}"),
    (".fvecs .bvecs .ivecs", None, f"a TEXMEX vector file; use numpy.fromfile {_SAVE}"),
    (".rds .rdata .rda", None, "an R data file; save it with write.csv"),
    (".xml .yaml .yml", rb"<\?xml|%YAML", "XML or YAML; save the vectors as JSON or CSV"),
    (".zip", b"PK\x03\x04", "an archive; unpack it, or if it is NumPy's, end its name in .npz"),
    (".tar .tgz .bz2 .xz .zst .7z", b"BZh.1AY|\xfd7zXZ|\\(\xb5/\xfd", "an archive; unpack it"),
    (".jpg .jpeg .png .bmp", b"\xff\xd8\xff|\x89PNG", "a picture; pvcore extract describes those"),
    (".wav .flac .mp3", b"RIFF....WAVE|fLaC", "a recording; pvcore needs embeddings of those"),
    ("", b"\x1f\x8b", "compressed with gzip; end its name in .gz, as in vectors.csv.gz"),
    ("", b"\x93NUMPY", "a NumPy array; end its name in .npy"),
    ("", b"MATLAB \\d\\.\\d MAT", "a MATLAB file; end its name in .mat"),
    ("", b"\x89HDF", "an HDF5 file; end its name in .h5"),
    ("", b"PAR1\x15", "a Parquet file; end its name in .parquet"),
    ("", b'....\0\0\0\0{"', "a safetensors file; end its name in .safetensors"),
    ("", rb'\s*(\[\s*)?\{\s*"|\[\s*\[[^\]]*\]\s*,\s*\[', "JSON; end its name in .json or .jsonl"),
    ("", b"\\S+ \0B", "a Kaldi archive; end its name in .ark"),
)
_KALDI_SPECIFIER = re.compile(r"(?:\w+,)*(ark|scp)(?:,\w+)*:(.+)")
_KALDI_RECORD = re.compile(rb"\s*\S+\s+(\0B|\[)")


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """The content of a file or a folder. Arrays can be loaded until the block ends."""
    if specifier := not path.exists() and _KALDI_SPECIFIER.fullmatch(str(path)):
        path = Path(specifier[2])
    if path.is_dir():
        with reading(path, "a folder"):
            found = find_vector_file(path) or read_npy_folder(path) or _read_parquet(path)
        if not isinstance(found, Path):
            yield found
            return
        path = found
    is_gzip = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if is_gzip else path).suffix.lower()
    with ExitStack() as stack:
        with reading(path, f"a {suffix or 'text'} file"):
            stream = stack.enter_context(path.open("rb"))
            if is_gzip:
                stream = io.BufferedReader(_unpack(path, stream))
            if specifier:  # To Kaldi, a table of text such as utt2spk is an archive too.
                is_text = specifier[1] == "ark" and not _KALDI_RECORD.match(stream.peek())
                suffix = "" if is_text else f".{specifier[1]}"
            read = next((read for ends, read in _READERS.items() if suffix in ends), None)
            if read is None:
                _refuse_other_formats(path, suffix, stream.peek())
            source = (read or read_text)(path, stream)
        yield source


def is_pvcore_file(path: PathName) -> bool:
    """Whether it starts as the files that `pvcore.load` reads do, or its name ends in .pvc."""
    if (is_named := Path(path).suffix.lower() == ".pvc") or not Path(path).is_file():
        return is_named
    with open(path, "rb") as stream:
        return stream.read(len(_PVCORE_MAGIC)) == _PVCORE_MAGIC


def read_arrays(path: PathName, names: Iterable[str]) -> dict[str, NDArray[Any]]:
    """Those of these arrays that the file has, in any letter case. A table has none."""
    with open_source(Path(path)) as source:
        if not isinstance(source, Arrays):
            return {}
        return {name: source.get(name) for name in names if source.has(name)}


def _unpack(path: Path, stream: BinaryIO) -> io.BytesIO:
    unpacked, allowance = io.BytesIO(), Allowance(path)
    with reading(path, "gzip"), gzip.open(stream) as packed:
        while block := packed.read(1 << 20):
            unpacked.write(block)
            n_rows, n_cells = (sum(map(block.count, marks)) for marks in (b"\n[{", b",;| \t"))
            allowance.use(len(block) + ROW_BYTES * n_rows + 8 * n_cells)
    unpacked.seek(0)
    return unpacked


def _refuse_other_formats(path: Path, suffix: str, start: bytes) -> None:
    named = [what for suffixes, _, what in _OTHER_FORMATS if suffix in suffixes.split()]
    signed = [what for _, magic, what in _OTHER_FORMATS if magic and re.match(magic, start, re.S)]
    for what in named or signed:
        raise FileError(path, f"is {what}")
