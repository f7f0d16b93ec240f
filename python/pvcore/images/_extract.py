"""Describing many picture files in parallel."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from tqdm import tqdm

from ._arrays import Array
from ._descriptors import describe
from ._fisher import FisherVectors
from ._pictures import find_pictures, read_picture

PathLike = str | os.PathLike[str]
Descriptor = str | FisherVectors

_MOST_FAILURES_NAMED = 10


@dataclass(frozen=True, eq=False)
class PictureFeatures:
    """The features of a set of pictures, one row each.

    Attributes
    ----------
    names : list of str
        The pictures' paths, with forward slashes.
    features : float32 array of shape (n_pictures, n_features)
        The descriptors side by side.
    blocks : dict of str to slice
        The columns of each descriptor. Fit a model to each block and fuse their scores.
    mirrored : float32 array of shape (n_pictures, n_features), or None
        The features of the pictures flipped left to right, if they were asked for.
    """

    names: list[str]
    features: NDArray[np.float32]
    blocks: dict[str, slice]
    mirrored: NDArray[np.float32] | None = None

    def averaged(self) -> NDArray[np.float32]:
        """The mean of each picture's features and its mirror's, or `features` without mirrors."""
        if self.mirrored is None:
            return self.features
        total = self.features + self.mirrored
        total /= 2
        return total


def extract(
    pictures: PathLike | Iterable[PathLike],
    descriptor: Descriptor | Sequence[Descriptor] = "lomo",
    *,
    mirror: bool = False,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> PictureFeatures:
    """Describe every picture of a folder, or of a list of files.

    Parameters
    ----------
    pictures : path, or iterable of paths
        A folder is searched recursively, skipping hidden files and other suffixes; its pictures
        are named relative to it and sorted by name. Listed files keep their order and names.
    descriptor : str, FisherVectors or a sequence of them
        One or more of `DESCRIPTORS`. The block of a fitted `FisherVectors` is called "fisher".
    mirror : bool
        Also describe each picture flipped left to right.
    n_jobs : int or None
        Number of processes, as in joblib: None is one and -1 is one for each core.
    verbose : bool
        Show a progress bar on standard error.

    Returns
    -------
    PictureFeatures

    Raises
    ------
    ValueError
        If there are no pictures, or some cannot be read; the message names them.
    """
    descriptors = [descriptor] if isinstance(descriptor, Descriptor) else list(descriptor)
    blocks = _blocks(descriptors)
    names, paths = _names_and_paths(pictures)
    n_features = max(block.stop for block in blocks.values())
    # Filled as results arrive, so that the features are never in memory twice.
    views = np.empty((2 if mirror else 1, len(paths), n_features), np.float32)
    # Absolute paths, because joblib reuses workers that may have started in another directory.
    results = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(_describe_file)(path.absolute(), descriptors, mirror) for path in paths
    )
    failures = []
    for row, result in enumerate(tqdm(results, total=len(paths), unit="pic", disable=not verbose)):
        if isinstance(result, str):
            failures.append(f"{paths[row]} ({result})")
        else:
            views[:, row] = result
    if failures:
        raise ValueError(_failure_message(failures, len(paths)))
    return PictureFeatures(names, views[0], blocks, views[1] if mirror else None)


def _blocks(descriptors: list[Descriptor]) -> dict[str, slice]:
    names = ["fisher" if isinstance(one, FisherVectors) else one for one in descriptors]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"name one or more descriptors, each once; got {names}")
    blocks, start = {}, 0
    for name, descriptor in zip(names, descriptors, strict=True):
        length = len(describe(np.zeros((1, 1), np.uint8), descriptor))
        blocks[name] = slice(start, start + length)
        start += length
    return blocks


def _names_and_paths(pictures: PathLike | Iterable[PathLike]) -> tuple[list[str], list[Path]]:
    if isinstance(pictures, str | os.PathLike):
        folder = Path(pictures)
        if folder.is_file():
            raise ValueError(f"{folder} is a file; give a folder or a list of pictures")
        names = find_pictures(folder)
        if not names:
            raise ValueError(f"no pictures in the folder {folder}")
        return names, [folder / name for name in names]
    paths = [Path(path) for path in pictures]
    if not paths:
        raise ValueError("the list of pictures is empty")
    return [path.as_posix() for path in paths], paths


def _describe_file(path: Path, descriptors: list[Descriptor], mirror: bool) -> Array | str:
    """One row for each view of the picture, or the reason why it cannot be read."""
    try:
        picture = read_picture(path)
    except ValueError as error:
        return str(error)
    views = [picture, picture[:, ::-1]] if mirror else [picture]
    return np.array([np.concatenate([describe(v, one) for one in descriptors]) for v in views])


def _failure_message(failures: list[str], n_pictures: int) -> str:
    named = "; ".join(failures[:_MOST_FAILURES_NAMED])
    n_unnamed = len(failures) - _MOST_FAILURES_NAMED
    rest = f"; and {n_unnamed} more" if n_unnamed > 0 else ""
    return f"cannot read {len(failures)} of {n_pictures} pictures: {named}{rest}"
