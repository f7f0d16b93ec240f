"""Signals, threads, forks, other libraries, and limits."""

import gc
import importlib.util
import os
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import pvcore
from estimators import MODELS, each, fit, output, people, run_script
from pvcore import _core
from pvcore._base import blas
from pvcore._base.runtime import running

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and fork")

X, Y = people()
CROWD = people(400, 3, 40, seed=2)
SHUFFLED = np.random.default_rng(0).permutation(CROWD.y)


def blas_threads():
    # Other tests load libraries with a BLAS of their own, which the core never calls.
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    bundled = [pool for pool in pools if Path(pool["filepath"]).parent.name == "scipy.libs"]
    threads = {pool["num_threads"] for pool in bundled or pools}  # Else SciPy uses the system's.
    if not threads:
        pytest.skip("threadpoolctl cannot see SciPy's BLAS")
    return threads


def interrupt(call, delay=0.2):
    """Press Ctrl-C during a call that would otherwise take minutes."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


@posix
@each(["ladf", "ladf-log", "ladf-rbf", "ladf-semidefinite", "ladf-rank", "ermml", "ermml-plus"])
def test_ctrl_c_stops_a_fit_and_the_estimator_fits_again(make):
    model = make(tol=1e-300, max_iter=10**12, n_threads=2)
    before = blas_threads()
    interrupt(lambda: fit(model, CROWD.X, SHUFFLED))
    assert not hasattr(model, "n_iter_") and blas_threads() == before
    model.set_params(**make().get_params())
    assert np.array_equal(output(fit(model, X, Y), X), output(fit(make(), X, Y), X))


@posix
def test_ctrl_c_stops_a_verifier_and_its_trials():
    model = pvcore.Verifier(n_jobs=2, learner=pvcore.LADF(1e6, max_iter=10**7))
    interrupt(lambda: model.fit(CROWD.X, SHUFFLED), delay=1)
    assert not blas.serial._calls, "a trial is still computing"
    assert model.set_params(learner="xqda").fit(X, Y).score(X, Y) > 0.8


@posix
def test_ctrl_c_stops_scoring():
    model = pvcore.XQDA().fit(*CROWD)
    many, labels = np.tile(CROWD.X.astype(np.float32), (200, 1)), np.arange(240_000) // 2
    interrupt(lambda: pvcore.metrics.retrieval_from_model(model, many, many, labels, labels))


def test_threads_that_share_a_model_or_fit_their_own_agree_with_a_sequence():
    shared = pvcore.LADF(kernel="rbf", n_threads=2).fit(X, Y)
    queries = people(200, seed=1).X

    def job(make):
        return output(fit(make(), X, Y), X), shared.score_matrix(queries, queries)

    with threadpool_limits(2, "blas"):
        before, expected = blas_threads(), [job(make) for make in MODELS.values()]
        with ThreadPoolExecutor(4) as pool:
            np.testing.assert_equal(list(pool.map(job, MODELS.values())), expected)
        assert blas_threads() == before


def test_overlapping_calls_share_one_limit_on_blas():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), running(), running()
        with running(uses_blas=False):
            assert blas_threads() == before
        first.__enter__(), second.__enter__(), first.__exit__()
        assert blas_threads() == {1}
        second.__exit__()
        assert blas_threads() == before


def test_any_thread_can_set_and_lift_the_limit_on_blas():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        before, call = blas_threads(), running()
        other.submit(call.__enter__).result()
        during = blas_threads()
        other.submit(call.__exit__).result()
        assert during == {1} and blas_threads() == before


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_can_fit_after_a_fork_in_the_middle_of_another_threads_call():
    def scores():
        return output(pvcore.ERMML(n_threads=2).fit(*CROWD), CROWD.X)

    expected, call = scores(), running()
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        before = blas_threads()
        other.submit(call.__enter__).result()
        if (child := os.fork()) == 0:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(120)  # A hang becomes a failure.
                os._exit(not (blas_threads() == before and np.array_equal(scores(), expected)))
            finally:
                os._exit(2)
        other.submit(call.__exit__).result()
    assert os.waitpid(child, 0)[1] == 0
    assert np.array_equal(scores(), expected)


@pytest.mark.skipif(not importlib.util.find_spec("faiss"), reason="needs faiss")
@pytest.mark.parametrize(
    "order", ["faiss, sklearn.cluster, pvcore", "pvcore, sklearn.cluster, faiss"]
)
def test_import_order_is_immaterial(order):
    run_script(f"""
        import {order}
        import numpy as np
        X = np.random.default_rng(0).normal(size=(600, 20))
        model = pvcore.XQDA(n_threads=2).fit(X, sklearn.cluster.KMeans(30).fit_predict(X))
        index = faiss.IndexFlatIP(model.embed_gallery(X).shape[1])
        index.add(model.embed_gallery(X))
        found = index.search(model.embed_queries(X), 1)[1][:, 0]
        assert (found == model.score_matrix(X, X).argmax(axis=1)).all()
    """)


def test_a_dataset_keeps_its_samples_alive():
    samples = CROWD.X.copy()
    reference = weakref.ref(samples)
    dataset = _core.Dataset(samples, CROWD.y)
    del samples
    gc.collect()
    assert reference() is not None
    del dataset
    gc.collect()
    assert reference() is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs caps on memory and time")
def test_what_is_too_large_is_refused_or_streamed_under_a_cap():
    run_script("""
        import resource
        import numpy as np
        import pvcore
        import pytest

        rng = np.random.default_rng(0)
        wide, few = rng.normal(size=(8, 100_000)), np.arange(8) // 2
        tall, many = rng.normal(size=(70_000, 2)), np.arange(70_000) // 2  # 2.4e9 pairs
        metric = pvcore.Euclidean(n_threads=2).fit(tall[:100], many[:100])
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30, -1))
        resource.setrlimit(resource.RLIMIT_CPU, (90, 90))

        for learner in pvcore.LADF, pvcore.ERMML, pvcore.KISSME, pvcore.PLDA:
            with pytest.raises(ValueError, match=r"needs \\d+ MB.*memory_mb"):
                learner(n_threads=2).fit(wide, few)
        with pytest.raises(ValueError, match="MB.*memory_mb"):
            pvcore.LADF(kernel="rbf", n_threads=2).fit(tall, many)
        with pytest.raises(MemoryError, match="GiB"):
            metric.score_matrix(tall, tall)
        with pytest.raises(MemoryError, match="GiB"):
            pvcore.pair_gram(pvcore.Pairs(tall, np.column_stack([many, many])))

        assert pvcore.Whitener(n_threads=2).fit_transform(wide, few).shape == (8, 7)
        assert np.isfinite(pvcore.KISSME(n_threads=2).fit(tall, many).threshold_)
    """)


def test_show_config(capsys):
    pvcore.show_config()
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("BLAS: SciPy", "Instruction set", "Threads"))
