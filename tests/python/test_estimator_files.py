"""Saving, loading and pickling."""

import base64
import copy
import errno
import json
import os
import pickle
import re
import sys

import numpy as np
import pandas as pd
import pytest

import pvcore
from estimators import ESTIMATORS, each, every_estimator, every_model, fit, output, people
from pvcore import _core
from pvcore._model import notes

DATA = people()
X, Y = DATA
INDEX, SAME = DATA.listed()
FRAME = pd.DataFrame(X, columns=["größe", "=1+1", "", "身長", "e"])


class Tuned(pvcore.XQDA):
    def __init__(self, colour="red"):
        super().__init__(ridge=0.5)
        self.colour = colour


class Hoarder(pvcore.XQDA):
    _fitted = ("samples_",)


def assert_same_estimator(copied, original):
    assert type(copied) is type(original) and type(copied).__module__ == "pvcore"
    assert copied.get_params() == original.get_params()
    assert np.array_equal(output(copied, X), output(original, X))
    for name in dir(original):
        if name.endswith("_") and not name.startswith("_") and hasattr(original, name):
            np.testing.assert_equal(getattr(copied, name), getattr(original, name), err_msg=name)


def with_note(path, note, version=notes.VERSION):
    core = pvcore.Cosine().fit(X, Y)._model
    core.python_state = note and (version, note.encode())
    core.save(path)
    return path


@every_model
def test_load_returns_the_estimator_that_was_saved(make, tmp_path):
    pairs = pvcore.Pairs(FRAME, INDEX)
    model = fit(make(), pairs, np.where(SAME, 1, -1))
    model.calibrate(*people(40, seed=1), far=0.1, p_target=0.2)
    model.save(tmp_path / "modèle")
    loaded = pvcore.load(str(tmp_path / "modèle"))
    assert_same_estimator(loaded, model)
    assert np.array_equal(loaded.predict_proba(pairs), model.predict_proba(pairs))
    assert set(loaded.predict(pairs)) == {-1, 1}
    loaded.save(tmp_path / "again")
    saved = (tmp_path / "modèle").read_bytes()
    assert saved == (tmp_path / "again").read_bytes() and saved in pickle.dumps(model)


@every_estimator
def test_pickles_and_copies_are_whole_and_separate(make):
    assert pickle.loads(pickle.dumps(make())).get_params() == make().get_params()
    model = fit(make(), FRAME, Y, cameras=DATA.cameras)
    assert b"pvcore._" not in pickle.dumps(model)
    for copied in pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model):
        assert_same_estimator(copied, model)
        assert copied._model is not model._model


def holds_a_training_sample(model):
    """In its pickle: as bytes, in base64, or in decimals."""
    stored = pickle.dumps(model)
    encoded = re.findall(rb'"([A-Za-z0-9+/]{16,}={0,2})"', stored)
    stored += b"".join(base64.b64decode(text) for text in encoded if len(text) % 4 == 0)
    values = np.concatenate([X[:, 0], X[:, 0] - X[:, 0].mean()])
    forms = [form for v in values for form in (v.tobytes(), str(v).encode())]
    return any(form in stored for form in forms + [row[:2].tobytes() for row in np.float32(X)])


@each([name for name in ESTIMATORS if name != "ladf-rbf"])
def test_no_training_sample_is_kept(make):
    assert not holds_a_training_sample(fit(make(), X, Y))


@pytest.mark.parametrize("kept", [X, X.T.copy(), np.float32(X), X.tolist()], ids=range(4))
def test_a_kept_training_sample_would_be_found(kept):
    model = Hoarder().fit(X, Y)
    model.samples_ = kept
    assert holds_a_training_sample(model)


def test_unusual_parameters_survive(tmp_path):
    weights = {np.int64(-1): np.float32(0.5), 1: 2}
    model = pvcore.LADF(np.float64(2), class_weight=weights, random_state=np.random.RandomState(0))
    model.fit(X, Y).save(tmp_path / "model")
    assert pvcore.load(tmp_path / "model").get_params() == model.get_params() | {
        "random_state": None
    }
    values = [slice(1, None), (1, [np.inf]), {"$tuple": 1}, {(1, 2): None}]
    assert notes.loads(notes.dumps(values)) == values


def test_a_subclass_pickles_as_itself_and_is_saved_as_its_ancestor(tmp_path):
    model = Tuned("blue").fit(X, Y)
    copied = pickle.loads(pickle.dumps(model))
    assert (type(copied), copied.colour, copied.ridge) == (Tuned, "blue", 0.5)
    model.save(tmp_path / "model")
    assert repr(pvcore.load(tmp_path / "model")) == "XQDA(ridge=0.5)"


def test_a_pickle_from_before_a_parameter_existed_gets_its_default():
    model = pvcore.LADF(3).fit(X, Y)
    del model.max_pairs
    assert pickle.loads(pickle.dumps(model)).get_params() == pvcore.LADF(3).get_params()


@pytest.mark.parametrize("name", [None, "os.system", "Whitener", "LearnerOfTheFuture"])
def test_a_file_without_a_known_learner_is_a_plain_model(name, tmp_path):
    fitted = {"predict": 1, "__class__": 2}
    note = json.dumps({"class": name, "params": {}, "fitted": fitted})
    loaded = pvcore.load(with_note(tmp_path / "model", note if name else None))
    assert type(loaded) is pvcore.Model and not set(fitted) & set(vars(loaded))
    assert np.array_equal(output(loaded, X), output(pvcore.Cosine().fit(X, Y), X))


@pytest.mark.parametrize(
    "note",
    [
        "{",
        "[]",
        "[" * 10**5,
        '{"class":"LADF"}',
        '{"fitted":{"a":{"$array":["O",[1],"AAAAAAAAAAA="]}}}',
    ],
    ids=range(5),
)
def test_a_damaged_note_is_reported(note, tmp_path):
    with pytest.raises(ValueError, match="note is damaged"):
        pvcore.load(with_note(tmp_path / "model", note))


def test_notes_of_other_programs_are_kept(tmp_path):
    core = pvcore.Cosine().fit(X, Y)._model
    core.notes = {"site": "gate 4", "python": "3.12"}
    core.save(tmp_path / "model")
    pvcore.load(tmp_path / "model").save(tmp_path / "model")
    assert _core.load(tmp_path / "model").notes == core.notes


def test_a_file_with_a_later_releases_note_still_scores(tmp_path):
    loaded = pvcore.load(with_note(tmp_path / "model", "not JSON any more", notes.VERSION + 1))
    assert type(loaded) is pvcore.Model
    assert np.array_equal(output(loaded, X), output(pvcore.Cosine().fit(X, Y), X))


def test_a_name_that_is_not_text_is_refused():
    frame = pd.DataFrame(X, columns=pd.Index([*"abcd", "\udc80"], dtype=object))
    with pytest.raises(ValueError, match="UTF-8"):
        pvcore.Cosine().fit(frame, Y)


def test_damaged_and_foreign_files_are_refused(tmp_path):
    path, model = tmp_path / "model", pvcore.XQDA().fit(X, Y)
    model.save(path)
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(0, len(whole), 13)]
    for damaged in b"", whole[:10], whole[:-1], whole + b"\0", pickle.dumps(model), *flipped:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"pvcore|damaged|truncated|version"):
            pvcore.load(path)


def test_file_system_errors_name_the_file(tmp_path):
    path = tmp_path / "absent" / "model"
    for action in pvcore.load, pvcore.Cosine().fit(X, Y).save:
        with pytest.raises(FileNotFoundError) as caught:
            action(path)
        assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, str(path))
        with pytest.raises(OSError):
            action(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_failed_save_leaves_the_old_file_whole(tmp_path):
    import resource

    path, larger = tmp_path / "model", pvcore.XQDA().fit(*people(width=40))
    pvcore.Cosine().fit(X, Y).save(path)
    old, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError) as caught:
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (len(old), limits[1]))
            larger.save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
    assert path.read_bytes() == old and os.listdir(tmp_path) == ["model"]
