"""A gallery keeps its samples: to give them back, to merge people, and to change the model."""

import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pvcore
from pvcore import Gallery
from scoring_models import crowd

RELEASED = Path(__file__).parents[1] / "released" / "7d5910e"
POOLINGS = pytest.mark.parametrize("pooling", ["max", "mean", "template"])
TRAINING = crowd(range(100, 200), 4, 0)
OLD, NEW = pvcore.Euclidean().fit(*TRAINING), pvcore.PLDA().fit(*TRAINING)
G, LABELS = crowd(range(40), 3, 1)
Q, _ = crowd(range(50), 1, 2)


def assert_same_answers(gallery, expected):
    assert gallery.people.tolist() == expected.people.tolist()
    for call in Gallery.search, Gallery.best_people:
        (scores, found), (right_scores, right) = call(gallery, Q, 7), call(expected, Q, 7)
        assert_array_equal(found, right)
        assert_allclose(scores, right_scores, 1e-9, 1e-9)
    assert_allclose(*(each.claim_thresholds(expected.people) for each in (gallery, expected)))


def test_samples_come_back_as_they_were_given():
    gallery = Gallery(NEW, G[:6].astype(np.float32), list("ababab"))
    gallery.add(G[6:8], "b")
    gallery.remove(ids=2)
    gallery = pickle.loads(pickle.dumps(gallery))
    assert_array_equal(gallery.samples_of("a"), G[[0, 4]].astype(np.float32), strict=True)
    assert_array_equal(gallery.samples_of("b"), np.r_[G[1:6:2].astype(np.float32), G[6:8]])
    with pytest.raises(ValueError, match="no one is enrolled with the label 'c'"):
        gallery.samples_of("c")
    with pytest.raises(ValueError, match="one label"):
        gallery.samples_of(["a", "b"])


@POOLINGS
def test_another_model_gives_the_gallery_that_it_would_have_made(pooling, tmp_path):
    details = {"cameras": np.arange(len(G)) % 2}
    if pooling == "template":
        details["weights"] = np.linspace(0.1, 2, len(G))
    old, fresh = (Gallery(model, G, LABELS, pooling, **details) for model in (OLD, NEW))
    for gallery in old, fresh:
        gallery.remove(ids=[0, 5, len(G) - 1])
    old.calibrate(*crowd(range(300, 500), 1, 3), far=0.1).save(tmp_path / "door.pvc")
    old.remove(LABELS[9])
    fresh.remove(LABELS[9])
    changed = old.with_model(NEW)
    assert isinstance(old.model, pvcore.Euclidean) and isinstance(changed.model, pvcore.PLDA)
    assert old.calibrated_ and not changed.calibrated_
    assert_same_answers(changed, fresh)
    assert_array_equal(changed.search(Q, 3, cameras=1)[1], fresh.search(Q, 3, cameras=1)[1])
    assert changed.add(Q[0], 7) == len(G)

    changed.save(tmp_path / "door.pvc")
    with pytest.raises(pvcore.files.SaveConflict, match="has changed"):
        old.with_model(NEW).save(tmp_path / "door.pvc")


def test_another_model_must_suit_the_samples():
    X, y = TRAINING
    frame = pd.DataFrame(X).add_prefix("f")
    gallery = Gallery(pvcore.PLDA().fit(frame, y), frame[:20], y[:20])
    with pytest.raises(ValueError, match="expects 3 features"):
        gallery.with_model(pvcore.PLDA().fit(X[:, :3], y))
    with pytest.raises(ValueError, match="where the gallery's samples have 'f0'"):
        gallery.with_model(pvcore.PLDA().fit(frame.iloc[:, ::-1], y))
    with pytest.warns(UserWarning, match="The gallery has vectors of length"):
        changed = gallery.with_model(pvcore.Euclidean().fit(X / 100, y))
    with pytest.warns(UserWarning, match="no sample that the model can vouch for"):
        assert not changed.verify(X[0] / 100, y[0], threshold=-1e300)
    assert changed.with_model(NEW).verify(X[0], y[0])


@POOLINGS
@pytest.mark.parametrize(("old", "new"), [(3, 77), (3, 9), (9, 3), (3, 3)])
def test_renaming_gives_the_gallery_of_those_labels(pooling, old, new):
    gallery = Gallery(NEW, G, LABELS, pooling)
    gallery.claim_thresholds(3)  # What it measures for this must not outlive the change.
    gallery.rename(old, new)
    expected = Gallery(NEW, G, np.where(old == LABELS, new, LABELS), pooling)
    assert_same_answers(gallery, expected)
    assert_same_answers(pickle.loads(pickle.dumps(gallery)), expected)


def test_a_refused_renaming_changes_nothing(tmp_path):
    gallery = Gallery(NEW, G, LABELS)
    before = pickle.dumps(gallery)
    for old, new, message in (99, 1, "'99'"), (1, "ann", "are integers"), (1, [2], "one label"):
        with pytest.raises(ValueError, match=message):
            gallery.rename(old, new)
    assert pickle.dumps(gallery) == before
    Gallery(NEW, G, LABELS).save(tmp_path / "backup.pvc")
    gallery.rename(1, 99)
    gallery.save(tmp_path / "backup.pvc")  # Nobody is lost.


@pytest.mark.parametrize("pooling", ["mean", "template"])
def test_samples_added_one_at_a_time_pool_as_if_added_at_once(pooling):
    weights = np.r_[0, 0, np.linspace(0, 3, len(G) - 2)] if pooling == "template" else None
    gallery = Gallery(OLD, pooling=pooling)
    for row, x in enumerate(G):
        gallery.add(x, row % 2, weights=None if weights is None else weights[row])
        gallery = pickle.loads(pickle.dumps(gallery)) if row == 50 else gallery
    expected = (
        OLD.score_matrix(Q, G[::2]).mean(axis=1)
        if weights is None
        else OLD.score_matrix(Q, np.average(G[::2], 0, weights[::2])[None])[:, 0]
    )
    assert_allclose(gallery.claim_scores(Q, 0), expected)


def test_an_earlier_file_says_that_it_has_no_samples_and_takes_new_ones(tmp_path):
    gallery = pvcore.load(RELEASED / "gallery-strings.pvc")
    known, x = gallery.people[0], np.array([0.5, -1, 0.25, 1])
    gallery.add(x, "new")
    gallery.save(tmp_path / "door.pvc")
    gallery = pvcore.load(tmp_path / "door.pvc")
    assert_array_equal(gallery.samples_of("new"), [x])
    for call in lambda: gallery.samples_of(known), lambda: gallery.with_model(gallery.model):
        with pytest.raises(ValueError, match=f"holds no samples of '{known}'"):
            call()
    templates = pvcore.load(RELEASED / "gallery-templates.pvc")
    assert_allclose(templates.with_model(templates.model).search(x)[0], templates.search(x)[0])


@POOLINGS
@pytest.mark.parametrize("n", [3, 120])
def test_a_removed_person_leaves_the_file(pooling, n, tmp_path):
    model = pvcore.Model.from_mahalanobis(np.eye(G.shape[1]))
    gallery = Gallery(model, G[:n], [f"person {i}" for i in range(n)], pooling)
    gallery.remove("person 1")
    gallery.save(tmp_path / "door.pvc")
    stored = (tmp_path / "door.pvc").read_bytes()
    assert G[2].tobytes() in stored
    assert not any(value.tobytes() in stored for value in G[1])
    assert struct.pack("<q", 8) + b"person 1" not in stored


def test_a_file_is_compact_checked_and_let_go(tmp_path):
    X = np.random.default_rng(0).normal(size=(4001, 128)).astype(np.float32)
    path = tmp_path / "large.pvc"
    Gallery(pvcore.Cosine(centre=False).fit(X[:9]), X).save(path)
    stored = path.read_bytes()
    assert len(stored) < 720 * len(X)
    assert stored[-4:] == struct.pack("<I", zlib.crc32(stored[:-4]))
    gallery = pvcore.load(path)
    path.write_bytes(stored[:300_000] + bytes([stored[300_000] ^ 1]) + stored[300_001:])
    with pytest.raises(ValueError, match="checksum"):
        pvcore.load(path)
    path.write_bytes(b"")
    assert gallery.search(X[-3:], 1)[1].ravel().tolist() == [3998, 3999, 4000]
