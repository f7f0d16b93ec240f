"""Odd shapes, dtypes, scales and thread counts, against the NumPy reference."""

import numpy as np
import pytest

import pvcore
from estimators import assert_close, every_estimator, fit, fit_quietly, output, people
from pvcore import reference

seeds = pytest.mark.parametrize("seed", range(24))


def disguised(rng, array):
    """The values, rounded to a random dtype and laid out in a random way."""
    array = array.astype(rng.choice([np.float64, np.float32, np.longdouble]))
    layouts = [array, np.asfortranarray(array), array[::-1].copy()[::-1]]
    return layouts[rng.integers(3)]


def random_pairs(rng, width, scale):
    """Pairs in one of their forms, and the float64 array that they stand for."""
    n_samples, n_pairs = rng.choice([1, 2, 7, 33, 300]), rng.choice([1, 3, 17, 65, 530])
    table = disguised(rng, rng.normal(size=(n_samples, width)) * scale)
    index = rng.integers(n_samples, size=(n_pairs, 2), dtype=rng.choice([np.uint16, np.int64]))
    forms = [table[index], pvcore.Pairs(table, index), pvcore.Pairs(table, index, -table)]
    pairs = forms[rng.integers(3)]
    return pairs, np.asarray(pairs, dtype=np.float64)


def random_problem(rng):
    width = rng.choice([1, 2, 3, 9, 17, 40])
    data = people(rng.integers(3, 14), rng.integers(2, 5), width, rng.integers(1000))
    table = disguised(rng, data.X * rng.choice([0.3, 1, 2]))
    return data._replace(X=table), np.asarray(table, dtype=np.float64)


@seeds
def test_pair_gram(seed):
    rng = np.random.default_rng(seed)
    width, scale = rng.choice([1, 2, 15, 16, 17, 129]), 10.0 ** rng.integers(-5, 6)
    (rows, row_array), (cols, col_array) = (random_pairs(rng, width, scale) for _ in range(2))
    for other, other_array in (None, None), (cols, col_array):
        gram = pvcore.pair_gram(rows, other, n_threads=rng.integers(1, 6))
        expected = reference.pair_gram(row_array, other_array)
        assert_close(gram, expected, 2e-5 if gram.dtype == np.float32 else 1e-10)


@seeds
def test_ladf(seed):
    rng = np.random.default_rng(seed)
    data, table = random_problem(rng)
    index, same = data.listed()
    C, prior = rng.choice([0.1, 1, 5]), rng.choice([0, 2])
    expected = reference.fit_ladf(table[index], np.where(same, 1.0, -1), C, prior=prior, tol=1e-6)
    model = pvcore.LADF(C, prior=prior, tol=1e-6, n_threads=rng.integers(1, 6))
    model.fit(pvcore.Pairs(data.X, index), same)
    assert model.objective_ == pytest.approx(expected.objective, rel=1e-4)

    pairs, array = random_pairs(rng, table.shape[1], 10.0 ** rng.integers(-5, 6))
    formula = reference.LadfFit(model.A_, model.B_, model.c_, model.intercept_, 0)
    assert_close(model.pair_score(pairs), formula.pair_score(array))


@seeds
def test_ermml(seed):
    rng = np.random.default_rng(seed)
    data, table = random_problem(rng)
    cameras, loss = [None, data.cameras][seed % 2], rng.choice(list(reference.LOSSES))
    objective = reference.ErmmlObjective(
        table, reference.AllPairs(data.y, cameras), loss=loss, alpha=0.01
    )
    model = pvcore.ERMML(loss, alpha=0.01, step="monotone", tol=0, max_iter=5)
    model.set_params(n_threads=rng.integers(1, 6))
    fit_quietly(model, *data, cameras=cameras)
    expected = reference.algorithm_1(objective, max_iter=5)
    assert_close(model.history_, np.array(expected.history), 1e-7)
    assert_close(model.get_mahalanobis_matrix(), expected.point[0], 1e-6)


@every_estimator
def test_any_number_of_threads_gives_the_same_bits(make):
    X, y = people(150, 2, 24)  # More than one tile.
    first, again, alone = (
        output(fit(threaded(make(), n_threads), X, y, cameras=np.arange(300) % 2), X)
        for n_threads in (3, 3, 1)
    )
    assert np.array_equal(first, again)
    assert np.array_equal(first, alone)


def threaded(estimator, n_threads):
    name = "n_threads" if "n_threads" in estimator.get_params() else "n_jobs"
    return estimator.set_params(**{name: n_threads})
