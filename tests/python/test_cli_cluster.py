"""`pvcore cluster`, from the first day to the second."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from commands import column, embeddings, refusal, run

X, WHO = embeddings(1, 25)
NAMES = np.array(["=A1", "007", "Zoë, 2.png", *(f"{row}.png" for row in range(3, 100))])


@pytest.fixture(autouse=True)
def album(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("album.npz", slice(None))


def save(path, rows):
    np.savez(path, features=X[rows], name=NAMES[rows])


def groups(line):
    return np.array(column(run(f"cluster {line} --json"), "cluster"))


@pytest.mark.parametrize("line", ["album.npz", "cosine album.npz", "album.npz --threshold 0.6"])
def test_it_needs_no_model(line):
    assert adjusted_rand_score(WHO, groups(line)) > 0.95


@pytest.mark.parametrize("earlier", ["monday.csv", "monday.json"])
def test_earlier_groups_are_found_by_name(earlier):
    first = np.arange(78)[::-1]
    save("monday.npz", first)
    run(f"cluster monday.npz -o {earlier}")
    found = groups(f"album.npz --groups {earlier}")
    np.testing.assert_array_equal(found[first], groups("monday.npz"))
    assert adjusted_rand_score(WHO, found) > 0.95


def test_the_number_of_somebody_who_is_gone_stays_unused():
    save("monday.npz", slice(80))
    run("cluster monday.npz -o monday.csv")
    save("tuesday.npz", np.r_[:76, 80:100])
    assert set(groups("tuesday.npz --groups monday.csv")) == set(range(25)) - {19}
    assert "lists 4 samples that tuesday.npz lacks" in run.err
    save("new.npz", slice(80, None))
    assert "give the earlier samples and then" in refusal("cluster new.npz --groups monday.csv")


def test_samples_without_names_go_by_row():
    np.save("monday.npy", X[:78])
    np.save("tuesday.npy", X)
    run("cluster monday.npy -o monday.csv")
    run("cluster tuesday.npy --groups monday.csv --same 0 99 -o tuesday.csv")
    assert list(groups("tuesday.npy --groups tuesday.csv")[-5:]) == [23, 0, 0, 0, 0]
    assert "lists 22 samples" in refusal("cluster monday.npy --groups tuesday.csv")


def test_corrections():
    Path("fixes.csv").write_text("first,second,same\n4.png,8.png,1\n12.png,13.png,0\n")
    for line in "--same 4.png 8.png --different 12.png 13.png", "--pairs fixes.csv":
        found = groups(f"album.npz {line}")
        assert len(set(found[4:12])) == 1 and found[12] != found[13]
    assert "different has ('12.png', '13.png'), but same has ('12.png', '13.png')" in refusal(
        "cluster album.npz --pairs fixes.csv --same 13.png 12.png"
    )
    assert "no samples called 'x.png'" in refusal("cluster album.npz --same x.png 4.png")


def test_the_sheet_has_a_row_for_each_group():
    pytest.importorskip("pvcore.images")
    from PIL import Image

    save("album.npz", slice(6, 28))
    Path("crops").mkdir()
    for row in range(6, 28):
        Image.new("RGB", (8, 16), (row, 0, 255)).save(f"crops/{NAMES[row]}")
    run("cluster album.npz --sheet groups.png --pictures crops")
    lines = np.asarray(Image.open("groups.png"))[70::168]
    shown = [sorted({red for red, *rest in line if rest == [0, 255]}) for line in lines.tolist()]
    assert shown == [*np.arange(8, 28).reshape(5, 4).tolist(), [6, 7]]
    assert "go together" in refusal("cluster album.npz --sheet groups.png")
