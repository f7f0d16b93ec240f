"""The one writer: a save does what overwriting the file would, whole or not at all."""

import os
import signal
import stat
import struct
import sys
from contextlib import closing

import pytest

import pvcore
from pvcore import _core
from scoring_models import euclidean

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's owners, ACLs and fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
as_root = pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs root")

ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
NOBODY = 65534


@pytest.fixture
def path(tmp_path):
    euclidean(1).save(tmp_path / "model.pvc")
    return tmp_path / "model.pvc"


def in_child(call):
    """The exit code of a forked child: 0, the number of its OSError, or minus its signal."""
    if (child := os.fork()) == 0:
        try:
            call()
            os._exit(0)
        except OSError as error:
            os._exit(error.errno)
        finally:
            os._exit(255)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def save_without_privileges(path):
    model = euclidean(2)

    def save():
        os.chdir(path.parent)
        if os.geteuid() == 0:
            path.parent.chmod(0o777)
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        model.save(path.name)

    return in_child(save)


def set_acl(path, name):
    """user::rw-, user:nobody:rw-, group::---, mask::rw-, other::---"""
    entries = [(1, 6, -1), (2, 6, NOBODY), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, name, acl)
    except OSError:
        pytest.skip("the file system has no ACLs")
    return acl


def test_a_new_file_follows_the_umask(path):
    (plain := path.with_name("plain")).touch()
    assert path.stat().st_mode == plain.stat().st_mode


@as_root
def test_the_owner_and_mode_stay(path):
    os.chown(path, 1234, 5678)
    path.chmod(0o640)
    euclidean(2).save(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 5678, 0o640)
    assert pvcore.load(path).n_features_in_ == 2


def test_the_acl_stays(path):
    acl = set_acl(path, ACL)
    euclidean(2).save(path)
    assert os.getxattr(path, ACL) == acl


def test_an_old_file_does_not_gain_its_folders_acl(path):
    set_acl(path.parent, DEFAULT_ACL)
    euclidean(2).save(path)
    assert ACL not in os.listxattr(path)


@pytest.mark.parametrize(
    ("owner", "mode", "error"),
    [(NOBODY, 0o644, 0), (NOBODY, 0o444, 13), pytest.param(0, 0o666, 1, marks=as_root)],
    ids=["own", "read-only", "another's"],
)
def test_a_file_is_refused_if_it_is_read_only_or_would_change_hands(path, owner, mode, error):
    if os.geteuid() == 0:
        os.chown(path, owner, owner)
    path.chmod(mode)
    assert save_without_privileges(path) == error
    assert pvcore.load(path).n_features_in_ == (1 if error else 2)
    assert os.listdir(path.parent) == [path.name]


def test_a_pipe_is_written_directly(path):
    os.mkfifo(pipe := path.with_name("pipe"))
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        euclidean(1).save(pipe)
        assert reader.read() == path.read_bytes()
    assert pipe.is_fifo()


@pytest.mark.parametrize("named", [False, True])
def test_a_killed_save_leaves_nothing_after_the_next(path, named):
    def die_writing():
        writer = _core.FileWriter(path, named)
        os.write(writer.fileno(), b"half")
        os.kill(os.getpid(), signal.SIGKILL)

    assert in_child(die_writing) == -signal.SIGKILL
    assert pvcore.load(path).n_features_in_ == 1
    if named:
        assert len(os.listdir(path.parent)) == 2
    euclidean(2).save(path)
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("named", [False, True])
def test_writers_of_one_path_leave_each_others_drafts_alone(path, named):
    with closing(_core.FileWriter(path, named)) as first:
        os.write(first.fileno(), b"first")
        with closing(_core.FileWriter(path, named)) as abandoned:
            os.write(abandoned.fileno(), b"abandoned")
            euclidean(2).save(path)
        assert pvcore.load(path).n_features_in_ == 2
        first.commit()
    assert path.read_bytes() == b"first"
    assert os.listdir(path.parent) == [path.name]
