"""CSV, JSON and feature files, each put in place only once it is complete."""

import csv
import json
import math
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from .errors import file_error
from .names import guard
from .samples import STORED_AS, Samples
from .table import import_pyarrow

Destination = str | os.PathLike[str] | TextIO


def write_csv(
    destination: Destination, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write to a path or an open stream. Strings stay text in a spreadsheet; None is empty."""
    # Without a byte-order mark, Excel reads Zoë as ZoÃ«.
    with _text_stream(destination, "utf-8-sig") as stream:
        # Quoting all text keeps `a;=b` in one cell where the list separator is a semicolon.
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(map(guard, header))
        for row in rows:
            writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in row])


def write_json(destination: Destination, value: object) -> None:
    """Write to a path or an open stream. NaN and infinities, which JSON lacks, become null."""
    text = json.dumps(_plain(value), indent=2, allow_nan=False)
    with _text_stream(destination, "utf-8") as stream:
        stream.write(text + "\n")


def check_feature_path(path: str | os.PathLike[str]) -> None:
    """Raise now what `write_features` would raise after a long extraction."""
    path = Path(path)
    if path.suffix.lower() not in (".npz", ".csv", ".parquet"):
        raise file_error(path, "a feature file's name must end in .npz, .csv or .parquet")
    if not path.parent.is_dir():
        raise file_error(path, "cannot be written: its folder does not exist")
    if path.suffix.lower() == ".parquet":
        import_pyarrow(path)


def write_features(path: str | os.PathLike[str], samples: Samples) -> None:
    """Write samples as .npz, .csv or .parquet, for `read_samples` to read back."""
    path = Path(path)
    check_feature_path(path)
    labels = {
        name: np.asarray(texts, dtype=np.str_)
        for field, name in STORED_AS.items()
        if (texts := getattr(samples, field)) is not None
    }
    for name, texts in labels.items():
        if len(texts) != len(samples):
            raise file_error(path, f"got {len(texts)} {name} values for {len(samples)} samples")
    names = samples.columns or [f"f{place}" for place in range(samples.features.shape[1])]
    if path.suffix.lower() == ".csv":
        rows = zip(*labels.values(), samples.features, strict=True)
        write_csv(path, [*labels, *names], ([*row[:-1], *row[-1]] for row in rows))
        return
    with _replacing(path) as draft, draft.open("wb") as stream:
        if path.suffix.lower() == ".parquet":
            arrow, parquet = import_pyarrow(path)
            cells = [*(texts.tolist() for texts in labels.values()), *samples.features.T]
            parquet.write_table(arrow.table(cells, names=[*labels, *names]), stream)
        else:
            if samples.columns is not None:
                labels["columns"] = np.array(samples.columns)
            np.savez(stream, features=samples.features, **labels)  # type: ignore[arg-type]


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


@contextmanager
def _text_stream(destination: Destination, encoding: str) -> Iterator[TextIO]:
    if isinstance(destination, str | os.PathLike):
        with (
            _replacing(Path(destination)) as draft,
            draft.open("w", encoding=encoding, newline="") as stream,
        ):
            yield stream
    else:
        yield destination


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the writing succeeds."""
    try:
        if path.exists() and not path.is_file():  # Such as /dev/stdout, which must not be replaced.
            yield path
            return
        target = path.resolve()  # A link keeps pointing at the file.
        draft = target.with_name(f".pvcore-{uuid.uuid4().hex}.tmp")
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise file_error(path, f"cannot be written: {cause}") from error
