"""pvcore inside a program that has its own threads, libraries and limits."""

import copy
import importlib.util
import sys

import numpy as np
import pytest

import pvcore
from estimators import run_script
from pvcore._base import blas

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and linker")


def test_a_program_may_end_while_its_daemon_threads_compute():
    printed = run_script("""
        import sys, threading, time
        import numpy as np, pvcore

        X, y = np.random.default_rng(0).normal(size=(3000, 40)), np.arange(3000) // 3
        model = pvcore.XQDA(n_threads=2).fit(X, y)
        gallery = pvcore.Gallery(model, X)
        endless = pvcore.ERMML(tol=1e-300, max_iter=10**9, verbose=True)
        calls = [
            lambda: model.pair_score(X[None, :2]),
            lambda: model.score_matrix(X, X),
            lambda: gallery.search(X),
            lambda: gallery.remove(ids=gallery.add(X)),
            lambda: endless.fit(X[:60], y[:60]),
            lambda: pvcore.LADF(prior=pvcore.PLDA(), loss="log").fit(X[:60], y[:60]),
            lambda: pvcore.Verifier(n_jobs=2).fit(X, y),
        ]

        def repeat(call):
            while True:
                call()

        class Last:
            def __del__(self, score=model.pair_score, pair=X[None, :2], print=print):
                print("scored", len(score(pair)))

        for call in calls:
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        time.sleep(1.5)
        sys.modules["freed at the exit"] = Last()
    """)
    assert printed == "scored 1\n"


def test_the_default_threads_keep_to_the_cpu_quota():
    run_script("""
        import os
        os.environ["OMP_NUM_THREADS"] = "16"  # OpenMP reads it once: a host of 16 cores.
        import joblib
        from pvcore._base import runtime
        from pvcore import _core

        def default():
            runtime._most_default_threads.cache_clear()
            with runtime.running() as execution:
                return execution[0]

        host = _core.default_threads()
        joblib.cpu_count = lambda: 1
        assert default() == host
        del os.environ["OMP_NUM_THREADS"]
        assert default() == 1
        joblib.cpu_count = lambda: 10_000
        assert default() == host
    """)


@linux
def test_only_scipys_blas_is_limited_and_every_thread_gets_its_limits_back():
    run_script(f"""
        from concurrent.futures import ThreadPoolExecutor
        {"import faiss" if importlib.util.find_spec("faiss") else ""}
        import numpy as np, pvcore
        from threadpoolctl import threadpool_info, threadpool_limits
        from pvcore._base import blas, runtime

        def limits():
            return {{pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}}

        X = np.random.default_rng(0).normal(size=(600, 40))
        model = pvcore.XQDA().fit(X, np.arange(600) // 3)
        own = [library.filepath for library in blas.libraries()]
        assert len(own) == 1 and "faiss" not in own[0] and "numpy" not in own[0]
        with threadpool_limits(2), ThreadPoolExecutor(1) as other:
            before, elsewhere = limits(), other.submit(limits).result()
            default, first, second = runtime.default_threads(), runtime.running(), runtime.running()
            first.__enter__()
            other.submit(second.__enter__).result()
            assert limits() | {{own[0]: 2}} == before and runtime.default_threads() == default
            model.score_matrix(X, X), other.submit(model.score_matrix, X, X).result()
            first.__exit__()
            other.submit(second.__exit__).result()
            assert limits() == before and other.submit(limits).result() == elsewhere
    """)


def test_no_more_threads_are_inside_blas_than_it_has_buffers_for():
    run_script("""
        import ctypes, threading, time
        import numpy as np, pvcore
        from scipy.linalg import cython_blas, cython_lapack
        from pvcore import _core
        from pvcore._base import blas

        inside, counts = set(), []

        @ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 13)
        def slow_gemm(*_):
            inside.add(threading.get_ident())
            counts.append(len(inside))
            time.sleep(0.2)
            inside.remove(threading.get_ident())

        new_capsule = ctypes.pythonapi.PyCapsule_New
        new_capsule.restype = ctypes.py_object
        name = b"void (char *, int *)"
        capsule = new_capsule(slow_gemm, name, None)
        X = np.random.default_rng(0).normal(size=(16, 8))
        model = pvcore.Cosine(n_threads=1).fit(X)
        routines = cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__
        _core.set_blas("slow", routines | {"dgemm": capsule})
        threads = [threading.Thread(target=model.score_matrix, args=(X, X)) for _ in range(150)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        builds = [one for one in blas.libraries() if one.internal_api == "openblas"]
        limit = max((blas.most_callers(blas._config_of(one)) for one in builds), default=64)
        assert len(counts) >= 150 and 1 < max(counts) <= limit < 150, (max(counts), limit)
    """)


@linux
def test_a_tight_address_space_gives_a_memory_error_or_the_result():
    printed = run_script("""
        import os, resource, signal
        import numpy as np
        from pvcore import PLDA

        X, y = np.random.default_rng(0).normal(size=(1200, 200)), np.arange(1200) // 3
        wide = np.random.default_rng(0).normal(size=(8, 4000))

        def attempt(room, samples):
            if (child := os.fork()) == 0:
                signal.alarm(60)  # Spinning becomes a failure.
                in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (in_use + room * 2**20, -1))
                try:
                    PLDA(n_threads=4).fit(samples, y[: len(samples)])
                    print("fitted", flush=True)
                except MemoryError as error:
                    print(error, flush=True)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0, room

        for room in [*range(4, 100, 8), 140, 200, 270, 400, 600]:
            attempt(room, X)
        attempt(100, wide)
    """)
    *attempts, wide = printed.splitlines()
    assert attempts[0] != "fitted" and attempts[-5:] == 5 * ["fitted"]
    assert "bad_alloc" not in printed and "MB of memory for its matrices" in wide


@linux
@pytest.mark.parametrize("recovers", [False, True])
def test_children_of_a_process_whose_threads_come_and_go_can_compute(recovers, monkeypatch):
    """Under LLVM's OpenMP, scikit-learn and joblib switch off the recovery from a fork."""
    monkeypatch.setenv("KMP_INIT_AT_FORK", "FALSE")
    if recovers:
        monkeypatch.delenv("KMP_INIT_AT_FORK")
    run_script("""
        import os, signal, threading, warnings
        import numpy as np, pvcore

        warnings.simplefilter("ignore", DeprecationWarning)
        X = np.random.default_rng(0).normal(size=(1200, 32))
        model = pvcore.Model.from_mahalanobis(np.eye(32)).set_params(n_threads=2)
        expected = model.score_matrix(X, X)

        def come_and_go():
            while model.score_matrix(X, X).size:
                brief = threading.Thread(target=model.score_matrix, args=(X, X))
                brief.start()
                brief.join()

        threading.Thread(target=come_and_go, daemon=True).start()
        for _ in range(15):
            model.score_matrix(X, X)
            if (child := os.fork()) == 0:
                signal.alarm(30)  # A hang becomes a failure.
                os._exit(not np.array_equal(model.score_matrix(X, X), expected))
            assert os.waitpid(child, 0)[1] == 0
        os._exit(0)
    """)


def test_a_verifier_with_one_job_keeps_to_its_own_thread():
    run_script("""
        import os, time
        os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "4"
        import numpy as np, pvcore

        rng, y = np.random.default_rng(0), np.arange(160) // 4
        X = rng.normal(size=(40, 1500))[y] + 3 * rng.normal(size=(160, 1500))  # It takes a PCA.

        def share_of_other_threads(n_jobs):
            everybody, own = time.process_time(), time.thread_time()
            pvcore.Verifier(n_jobs=n_jobs, learner="plda", n_splits=2).fit(X, y)
            return 1 - (time.thread_time() - own) / (time.process_time() - everybody)

        share_of_other_threads(1)  # As they load, the libraries start threads of their own.
        assert (share := share_of_other_threads(1)) < 0.01, share
        assert share_of_other_threads(None) > 0.01
    """)


@linux
def test_sampled_pairs_keep_to_the_memory_budget():
    run_script("""
        import warnings
        import numpy as np, pvcore

        def peak_mb():
            with open("/proc/self/status") as status:
                return next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1024

        warnings.simplefilter("ignore")  # Two steps do not converge.
        X, y = np.random.default_rng(0).normal(size=(8000, 16)), np.arange(8000) // 4
        learners = pvcore.ERMML(), pvcore.LADF(loss="log")
        for learner in learners:
            learner.set_params(max_pairs=5_000_000, memory_mb=64, max_iter=2, n_threads=2)
        before = peak_mb()
        for learner in learners:
            learner.fit(X, y)
            assert peak_mb() - before < 64, (learner, peak_mb() - before)
    """)


def test_a_closed_pipe_is_quiet_on_windows_too():
    run_script("""
        import errno, sys
        from pvcore._cli import info, main

        def fail(_):
            raise error

        info.run, sys.platform = fail, "win32"
        error = OSError(errno.EINVAL, "Invalid argument", "a?.pvc")
        assert main(["info", "a?.pvc"]) == 1
        error = OSError(errno.EINVAL, "Invalid argument")
        assert main(["info", "model.pvc"]) == 141
    """)


def test_blas_is_held_to_one_thread_wherever_the_core_multiplies(monkeypatch, tmp_path):
    """Its own threads would hang if another thread forked meanwhile."""
    X = np.random.default_rng(0).normal(size=(60, 8))
    model = pvcore.CohortNorm(cohort=100).fit(X)
    gallery = pvcore.Gallery(model, X, np.arange(60) // 2, "template")
    gallery.save(tmp_path / "gallery.pvc")
    held = []
    monkeypatch.setattr(blas.serial, "enter", held.append)
    for call in (
        lambda: pvcore.load(tmp_path / "gallery.pvc"),
        lambda: copy.deepcopy(gallery),
        lambda: copy.deepcopy(model),
        lambda: gallery.search(X[:3]),
        lambda: model.embed_queries(X[:3]),
        lambda: pvcore.fuse([model], columns=[slice(1, 9)]),
    ):
        held.clear()
        call()
        assert held
