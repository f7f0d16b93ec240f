"""No write loses an enrolment, and a gallery's file is its owner's."""

import os
import pickle
import signal
import stat
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

import pvcore
from commands import refusal, run
from pvcore import Gallery, _core, files
from pvcore.files import SaveConflict
from scoring_models import euclidean, samples
from test_file_writer import NOBODY, as_root, in_child

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and fork")

X, NAMES = samples(60, 0, 4), ["ann", "ann", "bo", "cy"]


def staff(rows=slice(4), labels=NAMES):
    return Gallery(euclidean(4), X[rows], labels)


def people_in(path):
    return set(pvcore.load(path).people)


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture
def door(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    staff().save("door.pvc")
    return Path("door.pvc")


WRITERS = {
    "model": lambda path: euclidean(4).save(path),
    "scaler": lambda path: pvcore.CameraScaler().fit(X, cameras=np.arange(60) % 2).save(path),
    "table": lambda path: files.write_csv(path, ["a"], [[1]]),
    "other people": lambda path: staff(labels=["di"] * 4).save(path),
    "fewer samples": lambda path: staff(slice(1, 4), NAMES[1:]).save(path),
    "nobody": lambda path: Gallery(euclidean(4)).save(path),
}


@pytest.mark.parametrize("damaged", [False, True])
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_no_writer_wipes_a_gallery(door, write, damaged):
    if damaged:
        door.write_bytes(door.read_bytes()[:-9])
    before = door.read_bytes()
    with pytest.raises(SaveConflict, match=r"door\.pvc: .*would be lost"):
        write(door)
    assert door.read_bytes() == before
    assert os.listdir() == [door.name]


@pytest.mark.parametrize(
    "line",
    [
        "fit others.npz --learner cosine",
        "calibrate cosine others.npz",
        "calibrate others.pvc strangers.npy --far 0.1",
        "search others.pvc strangers.npy --csv",
    ],
)
def test_no_command_wipes_a_gallery(door, line):
    np.savez("others.npz", features=X[:30], identity=np.arange(30) // 3)
    np.save("strangers.npy", samples(500, 1, 4))
    run("enrol others.pvc others.npz --model cosine")
    assert "would be lost" in refusal(f"{line} -o door.pvc")


def test_overwrite_replaces_any_gallery(door):
    staff(labels=["di"] * 4).save(door, overwrite=True)
    assert people_in(door) == {"di"}


def test_a_pickled_gallery_brings_no_removed_person_back(door):
    first = pvcore.load(door)
    copy = pickle.loads(pickle.dumps(first))
    first.remove("bo")
    first.save(door)
    with pytest.raises(SaveConflict, match="has changed since"):
        copy.save(door)


def test_a_gallery_that_appears_during_a_write_stays(door):
    with closing(_core.FileWriter("new.pvc")) as writer:
        staff().save("new.pvc")
        with pytest.raises(SaveConflict):
            writer.commit()
    assert people_in("new.pvc") == set(NAMES)


def test_a_gallery_built_anew_replaces_one_whose_people_it_has(door):
    staff(slice(10, 15), ["di", *NAMES]).save(door)
    with pytest.raises(SaveConflict, match="samples of 'di' would be lost"):
        staff().save(door)
    assert people_in(door) == {"di", *NAMES}


def test_samples_without_labels_are_not_taken_for_those_with_their_ids(door):
    staff(labels=None).save("album.pvc")
    staff(slice(6), None).save("album.pvc")
    with pytest.raises(SaveConflict):
        staff(slice(10, 20), None).save("album.pvc")


def test_a_backup_follows_removals_but_does_not_undo_enrolments(door):
    pvcore.load(door).save("backup.pvc")
    gallery = pvcore.load(door)
    gallery.remove("bo")
    gallery.save("backup.pvc")
    assert people_in("backup.pvc") == {"ann", "cy"}
    gallery.add(X[9], "di")
    gallery.save(door)
    with pytest.raises(SaveConflict, match="'di'"):
        pvcore.load("backup.pvc").save(door)


@pytest.mark.parametrize("change", [lambda g: g.remove("bo"), lambda g: g.add(X[9], "di")])
def test_a_stale_save_is_refused_under_any_spelling_of_the_path(door, change):
    first, second = pvcore.load(door), pvcore.load(door.absolute())
    change(first)
    first.save(door)
    second.save("elsewhere.pvc")
    for path in door, Path("..", Path.cwd().name, door):
        with pytest.raises(SaveConflict, match="has changed since"):
            second.save(path)
    assert people_in(door) == set(first.people)
    first.remove("ann")
    first.save(door)  # Its own save did not make it stale.
    assert "ann" not in people_in(door)


@posix
@pytest.mark.parametrize("take_turns", [False, True])
def test_processes_lose_no_enrolment(door, take_turns):
    def enrol(worker):
        for name in (f"{worker}-{n}" for n in range(10)):
            while True:
                with files.locked(door) if take_turns else suppress(SaveConflict):
                    gallery = pvcore.load(door)
                    gallery.add(X[4 + len(gallery)], name)
                    gallery.save(door)
                    break

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: in_child(lambda: enrol(n)), range(4))) == [0] * 4
    assert len(people_in(door)) == 43
    assert os.listdir() == [door.name]


def test_threads_may_save_one_gallery(door):
    gallery = pvcore.load(door)

    def enrol(n):
        gallery.add(X[4 + n], f"p{n}")
        gallery.save(door)
        return f"p{n}" in people_in(door)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(enrol, range(20)))


def test_the_lock_keeps_another_thread_waiting_but_not_a_save(door):
    waits, waiting = [], threading.Event()

    def read_in_turn():
        with files.locked(door, lambda: (waits.append(1), waiting.set())):
            return people_in(door)

    with ThreadPoolExecutor(2) as pool:
        with files.locked(door):
            reader = pool.submit(read_in_turn)
            assert waiting.wait(60)
            pool.submit(staff(slice(5), [*NAMES, "di"]).save, door).result(60)
        assert "di" in reader.result() and waits == [1]


@posix
def test_a_gallery_is_private_until_its_owner_shares_it(door):
    euclidean(4).save("model.pvc")
    os.chmod("model.pvc", 0o644)
    staff().save("model.pvc")
    assert mode_of(door) == mode_of("model.pvc") == 0o600
    door.chmod(0o640)
    staff().save(door)
    assert mode_of(door) == 0o640


@as_root
@pytest.mark.parametrize("left_by_root", ["nothing", "a killed process", "an earlier release"])
def test_the_owner_can_go_on_after_root(door, left_by_root):
    def enrol(name, then=lambda: None):
        with files.locked(door):
            gallery = pvcore.load(door)
            gallery.add(X[len(gallery)], name)
            gallery.save(door)
            then()

    def as_owner():
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        enrol("ed")

    for path in ".", door:
        os.chown(path, NOBODY, NOBODY)
    if left_by_root == "a killed process":
        in_child(lambda: enrol("di", lambda: os.kill(os.getpid(), signal.SIGKILL)))
    else:
        enrol("di")
    if left_by_root == "an earlier release":
        Path(".door.pvc.lock").touch(0o644)
    assert in_child(as_owner) == 0
    assert people_in(door) == {*NAMES, "di", "ed"}
    assert os.listdir() == [door.name]


@posix
def test_a_file_may_have_the_longest_name(door):
    staff().save("a" * 255)
    assert people_in("a" * 255) == set(NAMES)
