"""A benchmark, from a feature file or a folder of pictures."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from .. import Pairs
from ..data import PairData, SampleData
from ._benchmark import Benchmark, as_table, per_row
from ._embeddings import LOADERS
from ._picture_folders import holds_pictures, load_pictures
from ._types import Floats

_SIFT_LENGTH = 128


def load(
    name: str, path: Path, *, fisher: bool = False, n_jobs: int | None = None, verbose: bool = False
) -> Benchmark:
    """`path` is NAME.npz, a folder that holds it, or the data set's own folder of pictures.

    A file of embeddings may also lie in that folder's `embeddings`, which then comes first.
    """
    base = name.rpartition("/")[2]
    path = next((file for n in (name, base) if (file := path / f"{n}.npz").is_file()), path)
    if not path.is_dir():
        arrays = _read(path)
    elif name == base and holds_pictures(name, path):
        arrays = load_pictures(name, path, fisher=fisher, n_jobs=n_jobs, verbose=verbose)
    else:
        raise ValueError(f"{path} holds neither {name}.npz nor the pictures of {name}")
    try:
        if name in LOADERS:
            return LOADERS[name](arrays)
        return _faces(arrays) if name == "lfw" else _pedestrians(arrays, base == "viper")
    except KeyError as error:
        raise ValueError(f"{path} lacks the array {error}, which {name} needs") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def with_teacher(benchmark: Benchmark, name: str, path: Path) -> Benchmark:
    """A network's embeddings of the same pictures become the privileged features."""
    file = (path if path.is_dir() else path.parent) / "embeddings" / f"{name}.npz"
    teacher, n_samples = _read(file).get("features"), len(benchmark.data.samples)
    if teacher is None or len(teacher) != n_samples:
        raise ValueError(f"{file} must have features with a row for each of {n_samples} samples")
    return replace(
        benchmark, data=replace(benchmark.data, privileged=as_table(teacher, "features"))
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            return dict(np.lib.npyio.NpzFile(stream))
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror or error}") from None
    except (BadZipFile, ValueError, EOFError) as error:
        raise ValueError(f"{path} is not an .npz file of plain arrays: {error}") from None


def _pedestrians(arrays: Mapping[str, Any], two_cameras: bool) -> Benchmark:
    identity = arrays["identity"]
    table = as_table(arrays["features"], "features")
    cameras = per_row(arrays["camera"], "camera", len(table)) if two_cameras else None
    if cameras is not None and len(np.unique(cameras)) != 2:
        raise ValueError(f"camera must have two values, not {len(np.unique(cameras))}")
    y = per_row(identity, "identity", len(table))
    data = SampleData(table, y, cameras=cameras, privileged=_attributes(arrays, len(table)))
    return Benchmark(data, arrays.get("test_identities"), blocks=arrays.get("blocks"))


def _faces(arrays: Mapping[str, Any]) -> Benchmark:
    index = arrays["pairs"]
    features = arrays["features"] if "features" in arrays else _root_sift(arrays["sift"])
    table = as_table(features, "features")
    index = Pairs(table, index).index
    labels = per_row(arrays["label"], "label", len(index))
    if set(np.unique(labels).tolist()) not in ({0, 1}, {-1, 1}):
        raise ValueError("label must have two values: 0 or -1 for different, and 1 for same")
    same = labels == 1
    data = PairData(table, same, index, privileged=_attributes(arrays, len(table)))
    folds = per_row(arrays["fold"], "fold", len(index))
    return Benchmark(data, folds=folds, blocks=arrays.get("blocks"), learned=arrays.get("learned"))


def _root_sift(sift: NDArray[Any]) -> Floats:
    """Square roots, with each descriptor scaled to unit length."""
    if sift.ndim != 2 or sift.shape[1] % _SIFT_LENGTH:
        raise ValueError(f"sift must have rows of {_SIFT_LENGTH}-value blocks, not {sift.shape}")
    roots = np.sqrt(sift, dtype=np.float32).reshape(-1, _SIFT_LENGTH)
    return np.asarray(normalize(roots, copy=False)).reshape(sift.shape)


def _attributes(arrays: Mapping[str, Any], n_samples: int) -> Floats | None:
    if "attributes" not in arrays:
        return None
    attributes = as_table(arrays["attributes"], "attributes")
    if len(attributes) != n_samples:
        raise ValueError(f"attributes has {len(attributes)} rows for {n_samples} samples")
    if "has_attributes" not in arrays:
        return attributes
    known = per_row(arrays["has_attributes"], "has_attributes", n_samples)
    return np.where(known[:, None], attributes, np.nan)
