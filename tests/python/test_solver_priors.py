"""LADF and ERMML from a prior model, against CVXPY and scikit-learn."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import pvcore
from oracles import cvxpy_ermml, cvxpy_ladf, people
from pvcore import ERMML, KISSME, LADF, PLDA, XQDA, Cosine, Euclidean, Whitener, reference

DATA = people(12)
X, Y = DATA.X, DATA.identities
INDEX, LABELS = DATA.listed()
UNSEEN = people(6, seed=1).X
EXACT = {"tol": 1e-10, "max_iter": 50_000}


def plda_features(_):
    """Variance 1 within people, along the directions in which people differ."""
    same, different = (
        np.cov((X[ends[:, 0]] - X[ends[:, 1]]).T, bias=True)
        + np.outer(*[(X[ends[:, 0]] - X[ends[:, 1]]).mean(axis=0)] * 2)
        for ends in (INDEX[LABELS > 0], INDEX[LABELS < 0])
    )
    assert eigh(different - same, eigvals_only=True).min() > 0
    return X @ eigh(different - same, same)[1]


# Each prior, and the features in which it is corrected, up to a rotation.
PRIORS = {
    "plda": (PLDA(), plda_features),
    "xqda": (XQDA(), lambda fitted: fitted.transform(X)),
    "euclidean": (Euclidean(), lambda _: X),
    "raw-cosine": (Cosine(centre=False), lambda _: normalize(X)),
    "whitened-cosine": (
        make_pipeline(Whitener(), Cosine(centre=False)),
        lambda fitted: fitted[0].transform(X),
    ),
}


def pair_weights(p_target):
    return len(LABELS) * np.where(
        LABELS > 0, p_target / (LABELS > 0).sum(), (1 - p_target) / (LABELS < 0).sum()
    )


def uncorrected(**settings):
    """The scaled prior's scores, but for a constant: so small a C leaves no correction."""
    model = LADF(**settings | {"C": 1e-12, "max_iter": 1, "rank": None, "constraint": None})
    return model.fit(X, Y).pair_score(X[INDEX])


def assert_affine(scores, prior_scores):
    """`scores` rise along a straight line with `prior_scores`. Returns its slope."""
    slope, bias = np.polyfit(prior_scores.ravel(), scores.ravel(), 1)
    assert slope > 0
    assert_allclose(scores, slope * prior_scores + bias, atol=1e-6 * np.ptp(scores))
    return slope


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "loss", "p_target", "rank"),
    [
        *[
            ("plda", loss, p, None)
            for loss in ("hinge", "log", "smooth_hinge")
            for p in (0.01, 0.5)
        ],
        ("xqda", "hinge", 0.1, None),
        ("euclidean", "smooth_hinge", 0.1, None),
        ("raw-cosine", "hinge", 0.1, None),
        ("whitened-cosine", "log", 0.01, None),
        ("plda", "smooth_hinge", 0.1, 4),
    ],
)
def test_the_correction_matches_cvxpy(name, loss, p_target, rank):
    prior, features_of = PRIORS[name]
    fitted = clone(prior).fit(X, Y)
    settings = {"prior": prior, "loss": loss, "p_target": p_target, "rank": rank}
    base = uncorrected(**settings)
    assert_affine(base, pvcore.as_model(fitted).pair_score(X[INDEX]))

    features = features_of(fitted) - features_of(fitted).mean(axis=0)
    pairs = features[INDEX] / np.sqrt(np.square(features).sum(axis=1).mean())
    cone = "changes" if rank else None
    best = cvxpy_ladf(pairs, LABELS, 2 * pair_weights(p_target), 0, loss, cone, base)
    correction = reference.LadfFit(*best).pair_score(pairs)
    assert correction.std() > 0.04  # More than the tolerance below.

    model = LADF(2, **settings, **EXACT | ({"tol": 1e-6} if loss == "hinge" else {})).fit(X, Y)
    assert model.objective_ == pytest.approx(best.objective, rel=1e-4)
    assert_allclose(model.pair_score(X[INDEX]), base + correction, atol=2e-2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("p_target", [0.01, 0.5])
def test_the_priors_scale_is_that_of_logistic_regression(p_target):
    scores = XQDA().fit(X, Y).pair_score(X[INDEX])
    line = LogisticRegression(C=1e9, tol=1e-10).fit(scores[:, None], LABELS, pair_weights(p_target))
    slope = assert_affine(uncorrected(prior=XQDA(), loss="log", p_target=p_target), scores)
    assert slope == pytest.approx(line.coef_.item(), rel=0.08)  # ours has a small ridge


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_fusion_of_affine_models_is_one_prior():
    parts = [PLDA().fit(X[:, :2], Y), KISSME().fit(X[:, 2:], Y), LADF().fit(X, Y)]
    fused = pvcore.fuse(parts, [1, 0.5, 2], columns=[slice(0, 2), slice(2, 4), slice(0, 4)])
    assert_affine(uncorrected(prior=fused, loss="log"), fused.pair_score(X[INDEX]))


def test_the_matrices_include_the_prior():
    model = LADF(prior=PLDA(), loss="log", **EXACT).fit(X, Y)
    written_out = reference.LadfFit(model.A_, model.B_, model.c_, model.intercept_, 0)
    assert_allclose(written_out.pair_score(X[INDEX]), model.pair_score(X[INDEX]), atol=1e-9)


@pytest.mark.parametrize("learner", [LADF, ERMML])
def test_a_fitted_prior_is_used_as_it_is(learner):
    def scores(prior):
        model = learner(prior=prior, early_stopping=False, blocks=False)
        return model.fit(X, Y).score_matrix(UNSEEN, UNSEEN)

    unfitted, other = XQDA(), people(12, seed=2)
    assert_array_equal(scores(XQDA().fit(X, Y)), scores(unfitted))
    assert not hasattr(unfitted, "threshold_")
    foreign = XQDA().fit(other.X, other.identities)
    assert not np.allclose(scores(foreign), scores(unfitted))
    assert_array_equal(scores(clone(FrozenEstimator(foreign))), scores(foreign))


def uneven_people(n_people, seed):
    """Half of the features are mostly noise, which the Euclidean distance does not allow for."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(n_people), 5)
    noise = rng.normal(size=(len(y), 10)) * np.repeat([0.1, 0.7], 5)
    return rng.normal(size=(n_people, 10))[y] + noise, y


def low_far_tar(model, samples, y):
    return pvcore.metrics.verification_from_model(model, samples, y).tar_at_far(1e-3)


@pytest.mark.parametrize("loss", ["hinge", "log", "smooth_hinge"])
def test_the_defaults_beat_a_prior_that_is_wrong(loss):
    train, test = uneven_people(200, 0), uneven_people(300, 1)
    model = LADF(prior=Euclidean(), loss=loss).fit(*train)
    assert low_far_tar(model, *test) > low_far_tar(Euclidean().fit(*train), *test) + 0.2


@pytest.mark.skipif(not os.environ.get("PVCORE_DATA"), reason="PVCORE_DATA is unset")
def test_early_stopping_outlasts_the_dip_of_the_first_steps():
    with np.load(Path(os.environ["PVCORE_DATA"]) / "embeddings/market1501.npz") as file:
        train = file["split"] == "train"
        samples, y, cameras = (file[name][train] for name in ("features", "identity", "camera"))
    white = Whitener(ridge=0.1).fit_transform(samples, y, cameras=cameras)
    assert LADF(prior=PLDA()).fit(white, y, cameras=cameras).n_iter_ > 24


@pytest.mark.parametrize("seed", range(3))
def test_the_defaults_keep_a_prior_that_is_right(seed):
    train, test = (people(n, 4, 24, seed + n)[:2] for n in (60, 300))
    model = LADF(prior=PLDA()).fit(*train)
    assert low_far_tar(model, *test) > low_far_tar(PLDA().fit(*train), *test) - 0.02


@pytest.mark.parametrize("prior", [PLDA(), PRIORS["whitened-cosine"][0], XQDA().fit(X, Y)])
def test_a_model_with_a_prior_survives_files_and_pickles(prior, tmp_path):
    model = LADF(prior=prior).fit(X, Y)
    model.save(tmp_path / "model.pvc")
    for copy in (pvcore.load(tmp_path / "model.pvc"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is LADF
        assert_array_equal(copy.score_matrix(UNSEEN, X), model.score_matrix(UNSEEN, X))


def test_a_prior_learns_from_listed_pairs():
    listed = LADF(prior=PLDA(), loss="log", **EXACT).fit(pvcore.Pairs(X, INDEX), LABELS)
    implied = LADF(prior=PLDA(), loss="log", **EXACT).fit(X, Y)
    assert_allclose(listed.score_matrix(UNSEEN, X), implied.score_matrix(UNSEEN, X), atol=1e-2)


def test_the_prior_never_sees_the_people_who_stop_the_fit():
    seen = []

    class Spy(PLDA):
        def fit(self, samples, y):
            seen.append(len(np.unique(y)))
            return super().fit(samples, y)

    LADF(prior=Spy()).fit(*people(50)[:2])
    assert seen == [40] * 5 + [50]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_ermml_starts_at_the_priors_metric_and_ends_at_the_optimum():
    best = cvxpy_ermml(X[INDEX], LABELS, alpha=0.05)
    model = ERMML(prior=KISSME(), alpha=0.05, **EXACT).fit(X, Y)
    assert_allclose(model.get_mahalanobis_matrix(), best.M, atol=2e-3)

    # A metric that ignores two features: one step from it still all but ignores them.
    blind = Euclidean().fit(X[:, :2], Y)
    prior = pvcore.as_model(
        make_pipeline(
            Whitener(whiten=None, unit_length=False, columns=slice(0, 2)).fit(X, Y), blind
        )
    )
    near, plain = (
        ERMML(prior=start, blocks=True, max_iter=1).fit(X, Y).get_mahalanobis_matrix()
        for start in (prior, None)
    )
    assert np.trace(near[2:, 2:]) < 0.1 * np.trace(near) < np.trace(plain[2:, 2:])


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (LADF(prior=LADF(kernel="rbf")), "non-linear kernel"),
        (LADF(prior=PLDA(), kernel="rbf"), "takes no prior"),
        (LADF(prior=Whitener()), "Whitener"),
        (LADF(prior=PLDA().fit(X[:, :3], Y)), "3 features"),
        (LADF(prior=pvcore.fuse([Cosine().fit(X, Y), PLDA().fit(X, Y)])), "unit length"),
        (LADF(prior=PLDA(), p_target=1), "p_target"),
        (ERMML(prior=PLDA()), "Mahalanobis"),
        (ERMML(prior=5), "estimator"),
    ],
)
def test_unsuitable_priors_are_refused(learner, cause):
    with pytest.raises(ValueError, match=cause):
        learner.fit(X, Y)
