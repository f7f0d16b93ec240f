"""What each release stored still opens whole. tests/released/record.py wrote the records."""

import json
import pickle
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pvcore

RECORDS = Path(__file__).parents[1] / "released"
RELEASES = sorted(path.parent for path in RECORDS.glob("*/behaviour.json"))
record = SimpleNamespace(**runpy.run_path(str(RECORDS / "record.py")))
OTHERS = record.population()[2]

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def assert_shows(actual, expected, where):
    """Later releases may show more."""
    if isinstance(expected, dict) and len(set(expected.get("labels", []))) < len(
        expected.get("ids", [])
    ):
        # A gallery's threshold now allows for its people's several samples. Its model's is kept.
        expected = {key: value for key, value in expected.items() if key != "threshold"}
    if isinstance(expected, dict):
        shown = actual if isinstance(actual, dict) else vars(actual)
        for key, value in expected.items():
            if key != "warm_start":  # A parameter that LADF no longer has.
                assert_shows(shown[key], value, f"{where}, {key}")
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(np.asarray(actual, float), expected, 1e-9, 1e-9, err_msg=where)
    else:
        # A stored PLDA() keeps the ridge that was then the default.
        expected = "PLDA(ridge=0.0)" if expected == "PLDA()" else expected
        assert np.asarray(actual).tolist() == expected, where


@every_release
def test_files_open_whole_and_can_be_saved_again(release, tmp_path):
    expected, files = recorded(release, "behaviour"), sorted(release.glob("*.pvc"))
    assert len(files) > 20
    for path in files:
        loaded = pvcore.load(path)
        loaded.save(tmp_path / path.name)
        for subject in loaded, pvcore.load(tmp_path / path.name):
            assert_shows(record.behaviour(subject, OTHERS), expected[path.stem], path.stem)


@every_release
def test_pickles_open_whole(release):
    pickles = pickle.loads((release / "pickles.pkl").read_bytes())
    for name, expected in recorded(release, "behaviour").items():
        if b"numpy._core" in pickles[name] and np.__version__.startswith("1."):
            continue  # NumPy 1 cannot read the arrays of NumPy 2.
        assert_shows(record.behaviour(pickle.loads(pickles[name]), OTHERS), expected, name)


@every_release
def test_stored_objects_go_on_working(release):
    assert "held-out people" in pvcore.load(release / "verifier.pvc").summary()
    gallery = pvcore.load(release / "gallery-strings.pvc")
    assert gallery.add(OTHERS[:1], ["new"]).tolist() == [18]
    with pytest.raises(ValueError, match="integers"):
        gallery.add(OTHERS[:1], [7])


@every_release
def test_stored_galleries_decide_by_todays_rules(release):
    gallery = pvcore.load(release / "gallery-strings.pvc")
    assert gallery.threshold_ > gallery.model.threshold_  # Its people have three samples each.
    assert gallery.open_set_threshold(0.2) > gallery.threshold_
    with pytest.warns(UserWarning, match="all zeros"):
        assert not gallery.verify(np.zeros(4), gallery.people[0], threshold=-1e30)
    with pytest.raises(ValueError, match="calibrate the gallery"):
        pvcore.load(release / "gallery-unlabelled.pvc").identify(OTHERS)
