"""Tables, JSON, scores and feature files, each put in place only once it is complete."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from .._base.writing import locking, replacing
from ._errors import FileError, PathName, import_extra
from ._features import STORED_AS
from ._names import guard
from ._samples import Samples

Destination = PathName | TextIO


def write_csv(
    destination: Destination, header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """A table in which strings stay text, even in a spreadsheet. None is an empty cell."""
    # Without a byte-order mark, Excel reads Zoë as ZoÃ«.
    with _text_stream(destination, "utf-8-sig") as stream:
        # Quoting all text keeps `a;=b` in one cell where the list separator is a semicolon.
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(map(guard, header))
        for row in rows:
            writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in row])


def write_scores(destination: Destination, trials: Iterable[tuple[object, object, float]]) -> None:
    """A line `first second score` for each trial. A name with a space in it is quoted."""
    with _text_stream(destination, "utf-8") as stream:
        csv.writer(stream, delimiter=" ", lineterminator="\n").writerows(trials)


def write_json(destination: Destination, value: object) -> None:
    """It takes NumPy's values and paths. NaN and infinities, which JSON lacks, become null."""
    text = json.dumps(value, default=lambda x: x.tolist() if hasattr(x, "tolist") else os.fspath(x))
    text = json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2)
    with _text_stream(destination, "utf-8") as stream:
        stream.write(text + "\n")


def check_feature_path(path: PathName) -> None:
    """Refuse a format now, and not after a long extraction."""
    path = Path(path)
    if path.suffix.lower() not in (".npz", ".csv", ".parquet"):
        raise FileError(path, "a feature file's name must end in .npz, .csv or .parquet")
    if path.suffix.lower() == ".parquet":
        import_extra(path, "pyarrow", "parquet")


def write_features(path: PathName, samples: Samples) -> None:
    """Write samples for `read_samples` to read back.

    Parameters
    ----------
    path : path
        Its name ends in .npz, .csv or .parquet.
    samples : Samples
    """
    path = Path(path)
    check_feature_path(path)
    labels = {
        name: np.asarray(texts, dtype=np.str_)
        for field, name in (STORED_AS | {"groups": "group"}).items()
        if (texts := getattr(samples, field)) is not None
    }
    for name, texts in labels.items():
        if len(texts) != len(samples):
            raise FileError(path, f"got {len(texts)} {name} values for {len(samples)} samples")
    names = samples.columns or [f"f{place}" for place in range(samples.features.shape[1])]
    if path.suffix.lower() == ".csv":
        rows = zip(*labels.values(), samples.features, strict=True)
        write_csv(path, [*labels, *names], ([*row[:-1], *row[-1]] for row in rows))
        return
    with _replacing(path) as stream:
        if path.suffix.lower() == ".parquet":
            from pyarrow import parquet, table

            cells = [*(texts.tolist() for texts in labels.values()), *samples.features.T]
            parquet.write_table(table(cells, names=[*labels, *names]), stream)
        else:
            if samples.columns is not None:
                labels["columns"] = np.array(samples.columns)
            np.savez(stream, features=samples.features, **labels)  # type: ignore[arg-type]


@contextmanager
def locked(path: PathName, on_wait: Callable[[], object] | None = None) -> Iterator[None]:
    """Wait for the sole right to load, change and save a file, among all who use this lock.

    The commands use it, and C++ has it as `FileLock`. It is a hidden, empty file beside `path`
    for as long as it is held, and is released even if the process is killed.

    Parameters
    ----------
    path : path
        The file need not exist yet.
    on_wait : callable, optional
        Called once, if somebody else has the lock.

    Yields
    ------
    None

    Examples
    --------
    >>> import pvcore
    >>> pvcore.Gallery(pvcore.Cosine().fit([[1, 0], [0, 1]]), [[1, 0]], ["bob"]).save("door.pvc")
    >>> with pvcore.files.locked("door.pvc"):
    ...     gallery = pvcore.load("door.pvc")
    ...     gallery.remove("bob")
    ...     gallery.save("door.pvc")
    """
    pending = [] if on_wait is None else [on_wait]
    with locking(path, lambda: pending and pending.pop()()):
        yield


@contextmanager
def _text_stream(destination: Destination, encoding: str) -> Iterator[TextIO]:
    if isinstance(destination, str | os.PathLike):
        with _replacing(destination) as file, io.TextIOWrapper(file, encoding, newline="") as text:
            yield text
    else:
        yield destination


@contextmanager
def _replacing(path: PathName) -> Iterator[BinaryIO]:
    """A stream to write to, which takes the place of `path` only if the writing succeeds."""
    try:
        with replacing(path) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(path, f"cannot be written: {cause}") from error


@contextmanager
def staged(contents: Mapping[Path, bytes]) -> Iterator[None]:
    """Write files now, but put them in place only once all are written and the block has ended."""
    with ExitStack() as stack:
        for path, content in contents.items():
            stream = stack.enter_context(_replacing(path))
            stream.write(content)
            stream.flush()
        yield
