"""The C interface gives Python's answers to the last bit. The extension holds a copy of it."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_char_p, c_double, c_int32, c_int64, c_uint32, c_void_p
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import pvcore
from pvcore import _core

if sys.platform == "win32":
    pytest.skip("the extension exports nothing else there", allow_module_level=True)

LIBRARY = ctypes.CDLL(_core.__file__)
LIBRARY.pvcore_version.restype = LIBRARY.pvcore_message.restype = c_char_p


def struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


P = c_void_p
Samples = struct(floats=P, doubles=P, rows=c_int64, cols=c_int64)
Labels = struct(identities=P, cameras=P, pairs=P, same=P, n_pairs=c_int64)
Known = struct(groups=P, same=P, n_same=c_int64, different=P, n_different=c_int64)
Options = struct(
    rate=c_double, confidence=c_double, p_target=c_double, threshold=P, seed=c_uint32,
    n_threads=c_int32, memory_mb=c_double, cancel=P, context=P,
)  # fmt: skip
Verdict = struct(
    accepted=c_int32, vouched=c_int32, score=c_double, threshold=c_double, probability=c_double
)
Match = struct(label=c_char_p, id=c_int64, score=c_double)


def call(name, *arguments):
    status = getattr(LIBRARY, f"pvcore_{name}")(*arguments)
    assert status == 0, LIBRARY.pvcore_message()


def samples(X):
    kind = "floats" if X.dtype == np.float32 else "doubles"
    return Samples(rows=len(X), cols=X.shape[1], **{kind: X.ctypes.data})


def texts(labels):
    return (c_char_p * len(labels))(*(label.encode() for label in labels))


def people(seed, count=80):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(count), 4)
    return rng.normal(size=(count, 12))[y] + rng.normal(size=(len(y), 12)) * np.linspace(
        0.1, 1, 12
    ), y


X, Y = people(0)
NEW, WHO = people(1)
CAMERAS = np.arange(len(X)) % 3
INDEX = np.array([(i, j) for i in range(len(X)) for j in range(i + 1, min(i + 9, len(X)))])
SAME = Y[INDEX[:, 0]] == Y[INDEX[:, 1]]


@pytest.fixture(autouse=True)
def as_python_calls_the_core(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pvcore.Cosine().fit(X)  # This hands the core SciPy's BLAS.
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture
def models():
    """One model, in Python and in C."""
    model, handle = pvcore.PLDA().fit(X, Y).calibrate(*people(2), far=0.01), P()
    model.save("python.pvc")
    call("model_load", b"python.pvc", byref(handle))
    yield model, handle
    LIBRARY.pvcore_model_free(handle)


def assert_same_model(handle, expected):
    call("model_save", handle, b"c.pvc")
    found = pvcore.load("c.pvc")
    assert_array_equal(found.score_matrix(NEW, NEW), expected.score_matrix(NEW, NEW))
    assert (found.threshold_, found.calibration_) == (expected.threshold_, expected.calibration_)


def test_junk_and_copies_are_warned_of_and_left_out_as_in_python():
    table, y = np.r_[X, NEW[::4], X[:9]], np.r_[Y, np.full(80, -1), Y[:9]]
    with pytest.warns(UserWarning) as given:
        expected = pvcore.Verifier(far=0.05).fit(table, y)
    labels, handle = Labels(y.ctypes.data), P()
    call("fit_verifier", samples(table), byref(labels), byref(Options(0.05)), byref(handle))
    found = LIBRARY.pvcore_message().decode().splitlines()
    assert found == [str(notice.message) for notice in given]
    assert "label -1 supplies 87%" in found[0] and "9 samples repeat" in found[1]
    assert_same_model(handle, expected)
    LIBRARY.pvcore_model_free(handle)


def test_the_version():
    project = (Path(__file__).parents[2] / "CMakeLists.txt").read_bytes()
    assert b"project(pvcore VERSION %s " % LIBRARY.pvcore_version() in project


@pytest.mark.parametrize("form", ["identities", "cameras", "pairs", "no labels"])
@pytest.mark.parametrize(("dtype", "seed"), [(np.float64, 0), (np.float32, 7)])
def test_one_data_set_and_seed_give_one_model(form, dtype, seed):
    table, expected = X.astype(dtype), pvcore.Verifier(far=0.05, random_state=seed)
    y, cameras = 7 * Y % 80 - 9, 2 - CAMERAS  # Not numbered by first appearance.
    if form == "pairs":
        labels = Labels(pairs=INDEX.ctypes.data, same=SAME.ctypes.data, n_pairs=len(SAME))
        expected.fit(pvcore.Pairs(table, INDEX), SAME)
    elif form == "cameras":
        labels = Labels(y.ctypes.data, cameras.ctypes.data)
        expected.fit(table, y, cameras=cameras)
    else:
        labels = Labels(y.ctypes.data) if form == "identities" else Labels()
        expected.fit(table, y if form == "identities" else None)
    handle = P()
    call(
        "fit_verifier",
        samples(table),
        byref(labels),
        byref(Options(0.05, seed=seed)),
        byref(handle),
    )
    assert_same_model(handle, expected)
    LIBRARY.pvcore_model_free(handle)


def test_calibration_scores_and_decisions(models):
    model, handle = models
    options = Options(0.02, confidence=0.9, p_target=0.1)
    call("model_calibrate", handle, samples(NEW), byref(Labels(WHO.ctypes.data)), byref(options))
    assert_same_model(handle, model.calibrate(NEW, WHO, far=0.02, confidence=0.9, p_target=0.1))

    first, second = NEW[:-1], NEW[1:]
    pairs, scores, verdicts = np.stack([first, second], 1), np.empty(319), (Verdict * 319)()
    call("model_score", handle, samples(first), samples(second), None, P(scores.ctypes.data))
    call("model_decide", handle, samples(first), samples(second), None, verdicts)
    assert_array_equal(scores, model.pair_score(pairs))
    assert_array_equal([one.accepted for one in verdicts], model.predict(pairs))
    assert [one.probability for one in verdicts] == pytest.approx(model.predict_proba(pairs)[:, 1])


def test_a_gallery(models):
    model, handle = models
    enrolled, queries = NEW[:160:2].copy(), NEW[1::2].copy()
    names, probes = [f"é{who}" for who in WHO[:160:2]], people(3)[0]
    expected = pvcore.Gallery(model, enrolled, names, pooling="mean").calibrate(probes, far=0.05)
    gallery, found = P(), POINTER(Match)()
    call("gallery_create", handle, 1, byref(gallery))
    call("gallery_add", gallery, samples(enrolled), texts(names), None, None)
    call("gallery_calibrate", gallery, samples(probes), None, byref(Options(0.05)))

    call("gallery_search", gallery, samples(queries), c_int64(3), None, byref(found))
    scores, ids = (array.ravel() for array in expected.search(queries, 3))
    rows = [(names[id].encode(), id, score) for id, score in zip(ids, scores, strict=True)]
    assert [(one.label, one.id, one.score) for one in found[:480]] == rows
    LIBRARY.pvcore_matches_free(found)

    call("gallery_identify", gallery, samples(queries), None, byref(found))
    named = [one.label and one.label.decode() for one in found[:160]]
    assert named == list(expected.identify(queries)) and None in named and "é0" in named
    LIBRARY.pvcore_matches_free(found)

    verdicts, claims = (Verdict * 160)(), names * 2
    call("gallery_verify", gallery, samples(queries), texts(claims), None, verdicts)
    assert_array_equal([one.accepted for one in verdicts], expected.verify(queries, claims))
    call("gallery_save", gallery, "é.pvc".encode())
    LIBRARY.pvcore_gallery_free(gallery)
    assert list(pvcore.load("é.pvc").identify(queries)) == named


def test_a_search_survives_removals_by_another_thread(models):
    gallery, found, ann = P(), POINTER(Match)(), texts(["Ann"])
    call("gallery_create", models[1], 0, byref(gallery))

    def come_and_go():
        for _ in range(2000):
            call("gallery_add", gallery, samples(NEW[:1]), ann, None, None)
            call("gallery_remove", gallery, ann, c_int64(1))

    with ThreadPoolExecutor(1) as pool:
        changes = pool.submit(come_and_go)
        while not changes.done():
            call("gallery_search", gallery, samples(NEW), c_int64(1), None, byref(found))
            assert found[0].label == (None if found[0].id < 0 else b"Ann")
            LIBRARY.pvcore_matches_free(found)
    changes.result()
    LIBRARY.pvcore_gallery_free(gallery)


def test_clusters(models):
    model, handle = models
    earlier, same, different = (
        np.where(WHO < 9, WHO, -1),
        np.array([[50, 90]]),
        np.array([[60, 61]]),
    )
    known = Known(earlier.ctypes.data, same.ctypes.data, 1, different.ctypes.data, 1)
    found = np.empty(len(NEW), np.int64)
    call("cluster", handle, samples(NEW), byref(known), None, P(found.ctypes.data))
    assert_array_equal(
        found, pvcore.cluster(model, NEW, groups=earlier, same=same, different=different)
    )
