"""A gallery's whole life from the command line: enrol, calibrate, identify, verify and remove."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import pvcore
from commands import column, embeddings, refusal, run
from pvcore.files import locked

X, Y = embeddings(0, 10)
IS_ENROLLED = np.arange(len(X)) % 4 < 3
STAFF, VISITS, NAMES = X[IS_ENROLLED], X[~IS_ENROLLED], Y[~IS_ENROLLED].tolist()
STRANGERS = embeddings(1, 600, each=1)[0]


@pytest.fixture(autouse=True)
def door(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("staff.npz", features=STAFF, identity=Y[IS_ENROLLED])
    np.save("visits.npy", VISITS)
    np.save("strangers.npy", STRANGERS[:300])
    np.save("others.npy", STRANGERS[300:])
    run("enrol door.pvc staff.npz --model cosine")


def identified(queries, options=""):
    return column(run(f"search door.pvc {queries} --identify {options} --json"), "identity")


def test_a_door_is_rebuilt_under_another_model():
    run("calibrate door.pvc strangers.npy --far 0.01")
    model = pvcore.PLDA().fit(*embeddings(2, 300))
    model.save("plda.pvc")
    pvcore.Cosine().fit(STAFF[:, :5]).save("narrow.pvc")
    assert "expects 5 features" in refusal("rebuild door.pvc --model narrow.pvc")
    assert run("rebuild door.pvc --model plda.pvc --json")["people"] == NAMES
    assert "calibrate again" in run.err
    best = pvcore.load("door.pvc").search(VISITS, 1)[0][:, 0]
    assert best == pytest.approx(model.score_matrix(VISITS, STAFF).max(axis=1))
    run("rebuild door.pvc --model cosine")
    assert isinstance(pvcore.load("door.pvc").model, pvcore.Cosine)


def test_a_door_calibrated_on_strangers_knows_its_people():
    assert "is not calibrated" in refusal("search door.pvc visits.npy --identify")
    facts = run("calibrate door.pvc strangers.npy --far 0.01 --json")
    assert facts["far"] == 0.01 and facts["people"] == NAMES
    assert identified("visits.npy") == NAMES
    assert identified("others.npy").count(None) >= 290
    assert identified("others.npy", "--fpir 0.3").count(None) == pytest.approx(210, abs=40)


def test_identify_prints_the_score_and_the_threshold():
    rows = run("search door.pvc others.npy --identify --threshold 0.3 --json")
    scores = cosine_similarity(STRANGERS[300:], STAFF).max(axis=1)
    np.testing.assert_allclose(column(rows, "score"), scores)
    assert set(column(rows, "threshold")) == {0.3}
    assert [name is not None for name in column(rows, "identity")] == (scores > 0.3).tolist()


def test_people_come_and_go():
    np.save("ann.npy", STRANGERS[0])
    assert run("enrol door.pvc ann.npy --as Zoë --json")["people"] == [*NAMES, "Zoë"]
    assert identified("ann.npy", "--threshold 0.7") == ["Zoë"]
    assert run(f"remove door.pvc Zoë {NAMES[0]} --json")["people"] == NAMES[1:]
    assert identified("ann.npy", "--threshold 0.7") == [None]
    assert all(name in run("info door.pvc") for name in NAMES[1:])


def test_a_name_is_one_person_however_it_is_typed():
    plain, as_on_a_mac, pasted = "Zo\xeb Li", "Zoe\u0308 Li", "Zo\xeb\xa0Li"
    np.save("one.npy", STRANGERS[0])
    np.savez("two.npz", features=STRANGERS[:2], identity=[as_on_a_mac, pasted])
    run("enrol door.pvc one.npy --as", pasted)
    assert run("enrol door.pvc two.npz --json")["people"] == [*NAMES, plain]
    assert run("remove door.pvc --json", as_on_a_mac)["people"] == NAMES
    gallery = pvcore.load("door.pvc")
    gallery.add(STRANGERS[0], as_on_a_mac)
    gallery.save("door.pvc")
    assert run("enrol door.pvc two.npz --json")["people"] == [*NAMES, as_on_a_mac]


@pytest.mark.parametrize("pooling", ["max", "mean", "template"])
def test_pooling(pooling):
    scores = cosine_similarity(VISITS, STAFF).reshape(10, 10, 3)
    expected = {
        "max": scores.max(axis=2),
        "mean": scores.mean(axis=2),
        "template": cosine_similarity(VISITS, STAFF.reshape(10, 3, -1).mean(axis=1)),
    }[pooling]
    run(f"enrol pooled.pvc staff.npz --model cosine --pooling {pooling}")
    for gallery in "pooled.pvc --people", f"staff.npz --pooling {pooling}":
        rows = run(f"search {gallery} visits.npy -k 2 --json")
        np.testing.assert_allclose(column(rows, "score"), -np.sort(-expected)[:, :2].ravel())
        assert column(rows, "identity")[::2] == NAMES


def test_claims(tmp_path):
    run("calibrate door.pvc strangers.npy --far 0.001")
    rows = run(f"verify door.pvc visits.npy --claim {NAMES[2]} --json")
    assert column(rows, "accepted") == [name == NAMES[2] for name in NAMES]
    assert "probability" not in rows[0]  # Strangers alone cannot give one.
    np.savez("named.npz", features=VISITS[:2], name=["u0", "u1"])
    (tmp_path / "claims").write_text(f"{NAMES[1]} u0\n{NAMES[1]} u1\n")
    rows = run("verify door.pvc named.npz --pairs claims --json")
    assert column(rows, "accepted") == [False, True]


def test_info_gives_the_gallerys_own_rate():
    np.savez("held.npz", **dict(zip(("features", "identity"), embeddings(2, 60), strict=True)))
    assert run("calibrate cosine held.npz --far 0.01 -o model.pvc --json")["far"] == 0.01
    assert run("enrol new.pvc staff.npz --model model.pvc --json")["far"] == 0.01
    run("calibrate new.pvc strangers.npy --far 0.05")
    assert run("info new.pvc --json")["far"] == 0.05


def test_calibrating_again_keeps_the_rate_and_confidence_is_stricter():
    np.savez("held.npz", **dict(zip(("features", "identity"), embeddings(2, 60), strict=True)))
    usual = run("calibrate cosine held.npz --far 0.01 -o model.pvc --json")
    sure = run("calibrate model.pvc held.npz --confidence 0.95 -o sure.pvc --json")
    assert (sure["far"], sure["confidence"]) == (0.01, 0.95)
    assert sure["threshold"] > usual["threshold"] == pvcore.load("model.pvc").threshold_


def test_a_failed_extraction_is_nobody():
    np.save("blank.npy", np.zeros(32))
    run("enrol door.pvc blank.npy --as ghost")
    assert identified("blank.npy", "--threshold -0.5") == [None]
    assert "warning: blank.npy" in run.err and "zeros" in run.err
    rows = run("verify cosine blank.npy --against blank.npy --threshold -0.5 --json")
    assert column(rows, "accepted") == [False]


def test_warnings_name_the_file_and_the_sample():
    odd = np.vstack([VISITS, np.zeros(32), 1000 + VISITS[0]])
    np.savez("odd.npz", features=odd, name=[*NAMES, "failed", "loud"])
    pvcore.Gallery(pvcore.Euclidean().fit(STAFF, np.repeat(NAMES, 3)), STAFF).save("far.pvc")
    run("search far.pvc odd.npz")
    blank, long = run.err.splitlines()
    assert blank.startswith("warning: odd.npz: has all zeros in sample 'failed'")
    assert long.startswith("warning: odd.npz: has ") and "sample 'loud'" in long


def test_a_gallery_with_integer_labels_keeps_them():
    pvcore.Gallery(pvcore.load("door.pvc").model, VISITS[:2], [7, 8]).save("numbers.pvc")
    np.save("one.npy", VISITS[2])
    printed = run("enroll numbers.pvc one.npy --as 9")
    assert (
        printed == "Enrolled 1 sample (1 person new: 9). numbers.pvc holds 3 samples of 3 people.\n"
    )
    assert run("remove numbers.pvc 7 --json")["people"] == [8, 9]
    assert "labels are integers" in refusal("enrol numbers.pvc one.npy --as ann")


def test_one_vector_a_person_is_enough_to_search():
    np.savez("one-each.npz", features=STAFF[::3], identity=NAMES)
    assert "--learner cosine" in refusal("fit one-each.npz -o model.pvc")
    assert not run("fit one-each.npz --learner cosine -o model.pvc --json")["calibrated"]
    for model in "model.pvc", "":
        rows = run(f"search {model} one-each.npz visits.npy -k 1 --json")
        assert column(rows, "identity") == NAMES
    assert "raw cosine, which is uncalibrated" in run.err


def test_commands_that_change_a_gallery_take_turns():
    """Both start while the test has loaded the gallery, and neither may undo another's change."""
    np.save("ann.npy", STRANGERS[0])
    np.save("bo.npy", STRANGERS[2])
    command = [sys.executable, "-m", "pvcore", "enrol", "door.pvc"]
    with locked("door.pvc"):
        gallery = pvcore.load("door.pvc")
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        processes = [
            subprocess.Popen([*command, f"{name}.npy", "--as", name], **pipes)
            for name in ("ann", "bo")
        ]
        for process in processes:
            assert b"Waiting for" in process.stderr.readline()
        gallery.add(STRANGERS[1], "cy")
        gallery.save("door.pvc")
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    assert set(pvcore.load("door.pvc").people) == {*NAMES, "ann", "bo", "cy"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("enrol new.pvc staff.npz", "to create it, give --model"),
        ("enrol door.pvc visits.npy", "visits.npy: has no identities"),
        ("enrol door.pvc staff.npz --pooling mean", "cannot change"),
        ("enrol door.pvc staff.npz --model other.pvc", "exists with another model"),
        ("enrol other.pvc staff.npz", "holds a model, not a gallery"),
        ("enrol staff.npz visits.npy --as ann --model cosine", "staff.npz"),
        ("enrol door.pvc narrow.npy --as ann", "the model needs 32"),
        ("remove door.pvc p0-1 nobody", "nobody"),
        ("remove none.pvc ann", "none.pvc: No such file"),
        ("verify door.pvc visits.npy --claim nobody", "nobody"),
        ("search other.pvc door.pvc visits.npy", "holds a model of its own"),
        ("calibrate cosine staff.npz", "give -o FILE"),
        ("calibrate door.pvc strangers.npy -o strangers.npy", "is also an input"),
    ],
)
def test_a_refusal_changes_nothing(line, cause):
    pvcore.Euclidean().fit(X, Y).save("other.pvc")
    np.save("narrow.npy", VISITS[:, :5])
    assert cause in refusal(line)
