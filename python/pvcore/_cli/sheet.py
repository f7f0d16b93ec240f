"""A picture of each query beside its best matches, or of each group's samples."""

import io
from argparse import Namespace
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from ..files import FileError, Samples
from ..images import find_pictures, read_picture
from .inputs import as_read, blaming
from .matches import Matches
from .output import note

# isort: split
from PIL import Image, ImageDraw, ImageOps  # After pvcore.images, which says how to install it.

_MOST_ROWS, _MOST_IN_A_ROW = 50, 20  # More would make a picture too large to view.
_HEIGHT, _WIDTH_RANGE = 128, (64, 192)  # Of each picture, in pixels, as are the next.
_FRAME, _GAP, _CAPTION = 3, 8, 26
_RIGHT, _WRONG, _UNKNOWN = "#009e73", "#d55e00", "#bbbbbb"  # Distinct to the colour-blind too.


class _Pictures:
    """Finds a sample's picture by its name, which may lack the folders or the extension."""

    def __init__(self, folder: Path, samples: Samples, source: Path) -> None:
        if samples.names is None:
            raise FileError(source, "has no sample names by which to find pictures; give --name")
        self._folder, self._names = folder, samples.names
        self._paths: dict[str, list[str]] = {}
        for found in map(PurePosixPath, find_pictures(folder)):
            for name in {str(found), str(found.with_suffix("")), found.name, found.stem}:
                self._paths.setdefault(as_read(name), []).append(str(found))

    def name(self, row: int) -> str:
        return str(self._names[row]).replace("\\", "/")

    def read(self, row: int) -> Image.Image:
        name = self.name(row)
        paths = self._paths.get(name, [])
        if len(paths) != 1 and name not in paths:
            raise FileError(self._folder, f"has {len(paths) or 'no'} pictures called {name!r}")
        path = self._folder / (name if name in paths else paths[0])
        with blaming(path):
            return Image.fromarray(read_picture(path)[..., ::-1])


def draw_sheet(args: Namespace, queries: Samples, known: Samples, matches: Matches) -> bytes:
    of_queries = _Pictures(args.query_pictures or args.pictures, queries, args.queries)
    of_known = _Pictures(args.pictures, known, args.gallery)
    if len(queries) > _MOST_ROWS:
        note(args.sheet, f"shows the first {_MOST_ROWS} queries")
    if args.k > _MOST_IN_A_ROW:
        note(args.sheet, f"shows the first {_MOST_IN_A_ROW} matches of each query")
    rows = []
    for query in range(min(len(queries), _MOST_ROWS)):
        person = _identity(queries, query)
        tiles = [(of_queries.read(query), f"query\n{person}", "black")]
        for at in np.flatnonzero(matches.queries == query)[:_MOST_IN_A_ROW]:
            other = _identity(known, matches.ids[at])
            colour = _UNKNOWN if not (person and other) else _RIGHT if person == other else _WRONG
            tiles.append(
                (of_known.read(matches.ids[at]), f"{matches.scores[at]:.3g}\n{other}", colour)
            )
        rows.append(tiles)
    return _as_png(rows)


def draw_groups(args: Namespace, samples: Samples, groups: NDArray[np.int64]) -> bytes:
    """A row for each group, the largest first. A long row shows samples from all over its group."""
    pictures = _Pictures(args.pictures, samples, args.samples)
    numbers, sizes = np.unique(groups, return_counts=True)
    if len(numbers) > _MOST_ROWS:
        note(args.sheet, f"shows the largest {_MOST_ROWS} groups")
    if sizes.max() > _MOST_IN_A_ROW:
        note(args.sheet, f"shows up to {_MOST_IN_A_ROW} samples of each group")
    rows = []
    for number in numbers[np.argsort(-sizes, kind="stable")[:_MOST_ROWS]]:
        members = np.flatnonzero(groups == number)
        count = min(len(members), _MOST_IN_A_ROW)
        tiles: list[tuple[Image.Image, str, str]] = []
        for row in members[np.arange(count) * len(members) // count].tolist():
            name = PurePosixPath(pictures.name(row)).stem
            caption, colour = (
                (f"\n{name}", _UNKNOWN) if tiles else (f"group {number}\n{name}", "black")
            )
            tiles.append((pictures.read(row), caption, colour))
        rows.append(tiles)
    return _as_png(rows)


def _as_png(rows: list[list[tuple[Image.Image, str, str]]]) -> bytes:
    content = io.BytesIO()
    _lay_out(rows).save(content, "PNG")
    return content.getvalue()


def _identity(samples: Samples, row: int) -> str:
    return "" if samples.identities is None else str(samples.identities[row])


def _lay_out(rows: list[list[tuple[Image.Image, str, str]]]) -> Image.Image:
    first = rows[0][0][0]
    width = int(np.clip(_HEIGHT * first.width // first.height, *_WIDTH_RANGE))
    tile_size = width + 2 * _FRAME, _HEIGHT + 2 * _FRAME + _CAPTION
    across, down = (length + _GAP for length in tile_size)
    sheet = Image.new(
        "RGB", (max(map(len, rows)) * across + 3 * _GAP, len(rows) * down + _GAP), "white"
    )
    for line, tiles in enumerate(rows):
        for place, (picture, caption, colour) in enumerate(tiles):
            tile = Image.new("RGB", tile_size, "white")  # Its edge cuts off a long caption.
            tile.paste(
                ImageOps.expand(
                    ImageOps.pad(picture, (width, _HEIGHT), color="white"), _FRAME, colour
                )
            )
            ImageDraw.Draw(tile).text((0, _HEIGHT + 2 * _FRAME), caption, "black", spacing=2)
            indent = 3 * _GAP if place else _GAP  # Sets the first apart.
            sheet.paste(tile, (indent + place * across, _GAP + line * down))
    return sheet
