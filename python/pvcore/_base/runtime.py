"""The process around the core: who gets the threads."""

import os
import sys
import threading
from functools import cache
from typing import TypeAlias

import joblib

from .. import _core
from . import blas
from .parameters import integer, number

Execution: TypeAlias = tuple[int, float, bool]

MEMORY_MB = 2048.0
_MAX_THREADS = 1024


@cache
def _most_default_threads() -> int:
    """OpenMP counts the host's cores, where a container may have a quota of a few."""
    return _MAX_THREADS if os.environ.get("OMP_NUM_THREADS") else int(joblib.cpu_count())


def default_threads() -> int:
    """What `n_threads=None` means."""
    return min(_core.default_threads(), _most_default_threads())


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_core.forget_other_threads)
    os.register_at_fork(after_in_child=_most_default_threads.cache_clear)


class running:
    """`with running(...) as execution:` surrounds every call into the core that computes.

    `n_threads` of None or -1 takes `default_threads`. BLAS must be held to one thread whenever
    the core calls it, or a fork in another thread could hang it. Only a call on a single sample or
    pair takes no matrix product, and may spare that cost with `uses_blas=False`.
    """

    __slots__ = ("_execution", "_uses_blas")

    def __init__(
        self, n_threads: int | None = None, memory_mb: float = MEMORY_MB, *, uses_blas: bool = True
    ) -> None:
        default = n_threads is None or n_threads == -1
        self._execution = (
            default_threads() if default else integer(n_threads, "n_threads", most=_MAX_THREADS),
            memory_mb if memory_mb is MEMORY_MB else number(memory_mb, "memory_mb"),
            threading.current_thread() is threading.main_thread(),  # Signals reach no other.
        )
        self._uses_blas = uses_blas

    def __enter__(self) -> Execution:
        if self._uses_blas:
            blas.serial.enter(self)
        return self._execution

    def __exit__(self, *exception: object) -> None:
        if self._uses_blas:
            blas.serial.leave(self)


def show_config() -> None:
    """Print the BLAS, instruction set and thread count in use."""
    config = _core.config()
    libraries = [f"{library.internal_api} {library.version}" for library in blas.libraries()]
    print(f"BLAS: {config.blas} ({', '.join(libraries) or 'unknown library'})")
    print(f"Eigen: {config.eigen_version}")
    print(f"Instruction set: {config.instruction_set}")
    print(f"Threads: {default_threads()} ({'OpenMP' if config.openmp else 'built without OpenMP'})")
