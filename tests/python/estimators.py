"""Every estimator behind one interface, and small generated data to try them on."""

import subprocess
import sys
import textwrap
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

import pvcore

MODELS = {
    "ladf": pvcore.LADF,
    "ladf-log": partial(pvcore.LADF, loss="log"),
    "ladf-rbf": partial(pvcore.LADF, kernel="rbf"),
    "ladf-semidefinite": partial(pvcore.LADF, 1.0, constraint="semidefinite"),
    "ladf-rank": partial(pvcore.LADF, 1.0, loss="log", rank=1),
    "ermml": pvcore.ERMML,
    "ermml-plus": pvcore.ERMMLPlus,
    "euclidean": pvcore.Euclidean,
    "cosine": pvcore.Cosine,
    "kissme": pvcore.KISSME,
    "xqda": pvcore.XQDA,
    "plda": pvcore.PLDA,
    "verifier": partial(pvcore.Verifier, n_splits=2),
}
ESTIMATORS = MODELS | {"whitener": pvcore.Whitener}
ITERATIVE = [name for name in MODELS if name.startswith(("ladf", "ermml"))]


def each(names):
    return pytest.mark.parametrize("make", [ESTIMATORS[name] for name in names], ids=list(names))


every_estimator, every_model, every_iterative = each(ESTIMATORS), each(MODELS), each(ITERATIVE)


class People(NamedTuple):
    X: np.ndarray
    y: np.ndarray

    @property
    def cameras(self):
        return np.arange(len(self.y)) % 2

    def listed(self):
        """The index and labels of every same pair, and of three times as many different ones."""
        index = np.column_stack(np.triu_indices(len(self.y), 1))
        same = self.y[index[:, 0]] == self.y[index[:, 1]]
        different = np.random.default_rng(0).permutation(np.flatnonzero(~same))[: 3 * same.sum()]
        rows = np.sort(np.r_[np.flatnonzero(same), different])
        return index[rows], same[rows]

    def pairs(self):
        index, same = self.listed()
        return self.X[index], same


def people(n_people=12, n_each=3, width=5, seed=0):
    """Samples of about unit length, whose later features are the noisier."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(n_people), n_each)
    noise = rng.normal(size=(len(y), width)) * np.linspace(0.2, 0.8, width)
    return People((rng.normal(size=(n_people, width))[y] + noise) / np.sqrt(width), y)


def fit(estimator, X, y, **arguments):
    """Gives ERMMLPlus some privileged features, which depend only on the shape of X."""
    if isinstance(estimator, pvcore.ERMMLPlus) and "privileged" not in arguments:
        shape = X.shape if hasattr(X, "shape") else np.shape(np.array(X, dtype=object))
        arguments["privileged"] = np.random.default_rng(1).normal(size=(*shape[:-1], 2))
    return estimator.fit(X, y, **arguments)


def fit_quietly(estimator, X, y, **arguments):
    """The estimator, and the warnings that it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return fit(estimator, X, y, **arguments), caught


def output(estimator, X):
    """What a fitted estimator makes of samples."""
    if isinstance(estimator, pvcore.Whitener):
        mapped = estimator.transform(X)
        return mapped @ mapped.T  # The signs of components are arbitrary.
    return estimator.score_matrix(X, X)


def assert_close(actual, expected, tolerance=1e-9):
    """Relative to the largest expected value."""
    assert np.shape(actual) == np.shape(expected)
    assert np.isfinite(actual).all()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def run_script(script, *arguments):
    """Run in a new interpreter, which must neither fail nor hang. Returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
