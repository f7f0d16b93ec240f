"""The benchmarks' own folders of pictures, described and labelled as their feature files are."""

import re
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..files import Samples, read_pairs
from ._benchmark import in_second_half

PEDESTRIAN_DESCRIPTORS = ("lomo", "gog")
FACE_DESCRIPTORS = ("point-sift", "face-lbp")
_MIXTURE_PICTURES = 300  # Their million descriptors are far more than the mixture takes.

# A picture that only that layout has, and the layout in words.
_LAYOUTS = {
    "viper": ("cam_a/[0-9]*_*.*", "cam_a/000_45.bmp and cam_b/000_45.bmp"),
    "ilids": ("[0-9]*[0-9].*", "0001_001.jpg, for picture 1 of person 1"),
    "caviar4reid": ("[0-9]*[0-9].*", "0001_001.jpg, for picture 1 of person 1"),
    "lfw": ("*/*_0001.*", "Abel_Pacheco/Abel_Pacheco_0001.jpg, and pairs.txt"),
}
# 000_45.bmp and 0001_001.jpg; or 0001001.jpg, as in the first releases of iLIDS and CAVIAR4REID.
_PERSON = re.compile(r"\d+(?=_)|\d{4}(?=\d{3}\.)")


def holds_pictures(name: str, folder: str | PathLike[str]) -> bool:
    return _root(name, Path(folder)) is not None


def load_pictures(
    name: str,
    folder: str | PathLike[str],
    *,
    fisher: bool = False,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> dict[str, Any]:
    """The arrays of the data set's feature file, and `blocks`: each descriptor's columns."""
    root = _root(name, Path(folder))
    if root is None:
        raise ValueError(f"{folder}: has no pictures of {name}, such as {_LAYOUTS[name][1]}")
    from ..images import extract, find_pictures  # OpenCV is optional.

    names = find_pictures(root)
    is_faces = name == "lfw"
    labels = _face_pairs(root, names) if is_faces else _pedestrians(root, names, name == "viper")
    paths = [root / image for image in labels["image"]]
    describe = partial(extract, paths, mirror=is_faces, n_jobs=n_jobs, verbose=verbose)
    found = describe(FACE_DESCRIPTORS if is_faces else PEDESTRIAN_DESCRIPTORS)
    arrays = labels | {"features": found.averaged(), "blocks": found.blocks}
    if is_faces and fisher:
        second = in_second_half(labels["fold"])
        mixtures = [_mixture(paths, labels["pairs"], others) for others in (second, ~second)]
        arrays["learned"] = np.stack([describe(mixture).averaged() for mixture in mixtures])
    elif (splits := root / "test_identities.npy").is_file():
        arrays["test_identities"] = np.load(splits)
    return arrays


def _root(name: str, folder: Path) -> Path | None:
    """The folder itself, or the one in it that unpacking the data set's archive makes."""
    inner = [path for path in sorted(folder.glob("*/")) if path.name.lower().startswith(name)]
    return next((path for path in (*inner, folder) if any(path.glob(_LAYOUTS[name][0]))), None)


def _pedestrians(root: Path, names: list[str], has_cameras: bool) -> dict[str, Any]:
    people, cameras = [], []
    for name in names:
        camera, _, file = name.rpartition("/")
        person = _PERSON.match(file)
        if person is None or camera not in (("cam_a", "cam_b") if has_cameras else ("",)):
            raise ValueError(f"{root / name}: is not named as this data set's pictures are")
        people.append(int(person[0]))
        cameras.append(int(camera == "cam_b"))
    labels = {"image": np.array(names), "identity": np.array(people)}
    return labels | {"camera": np.array(cameras)} if has_cameras else labels


def _face_pairs(root: Path, names: list[str]) -> dict[str, Any]:
    places = (root / "pairs.txt", root.resolve().parent / "pairs.txt")
    path = next((path for path in places if path.is_file()), None)
    if path is None:
        raise ValueError(f"{root}: LFW's pairs.txt must be in this folder or beside it")
    pairs = read_pairs(path, Samples(np.empty((len(names), 0)), names=np.array(names)))
    if pairs.folds is None:
        raise ValueError(f"{path}: has no folds; the protocol needs LFW's own pairs.txt")
    used, index = np.unique(pairs.index, return_inverse=True)
    index = index.reshape(-1, 2)
    return dict(image=np.array(names)[used], pairs=index, label=pairs.labels, fold=pairs.folds)


def _mixture(paths: list[Path], pairs: Any, allowed: Any) -> Any:
    """Fisher vectors fitted on pictures that only the allowed pairs use."""
    from ..images import FisherVectors, read_picture

    rows = np.random.default_rng(0).permutation(np.setdiff1d(pairs[allowed], pairs[~allowed]))
    return FisherVectors().fit(read_picture(paths[row]) for row in rows[:_MIXTURE_PICTURES])
