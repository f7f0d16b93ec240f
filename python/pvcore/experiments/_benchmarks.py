"""VIPeR, iLIDS, CAVIAR4REID and LFW, from a feature file or a folder of pictures."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils import check_array

from .. import Pairs
from ..data import LabelledData, PairData, SampleData
from ..model_selection import IdentityShuffleSplit, PredefinedFoldSplit, PredefinedIdentitySplit
from ._picture_folders import holds_pictures, load_pictures
from ._types import Floats, Split

_SIFT_LENGTH = 128


@dataclass(frozen=True)
class Benchmark:
    data: LabelledData
    test_identities: NDArray[Any] | None = None
    folds: NDArray[Any] | None = None
    blocks: Mapping[str, slice] | None = None  # The columns of each descriptor of the pictures.

    def splits(self, n_train_folds: int | None = None) -> list[Split]:
        splitter: Any
        if self.folds is not None:
            splitter = PredefinedFoldSplit(self.folds, n_train_folds=n_train_folds)
        elif self.test_identities is not None:
            splitter = PredefinedIdentitySplit(self.test_identities)
        else:
            splitter = IdentityShuffleSplit(random_state=0)
        return list(splitter.split(self.data.X, self.data.y))


def load(name: str, path: Path, *, n_jobs: int | None = None, verbose: bool = False) -> Benchmark:
    """`path` is NAME.npz, a folder that holds it, or the data set's own folder of pictures."""
    if (path / f"{name}.npz").is_file():
        path = path / f"{name}.npz"
    if not path.is_dir():
        arrays = _read(path)
    elif holds_pictures(name, path):
        arrays = load_pictures(name, path, n_jobs=n_jobs, verbose=verbose)
    else:
        raise ValueError(f"{path} holds neither {name}.npz nor the pictures of {name}")
    try:
        return _faces(arrays) if name == "lfw" else _pedestrians(arrays, name == "viper")
    except KeyError as error:
        raise ValueError(f"{path} lacks the array {error}, which {name} needs") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            return dict(np.lib.npyio.NpzFile(stream))
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror or error}") from None
    except (BadZipFile, ValueError, EOFError) as error:
        raise ValueError(f"{path} is not an .npz file of plain arrays: {error}") from None


def as_table(values: Any, name: str) -> Floats:
    return np.asarray(check_array(values, dtype=[np.float32, np.float64], input_name=name))


def per_row(values: Any, name: str, n_rows: int) -> NDArray[Any]:
    if np.shape(values) != (n_rows,):
        raise ValueError(f"{name} must have {n_rows} entries, not the shape {np.shape(values)}")
    return np.asarray(values)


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
    return Benchmark(data, folds=folds, blocks=arrays.get("blocks"))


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
