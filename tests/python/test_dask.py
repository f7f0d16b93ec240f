"""Fits and searches on a cluster of two processes, against the same calls in memory."""

import os
import signal
import warnings
from unittest.mock import create_autospec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import pvcore
from commands import refusal, run

distributed = pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
Population = pytest.importorskip("pvcore._data.cluster.population").ClusterPopulation


def crowd(n_samples, n_people, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_people, size=n_samples)
    noise = rng.normal(size=(n_samples, 8)) * np.linspace(0.1, 2, 8)
    return (rng.normal(size=(n_people, 8))[y] + noise).astype(np.float32), y


# More rows than a fit takes as its sample, and each person's are anywhere.
X, Y = crowd(24_000, 5000, 0)
CAMERAS = np.random.default_rng(2).integers(3, size=len(X))
NAMES = np.array([f"person {number}" for number in Y])
NEW = crowd(40, 10, 1)[0]


@pytest.fixture(scope="module")
def cluster():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster),
    ):
        yield cluster


@pytest.fixture(autouse=True)
def small_chunks(cluster, monkeypatch):
    for module in "_data.cluster.tasks", "dask._parquet":
        monkeypatch.setattr(f"pvcore.{module}.CHUNK_BYTES", X.nbytes // 3)
    monkeypatch.setattr("pvcore._data.cluster.parts.PART_BYTES", X.nbytes // 3)


def lazy(values, rows=7000):
    return da.from_array(values, chunks=(rows, 5)[: values.ndim])


def outputs(model):
    if isinstance(model, pvcore.Whitener):
        return model.transform(NEW)
    return np.append(model.score_matrix(NEW, NEW), model.threshold_)


def assert_same_model(found, expected):
    assert_allclose(outputs(found), outputs(expected), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    ("model", "y", "cameras"),
    [
        (pvcore.PLDA(), lazy(Y, 5000), None),
        (pvcore.PLDA(), NAMES, lazy(CAMERAS.astype(str).astype(object))),
        (pvcore.PLDA(ridge=0.1), lazy(NAMES), np.arange(len(X)) // 7),
        (pvcore.Whitener(3, columns=slice(1, 7)), Y.tolist(), CAMERAS),
        (pvcore.Whitener(), None, None),
    ],
    ids=["numbers", "names", "many cameras", "columns", "no labels"],
)
def test_a_closed_form_fit_equals_that_in_memory(model, y, cameras):
    expected = clone(model).fit(X, y, cameras=cameras)
    assert_same_model(clone(model).fit(lazy(X), y, cameras=cameras), expected)


def test_a_data_frame_brings_its_columns_and_need_not_know_its_length():
    frame = dd.from_dask_array(lazy(X), columns=list("abcdefgh"))
    frame["person"] = dd.from_dask_array(lazy(Y))
    frame, kept = frame[frame.person % 10 > 0], Y % 10 > 0
    model = pvcore.PLDA().fit(frame[list("abcdefgh")], frame.person)
    assert model.feature_names_in_.tolist() == list("abcdefgh")
    assert_same_model(model, pvcore.PLDA().fit(X[kept], Y[kept]))


@pytest.mark.parametrize("learner", [pvcore.LADF, pvcore.ERMML])
def test_iterative_learners_start_from_everybody(learner, monkeypatch):
    def eer(model):
        X, y = crowd(600, 100, 1)
        i, j = np.triu_indices(len(X), 1)
        return pvcore.metrics.verification(model.score_matrix(X, X)[i, j], y[i] == y[j]).eer

    summing = create_autospec(Population.__call__, side_effect=Population.__call__)
    monkeypatch.setattr(Population, "__call__", summing)
    found = eer(learner(memory_mb=8).fit(lazy(X), Y))
    assert summing.called
    assert found < eer(pvcore.Cosine().fit(X)) - 0.02


def test_a_prior_learns_from_everybody(monkeypatch):
    summing = create_autospec(Population.__call__, side_effect=Population.__call__)
    monkeypatch.setattr(Population, "__call__", summing)
    pvcore.LADF(prior=pvcore.XQDA(), max_iter=2, memory_mb=8).fit(lazy(X), Y)
    assert summing.call_count == 1


def test_bad_rows_get_the_warnings_and_the_model_that_they_do_in_memory():
    bad, labels = X.copy(), NAMES.copy()
    bad[[3, 20_000]], bad[15_000] = 0, 1e3 * X[15_000]
    bad[-5:], labels[-5:] = bad[10:15], labels[10:15]
    labels[1000:2000] = "unknown"

    def fit(samples):
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always", UserWarning)
            model = pvcore.PLDA().fit(samples, labels)
        return model, sorted(str(w.message) for w in given if w.category is UserWarning)

    (found, said), (expected, usual) = fit(lazy(bad)), fit(bad)
    assert said == usual and len(said) == 4
    assert_same_model(found, expected)


def test_bad_input_is_named_by_its_row_in_the_whole():
    gap = np.arange(len(X)) == 20_001
    with pytest.raises(ValueError, match="X has NaN in row 20001"):
        pvcore.PLDA().fit(lazy(np.where(gap[:, None], np.nan, X)), Y)
    with pytest.raises(ValueError, match=r"y has a missing label .* in row 20001"):
        pvcore.PLDA().fit(lazy(X), lazy(np.where(gap, None, NAMES)))
    with pytest.raises(ValueError, match="there are 24000 rows"):
        pvcore.PLDA().fit(lazy(X), lazy(Y[1:]))
    with pytest.raises(ValueError, match="No identity in y has two samples"):
        pvcore.PLDA().fit(lazy(X), np.arange(len(X)))


def test_search_merges_shards_exactly():
    model, G = pvcore.PLDA().fit(X[:3000], Y[:3000]), X.copy()
    G[[5, 9000, 23_000]] = NEW[0]
    for Q, k in (NEW, 7), (NEW[0], 2), (NEW[:2], 30_000):
        scores, rows = pvcore.dask.search(model, lazy(G), Q, k)
        expected = pvcore.Gallery(model, G).search(Q, k)
        assert_allclose(scores, expected[0], atol=1e-9)
        assert_array_equal(rows, expected[1])
    G[9001] = 0
    with pytest.warns(UserWarning, match="all zeros in 1 of its rows, first in row 9001"):
        pvcore.dask.search(model, lazy(G), NEW, 1)
    with pytest.raises(ValueError, match="has 5 features"):
        pvcore.dask.search(model, lazy(G[:, :5]), NEW, 3)


def test_other_calls_refuse_to_gather_a_large_array():
    model, huge = pvcore.Cosine().fit(X), da.ones((10**10, 8), chunks=(10**8, 8))
    for call in (
        lambda: model.score_matrix(NEW, huge),
        lambda: model.calibrate(huge, Y),
        lambda: pvcore.Gallery(model, huge),
        lambda: pvcore.cluster(model, huge),
        lambda: pvcore.Pairs(huge, [[0, 1]]),
        lambda: pvcore.CameraScaler().fit(huge, cameras=CAMERAS),
        lambda: pvcore.metrics.verification(huge[:, 0], huge[:, 0] > 0),
    ):
        with pytest.raises(ValueError, match=r"Dask array of [\d.]+ GB, too large"):
            call()
    assert_array_equal(model.score_matrix(NEW, lazy(X[:9])), model.score_matrix(NEW, X[:9]))


def write_parts(folder, table, rows=10_000):
    folder.mkdir()
    for first in range(0, len(table), rows):
        pq.write_table(
            table[first : first + rows], folder / f"{first}.parquet", row_group_size=3000
        )
    return folder


@pytest.mark.parametrize("form", ["lists", "columns", "folders"])
def test_parts_are_read_as_a_file_is(form, tmp_path):
    features = dict(zip("abcdefgh", X.T, strict=True)) if form == "columns" else {"v": list(X)}
    table = pa.table({"row": np.arange(len(X)), "who": NAMES, "cam": CAMERAS, **features})
    if form == "folders":
        pq.write_to_dataset(table, tmp_path / "parts", partition_cols=["cam"])
    else:
        write_parts(tmp_path / "parts", table)
    named = {"identity": "Who", "camera": "cam"}
    parts = pvcore.dask.read_parquet(tmp_path / "parts", **named)
    whole = pvcore.files.read_samples(tmp_path / "parts", **named)
    assert parts.features.dtype == whole.features.dtype
    assert tuple(parts.features.columns or ()) == (whole.columns or ())
    for name in "features", "identities", "cameras":
        assert_array_equal(getattr(parts, name).compute(), getattr(whole, name))


@pytest.mark.parametrize(("cell", "cause"), [(X[0, :7], "7 values"), (X[0] * np.nan, "finite")])
def test_a_bad_cell_is_named_by_its_part_and_row(cell, cause, tmp_path):
    vectors = [*X[:19_000], cell, *X[19_001:]]
    parts = pvcore.dask.read_parquet(write_parts(tmp_path / "parts", pa.table({"v": vectors})))
    with pytest.raises(pvcore.files.FileError, match=rf"10000\.parquet, row 9001: .*{cause}"):
        parts.features.compute()


def test_the_command_fits_from_parts_without_their_junk(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = np.where(np.arange(len(X)) % 20 == 0, -1, Y)
    failed = np.arange(len(X)) == 21
    columns = dict(zip("abcdefgh", X.T * ~failed, strict=True))
    write_parts(tmp_path / "parts", pa.table({"who": labels, **columns}))
    line = f"fit parts --identity who --scheduler {cluster.scheduler_address} -o model.pvc"
    run(line, "--memory", "8", "--learner", "plda", "--set", "ridge=0.1", "--whiten", "raw")
    assert "1200 samples of junk (-1)" in run.err and "Fitting on 22,800 samples" in run.err
    assert "all zeros in row 19" in run.err
    model, kept = pvcore.load("model.pvc"), (labels >= 0) & ~failed
    assert model.feature_names_in_.tolist() == list(columns)
    # Verifier rescales the scores. A fit on its sample alone would be 3e-5 away.
    scores = (
        m.score_matrix(NEW, NEW).ravel()
        for m in (model, pvcore.PLDA(ridge=0.1).fit(X[kept], Y[kept]))
    )
    assert np.corrcoef(*scores)[0, 1] > 1 - 1e-9
    assert "not --pairs" in refusal(line + " --pairs pairs.txt")


def test_neither_the_disk_nor_a_killed_worker_changes_a_bit(monkeypatch):
    expected, summing = pvcore.PLDA().fit(lazy(X), Y), Population.__call__
    client = distributed.get_client()

    def spill(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()

    def after_a_kill(self, feature_map):
        client.run(spill)
        summing(self, pvcore._core.FeatureMap([]))
        holder = client.who_has(distributed.futures_of(self._parts[0])).popitem()[1][0]
        os.kill(client.run(os.getpid)[holder], getattr(signal, "SIGKILL", signal.SIGTERM))
        killed.append(holder)
        return summing(self, feature_map)

    killed = []
    monkeypatch.setattr(Population, "__call__", after_a_kill)
    assert_array_equal(outputs(pvcore.PLDA().fit(lazy(X), Y)), outputs(expected))
    assert len(killed) == 1 and killed[0] not in client.nthreads()
