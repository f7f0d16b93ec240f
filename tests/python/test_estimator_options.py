"""What the Python side adds to single estimators."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import pairwise_kernels

import pvcore
from estimators import assert_close, output, people
from pvcore import reference

pytestmark = pytest.mark.filterwarnings("error")

DATA = people(20)
X, Y = DATA
INDEX, SAME = DATA.listed()
PAIRS = X[INDEX]
Z = X[:, :2] + np.random.default_rng(5).normal(size=(len(X), 2)) / 5


@pytest.mark.parametrize("options", [{}, {"loss": "log"}, {"constraint": "semidefinite"}])
def test_ladf_coefficients_give_its_scores(options):
    model = pvcore.LADF(1, **options).fit(X + 0.3, Y)
    formula = reference.LadfFit(model.A_, model.B_, model.c_, model.intercept_, 0)
    assert_close(formula.pair_score(PAIRS), model.pair_score(PAIRS))
    assert not hasattr(pvcore.LADF(kernel="rbf").fit(X, Y), "A_")


@pytest.mark.parametrize("max_pairs", [None, 100])
@pytest.mark.parametrize("listed", [False, True])
def test_ladf_is_the_sum_over_its_support(listed, max_pairs):
    model = pvcore.LADF(prior=0, max_pairs=max_pairs)
    model.fit(*((pvcore.Pairs(X, INDEX), SAME) if listed else DATA))
    ends = INDEX[model.support_] if listed else model.support_
    assert np.array_equal(model.dual_coef_ > 0, Y[ends[:, 0]] == Y[ends[:, 1]])
    expansion = pvcore.pair_gram(PAIRS, X[ends]) @ model.dual_coef_ + model.intercept_
    assert_close(expansion, model.pair_score(PAIRS), 1e-7)
    assert not hasattr(model.set_params(loss="log").fit(X, Y), "support_")


def test_ladf_warns_before_a_slow_fit():
    crowd = people(7, 100)
    with pytest.raises(UserWarning, match="34,650 same pairs SMO will be slow"):
        pvcore.LADF().fit(*crowd)  # Warnings are errors here, so the fit never starts.
    assert pvcore.LADF(1, max_pairs=200).fit(*crowd).converged_


def test_class_weights_in_every_spelling():
    expected = output(pvcore.LADF(class_weight="balanced").fit(PAIRS, SAME), X)
    for weights in {False: 2 / 3, True: 2}, {-1: 2 / 3, 1: 2}, {0: 2 / 3, 1: 2}:
        assert_close(output(pvcore.LADF(class_weight=weights).fit(PAIRS, SAME), X), expected)
    coefficients = pvcore.LADF(0.1, class_weight={1: 3}).fit(PAIRS, SAME).dual_coef_
    assert (coefficients.min(), coefficients.max()) == pytest.approx((-0.1, 0.3))


@pytest.mark.parametrize("learner", [pvcore.LADF, pvcore.ERMML])
def test_max_pairs_follows_the_seed(learner):
    first, again, other = (
        output(learner(max_pairs=200, random_state=seed).fit(X, Y), X) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("learner", [pvcore.ERMML, pvcore.ERMMLPlus])
def test_early_stopping_refits_on_everything_for_the_best_steps(learner, listed):
    data = (pvcore.Pairs(X, INDEX), SAME) if listed else DATA
    extra = {} if learner is pvcore.ERMML else {"privileged": Z[INDEX] if listed else Z}
    model = learner(early_stopping=True, tol=0).fit(*data, **extra)
    assert model.converged_ and model.n_iter_ == len(model.history_) < 100
    with pytest.warns(UserWarning, match="max_iter"):
        expected = learner(max_iter=model.n_iter_, tol=0).fit(*data, **extra)
    assert np.array_equal(output(model, X), output(expected, X))


@pytest.mark.parametrize(
    ("shape", "options", "stops"),
    [
        ((50, 2, 30), {}, True),
        ((49, 2, 30), {}, False),
        ((50, 2, 51), {}, False),
        ((50, 2, 30), {"alpha": 1e-9}, False),
        ((50, 2, 30), {"tol": 2e-3}, False),
        ((50, 2, 30), {"max_iter": 1000}, False),
    ],
)
def test_early_stopping_is_automatic_when_nothing_else_ends_the_fit(shape, options, stops):
    data = people(*shape)
    auto, on, off = (
        pvcore.ERMML(early_stopping=setting, blocks=False, **options).fit(*data).n_iter_
        for setting in ("auto", True, False)
    )
    assert on != off and auto == (on if stops else off)


def test_early_stopping_needs_people_to_hold_out():
    with pytest.raises(ValueError, match="early_stopping needs at least 4 identities"):
        pvcore.ERMML(early_stopping=True).fit(X[:9], Y[:9])
    assert pvcore.ERMML(early_stopping=True).fit(X[:12], Y[:12]).converged_


def test_privileged_pairs_may_have_their_own_table():
    order = np.random.default_rng(0).permutation(len(Z))
    expected = pvcore.ERMMLPlus().fit(PAIRS, SAME, privileged=Z[INDEX])
    own_table = pvcore.Pairs(Z[order], np.argsort(order)[INDEX])
    for pairs in PAIRS, pvcore.Pairs(X, INDEX):
        for privileged in Z[INDEX], pvcore.Pairs(Z, INDEX), own_table, pvcore.Pairs(Z, INDEX, Z):
            model = pvcore.ERMMLPlus().fit(pairs, SAME, privileged=privileged)
            assert_close(output(model, X), output(expected, X), 1e-3)
            assert_close(model.privileged_matrix_, expected.privileged_matrix_, 1e-3)


def test_bad_privileged_features_are_reported():
    gap = np.where(np.arange(len(Z))[:, None] == 4, np.nan, Z)
    for data, privileged, message in [
        (DATA, None, "needs privileged"),
        (DATA, Z[1:], "privileged has 59 rows, but X has 60"),
        (DATA, gap, "privileged has NaN in row 4"),
        (DATA, Z[INDEX], "privileged must have shape"),
        ((PAIRS, SAME), Z, "privileged must be Pairs"),
        ((PAIRS, SAME), Z[INDEX[1:]], "privileged has 239 pairs"),
    ]:
        with pytest.raises(ValueError, match=message):
            pvcore.ERMMLPlus().fit(*data, privileged=privileged)
    for data, privileged in (DATA, Z[Y]), ((PAIRS, SAME), Z[Y][INDEX]):
        with pytest.warns(UserWarning, match="constant within each identity"):
            pvcore.ERMMLPlus().fit(*data, privileged=privileged)


def test_a_verifier_takes_privileged_features_per_sample_or_per_person():
    verifier = pvcore.Verifier(learner="ermml+", n_splits=2)
    assert verifier.fit(X, Y, privileged=Z).score(X, Y) > 0.85
    with pytest.warns(UserWarning, match="constant within each identity"):
        assert verifier.fit(X, Y, privileged=Z[Y]).score(X, Y) > 0.85


def test_the_whitener_without_whitening_is_pca():
    whitener = pvcore.Whitener(3, whiten=None, unit_length=False).fit(X)
    assert_close(abs(whitener.transform(X)), abs(PCA(3).fit_transform(X)))
    assert_close(whitener.transform(X), (X - whitener.mean_) @ whitener.components_.T)
    assert whitener.n_components_ == len(whitener.get_feature_names_out()) == 3


def test_the_whitener_uses_labels_when_it_has_them():
    for y, kind in (Y, "within"), (None, "total"):
        expected = pvcore.Whitener(whiten=kind).fit_transform(X, Y)
        assert np.array_equal(pvcore.Whitener().fit_transform(X, y), expected)
    with pytest.raises(ValueError, match="needs labels"):
        pvcore.Whitener(whiten="within").fit(X)


def test_the_whitener_returns_the_form_that_it_is_given():
    whitener = pvcore.Whitener(2, columns=slice(1, 4)).fit(X, Y)
    expected = pvcore.Whitener(2).fit_transform(X[:, 1:4], Y)
    assert_close(whitener.transform(X), expected)
    assert_close(whitener.transform(PAIRS), expected[INDEX])
    for pairs in pvcore.Pairs(X, INDEX[:9]), pvcore.Pairs(X, INDEX[:9], X):
        mapped = whitener.transform(pairs)
        assert isinstance(mapped, pvcore.Pairs)
        assert_close(np.asarray(mapped), expected[INDEX[:9]])
    assert whitener.transform(PAIRS[:0]).shape == (0, 2, 2)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "chi2"])
def test_pair_gram_has_scikit_learns_defaults(kernel):
    pairs = abs(PAIRS[:20])
    expected = reference.pair_gram(pairs, None, lambda a, b: pairwise_kernels(a, b, kernel))
    assert_close(pvcore.pair_gram(pairs, kernel=kernel), expected)
    assert pvcore.pair_gram(pairs.astype(np.float32), kernel=kernel).dtype == np.float32
    assert pvcore.pair_gram(pairs.astype(np.float32), pairs, kernel=kernel).dtype == np.float64
    assert pvcore.pair_gram(pairs, pairs[:0], kernel=kernel).shape == (20, 0)
