"""SciPy's BLAS, which the core's own threads call, and which must therefore start none itself."""

import ctypes
import os
import re
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import scipy
from scipy.linalg import cython_blas, cython_lapack
from threadpoolctl import ThreadpoolController

from .. import _core

# OpenBLAS has two buffers for each thread that it was built for, and at least this many.
_LEAST_BUFFERS = 50
_SPARE_BUFFERS = 4  # For the program's own calls of SciPy.

_core.set_blas(
    f"SciPy {scipy.__version__}", {**cython_blas.__pyx_capi__, **cython_lapack.__pyx_capi__}
)


def _address(binary: ctypes.CDLL, symbol: str) -> int:
    """Of a function in the binary or in one that it links to; 0 if there is none."""
    return ctypes.cast(getattr(binary, symbol, 0), ctypes.c_void_p).value or 0


@cache
def libraries() -> list[Any]:
    """threadpoolctl's controllers of SciPy's BLAS. Those of NumPy, faiss or torch are not ours."""
    loaded: list[Any] = ThreadpoolController().select(user_api="blas").lib_controllers
    if sys.platform == "win32":  # It does not look symbols up in linked libraries.
        return [library for library in loaded if "scipy.libs" in library.filepath] or loaded
    caller = ctypes.CDLL(cython_blas.__file__)
    return [
        library
        for library in loaded
        if any(
            0 != _address(caller, s) == _address(library.dynlib, s) for s in library.check_symbols
        )
    ]


def most_callers(openblas_config: str) -> int:
    """How many threads fit inside that build at once, beside its own, which hold a buffer each."""
    found = re.search(r"MAX_THREADS=(\d+)", openblas_config)
    n_threads = int(found[1]) if found else 1
    return max(_LEAST_BUFFERS, 2 * n_threads) - n_threads - _SPARE_BUFFERS


def _config_of(openblas: Any) -> str:
    names = (name.replace("get_num_threads", "get_config") for name in openblas.check_symbols)
    address = max(_address(openblas.dynlib, name) for name in names)
    return str(ctypes.CFUNCTYPE(ctypes.c_char_p)(address)().decode()) if address else ""


@cache
def _process_wide_libraries() -> list[Any]:
    """Those with one limit for all threads. The core limits the others around each of its calls."""
    shared = []
    for library in libraries():
        if library.internal_api == "openblas":
            _core.set_blas_callers(most_callers(_config_of(library)))
        if library.internal_api == "mkl":
            setter = _address(library.dynlib, "MKL_Set_Num_Threads_Local")
            _core.set_blas_thread_functions(0, setter, False)
        elif library.internal_api == "openblas" and library.threading_layer == "openmp":
            names = "omp_get_max_threads", "omp_set_num_threads", "kmp_set_defaults"
            getter, setter, only_in_llvm = (_address(library.dynlib, name) for name in names)
            _core.set_blas_thread_functions(getter, setter, bool(only_in_llvm))
        else:
            shared.append(library)
    return shared


def _set_threads(library: Any, count: int) -> None:
    # From 3.8, threadpoolctl ignores every thread but the one that has claimed OpenBLAS.
    end_claim = getattr(library, "clear_controlling_thread", lambda force: None)
    end_claim(force=True)
    library.set_num_threads(count)
    end_claim(force=True)


class _SerialBlas:
    """Holds BLAS to one thread while any call is running.

    The limit is process-wide, so overlapping calls must share it: the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._calls: dict[object, int] = {}  # The thread of each.
        self._original_threads: dict[Any, int] = {}
        if sys.platform != "win32":
            # Setting the limit takes locks within BLAS, which a child must not inherit held.
            os.register_at_fork(
                before=lambda: self._lock.acquire(),
                after_in_parent=self._release_after_fork,
                after_in_child=self._forget_other_threads,
            )

    def enter(self, call: object) -> None:
        with self._lock:
            for library in _process_wide_libraries():
                if library not in self._original_threads:
                    self._original_threads[library] = library.num_threads
                    _set_threads(library, 1)
            self._calls[call] = threading.get_ident()

    def leave(self, call: object) -> None:
        with self._lock:
            self._calls.pop(call, None)
            while not self._calls and self._original_threads:
                _set_threads(*self._original_threads.popitem())

    def _release_after_fork(self) -> None:
        with suppress(RuntimeError):  # A fork that waited for this module's import took no lock.
            self._lock.release()

    def _forget_other_threads(self) -> None:
        """A forked child has only the thread that forked."""
        self._lock = threading.RLock()
        self._calls = {c: t for c, t in self._calls.items() if t == threading.get_ident()}
        self.leave(None)


serial = _SerialBlas()
