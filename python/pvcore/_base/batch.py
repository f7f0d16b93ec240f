"""Ctrl-C for work in other threads, which signals do not reach."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_current: ContextVar["Batch | None"] = ContextVar("batch", default=None)


class Batch:
    """Jobs that end with the `with` block that started them.

    Give joblib `delayed(batch.run)(function, *arguments)`. If the block is left early, calls into
    the core from those jobs are abandoned, and it waits for that.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._n_running = 0
        self._has_ended = False

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        token = _current.set(self)
        try:
            self._count(+1)
            self.check()
            return function(*arguments)
        finally:
            self._count(-1)
            _current.reset(token)

    def _count(self, change: int) -> None:
        with self._changed:
            self._n_running += change
            self._changed.notify_all()

    def check(self) -> None:
        """Raise if the block has been left."""
        if self._has_ended:
            raise CancelledError

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.wait_for(lambda: self._n_running <= 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Batch, ()  # Other processes are joblib's to stop.


def interruption_check() -> Callable[[], None] | None:
    """What the core calls now and then, to learn whether this thread's call should end.

    None where nothing could end it, so that the call need not take the GIL.
    """
    batch = _current.get()
    if batch is not None:
        batch.check()
        return batch.check
    return _signals_only if threading.current_thread() is threading.main_thread() else None


def _signals_only() -> None:
    """The core has just run the signal handlers, and there is nothing else to check."""
