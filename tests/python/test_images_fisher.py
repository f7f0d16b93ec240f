"""Fisher vectors, against the formula on SciPy's densities."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

cv2 = pytest.importorskip("cv2")

from pvcore.images import FisherVectors, describe  # noqa: E402
from pvcore.images._local import face_sift  # noqa: E402

FACES = [
    cv2.resize(coarse, (250, 250))
    for coarse in np.random.default_rng(0).integers(256, size=(4, 30, 30, 3), dtype=np.uint8)
]


def test_the_vector_follows_the_formula():
    fisher = FisherVectors(5).fit(FACES[:3])
    x = np.vstack([np.c_[sift @ fisher._axes.T, places] for sift, places in face_sift(FACES[3])])
    deviations = np.sqrt(fisher.variances_.astype(float))
    logs = norm.logpdf(x[:, None], fisher.means_, deviations).sum(axis=2) + np.log(fisher.weights_)
    z = (x[:, None] - fisher.means_) / deviations
    vector = np.einsum("nk,nkd->kd", softmax(logs, axis=1), np.dstack([z, (z**2 - 1) / 2**0.5]))
    vector = (vector / np.sqrt(fisher.weights_)[:, None]).ravel()
    found = describe(FACES[3], fisher)
    np.testing.assert_allclose(found * np.abs(found), vector / np.abs(vector).sum(), atol=2e-5)


@pytest.mark.parametrize(
    ("pictures", "cause"), [([], "at least one"), ([np.zeros((9, 9), np.uint8)], "blank")]
)
def test_nothing_to_learn_from_is_refused(pictures, cause):
    with pytest.raises(ValueError, match=cause):
        FisherVectors(2).fit(pictures)
