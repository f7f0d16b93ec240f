"""A threaded, forking server under load. PVCORE_SOAK_SECONDS=300 makes it a long run."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pytest

import pvcore

SECONDS = float(os.environ.get("PVCORE_SOAK_SECONDS", 4))
N_CLIENTS, N_RESIDENTS, WIDTH = 4, 2500, 64
FACES = np.random.default_rng(0).normal(size=(N_RESIDENTS, WIDTH))


def pictures(face, count, rng):
    return (face + 0.1 * rng.normal(size=(count, WIDTH))).tolist()


def ask(port, action, *arguments):
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST", f"/{action}", json.dumps(arguments))
        return json.load(connection.getresponse())


def visit(door, name, rng):
    """One round of everything that the server does, with each answer checked."""
    resident, visitor = rng.integers(N_RESIDENTS), rng.normal(size=WIDTH)
    known = pictures(FACES[resident], 20, rng)
    assert door("identify", known) == [str(resident)] * 20
    assert door("identify", pictures(visitor, 1, rng)) == [None]
    assert door("identify_in_child", known + pictures(visitor, 1, rng), str(resident))
    door("enrol", pictures(visitor, 3, rng), name)
    if rng.random() < 0.5:
        door("reload")
    else:
        assert N_RESIDENTS <= door("save") <= N_RESIDENTS + N_CLIENTS
    assert door("identify", pictures(visitor, 1, rng)) == [name]
    door("remove", name)
    assert door("identify", pictures(visitor, 1, rng)) == [None]


def keep_busy(door, seconds, seed):
    """Returns the number of rounds."""

    def client(number):
        rng, deadline = np.random.default_rng([seed, number]), time.monotonic() + seconds
        n_rounds = 0
        while n_rounds < 3 or time.monotonic() < deadline:
            visit(door, f"visitor {number}", rng)
            n_rounds += 1
        return n_rounds

    with ThreadPoolExecutor(N_CLIENTS) as pool:
        return sum(pool.map(client, range(N_CLIENTS)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")
def test_a_busy_server_gives_no_wrong_answer_and_does_not_grow(tmp_path):
    model = pvcore.Model.from_mahalanobis(np.eye(WIDTH)).set_params(n_threads=2)
    model.threshold_ = -10.0  # One person's pictures are about 1 apart, and two people's 128.
    path = tmp_path / "door.pvc"
    pvcore.Gallery(model, FACES, np.arange(N_RESIDENTS).astype(str), "template").save(path)
    command = [sys.executable, Path(__file__).with_name("soak_server.py"), path]
    # Freed galleries then go back to the system, so that what stays resident is in use.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536", "MALLOC_ARENA_MAX": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as server:
        door = partial(ask, int(server.stdout.readline()))
        keep_busy(door, SECONDS / 4, seed=1)
        before = door("usage")
        n_rounds = keep_busy(door, SECONDS * 3 / 4, seed=2)
        after = door("usage")
    print(f"{n_rounds} rounds, from {before} to {after}")
    assert server.returncode == 0
    assert after["megabytes"] < before["megabytes"] + 20  # Each round loads a gallery of 7 MB.
    assert all(after[count] < before[count] + 3 * N_CLIENTS for count in ("threads", "files"))
    assert sorted(os.listdir(tmp_path)) == ["door.copy", "door.pvc"]
