"""Models, galleries, samples and pairs, read as the shared options say."""

import unicodedata
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import Cosine, Gallery, Model, Pairs, load, open_gallery
from ..files import FileError, PairList, Samples, read_pairs, read_samples
from .output import note, samples_called, showing_warnings, taking_turns, warn
from .places import Database, Place

_LABEL_OPTIONS = ("identity", "identity_file", "identity_from")
_USUAL_JUNK = "-1"  # As in Market-1501 and the data sets that follow it.
_FEWEST_BLANK_FEATURES = 4  # Among fewer, the library too takes zero for a value like any other.


@contextmanager
def blaming(path: Place, samples: Samples | None = None) -> Iterator[None]:
    """Name the file, and its samples, in the library's messages, which know only arrays."""
    try:
        with showing_warnings(path, () if samples is None else names_of(samples)):
            yield
    except ValueError as error:
        if isinstance(error, FileError) or str(path) in str(error):
            raise
        raise FileError(str(path), str(error)) from error


def load_file(path: Place) -> Model | Gallery:
    if isinstance(path, Database):
        return open_gallery(path.url)
    with blaming(path):
        stored: Model | Gallery = load(path)
    return stored


def load_gallery(path: Place) -> Gallery:
    stored = load_file(path)
    if not isinstance(stored, Gallery):
        raise FileError(str(path), "holds a model, not a gallery; pvcore enrol makes one")
    return stored


@contextmanager
def changing(args: Namespace, place: Place) -> Iterator[Gallery]:
    """The gallery there, whose changes are stored by the end."""
    with taking_turns(args, place):
        yield (gallery := load_gallery(place))
        if isinstance(place, Path):
            gallery.save(place)


def model_of(stored: Model | Gallery) -> Model:
    return stored.model if isinstance(stored, Gallery) else stored


def means_cosine(path: Path) -> bool:
    return str(path) == "cosine" and not path.is_file()


def raw_cosine(samples: Samples) -> Model:
    return Cosine(centre=False).fit(samples)


def load_with_samples(
    args: Namespace, model_path: Path, path: Path, side: str | None = None
) -> tuple[Model | Gallery, Samples]:
    """What `model_path` holds, or the raw cosine if it is that word; and samples for it."""
    if means_cosine(model_path):
        samples = load_samples(args, path, side=side)
        with blaming(path):
            return raw_cosine(samples), samples
    stored = load_file(model_path)
    return stored, load_samples(args, path, model_of(stored), side=side)


def load_model_with_samples(
    args: Namespace, model_path: Path, path: Path, side: str | None = None
) -> tuple[Model, Samples]:
    stored, samples = load_with_samples(args, model_path, path, side)
    return only_a_model(model_path, stored), samples


def only_a_model(path: Path, stored: Model | Gallery) -> Model:
    if isinstance(stored, Gallery):
        raise FileError(path, "holds a gallery, not a model")
    return stored


def load_samples(
    args: Namespace,
    path: Path,
    model: Model | None = None,
    *,
    side: str | None = None,
    without: Iterable[str] = (),
) -> Samples:
    """Samples with the model's columns, if there is one.

    An option such as --gallery-array replaces --array on its `side`. The options named in
    `without` belong to the command's other file.
    """
    shared = vars(args) | dict.fromkeys(without)

    def option(name: str) -> Any:
        return shared.get(f"{side}_{name}") or shared.get(name)

    columns = getattr(model, "feature_names_in_", None)
    named = (*_LABEL_OPTIONS, "camera", "camera_from", "name", "group", "array", "decimal")
    samples = read_samples(
        path,
        columns=columns,
        n_features=model.n_features_in_ if model else None,
        ignore=args.ignore,
        keep=args.keep,
        **{name: option(name) for name in named},
    )
    note(path, *samples.notes)
    if model and samples.columns and columns is None:
        note(path, "the model has no column names, so columns are matched by position")
    # Cameras change which pairs count, so they are used only when asked for.
    if samples.cameras is not None and not (option("camera") or option("camera_from")):
        if "camera" in shared:
            note(path, "its cameras are not used without --camera camera")
        samples = replace(samples, cameras=None)
    if shared.get("junk") is not None:
        samples = _without_junk(args, path, samples)
    blank = np.flatnonzero(~samples.features.any(axis=1))
    if len(blank) and samples.features.shape[1] >= _FEWEST_BLANK_FEATURES:
        which = samples_called((blank if samples.names is None else samples.names[blank]).tolist())
        cause = "as from an extractor that failed; zeros match nobody"
        warn(path, f"has all zeros in {which}, {cause}")
    return samples


def load_unlabelled(
    args: Namespace, path: Path, model: Model, side: str, shared: Iterable[str] = ()
) -> Samples:
    """The second file of a command whose identity options, but those `shared`, are the first's."""
    others = {*_LABEL_OPTIONS, "junk"}.difference(shared)
    return load_samples(args, path, model, side=side, without=others)


def junk_among(args: Namespace, people: set[str]) -> set[str]:
    junk = set(map(as_read, args.junk))
    # Among other negative numbers it is a person, and beside 1 alone it may label pairs.
    if len(people) > 2 and {person for person in people if person[0] == "-"} == {_USUAL_JUNK}:
        junk.add(_USUAL_JUNK)
    return junk & people


def _without_junk(args: Namespace, path: Path, samples: Samples) -> Samples:
    if vars(args).get("pairs"):
        if args.junk:
            raise ValueError("--junk goes with identities, not with --pairs")
        return samples
    if samples.identities is None:
        return samples
    junk = junk_among(args, set(samples.identities.tolist()))
    is_junk = np.isin(samples.identities, list(junk))
    if is_junk.all():
        raise FileError(path, "holds nothing but junk")
    if not is_junk.any():
        return samples
    note(path, f"{is_junk.sum()} samples of junk ({', '.join(sorted(junk))}) are left out")
    return replace(samples, names=np.array(names_of(samples))).select(~is_junk)


def identities_of(
    samples: Samples, path: Path, side: str | None = None, more: str = ""
) -> NDArray[np.str_]:
    """`more` is another way that the command has to get them."""
    if samples.identities is None:
        prefix = f"--{side}-" if side else "--"
        has_folders = samples.names is not None and all("/" in str(name) for name in samples.names)
        rule = "--identity-from folder" if has_folders else "--identity-from RULE"
        fix = f"give {prefix}identity COLUMN, {prefix}identity-file FILE or {rule}{more}"
        raise FileError(path, f"has no identities; {fix}")
    return samples.identities


def as_read(name: str) -> str:
    """A name as the readers spell it: some systems write ë as two characters."""
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").strip()


def as_labels_of(gallery: Gallery, texts: Iterable[str]) -> list[Any]:
    """A gallery that Python made may have integers for labels, or spell a name its own way."""
    if gallery.label_type is str or (gallery.label_type is None and not len(gallery)):
        people = gallery.people.tolist()
        known = {as_read(person): person for person in people} | {p: p for p in people}
        return [known.get(text) or known.get(as_read(text), as_read(text)) for text in texts]
    labels = []
    for text in map(as_read, texts):
        if not text.removeprefix("-").isdecimal() or str(int(text)) != text:
            raise ValueError(f"the gallery's labels are integers, and {text!r} is not one")
        labels.append(int(text))
    return labels


def load_pairs(args: Namespace, samples: Samples, against: Samples | None = None) -> PairList:
    if samples.cameras is not None:
        raise ValueError("--camera goes with identities, not with --pairs")
    listed = read_pairs(args.pairs, samples, None if against is samples else against, by=args.by)
    note(args.pairs, *listed.notes)
    return listed


def labels_of(args: Namespace, listed: PairList) -> NDArray[np.bool_]:
    if listed.labels is None:
        raise FileError(args.pairs, "has no labels to say which pairs show the same person")
    return listed.labels


def labelled_data(args: Namespace, samples: Samples) -> tuple[Any, NDArray[Any], Any]:
    """X, y and cameras in either of the library's two forms."""
    if args.pairs is None:
        return samples, identities_of(samples, args.samples), samples.cameras
    listed = load_pairs(args, samples)
    if listed.people is not None:
        raise FileError(args.pairs, "lists people, not samples; leave it out to use the identities")
    return Pairs(samples, listed.index), labels_of(args, listed), None


def names_of(samples: Samples) -> list[Any]:
    """What the output calls each sample: its name, or else its number from 0."""
    return list(range(len(samples))) if samples.names is None else list(samples.names.tolist())


def vector_ids(*sets: Samples) -> list[NDArray[np.intp]]:
    """A number for each sample, which only its copies share, in any of the sets."""
    seen: dict[bytes, int] = {}
    # Single precision, since one file may have been saved in it and the other not.
    with np.errstate(over="ignore"):
        tables = [samples.features.astype(np.float32, copy=False) for samples in sets]
    return [np.array([seen.setdefault(x.tobytes(), len(seen)) for x in X]) for X in tables]
