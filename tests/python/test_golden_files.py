"""Files of formats 2 and 3 keep their meaning. Those of version 1 are in test_released.py."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pvcore

GOLDEN = Path(__file__).parents[1] / "cpp" / "golden"
QUERY = pd.DataFrame([[0.5, -1.0, 0.25, 1.0]], columns=list("abcd"))


def test_a_gallery_that_python_wrote():
    gallery = pvcore.load(GOLDEN / "python-v2.pvc")
    assert repr(gallery.model) == "PLDA(ridge=0.25)"
    assert gallery.model.feature_names_in_.tolist() == list("abcd")
    assert (gallery.pooling, gallery.people.tolist()) == ("template", ["ann", "Zoë"])
    assert gallery.calibration_.far == 0.125
    assert gallery.model.threshold_ == pytest.approx(0.6559498)
    assert_allclose(gallery.claim_scores(QUERY, "Zoë"), [-1.362264682])
    assert gallery.search(QUERY, 3, cameras="gate")[1].tolist() == [[1, 3, -1]]


def test_files_that_cpp_wrote_keep_their_bytes_through_python(tmp_path):
    gallery = pvcore.load(GOLDEN / "templates-v3.pvc")
    assert gallery.people.tolist() == [7, -1] and type(gallery.model) is pvcore.Model
    queries = np.linspace(0, 2, 12).reshape(3, 4)
    model = pvcore.load(GOLDEN / "model-v2.pvc")
    assert_allclose(*(each.score_matrix(queries, queries) for each in (model, gallery.model)))
    gallery.save(tmp_path / "copy.pvc")
    assert (tmp_path / "copy.pvc").read_bytes() == (GOLDEN / "templates-v3.pvc").read_bytes()
