import pickle

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

import pvcore
from estimators import ESTIMATORS, assert_close, each, every_estimator, fit, output, people

X = np.arange(24.0).reshape(8, 3)
INDEX = np.array([[0, 1], [2, 7], [3, 3], [6, 0]])
KEYS = [
    1,
    -1,
    slice(1, 3),
    [2, 0],
    np.array([True, False, True, True]),
    ([3, 1], ...),
    (slice(None), 0),
    (slice(0, 2), 1, slice(1, None)),
    (2, 1),
    ([0, 1], [1, 0]),
    (..., 0),
    (..., slice(0, 2)),
    ...,
]


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize("other", [None, -X], ids=["one table", "two tables"])
def test_indexing_equals_the_array(key, other):
    array = np.stack([X[INDEX[:, 0]], (X if other is None else other)[INDEX[:, 1]]], axis=1)
    pairs = pvcore.Pairs(X, INDEX, other)
    assert (pairs.shape, len(pairs)) == (array.shape, len(array))
    assert np.array_equal(np.asarray(pairs[key]), array[key])


def test_rows_share_the_table_and_scikit_learn_can_take_them():
    train, test = train_test_split(pvcore.Pairs(X, INDEX), test_size=1, shuffle=False)
    assert train.X is X and test.X is X
    assert np.array_equal(pickle.loads(pickle.dumps(train)), X[INDEX[:3]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, [[0, 1], [2, -1]]), "index .* -1 in row 1"),
        ((X, [[0, 1], [0, 1], [8, 0]]), "index .* 8 in row 2, but X has 8"),
        ((X, [[7, 2]], X[:2]), "row 0, but other has 2"),
        ((X, np.array([[0, 2**63]], np.uint64)), "index .* row 0"),
        ((X, [[0.0, 1.5]]), "integers"),
        ((X, [0, 1]), r"shape \(n, 2\)"),
        ((X[0], INDEX), "X must have shape"),
        ((X, INDEX, X[:, :2]), "3 features, but other has 2"),
    ],
)
def test_bad_pairs_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        pvcore.Pairs(*arguments)


@every_estimator
def test_a_fit_sees_only_the_rows_referred_to(make):
    data = people()
    index, same = data.listed()
    padded = np.vstack([np.full((1, 5), np.nan), data.X, np.full((3, 5), 1e9)])
    model = fit(make(), pvcore.Pairs(padded, index + 1), same)
    expected = fit(make(), pvcore.Pairs(data.X, index), same)
    assert np.array_equal(output(model, data.X), output(expected, data.X))


def in_three_kinds(data):
    index, same = data.listed()
    flipped = np.column_stack([index[:, 0], len(data.X) - 1 - index[:, 1]])
    kinds = data.X[index], pvcore.Pairs(data.X, index), pvcore.Pairs(data.X, flipped, data.X[::-1])
    return [(pairs, same) for pairs in kinds]


@each([name for name in ESTIMATORS if name != "verifier"])
def test_the_three_kinds_of_listed_pairs_give_one_model(make):
    data = people()
    expected, *others = (output(fit(make(), *kind), data.X) for kind in in_three_kinds(data))
    for other in others:
        assert_close(other, expected, 2e-2)  # SMO may take another path to its tolerance.


def test_a_verifier_holds_out_the_same_people_from_each_kind():
    """Its choice can differ: it scales the features by the spread of the table, repeats and all."""
    results = [pvcore.Verifier(n_splits=2).fit(*kind).results_ for kind in in_three_kinds(people())]
    for result in results:
        assert result["counts"] == results[0]["counts"] and result["counts"]["people"] == 12
        assert result["cosine"]["eer"] == pytest.approx(results[0]["cosine"]["eer"])
