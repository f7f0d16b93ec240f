"""ERMML and ERMML+ against CVXPY, and against Algorithm 1 in NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles import cvxpy_ermml, people
from pvcore import ERMML, ERMMLPlus, Pairs, reference

DATA = people()
INDEX, LABELS = DATA.listed()
PAIRS = DATA.X[INDEX]
LOSSES = ["log", "smooth_hinge", "squared"]
TO_THE_OPTIMUM = {"tol": 1e-12, "max_iter": 20_000, "early_stopping": False}

fixed_steps = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solver", ["apg", "gradient"])
@pytest.mark.parametrize("step", ["adaptive", "monotone"])
def test_ermml_matches_cvxpy(loss, solver, step):
    best = cvxpy_ermml(PAIRS, LABELS, loss=loss, alpha=0.05)
    model = ERMML(loss=loss, alpha=0.05, solver=solver, step=step, **TO_THE_OPTIMUM)
    model.fit(DATA.X, DATA.identities)
    assert model.converged_
    assert model.objective_ == pytest.approx(best.objective, rel=1e-6)
    assert_allclose(model.get_mahalanobis_matrix(), best.M, atol=2e-3)
    t = PAIRS[:, 0] - PAIRS[:, 1]
    assert_allclose(model.pair_score(PAIRS), -(t @ best.M * t).sum(axis=1), atol=1e-2)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("offset", "start"), [(0, 1), (1, 0), (0.5, 1)])
def test_ermml_plus_matches_cvxpy(loss, offset, start):
    settings = {"loss": loss, "offset": offset, "alpha": 0.05, "privileged_alpha": 0.02}
    best = cvxpy_ermml(PAIRS, LABELS, privileged=DATA.privileged[INDEX], **settings)
    model = ERMMLPlus(privileged_init=start, **settings, **TO_THE_OPTIMUM)
    model.fit(PAIRS, LABELS, privileged=DATA.privileged[INDEX])
    assert model.objective_ == pytest.approx(best.objective, rel=1e-6)
    assert_allclose(model.get_mahalanobis_matrix(), best.M, atol=2e-3)
    assert_allclose(model.privileged_matrix_, best.P, atol=2e-3)


@pytest.mark.parametrize(("n_people", "width"), [(10, 1), (80, 1), (80, 60)])
def test_the_default_penalty_on_p_grows_where_pairs_or_columns_are_few(n_people, width):
    data = people(n_people)
    privileged = np.random.default_rng(0).normal(size=(len(data.X), width))
    same = data.identities[:, None] == data.identities
    privileged -= same @ privileged / same.sum(axis=1, keepdims=True)  # Nuisance, which P can use.
    x, y = privileged[data.listed()[0]].swapaxes(0, 1)
    assert (len(x) < 10_000) == (n_people == 10)
    sigma = np.square(x - y).sum(axis=1).mean()
    narrowness = 64 * np.mean((privileged - privileged.mean()) ** 4) / sigma**2 if width == 1 else 1
    alpha = max(0.01, 100 / len(x)) * narrowness * sigma**2
    default, explicit = (
        ERMMLPlus(privileged_alpha=value, early_stopping=False)
        .fit(data.X, data.identities, privileged=privileged)
        .privileged_matrix_
        for value in ("auto", alpha)
    )
    assert default.any()
    assert_allclose(default, explicit, rtol=1e-6, atol=1e-12)


def test_the_learned_rank_is_that_of_the_optimum():
    data = people(d=8)
    best = cvxpy_ermml(data.X[INDEX], LABELS, alpha=0.01)
    rank = np.linalg.matrix_rank(best.M, tol=1e-4)
    model = ERMML(alpha=0.01, **TO_THE_OPTIMUM).fit(data.X, data.identities)
    assert model.rank_ == rank < 8
    assert model.transform(data.X).shape == (len(data.X), rank)


@fixed_steps
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("solver", ["apg", "gradient"])
@pytest.mark.parametrize("plus", [False, True])
def test_monotone_steps_follow_algorithm_1(loss, solver, plus):
    data = people(12, d=10)
    pairs = reference.AllPairs(data.identities)
    settings = {"loss": loss, "solver": solver, "step": "monotone", "alpha": 0}
    settings |= {"tol": 0, "max_iter": 25, "early_stopping": False}
    if plus:
        model = ERMMLPlus(offset=0, privileged_alpha=0, privileged_init=1, **settings)
        model.fit(data.X, data.identities, privileged=data.privileged)
        objective = reference.ErmmlObjective(data.X, pairs, data.privileged, loss=loss, offset=0)
    else:
        model = ERMML(**settings).fit(data.X, data.identities)
        objective = reference.ErmmlObjective(data.X, pairs, loss=loss)
    expected = reference.algorithm_1(objective, accelerated=solver == "apg", max_iter=25)
    assert_allclose(model.history_, expected.history, rtol=1e-8)
    assert_allclose(model.get_mahalanobis_matrix(), expected.point[0], atol=1e-7)
    if plus:
        assert_allclose(model.privileged_matrix_, expected.point[1], atol=1e-7)


@fixed_steps
@pytest.mark.parametrize(("step", "rtol"), [("monotone", 1e-9), ("adaptive", 1e-3)])
@pytest.mark.parametrize("plus", [False, True])
def test_pairs_with_their_own_samples_train_as_pairs_over_a_table(step, rtol, plus):
    """The first are fitted on their differences, here in several strips and blocks of rows."""
    data = people(100, d=150)
    index, labels = data.listed()
    rng = np.random.default_rng(0)
    kept = np.r_[np.flatnonzero(labels > 0), rng.choice(np.flatnonzero(labels <= 0), 2200)]
    index, labels = index[kept], labels[kept]
    fits = []
    for arranged in (lambda table: table[index], lambda table: Pairs(table, index)):
        model = (ERMMLPlus if plus else ERMML)(step=step, tol=0, max_iter=5, early_stopping=False)
        extra = {"privileged": arranged(data.privileged)} if plus else {}
        fits.append(model.fit(arranged(data.X), labels, **extra))
    assert_allclose(fits[0].history_, fits[1].history_, rtol=rtol)
    assert_allclose(*(fit.get_mahalanobis_matrix() for fit in fits), atol=10 * rtol)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("n_people", "d"), [(150, 40), (12, 60)])  # many tiles; d above m
def test_the_reported_objective_is_that_of_the_returned_metric(loss, n_people, d):
    data = people(n_people, d=d)
    model = ERMML(loss=loss, alpha=1e-3, early_stopping=False).fit(data.X, data.identities)
    pairs = reference.AllPairs(data.identities)
    objective = reference.ErmmlObjective(data.X, pairs, loss=loss, alpha=1e-3)
    value = objective.value([model.get_mahalanobis_matrix()])
    assert model.objective_ == pytest.approx(value, rel=1e-4)
    assert value < objective.value(objective.identity())
