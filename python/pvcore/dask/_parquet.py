"""A folder of Parquet parts as Dask arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import getitem
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np

from .._data.cluster.tasks import CHUNK_BYTES
from ..files._errors import PathName
from ..files._pieces import Piece, find_layout


@dataclass(frozen=True, eq=False)
class Parts:
    """What a folder of Parquet parts holds. Nothing is read until it is computed.

    Attributes
    ----------
    features : Dask array of shape (n, d)
        It brings the names of its columns, if it has any, to the model that is fitted on it.
    identities, cameras : Dask arrays of n str, or None
    notes : tuple of str
        What was set aside or decided in reading, for the user to see.
    """

    __module__ = "pvcore.dask"

    features: Any
    identities: Any
    cameras: Any
    notes: tuple[str, ...]

    def select(self, mask: Any) -> "Parts":
        """The rows where a mask is true. Only the mask is computed.

        Parameters
        ----------
        mask : Dask array of n bool

        Returns
        -------
        Parts
        """
        mask = mask.rechunk(self.features.chunks[:1])
        counts = mask.map_blocks(np.sum, keepdims=True, chunks=(1,), dtype=int).compute().tolist()

        def selected(array: Any) -> Any:
            if array is None:
                return None
            axes = "ij"[: array.ndim]
            resized = {"adjust_chunks": {"i": tuple(counts)}, "meta": array[:0]}
            return da.blockwise(getitem, axes, array, axes, mask, "i", **resized)

        features = selected(self.features)
        features.columns = self.features.columns
        labels = {"identities": selected(self.identities), "cameras": selected(self.cameras)}
        return replace(self, features=features, **labels)


def read_parquet(
    path: PathName,
    *,
    identity: str | None = None,
    camera: str | None = None,
    array: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> Parts:
    """Open a folder of Parquet parts, or one file, which every worker must see at that path.

    Parameters
    ----------
    path : path
    identity, camera, array, ignore, keep
        As for `pvcore.files.read_samples`. The first rows decide which columns are features.

    Returns
    -------
    Parts
    """
    layout = find_layout(Path(path).absolute(), identity, camera, array, ignore, keep)
    pieces = layout.pieces(CHUNK_BYTES)
    sizes = tuple(piece.count for piece in pieces)

    def lazily(read: Callable[[Piece], Any], dtype: Any, *width: int) -> Any:
        name = f"read-parquet-{uuid4().hex}"
        graph = {(name, at, *[0] * len(width)): (read, piece) for at, piece in enumerate(pieces)}
        return da.Array(graph, name, (sizes, *zip(width, strict=True)), dtype)

    def labels(name: str | None) -> Any:
        return None if name is None else lazily(partial(Piece.labels, name=name), object)

    read = partial(Piece.features, widths=layout.widths, dtype=layout.dtype)
    features = lazily(read, layout.dtype, layout.width)
    features.columns = layout.columns
    return Parts(features, labels(layout.identity), labels(camera), tuple(layout.notes))
