"""Models cross between Python and C++. PVCORE_EXAMPLES is the build folder of cpp/examples."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import pvcore

EXAMPLES = os.environ.get("PVCORE_EXAMPLES", "")
pytestmark = pytest.mark.skipif(not EXAMPLES, reason="PVCORE_EXAMPLES is not set")

LEARNERS = [
    pvcore.Euclidean(),
    pvcore.Cosine(),
    pvcore.KISSME(),
    pvcore.XQDA(),
    pvcore.PLDA(),
    pvcore.ERMML(),
    pvcore.LADF(C=0.1),
    pvcore.LADF(C=0.1, loss="log", rank=2),
    pvcore.LADF(kernel="rbf"),
    make_pipeline(pvcore.Whitener(5), pvcore.LADF()),
    pvcore.Verifier(),
]


def people(seed):
    rng = np.random.default_rng(seed)
    identities = np.repeat(np.arange(40), 3)
    noise = rng.normal(size=(120, 9)) * np.linspace(0.2, 1.5, 9)
    return rng.normal(size=(40, 9))[identities] + noise, identities


def write_table(path, X, identities):
    np.savetxt(path, np.column_stack([identities, X]), fmt="%.17g")
    return path


def run(program, *arguments):
    output = subprocess.check_output([Path(EXAMPLES, program), *arguments], text=True)
    return [line.split() for line in output.splitlines()]


def assert_cpp_agrees(model, path):
    X, identities = people(2)
    lines = np.array(run("verify", path, write_table(path.with_name("pairs"), X, identities)))
    pairs = X.reshape(-1, 2, X.shape[1])
    np.testing.assert_allclose(lines[:, 3].astype(float), model.pair_score(pairs), 0, 1e-9)
    np.testing.assert_allclose(lines[:, 4].astype(float), model.predict_proba(pairs)[:, 1], 0, 1e-9)
    np.testing.assert_array_equal(lines[:, 2] == "same", model.predict(pairs))


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
def test_trained_in_python_scored_in_cpp(learner, tmp_path):
    model = pvcore.as_model(clone(learner).fit(*people(0))).calibrate(*people(1), far=0.05)
    model.save(tmp_path / "model.pvc")
    assert_cpp_agrees(model, tmp_path / "model.pvc")


def test_cpp_fits_the_model_that_python_does(tmp_path):
    rng, y = np.random.default_rng(200), np.repeat(np.arange(200), 4)
    X = rng.normal(size=(200, 32))[y] + rng.normal(size=(800, 32)) * np.linspace(0.3, 3, 32)
    X = X @ rng.normal(size=(32, 32))
    table = write_table(tmp_path / "table", X, y)
    printed = dict(run("train", table, table, tmp_path / "model.pvc"))
    model, own = pvcore.load(tmp_path / "model.pvc"), pvcore.Verifier(far=0.01).fit(X, y)
    assert any("cohort" in name for name in own.results_["members"])  # It is drawn at random.

    # The two builds differ in their flags and their BLAS.
    np.testing.assert_allclose(model.score_matrix(X, X), own.score_matrix(X, X), 0, 1e-6)
    assert model.threshold_ == float(printed["threshold"]) == pytest.approx(own.threshold_, 1e-5)
    eer = pvcore.metrics.verification_from_model(own, X, y).eer
    assert float(printed["EER"]) == pytest.approx(eer, abs=1e-4)
