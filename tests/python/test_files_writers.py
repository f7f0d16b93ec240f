import csv
import io
import json

import numpy as np
import pytest

from pvcore.files import Samples, read_samples, write_csv, write_features, write_json

GUARDED = ["007", "=1+1", "@x", "-a", "+1", "1.0", "1e5", "3/4", "MARCH1", "TRUE", "'007", "9" * 16]
PLAIN = ["7", "Zoë", "'t Hooft", 'say "a;=b", c', "0001_001.jpg", "Mark"]


@pytest.mark.parametrize("suffix", [".npz", ".csv", ".parquet"])
def test_features_read_back(tmp_path, suffix):
    if suffix == ".parquet":
        pytest.importorskip("pyarrow")
    names = np.array(GUARDED + PLAIN)
    features = np.random.default_rng(0).normal(size=(len(names), 3)).astype(np.float32)
    path = tmp_path / f"features{suffix}"
    write_features(path, Samples(features, ("x", "-y", "01"), names, names[::-1], names))
    samples = read_samples(path, camera="camera")
    np.testing.assert_array_equal(samples.features.astype(np.float32), features)
    assert samples.columns == ("x", "-y", "01")
    assert samples.identities.tolist() == samples.names.tolist() == names.tolist()
    assert samples.cameras.tolist() == names[::-1].tolist()


def test_names_stay_text_and_numbers_stay_numbers():
    stream = io.StringIO()
    write_csv(stream, ["name", "score"], [(name, np.float64(-1.5)) for name in GUARDED + PLAIN])
    rows = list(csv.reader(io.StringIO(stream.getvalue())))[1:]
    assert rows == [["'" + name, "-1.5"] for name in GUARDED] + [[name, "-1.5"] for name in PLAIN]


def test_json_has_no_nan(tmp_path):
    path = tmp_path / "report.json"
    write_json(path, {"eer": np.float32("nan"), "cmc": np.array([0.5, np.inf]), "n": np.int64(3)})
    assert json.loads(path.read_text()) == {"eer": None, "cmc": [0.5, None], "n": 3}


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def rows():
        yield ["a"]
        raise KeyboardInterrupt

    path = tmp_path / "scores.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(path, ["name"], rows())
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_unwritable_destinations(tmp_path):
    with pytest.raises(ValueError, match=r"report\.json: cannot be written"):
        write_json(tmp_path / "absent" / "report.json", {})
    with pytest.raises(ValueError, match="must end in"):
        write_features(tmp_path / "features.xlsx", Samples(np.zeros((1, 1))))
