"""The process around the core: SciPy's BLAS, and who gets the threads."""

import math
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import scipy
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import ThreadpoolController

from .. import _core
from .batch import interruption_check
from .parameters import integer, number

Execution: TypeAlias = tuple[int, float, Callable[[], None] | None]

MEMORY_MB = 2048.0
_MAX_THREADS = 1024
_SMALL_WORK = 2**18  # BLAS starts no threads for fewer multiplications than this.

_core.set_blas(
    f"SciPy {scipy.__version__}", {**cython_blas.__pyx_capi__, **cython_lapack.__pyx_capi__}
)


@cache
def _blas_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _set_threads(library: Any, count: int) -> None:
    # From 3.8, threadpoolctl ignores every thread but the one that has claimed OpenBLAS.
    end_claim = getattr(library, "clear_controlling_thread", lambda force: None)
    end_claim(force=True)
    library.set_num_threads(count)
    end_claim(force=True)


class _SerialBlas:
    """Holds BLAS to one thread while any call is running, since the core's own threads call it.

    The limit is process-wide, so overlapping calls must share it: the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._calls: dict[object, int] = {}  # The thread of each.
        self._original_threads: dict[Any, int] = {}

    def enter(self, call: object) -> None:
        with self._lock:
            for library in _blas_libraries().lib_controllers:
                if library not in self._original_threads:
                    self._original_threads[library] = library.num_threads
                    _set_threads(library, 1)
            self._calls[call] = threading.get_ident()

    def leave(self, call: object) -> None:
        with self._lock:
            self._calls.pop(call, None)
            while not self._calls and self._original_threads:
                _set_threads(*self._original_threads.popitem())

    def forget_other_threads(self) -> None:
        """A forked child has only the thread that forked."""
        self._lock = threading.RLock()
        self._calls = {c: t for c, t in self._calls.items() if t == threading.get_ident()}
        self.leave(None)


_serial_blas = _SerialBlas()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_serial_blas.forget_other_threads)


class running:
    """`with running(...) as execution:` surrounds every call into the core that computes.

    `n_threads` of None or -1 takes OpenMP's default. `work` is roughly the number of
    multiplications, where that may be small.
    """

    __slots__ = ("_execution", "_is_large")

    def __init__(
        self, n_threads: int | None = None, memory_mb: float = MEMORY_MB, *, work: float = math.inf
    ) -> None:
        default = n_threads is None or n_threads == -1
        self._execution = (
            0 if default else integer(n_threads, "n_threads", most=_MAX_THREADS),
            memory_mb if memory_mb is MEMORY_MB else number(memory_mb, "memory_mb"),
            interruption_check(),
        )
        self._is_large = work > _SMALL_WORK

    def __enter__(self) -> Execution:
        if self._is_large:
            _serial_blas.enter(self)
        return self._execution

    def __exit__(self, *exception: object) -> None:
        if self._is_large:
            _serial_blas.leave(self)


def show_config() -> None:
    """Print the BLAS, instruction set and thread count in use."""
    config = _core.config()
    libraries = sorted(
        {f"{found['internal_api']} {found['version']}" for found in _blas_libraries().info()}
    )
    print(f"BLAS: {config.blas} (loaded: {', '.join(libraries) or 'unknown'})")
    print(f"Eigen: {config.eigen_version}")
    print(f"Instruction set: {config.instruction_set}")
    print(f"Threads: {config.n_threads} ({'OpenMP' if config.openmp else 'built without OpenMP'})")
