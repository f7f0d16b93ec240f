"""A stored gallery among processes and threads; and what is PostgreSQL's own."""

import multiprocessing.connection
import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pvcore
from commands import column, embeddings, run
from pvcore import open_gallery
from scoring_models import crowd, euclidean, samples
from stores import connect, new_database_gallery, new_place

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
forks = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")


@pytest.fixture(params=["file", "postgres"])
def where(request, tmp_path):
    with new_place(request.param, tmp_path) as place:
        yield place


@pytest.fixture
def url():
    with new_database_gallery() as place:
        yield place


def door_model(d=6):
    model = euclidean(d)
    model.threshold_ = -1e-6
    return model


def face(person):
    return samples(1, person)[0]


def test_a_model_creates_it_and_must_then_be_the_same(where):
    with pytest.raises(FileNotFoundError):
        open_gallery(where)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda p: open_gallery(where, door_model(), "mean").add(face(p), p), range(4))
        )
    assert sorted(open_gallery(where, door_model()).people) == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="exists with another model"):
        open_gallery(where, pvcore.Cosine().fit(samples(9)))
    with pytest.raises(ValueError, match="exists with the pooling mean"):
        open_gallery(where, pooling="max")


def test_others_see_each_change_at_their_next_call(where):
    model = pvcore.PLDA().fit(*crowd(range(900, 1000), 3, 0))
    first, second = open_gallery(where, model), open_gallery(where)
    (X, y), Q = crowd(range(30), 2, 1), crowd([4], 1, 2)[0][0]
    first.add(X, y.astype(str))
    assert second.label_type is str and second.verify(Q, "4") and second.calibration_ is None
    first.calibrate(crowd(range(100, 400), 1, 3)[0], far=0.1)
    assert second.calibration_.far == 0.1 and second.identify(Q) == "4"
    first.remove("4")
    assert second.identify(Q) is None and "4" not in second

    wider = pvcore.CohortNorm(pvcore.Cosine()).fit(*crowd(range(900, 1000), 3, 0))
    expected = second.with_model(wider)
    first.rebuild(wider)
    assert isinstance(second.model, pvcore.CohortNorm) and not second.calibrated_
    assert_allclose(second.search(Q, 3), expected.search(Q, 3))
    assert second.add([X[0], Q], ["0", "4"]).tolist() == [0, 61]


def test_a_gallery_moves_there_with_its_calibration(where):
    model = pvcore.PLDA().fit(*crowd(range(900, 1000), 3, 0))
    original, Q = pvcore.Gallery(model, *crowd(range(30), 2, 1)), crowd(range(25, 35), 1, 2)[0]
    original.remove(29)
    original.calibrate(crowd(range(100, 400), 1, 3)[0], far=0.1)
    moved = open_gallery(where, original)
    assert moved.open_set_threshold() == pytest.approx(original.open_set_threshold())
    assert moved.identify(Q).tolist() == original.identify(Q).tolist()
    assert moved.add(Q[0], 25).tolist() == [60]
    with pytest.raises(FileExistsError):
        open_gallery(where, original)


def test_a_reader_has_the_old_model_or_the_new_throughout_rebuilds(where):
    models, X = [door_model(), pvcore.fuse([door_model()] * 2, [1, 1])], samples(40)
    writer, reader = open_gallery(where, models[0]), open_gallery(where)
    writer.add(X)
    with ThreadPoolExecutor(1) as pool:
        rebuilds = pool.submit(lambda: [writer.rebuild(models[turn % 2]) for turn in range(4)])
        while not rebuilds.done():
            score, person = reader.best_people(X[7] + 0.1)
            assert person == 7 and round(score, 9) in (-0.06, -0.12)
    rebuilds.result()
    assert reader.best_people(X[7] + 0.1)[0] == pytest.approx(-0.12)


def test_a_role_that_may_only_read_can_decide(url):
    open_gallery(url, door_model()).add(face(1), "ann")
    role, server = url.partition("gallery=")[2], url.rpartition("@")[2]
    tables = ", ".join(f"{role}_{name}" for name in ("state", "samples", "people", "vectors"))
    with connect(url) as connection:
        connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'a@b/c'")
        try:
            connection.execute(f"GRANT SELECT ON {tables} TO {role}")
            with open_gallery(f"postgresql://{role}:a%40b%2Fc@{server}", door_model()) as reader:
                assert reader.verify(face(1), "ann")
                with pytest.raises(PermissionError, match="permission denied"):
                    reader.remove("ann")
        finally:
            connection.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_a_rebuild_that_fails_changes_nothing(where):
    gallery = open_gallery(where, door_model())
    gallery.add(face(1), "ann")
    with pytest.raises(ValueError, match="features"):
        gallery.rebuild(euclidean(3))
    assert open_gallery(where).identify(face(1)) == "ann"


def enrol_and_remove(gallery, worker, n_rounds, finished):
    """Tells of each change once it is finished. Of each two people, the first is removed."""
    for person in range(1000 * worker, 1000 * worker + 2 * n_rounds, 2):
        gallery.add([face(person), face(person + 1)], [person, person + 1])
        finished.send(("enrolled", person + 1))
        gallery.remove(person)
        finished.send(("removed", person))


@forks
def test_four_processes_lose_no_change_though_one_is_killed(where):
    context, gallery = multiprocessing.get_context("fork"), open_gallery(where, door_model())
    pipes, workers, news = [], [], []
    for worker, n_rounds in enumerate([400, 8, 8, 8]):
        ours, theirs = context.Pipe(duplex=False)
        pipes.append(ours)
        workers.append(
            context.Process(target=enrol_and_remove, args=(gallery, worker, n_rounds, theirs))
        )
        workers[-1].start()
        theirs.close()
    while pipes:
        for pipe in multiprocessing.connection.wait(pipes):
            try:
                what, person = pipe.recv()
            except EOFError:
                pipes.remove(pipe)
                continue
            news.append((what, person))
            assert gallery.identify(face(person), threshold=-1e-6) == (
                person if what == "enrolled" else None
            )
            if person == 5:
                workers[0].kill()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [-9, 0, 0, 0]
    assert len(news) > 3 * 16
    people = open_gallery(where).people.tolist()
    assert all((person in people) == (what == "enrolled") for what, person in news)
    assert len(gallery) == len(people)


def test_threads_share_one_gallery(where):
    gallery = open_gallery(where, door_model())

    def visit(person):
        [id_] = gallery.add(face(person), person)
        assert gallery.verify(face(person), person)
        gallery.remove(person)
        assert gallery.identify(face(person)) is None
        return id_

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(visit, range(24))) == list(range(24))


def test_a_pickle_is_the_place_alone(where, monkeypatch):
    password = urlsplit(where).password or "none"
    with open_gallery(where, door_model()) as gallery:
        gallery.add(face(1), "somebody")
        pickled = pickle.dumps(gallery)
    assert b"somebody" not in pickled and password.encode() not in pickled
    assert password not in repr(gallery) + repr(vars(gallery._store))
    monkeypatch.setenv("PGPASSWORD", password)
    pickle.loads(pickled).remove("somebody")
    assert len(gallery) == 0


def test_using_one_imports_no_scikit_learn(where):
    model = pvcore.PLDA().fit(*crowd(range(900, 1000), 3, 0))
    open_gallery(where, model).add(*crowd(range(30), 2, 1))
    program = """if True:
        import sys, pvcore
        gallery = pvcore.open_gallery(input())
        gallery.add([1.0] * 12, 99)
        assert gallery.verify([1.0] * 12, 99) and gallery.best_people([1.0] * 12)[1] == 99
        assert "sklearn" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], input=where, text=True, check=True)


def test_the_log_in_service_of_the_manual_runs_on_postgresql(url, tmp_path, monkeypatch):
    pytest.importorskip("faiss")
    page = (Path(__file__).parents[2] / "docs" / "service.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GALLERY", url)
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec("\n".join(block for block in blocks if "faiss" not in block), {})
    assert len(open_gallery(url)) > 0


def test_the_commands_take_a_url(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (X, y) in {"staff": embeddings(1, 5), "others": embeddings(2, 150, 2)}.items():
        np.savez(name, features=X, identity=y)
    run("calibrate cosine others.npz --far 0.01 -o model.pvc")
    printed = ""
    for place in "door.pvc", url:
        printed += run(f"enrol {place} staff.npz --model model.pvc")
        printed += run(f"remove {place} p1-0")
        printed += run(f"calibrate {place} others.npz --far 0.05")
    for line in (
        "search {} staff.npz --identify --json",
        "search {} staff.npz -k 2 --json",
        "verify {} staff.npz --claim p1-1 --json",
    ):
        found, expected = run(line.format(url)), run(line.format("door.pvc"))
        assert found == [pytest.approx(row) for row in expected]
    assert column(found, "accepted")[4:8] == [True] * 4
    assert run(f"info {url} --json")["far"] == 0.05
    printed += run(f"rebuild {url} --model model.pvc") + run(f"info {url}")
    facts = run(f"info {url} --json")
    assert (facts["far"], facts["n_people"]) == (0.01, 4)
    for line, status in (
        (f"remove {url} nobody", 1),
        (f"enrol {url}x staff.npz", 1),
        (f"fit {url} -o new.pvc", 2),
        (f"info staff.npz {url}", 2),
    ):
        printed += run(line, status=status) + run.err
    assert urlsplit(url).password not in printed


@pytest.mark.parametrize(
    "shape",
    [
        "postgresql://postgres:{}@{}/postgres",
        "postgresql://postgres:x@{}@{}/postgres",
        "postgresql://postgres:%{}@{}/postgres",
        "postgresql://postgres@{1}/postgres?password={0}",
        "postgresql://postgres@{1}/postgres?password=x&{0}",
        "postgresql://postgres:{}@{}/postgres?gallery=No",
        "postgresql+psycopg://postgres:{}@{}/postgres",
    ],
)
def test_no_traceback_shows_a_password(url, shape):
    server = urlsplit(url).netloc.rpartition("@")[2]
    with pytest.raises((ValueError, ConnectionError), match=server) as caught:
        open_gallery(shape.format("hunter" + "2", server))
    shown = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    assert "hunter2" not in "".join(shown.format()) and caught.value.__context__ is None


def test_a_label_too_long_for_postgresql_is_refused(url):
    gallery = open_gallery(url, door_model())
    with pytest.raises(ValueError, match="cannot hold"):
        gallery.add(face(1), np.random.default_rng(0).bytes(4000).hex())
    assert len(gallery) == 0


@pytest.mark.parametrize("pooling", ["max", "template"])
def test_the_index_finds_the_people_of_a_large_gallery(url, monkeypatch, pooling):
    monkeypatch.setattr("pvcore._stores.vector_index.MOST_EXACT", 100)
    model = pvcore.PLDA().fit(*crowd(range(9000, 9200), 4, 0))
    model.calibrate(*crowd(range(8000, 8600), 2, 5), far=0.3)
    gallery, twin = open_gallery(url, model, pooling), pvcore.Gallery(model, pooling=pooling)
    Q = crowd(range(480, 520), 1, 2)[0]
    for each in gallery, twin:
        each.add(*crowd(range(500), 2, 1))  # So many are indexed at once,
        each.add(*crowd(range(500, 510), 2, 1))  # and these one by one.
        each.remove(np.arange(470, 490))
    assert gallery.open_set_threshold() == pytest.approx(twin.open_set_threshold())
    assert [gallery.identify(q) for q in Q] == twin.identify(Q).tolist()
    assert_array_equal(gallery.search(Q[0], 5)[1], twin.search(Q[0], 5)[1])

    # Whomever the index loses is turned away, and nobody comes in for that.
    name = url.partition("gallery=")[2]
    with connect(url) as connection:
        connection.execute(f"DELETE FROM {name}_vectors WHERE id > 40")
    for q, exact in zip(Q, twin.identify(Q), strict=True):
        assert exact is not None or gallery.identify(q) is None


@pytest.mark.parametrize("width", [1998, 1999, 3998, 3999, 15_998, 15_999])
def test_widths_on_both_sides_of_pgvectors_limits(url, monkeypatch, width):
    monkeypatch.setattr("pvcore._stores.vector_index.MOST_EXACT", 10)
    gallery, X = open_gallery(url, door_model(width)), samples(20, d=width)
    X[7] *= 1e5  # More than half precision holds.
    gallery.add(X)
    assert [gallery.identify(X[row]) for row in (3, 7)] == [3, 7]


@pytest.fixture
def own_server(url):
    """Another server from the same programs, with the means to stop and start it."""
    with connect(url) as connection:
        [folder] = connection.execute(
            "SELECT setting FROM pg_config WHERE name = 'BINDIR'"
        ).fetchone()
    if sys.platform == "win32" or not Path(folder, "pg_ctl").exists():
        pytest.skip("the server's programs are not on this machine")
    user = "nobody" if os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:

        def control(*words):
            command = [Path(folder, "pg_ctl"), "--silent", "--pgdata", data, *words]
            subprocess.run(command, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)

        def start():
            control("start", "--log", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -c fsync=off")

        if user:
            shutil.chown(data, user)
        control("initdb", "-o", "--username postgres --auth trust --no-sync --no-locale")
        start()
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres", control, start
        finally:
            control("stop", "--mode", "immediate")


def test_calls_work_again_after_the_server_has_crashed(own_server):
    url, control, start = own_server
    gallery, idle = open_gallery(url, door_model()), open_gallery(url)
    gallery.add([face(1), face(2)], ["ann", "bo"])
    gallery.remove("bo")
    control("stop", "--mode", "immediate")
    try:
        with pytest.raises(ConnectionError, match=r"127\.0\.0\.1"):
            gallery.add(face(3), "cy")
    finally:
        start()
    assert idle.identify([face(1), face(2), face(3)]).tolist() == ["ann", None, None]
    assert gallery.add(face(3), "cy").tolist() == [2]
