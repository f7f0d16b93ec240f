"""Warnings that point at the user's own line."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

Notice = tuple[str, type[Warning]]

_withheld: ContextVar[list[Notice] | None] = ContextVar("withheld", default=None)


@contextmanager
def muted() -> Iterator[list[Notice]]:
    """Collect this thread's warnings instead of giving them, as `catch_warnings` cannot do."""
    notices: list[Notice] = []
    token = _withheld.set(notices)
    try:
        yield notices
    finally:
        _withheld.reset(token)


def is_muted() -> bool:
    return _withheld.get() is not None


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into the package."""
    if (notices := _withheld.get()) is not None:
        notices.append((message, category))
        return
    level, frame = 2, sys._getframe(1)  # noqa: SLF001  Documented, despite its name.
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pvcore."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_if_unsupported(far: float | None, n_impostors: int) -> None:
    if far and far * n_impostors < 1 - 1e-9:
        warn(
            f"A FAR of {far:g} needs at least {np.ceil((1 - 1e-9) / far):.0f} negative "
            f"(impostor) pairs, but there are {n_impostors}: the true rate may be higher"
        )
