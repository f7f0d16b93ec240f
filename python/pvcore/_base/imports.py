"""Imports on first use, which other threads and a fork may overlap."""

# Its fork hooks, and those of `logging`, take locks that an import may need. Hooks run from the
# last to the first, so these must be in place before ours.
import concurrent.futures.thread  # noqa: F401
import os
import sys
import threading
from importlib import import_module
from typing import Any

_LONGEST_IMPORT_SECONDS = 20  # One that takes longer needs the thread that is waiting for it.

_change = threading.Condition()
_importers: list[int] = []  # The thread of each import that is under way.


def imported(name: str) -> Any:
    """The module. A fork waits for it, since the child would inherit its lock held for good.

    Threads take turns, or two that enter NumPy by different doors could each see it half made.
    """
    thread = threading.get_ident()
    with _change:
        if thread not in _importers:
            _change.wait_for(lambda: not _importers, _LONGEST_IMPORT_SECONDS)
        _importers.append(thread)
    try:
        # Python locks a module before its package, which deadlocks with a thread in that package.
        import_module(name.partition(".")[0])
        return import_module(name)
    finally:
        with _change:
            _importers.remove(thread)
            _change.notify_all()


def _wait_for_imports() -> None:
    _change.acquire()
    _change.wait_for(lambda: set(_importers) <= {threading.get_ident()}, _LONGEST_IMPORT_SECONDS)


if sys.platform != "win32":
    os.register_at_fork(
        before=_wait_for_imports, after_in_parent=_change.release, after_in_child=_change.release
    )
