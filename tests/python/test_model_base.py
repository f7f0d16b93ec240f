"""Model as the public base class, and models from a user's own matrices."""

import dataclasses
import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import pvcore
from estimators import assert_close, every_model, people
from pvcore import Model
from pvcore.data import check_data
from pvcore.metrics import verification, verification_from_model

DATA = people()
X, Y = DATA


class InverseVariance(Model):
    def fit(self, X, y, cameras=None):
        samples = check_data(X, y, cameras).samples
        return self.adopt(Model.from_mahalanobis(np.diag(1 / samples.var(axis=0))))


@every_model
def test_every_learner_is_a_model(make):
    assert isinstance(make(), Model)
    assert not dataclasses.is_dataclass(make())  # Dask would name its tasks by parameters alone.


@pytest.mark.parametrize("given", [(X, Y), DATA.pairs()], ids=["samples", "pairs"])
def test_checked_data_can_be_pickled_after_use(given):
    data = check_data(*given)
    n_same = data.dataset().n_same
    assert pickle.loads(pickle.dumps(data)).dataset().n_same == n_same


def test_a_model_from_a_mahalanobis_matrix(tmp_path):
    learned = pvcore.XQDA().fit(X, Y)
    Model.from_mahalanobis(learned.get_mahalanobis_matrix()).save(tmp_path / "own")
    own = pvcore.load(tmp_path / "own")
    assert_close(own.score_matrix(X, X), learned.score_matrix(X, X))
    assert not own.predict(DATA.pairs()[0]).any()


def test_a_model_from_a_quadratic_form():
    learned = pvcore.LADF().fit(X, Y)
    own = Model.from_quadratic(learned.A_, learned.B_, learned.c_, learned.intercept_)
    assert_close(own.score_matrix(X, X), learned.score_matrix(X, X))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Model.from_mahalanobis([[1, 0], [0, -1]]), "semidefinite"),
        (lambda: Model.from_mahalanobis([[1, 1], [0, 1]]), "symmetric"),
        (lambda: Model.from_mahalanobis([[1, 0]]), "square"),
        (lambda: Model.from_mahalanobis([[np.nan]]), "NaN"),
        (lambda: Model.from_quadratic(np.eye(2), np.eye(3)), "B must too"),
        (lambda: Model().adopt("cosine"), "fitted Model"),
    ],
)
def test_a_bad_matrix_is_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_users_learner_serves_a_gallery_and_verifier():
    gallery = pvcore.Gallery(InverseVariance().fit(X, Y), X, Y)
    assert gallery.best_people(X)[1].tolist() == Y.tolist()
    verifier = pvcore.Verifier(learner=InverseVariance(), whitener=None).fit(X, Y)
    assert list(verifier.results_["members"]) == ["InverseVariance()"]


def test_the_calibration_is_public():
    X, y = people(80)
    model = pvcore.PLDA().fit(X, y)
    assert model.calibration_ is None
    with pytest.raises(NotFittedError, match="not calibrated"):
        model.threshold_at_far(0.1)
    found = model.calibrate(*people(80, seed=1), far=0.1, p_target=0.2).calibration_
    assert (found.far, found.p_target, found.n_impostors) == (0.1, 0.2, 240 * 237 // 2)
    assert model.threshold_at_far(0.1) == pytest.approx(model.threshold_, abs=0.01)
    assert model.threshold_at_far(0.02) > model.threshold_


def test_verification_from_a_model_is_that_of_its_scores():
    model = pvcore.PLDA().fit(X, Y)
    i, j = np.nonzero(DATA.cameras[:, None] < DATA.cameras)
    expected = verification(model.score_matrix(X, X)[i, j], Y[i] == Y[j])
    found = verification_from_model(model, X, Y, DATA.cameras)
    assert_close(found.genuine, expected.genuine)
    assert_close(found.impostor, expected.impostor)


def test_fused_models_may_read_their_own_columns():
    parts = [slice(0, 2), slice(2, 5)]
    models = [pvcore.PLDA().fit(X[:, part], Y) for part in parts]
    scores = [m.score_matrix(X[:, part], X[:, part]) for m, part in zip(models, parts, strict=True)]
    assert_close(pvcore.fuse(models, columns=parts).score_matrix(X, X), sum(scores))
    with pytest.raises(ValueError, match="slice with an end"):
        pvcore.fuse(models, columns=[slice(2), slice(2, None)])
