"""A gallery's file as a store: read again when it has changed, and changed under its lock."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from .. import _core
from .._base.runtime import running
from .._base.writing import locking

_CHANGES = frozenset({"add", "remove_ids", "remove_labels", "rename", "calibrate"})


class FileStore:
    """It has the methods of the core's gallery."""

    def __init__(self, path: str) -> None:
        self.name = os.path.abspath(path)
        self._loaded: _core.Gallery | None = None

    def __getattr__(self, method: str) -> Any:
        if method in _CHANGES:
            return partial(self._change, method)
        if method.startswith("_"):
            raise AttributeError(method)
        return getattr(self.whole(), method)

    def __reduce__(self) -> tuple[Any, ...]:
        return FileStore, (self.name,)

    def whole(self) -> _core.Gallery:
        """The gallery as the file has it now. Nobody may change that object."""
        loaded = self._loaded
        if loaded is None or not _core.is_unchanged(self.name, loaded):
            loaded = self._loaded = self._load()
        return loaded

    settings = whole

    def create_unless_there(self, gallery: _core.Gallery) -> bool:
        if os.path.exists(self.name):  # A reader may have no right to the lock.
            return False
        with self._locked():
            if is_new := not os.path.exists(self.name):
                _core.overwrite(gallery, self.name)
        return is_new

    def replace(self, rebuilt: Callable[[_core.Gallery], _core.Gallery]) -> None:
        with self._locked():
            rebuilt(self._load()).save(self.name)

    def close(self) -> None:
        self._loaded = None

    def _change(self, method: str, *arguments: Any) -> Any:
        with self._locked():
            gallery = self._load()  # A copy, so that no thread sees a change that is not stored.
            result = getattr(gallery, method)(*arguments)
            gallery.save(self.name)
            self._loaded = gallery
        return result

    def _load(self) -> _core.Gallery:
        with running():
            stored = _core.load(self.name)
        if not isinstance(stored, _core.Gallery):
            raise ValueError(f"{self.name}: holds a model, not a gallery")
        return stored

    def _locked(self) -> AbstractContextManager[object]:
        return locking(self.name, while_waiting=lambda: None)
