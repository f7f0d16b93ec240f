"""Grouping without a calibration, on the next day, and with corrections."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import pvcore


def collection(sizes, d=64, noise=0.7, seed=0):
    rng = np.random.default_rng(seed)
    people = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    looks = rng.normal(size=(len(sizes), d))
    return looks[people] + noise * rng.normal(size=(len(people), d)), people


def grouped(X, *known, **options):
    return pvcore.cluster(pvcore.Cosine(centre=False).fit(X), X, *known, **options)


SHAPES = {
    "equal": [4] * 150,
    "a few huge": [400, 300, 100],
    "two": [20, 20],
    "tiny": [3] * 4,
    "a family among passers-by": [200, 100, 40, 10] + [3] * 20 + [1] * 300,
    "few who return": [5] * 10 + [1] * 700,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_own_cut_finds_the_people(shape):
    X, people = collection(SHAPES[shape])
    assert adjusted_rand_score(grouped(X), people) > 0.95


def test_few_features_do_not_make_partners_of_passers_by():
    X, people = collection([5] * 40 + [1] * 700, d=16, noise=0.4)
    found = grouped(X)
    assert np.mean(np.bincount(found)[found][people >= 40] > 1) < 0.15
    assert adjusted_rand_score(found, people) > 0.8


@pytest.mark.parametrize("alike", [0.5, 0.6, 0.7])
def test_kinds_of_people_are_not_taken_for_people(alike):
    X, people = collection([3] * 20 + [1] * 340, noise=0.4)
    X += alike * np.random.default_rng(1).normal(size=(4, 64))[people % 4]
    assert np.bincount(grouped(X)).max() <= 5


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e5)])
def test_the_own_cut_has_no_scale(scale, offset):
    X, people = collection([4] * 50, noise=0.5)
    X = scale * X + offset
    assert adjusted_rand_score(pvcore.cluster(pvcore.Euclidean().fit(X), X), people) == 1


@pytest.mark.parametrize("d", [8, 32, 256])
@pytest.mark.parametrize("n", [2, 10, 60, 600])
def test_strangers_stay_apart(n, d):
    np.testing.assert_array_equal(grouped(collection([1] * n, d)[0]), np.arange(n))


def test_copies_are_joined_and_vouch_for_nobody_else():
    X = collection([1] * 600, 32)[0]
    assert grouped(np.r_[X, X[:1]]).tolist() == [*range(600), 0]


@pytest.mark.parametrize("n_each", [1, 5])
def test_bursts_are_not_taken_for_people(n_each):
    X, people = collection([n_each] * 60)
    X = np.repeat(X, 4, axis=0)
    X += 0.1 * np.random.default_rng(1).normal(size=X.shape)
    assert adjusted_rand_score(grouped(X), np.repeat(people, 4)) > 0.98


def test_batches_keep_their_numbers_and_end_as_all_at_once():
    X, people = collection([6] * 400 + [1] * 600)  # More than the cut looks at on a later day.
    groups = np.empty(0, int)
    for end in range(600, 3001, 600):
        found = grouped(X[:end], np.r_[groups, np.full(600, -1)])
        np.testing.assert_array_equal(found[: len(groups)], groups)
        groups = found
    assert adjusted_rand_score(groups, people) > 0.97


def test_earlier_groups_outrank_the_scores():
    X = np.repeat(np.eye(8)[:3], [4, 2, 2], axis=0)
    earlier = [40, 40, 7, -1, 7, 7, -1, -1]
    assert grouped(X, earlier, threshold=0.9).tolist() == [40, 40, 7, 40, 7, 7, 41, 41]


@pytest.mark.parametrize("next_day", [False, True])
def test_a_correction_moves_those_who_go_with_it(next_day):
    X, people = collection([50, 60] + [10] * 8, noise=0.4)
    X[people == 1] += 2 * X[people == 0].mean(axis=0)  # a look-alike
    before = grouped(X, threshold=0.5)
    a, b, c, d = (np.argmax(people == person) for person in range(4))
    assert before[a] == before[b] and before[c] != before[d]
    after = grouped(X, before if next_day else None, [(c, d)], [(a, b)], threshold=0.5)
    assert adjusted_rand_score(after, np.where(people == 3, 2, people)) == 1
    if next_day:
        assert (after[a], after[b]) == (before.max() + 1, before[b])
        assert after[c] == min(before[c], before[d])
        np.testing.assert_array_equal(after[people > 3], before[people > 3])


@pytest.mark.filterwarnings("ignore:X has a vector of all zeros")
@pytest.mark.parametrize("seed", range(30))
def test_any_consistent_corrections_hold(seed):
    rng = np.random.default_rng(seed)
    X = collection([10] * 6, seed=seed)[0]
    model = pvcore.Cosine(centre=False).fit(X)
    X[:2] = 0
    same, different = rng.integers(60, size=(2, 25, 2))
    chains = connected_components(coo_array((np.ones(25), same.T), shape=(60, 60)))[1]
    different = different[chains[different[:, 0]] != chains[different[:, 1]]]
    earlier = rng.integers(-1, 5, size=60) if seed % 2 else None
    found = pvcore.cluster(model, X, earlier, same, different, threshold=(None, -2, 0.4)[seed % 3])
    assert (found[same[:, 0]] == found[same[:, 1]]).all()
    assert (found[different[:, 0]] != found[different[:, 1]]).all()


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (
            {"same": [(0, 3), (1, 2), (5, 3)], "different": [(1, 4), (0, 5)]},
            r"different has \(0, 5\), but same has \(0, 3\), \(3, 5\)$",
        ),
        ({"different": {(2, 2)}}, "one sample twice"),
        ({"same": [(0, 6)]}, r"\(0, 6\), but X has 6 rows"),
        ({"different": [(-1, 2)]}, "numbered from 0"),
        ({"same": [0, 1]}, "pairs of rows"),
        ({"same": [(0, 1.5)]}, "whole numbers, not 1.5"),
        ({"groups": [0, 0, 1]}, "-1 for a new sample"),
        ({"groups": []}, "-1 for a new sample"),
        ({"groups": [0, 0, 1, 1, -2, -1]}, "-2 in row 4"),
        ({"groups": [0, 0, 1, 1, np.nan, -1]}, "whole numbers, not nan"),
    ],
)
def test_bad_knowledge_is_named(known, message):
    with pytest.raises(ValueError, match=message):
        grouped(collection([3, 3])[0], **known)
