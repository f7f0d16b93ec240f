"""From folders of pictures to feature files and to the benchmarks' tables."""

import json
from functools import partial

import numpy as np
import pytest

from pvcore._cli import main
from pvcore.experiments._loading import load
from pvcore.experiments._picture_folders import holds_pictures, load_pictures
from pvcore.files import read_samples

cv2 = pytest.importorskip("cv2")
images = pytest.importorskip("pvcore.images")


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def draw(path, person, view=0):
    """Stripes in the person's own colours, with the view's noise."""
    stripes = np.random.default_rng(person).integers(40, 215, (8, 1, 3)).repeat(8, axis=0)
    noise = np.random.default_rng([person, view]).integers(-20, 20, (64, 24, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, (stripes + noise).astype(np.uint8))[1].tobytes())


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("folder", ["Zoë", "007"]),
        ("top-folder", ["in", "out"]),
        ("prefix", ["Ann", "Bo"]),
        ("stem", ["Ann_Lee", "Bo"]),
        (r"_(\d+)\.", ["01", "2"]),
    ],
)
def test_identities_come_from_paths(tmp_path, rule, expected):
    names = ["in/Zoë/Ann_Lee_01.png", "out/007/Bo_2.png"]
    for person, name in enumerate(names):
        draw(tmp_path / "pictures" / name, person)
    line = "extract pictures -d point-sift --camera-from top-folder -j 1 -o out.npz"
    assert main([*line.split(), "--identity-from", rule]) == 0
    samples = read_samples("out.npz")
    assert samples.identities.tolist() == expected
    assert samples.cameras.tolist() == ["in", "out"] and samples.names.tolist() == names


def test_extract_averages_mirrors_and_names_blocks(tmp_path):
    draw(tmp_path / "pictures/a.png", 0)
    line = "extract pictures -d face-lbp -d point-sift --mirror -j 1 -o out.npz"
    assert main(line.split()) == 0
    samples, picture = read_samples("out.npz"), cv2.imread("pictures/a.png")
    views = [images.describe(view, "point-sift") for view in (picture, picture[:, ::-1])]
    start = samples.columns.index("point-sift_0")
    np.testing.assert_allclose(samples.features[0, start:], np.mean(views, axis=0), atol=1e-7)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("extract pictures -o out.npz", "broken.jpg (damaged"),
        (
            "extract pictures -o out.npz --identity-from folder",
            "--identity-from: the rule 'folder' finds nothing in 'broken.jpg'",
        ),
        ("extract pictures -o out.txt", "must end in .npz"),
        ("extract pictures -o out.npz -d hog", "unknown descriptor 'hog'"),
        ("extract nowhere -o out.npz", "nowhere"),
        ("reproduce lfw pictures", "pictures"),
    ],
)
def test_refusals(tmp_path, capsys, line, cause):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/broken.jpg").write_text("not a picture")
    assert main([*line.split(), "-q", "-j", "1"]) == 1
    (error,) = capsys.readouterr().err.splitlines()
    assert cause in error and not (tmp_path / "out.npz").exists()


def test_reproduce_from_vipers_layout(tmp_path, capsys):
    for person in range(32):
        for view, camera in enumerate("ab"):
            draw(tmp_path / f"data/VIPeR/cam_{camera}/{person:03}_{45 * view}.bmp", person, view)
    line = "reproduce viper data -m fused-plda -m fused-ladf --trials 1 -j 1 -o results -q"
    assert main(line.split()) == 0
    printed = capsys.readouterr().out
    assert "| 100.0" in printed and "Prior alone" in printed
    assert json.loads((tmp_path / "results/viper.json").read_text())


@pytest.mark.parametrize("names", [("0007_001", "0012_001"), ("0007001", "0012001")])
def test_people_are_numbered_in_file_names(tmp_path, names):
    for person, name in enumerate(names):
        draw(tmp_path / f"{name}.jpg", person)
    assert not holds_pictures("viper", tmp_path)
    assert load_pictures("ilids", tmp_path)["identity"].tolist() == [7, 12]


def test_lfws_layout_describes_only_the_listed_pictures(tmp_path):
    for person, name in enumerate(["Al", "Bo_Li", "Cy"]):
        for view in 1, 2:
            draw(tmp_path / f"lfw-deepfunneled/{name}/{name}_000{view}.jpg", person, view)
    with pytest.raises(ValueError, match=r"pairs\.txt must be in this folder or beside it"):
        load_pictures("lfw", tmp_path)
    (tmp_path / "pairs.txt").write_text("2\t1\nAl\t1\t2\nAl\t1\tCy\t2\nCy\t1\t2\nCy\t1\tAl\t2\n")
    found = load_pictures("lfw", tmp_path / "lfw-deepfunneled")
    assert found["image"][found["pairs"][1]].tolist() == ["Al/Al_0001.jpg", "Cy/Cy_0002.jpg"]
    assert found["label"].tolist() == [True, False] * 2 and found["fold"].tolist() == [0, 0, 1, 1]
    assert len(found["features"]) == 4


def test_the_mixture_sees_no_picture_of_the_folds_that_it_describes(tmp_path, monkeypatch):
    for person, name in enumerate(["Al", "Bo", "Cy", "Di"]):
        for view in 1, 2:
            draw(tmp_path / f"lfw/{name}/{name}_000{view}.jpg", person, view)
    (tmp_path / "pairs.txt").write_text("2\t1\nAl\t1\t2\nAl\t1\tBo\t2\nCy\t1\t2\nCy\t1\tDi\t2\n")
    monkeypatch.setattr(images, "FisherVectors", partial(images.FisherVectors, 4))

    def training_sides():
        benchmark = load("lfw", tmp_path / "lfw", fisher=True)
        split = next(split for split in benchmark.splits() if 0 in split[1])
        sides = [benchmark.data.take(rows) for rows in split]
        return benchmark.with_learned_descriptor(split, *sides)

    train, test, blocks = training_sides()
    assert blocks["fisher"].stop == train.samples.shape[1] > blocks["fisher"].start
    draw(tmp_path / "lfw/Al/Al_0001.jpg", 7, 1)
    same_train, other_test, _ = training_sides()
    np.testing.assert_array_equal(same_train.samples, train.samples)
    assert not np.array_equal(other_test.samples, test.samples)
