"""What each release promised still holds. tests/released/record.py wrote the records."""

import json
import pickle
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pvcore
from estimators import assert_close

RECORDS = Path(__file__).parents[1] / "released"
RELEASES = sorted(path.parent for path in RECORDS.glob("*/interface.json"))
record = SimpleNamespace(**runpy.run_path(str(RECORDS / "record.py")))
X, Y, OTHERS = record.population()
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# Each of these defaults gives the old result, or corrects a wrong one.
CHANGED_DEFAULTS = {"calibrate(p_target)", "Verifier(verbose)"}

every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))


def assert_shows(actual, expected, where):
    """Later releases may show more."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_shows(actual[key], value, f"{where}, {key}")
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(np.asarray(actual, float), expected, 1e-9, 1e-9, err_msg=where)
    else:
        assert np.asarray(actual).tolist() == expected, where


@every_release
def test_every_name_takes_its_arguments(release):
    today = record.interface()
    for name, parameters in recorded(release, "interface").items():
        assert name in today
        now = {parameter[0]: parameter for parameter in today[name] or []}
        for place, (argument, kind, default) in enumerate(parameters or []):
            assert argument in now, name
            if kind in POSITIONAL:
                assert today[name][place][:2] == [argument, kind], name
            if default is not None and f"{name.split('.')[-1]}({argument})" not in CHANGED_DEFAULTS:
                assert now[argument][2] == default, name
            del now[argument]
        required = [p for p in now.values() if p[2] is None and not p[1].startswith("VAR")]
        assert parameters is None or not required, name


@every_release
def test_every_command_takes_its_flags(release):
    today = record.commands()
    for flag, (n_values, choices) in recorded(release, "commands").items():
        assert today[flag][0] == n_values, flag
        assert today[flag][1] is None or set(choices) <= set(today[flag][1]), flag


@every_release
def test_files_open_whole_and_can_be_saved_again(release, tmp_path):
    expected, files = recorded(release, "behaviour"), sorted(release.glob("*.pvc"))
    assert len(files) > 20
    for path in files:
        loaded = pvcore.load(path)
        loaded.save(tmp_path / "again")
        for subject in loaded, pvcore.load(tmp_path / "again"):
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
def test_every_learner_gives_the_same_scores(release):
    expected = recorded(release, "behaviour")
    for name, model in record.learners(X, Y).items():
        tolerance = 1e-4 if hasattr(model, "n_iter_") else 1e-9  # Solvers stop near the optimum.
        assert_close(
            model.score_matrix(OTHERS[:3], OTHERS[3:]), expected[name]["scores"], tolerance
        )
