"""Using a model imports nothing slow, and estimators are scikit-learn's all the same."""

import ast
import os
from pathlib import Path

import numpy as np
import pytest

import pvcore
from estimators import run_script

RELEASED = Path(__file__).parents[1] / "released" / "7d5910e"
IMPORTED = """
        slow = {"sklearn", "pandas", "scipy.stats", "scipy.optimize", "matplotlib", "dask", "h5py"}
        assert not slow & set(sys.modules), slow & set(sys.modules)
"""


def test_the_version_needs_no_numpy():
    printed = run_script("""
        import atexit, sys
        from pvcore._cli import main
        atexit.register(lambda: print("numpy" in sys.modules))
        main(["--version"])
    """)
    assert printed.split() == ["pvcore", pvcore.__version__, "False"]


def test_loading_scoring_searching_and_their_commands_import_nothing_slow(tmp_path):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    X = rng.normal(size=(40, 6))[y] + 0.3 * rng.normal(size=(120, 6))
    pvcore.Verifier(far=0.01).fit(X, y).save(tmp_path / "model.pvc")
    pvcore.files.write_csv(
        tmp_path / "s.csv",
        ["name", "identity", *"abcdef"],
        [[f"s{row}", f"p{y[row]}", *X[row]] for row in range(12)],
    )
    (tmp_path / "pairs.txt").write_text("s0 s1\ns0 s5\n")
    script = """
        import os, pathlib, pickle, sys
        import numpy as np, pvcore
        from pvcore._cli import main

        os.chdir(sys.argv[1])
        for path in [*pathlib.Path(sys.argv[2]).glob("*.pvc"), "model.pvc"]:
            stored = pickle.loads(pickle.dumps(pvcore.load(path)))
            model = getattr(stored, "model", stored)
            X = np.random.default_rng(0).normal(size=(4, model.n_features_in_))
            model.pair_score(X[None, :2]), model.predict(X.reshape(2, 2, -1).tolist())
            pvcore.Gallery(model, X, list("abcd")).search(X, 2)
        assert type(model) is pvcore.Verifier and model.summary()
        for line in (
            "enrol door.pvc s.csv --model model.pvc",
            "search door.pvc s.csv",
            "search door.pvc s.csv --identify",
            "verify model.pvc s.csv --pairs pairs.txt",
            "verify cosine s.csv --pairs pairs.txt",
            "remove door.pvc p0",
            "info door.pvc",
            "info model.pvc",
        ):
            assert main(line.split()) == 0, line
    """
    run_script(script + IMPORTED, tmp_path, RELEASED)


@pytest.mark.parametrize("trigger", ["import sklearn", "assert repr(Mine[str]()) == '<Mine()>'"])
def test_estimators_made_before_scikit_learn_is_imported_become_its_own(trigger):
    run_script(f"""
        import sys, typing
        import numpy as np, pvcore

        class Mine(pvcore.Model, typing.Generic[typing.AnyStr]):
            def fit(self, X, y, weights=None): ...
            def __repr__(self):
                return f"<{{super().__repr__()}}>"

        rng, y = np.random.default_rng(0), np.repeat(np.arange(20), 4)
        X = rng.normal(size=(20, 4))[y] + 0.3 * rng.normal(size=(80, 4))
        model, whitener, metric = pvcore.PLDA(), pvcore.Whitener().fit(X), pvcore.XQDA
        assert not hasattr(model, "predict_proba") and "sklearn" not in sys.modules
        {trigger}
        ancestors = Mine.__mro__

        import sklearn.base, sklearn.model_selection
        assert sklearn.base.BaseEstimator in ancestors
        assert issubclass(metric, sklearn.base.TransformerMixin) and repr(model) == "PLDA()"
        sklearn.set_config(enable_metadata_routing=True, transform_output="pandas")
        assert whitener.transform(X).columns[0] == "whitener0"
        assert whitener.transform(X.reshape(-1, 2, 4)).shape[:2] == (40, 2)
        assert Mine().set_fit_request(weights=True).get_metadata_routing().fit.requests["weights"]
        scores = sklearn.model_selection.cross_val_score(
            model, X, y, cv=2, params={{"cameras": np.arange(80) % 2}}
        )
        assert scores.min() > 0.9
    """)


def test_threads_may_all_begin_at_once():
    run_script("""
        import sys
        from concurrent.futures import ThreadPoolExecutor
        import pvcore

        sys.setswitchinterval(1e-4)
        names = ["CameraScaler", "open_gallery", "load", "AttributeDetectors", "Verifier"]
        with ThreadPoolExecutor(len(names) + 1) as pool:
            parameters = pool.submit(lambda: pvcore.PLDA().get_params())
            assert all(pool.map(lambda name: getattr(pvcore, name), names)) and parameters.result()
    """)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_can_use_what_another_thread_was_importing_at_the_fork():
    run_script("""
        import os, signal, sys, threading, time
        import pvcore

        threading.Thread(target=lambda: pvcore.Gallery).start()
        while "numpy" not in sys.modules:
            time.sleep(0.001)
        if not os.fork():
            signal.alarm(60)
            os._exit(len(pvcore.Gallery(pvcore.Model.from_mahalanobis([[1]]))))
        assert os.wait()[1] == 0
    """)


def test_type_checkers_see_the_names_that_are_imported_lazily():
    declared = ast.parse(Path(pvcore.__file__).read_text()).body[-1].body
    assert sorted(alias.asname for line in declared for alias in line.names) == pvcore.__all__
    assert all(hasattr(pvcore, name) for name in pvcore.__all__)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_pair_is_scored_and_checked_as_in_a_batch(dtype):
    rng, y = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    X = (rng.normal(size=(40, 6))[y] + 0.3 * rng.normal(size=(120, 6))).astype(dtype)
    model, pairs = pvcore.LADF().fit(X, y), X[:8].reshape(4, 2, 6)
    alone = np.concatenate([model.pair_score(pair[None]) for pair in pairs])
    np.testing.assert_allclose(alone, model.pair_score(pairs), rtol=1e-12)
    with pytest.warns(UserWarning, match="all zeros"):
        model.pair_score(0 * pairs[:1])
    for bad in np.ma.masked_greater(pairs[:1], 0), np.nan * pairs[:1]:
        with pytest.raises(ValueError, match="NaN in row 0"):
            model.pair_score(bad)
    with pytest.raises(ValueError, match="5 features"):
        model.pair_score(pairs[:1, :, :5].copy())
