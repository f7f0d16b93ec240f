"""A `Gallery` whose calls go to a store, in place of memory."""

import os
from copy import deepcopy
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import _core
from .._base.imports import imported
from .._base.runtime import running
from .._gallery.gallery import Gallery, gallery_from_core
from .._urls import is_url
from .file import FileStore

if TYPE_CHECKING:
    from .postgres import PostgresStore

Store: TypeAlias = "FileStore | PostgresStore"

_COMPARED_SAMPLES = 8  # Enough to tell two models apart by their scores.


def open_gallery(
    where: str | os.PathLike[str],
    model: Any = None,
    pooling: str | None = None,
    *,
    n_threads: int | None = None,
) -> "StoredGallery":
    """Open a gallery whose changes are stored at once, and seen by others at their next call.

    Parameters
    ----------
    where : path or URL
        A gallery's file, or a PostgreSQL database with pgvector, as in
        ``postgresql://user@host/database``. Add ``?gallery=name`` to keep several in one database.
    model : a fitted model, or a Pipeline or search that ends in one, optional
        Creates the gallery if there is none. If there is one, it must have this model. A `Gallery`
        in its place is copied there, with its people and its calibration.
    pooling : "max", "mean" or "template", optional
        As for `Gallery`. One that exists must have this pooling.
    n_threads : int, optional
        By default the model's.

    Returns
    -------
    StoredGallery

    Examples
    --------
    >>> import pvcore
    >>> model = pvcore.Euclidean().fit([[0, 0], [0, 1], [9, 0], [9, 1]], ["a", "a", "b", "b"])
    >>> pvcore.open_gallery("staff.pvc", model).add([3, 3], "bob")
    array([0])
    >>> "bob" in pvcore.open_gallery("staff.pvc")
    True
    """
    # A traceback may show this frame's variables, so the URL is not left among them.
    places, where = [os.fspath(where)], ""
    store = _store_at(places)
    if isinstance(model, Gallery):
        if not store.create_unless_there(_in_memory(model)):
            raise FileExistsError(f"{store.name}: has a gallery already, so takes no other")
    elif model is not None:
        empty = _in_memory(Gallery(model, pooling=pooling or "max"))
        if not store.create_unless_there(empty) and not _score_alike(store.model(), empty.model()):
            raise ValueError(
                f"{store.name}: exists with another model; leave the model out, or rebuild the "
                "gallery under this one"
            )
    if pooling not in (None, found := store.pooling().name):
        raise ValueError(f"{store.name}: exists with the pooling {found}, which cannot change")
    return StoredGallery(store, n_threads)


def _store_at(places: list[str]) -> Store:
    """Takes the one place out of the list."""
    if not is_url(places[0]):
        return FileStore(places.pop())
    try:
        postgres = imported("pvcore._stores.postgres")
    except ImportError as error:
        places.clear()
        raise ImportError(
            f"a gallery in PostgreSQL needs the extra: pip install 'pvcore[postgres]' ({error})"
        ) from None
    store: PostgresStore = postgres.PostgresStore(postgres.Address.taken_from(places))
    return store


def _in_memory(gallery: Gallery) -> _core.Gallery:
    store: Any = gallery._store  # noqa: SLF001
    core: _core.Gallery = store.whole() if isinstance(gallery, StoredGallery) else store
    return core


def _score_alike(first: _core.Model, second: _core.Model) -> bool:
    if first.n_features != second.n_features or not np.isclose(first.threshold, second.threshold):
        return False
    X = np.random.default_rng(0).normal(size=(_COMPARED_SAMPLES, first.n_features))
    scores = np.empty((2, len(X), len(X)))
    with running(1) as execution:
        for model, out in zip((first, second), scores, strict=True):
            _core.score_matrix(model, X, X, out, execution)
    return np.allclose(scores[0], scores[1])


class StoredGallery(Gallery):
    """A gallery in a file or in PostgreSQL, as `open_gallery` returns it.

    It has the calls and the decisions of `Gallery`. Threads and forked processes may share it. A
    pickle holds its place, without any password, and none of its samples.
    """

    __module__ = "pvcore"

    def __init__(self, store: Store, n_threads: int | None) -> None:
        self._store: Any = store  # It has the methods of the core's gallery.
        self._last: tuple[_core.Gallery, Gallery] | None = None
        self.n_threads = self._settings().n_threads if n_threads is None else n_threads

    def _settings(self) -> Gallery:
        """A gallery in memory with the model that is stored now."""
        core, last = self._store.settings(), self._last
        if last is None or last[0] is not core:
            last = self._last = core, gallery_from_core(core)
        return last[1]

    @property
    def _scorer(self) -> Any:  # type: ignore[override]
        return self._settings()._scorer  # noqa: SLF001

    def rebuild(self, model: Any) -> None:
        """Change the model for all who use this gallery, and keep the people.

        It is `with_model`, in place. Others get answers from the old model until it is done.

        Parameters
        ----------
        model : a fitted model, or a Pipeline or search that ends in one
        """

        def rebuilt(core: _core.Gallery) -> _core.Gallery:
            return _in_memory(gallery_from_core(core, self.n_threads).with_model(model))

        self._store.replace(rebuilt)

    def copy(self) -> Gallery:
        """The gallery as it is now, in memory. Changes to that copy are not stored."""
        return deepcopy(gallery_from_core(_in_memory(self), self.n_threads))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the gallery, as it is now, to a file. No change needs this to be stored.

        Parameters
        ----------
        path : path
        overwrite : bool
            As for `Gallery.save`.
        """
        gallery_from_core(_in_memory(self)).save(path, overwrite=overwrite)

    def close(self) -> None:
        """Let go of the file or the database's connections, until the next call."""
        self._last = None
        self._store.close()

    def __enter__(self) -> "StoredGallery":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Gallery at {self._store.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredGallery, (self._store, self.n_threads)
