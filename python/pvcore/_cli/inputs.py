"""Models, samples and pairs, read as the shared options say."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import Gallery, Pairs, as_model, load
from .._model.model import Model
from ..files import FileError, Samples, read_pairs, read_samples
from .output import say


@dataclass(frozen=True)
class Frame:
    """Features with their names, which a fitted model keeps as it would a data frame's."""

    features: NDArray[Any]
    columns: tuple[str, ...] | None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.features, dtype) if copy else np.asarray(self.features, dtype)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in the library's errors, which know only arrays."""
    try:
        yield
    except ValueError as error:
        if str(path) in str(error):
            raise
        raise FileError(path, str(error)) from error


def load_model(path: Path) -> Model:
    with blaming(path):
        stored = load(path)
    if isinstance(stored, Gallery):
        raise FileError(path, "holds a gallery, not a model")
    return as_model(stored)


def load_samples(
    args: Namespace, path: Path, model: Model | None = None, *, labelled: bool = True
) -> Samples:
    """Samples with the model's columns, if there is one. The label options apply if `labelled`."""
    given = vars(args) if labelled else {}
    columns = (model._model.columns or None) if model else None
    samples = read_samples(
        path,
        identity=given.get("identity"),
        camera=given.get("camera"),
        identity_file=given.get("identity_file"),
        name=args.name,
        columns=columns,
        ignore=args.ignore,
        keep=args.keep,
        decimal=args.decimal,
        array=args.array,
    )
    for note in samples.notes:
        say(f"note: {path}: {note}")
    width = samples.features.shape[1]
    if model and width != model._model.n_features:
        raise FileError(path, f"has {width} features; the model needs {model._model.n_features}")
    if model and samples.columns and not columns:
        say(f"note: {path}: the model has no column names, so columns are matched by position")
    return samples


def identities_of(samples: Samples, path: Path) -> NDArray[np.str_]:
    if samples.identities is None:
        raise FileError(path, "has no identities; give --identity COLUMN or --identity-file FILE")
    return samples.identities


def cameras_of(args: Namespace, samples: Samples, path: Path) -> NDArray[np.str_] | None:
    """Cameras change which pairs count, so they are used only when asked for."""
    if args.camera is None and samples.cameras is not None:
        say(f"note: {path}: its cameras are not used without --camera camera")
    return None if args.camera is None else samples.cameras


def labelled_data(args: Namespace, samples: Samples) -> tuple[Any, NDArray[Any], Any]:
    """X, y and cameras in either of the library's two forms."""
    frame = Frame(samples.features, samples.columns)
    if args.pairs is None:
        identities = identities_of(samples, args.samples)
        return frame, identities, cameras_of(args, samples, args.samples)
    if args.camera is not None:
        raise ValueError("--camera goes with identities, not with --pairs")
    pairs = read_pairs(args.pairs, samples, by=args.by)
    index, labels = pairs.index, pairs.labels
    if labels is None:
        raise FileError(args.pairs, "has no labels to say which pairs show the same person")
    return Pairs(frame, index), labels, None


def names_of(samples: Samples) -> list[Any]:
    """What the output calls each sample: its name, or else its number from 0."""
    return list(range(len(samples))) if samples.names is None else list(samples.names.tolist())
