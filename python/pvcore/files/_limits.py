"""Sizes past which a file is refused at once, where reading it would take minutes or gigabytes."""

from pathlib import Path

from ._errors import FileError

# Above all our descriptors for faces, or for pedestrians, side by side.
MAX_COLUMNS = 150_000
# Real vectors shrink by a few times when compressed, and sparse ones by a few dozen.
_MAX_EXPANSION = 100
_ALWAYS_UNPACKED = 32 << 20  # Bytes.
# Short rows are padded to the table's width, which must not square the size of the file.
_MAX_PADDING = 10


def check_unpacked_size(path: Path, n_bytes: int, what: str) -> None:
    if n_bytes > max(_ALWAYS_UNPACKED, _MAX_EXPANSION * path.stat().st_size):
        cause = f"{what} would unpack to over {_MAX_EXPANSION} times the size of the file"
        raise FileError(path, f"{cause}; save it without compression")


def check_table_size(path: Path, n_rows: int, width: int, n_cells: int) -> None:
    if width > MAX_COLUMNS:
        raise FileError(path, f"has over {MAX_COLUMNS:,} columns; save such features as .npz")
    if n_rows * width > max(MAX_COLUMNS, _MAX_PADDING * n_cells):
        raise FileError(path, f"has {width:,} columns, but its rows leave nearly all of them out")
