"""The audit and the detection cost, against counts in NumPy."""

import numpy as np
import pytest
from scipy.stats import beta, binomtest, norm, t

import pvcore
from benchmarks.populations import population
from benchmarks.rate_draws import audit_coverage
from pvcore import Pairs
from pvcore.metrics import audit, verification

X, y = population("clustered").of(range(60))
GROUPS = np.array(["old", "<young>", "old"])[y % 3]
CAMERAS = np.random.default_rng(0).choice(["hall", "door", "yard"], len(y))
I, J = np.triu_indices(len(y), 1)  # noqa: E741
SAME = y[I] == y[J]


@pytest.fixture(scope="module")
def model():
    cosine = pvcore.Cosine(centre=False).fit(X)
    cosine.threshold_ = 0.65
    return cosine


def assert_counts(rates, chosen, samples=X):
    lengths = np.linalg.norm(samples, axis=1)
    accepted = np.einsum("ij,ij->i", samples[I], samples[J]) > 0.65 * lengths[I] * lengths[J]
    assert (rates.n_same, rates.n_different) == (sum(chosen & SAME), sum(chosen & ~SAME))
    assert rates.n_people == len(np.union1d(y[I[chosen]], y[J[chosen]]))
    assert rates.far == pytest.approx(accepted[chosen & ~SAME].mean())
    assert rates.frr == pytest.approx(1 - accepted[chosen & SAME].mean())
    assert rates.far_interval[0] <= rates.far < rates.far_interval[1]
    assert rates.frr_interval[0] <= rates.frr < rates.frr_interval[1]


@pytest.mark.parametrize("with_cameras", [False, True])
def test_rates_overall_by_group_and_by_pair_of_cameras(model, with_cameras):
    result = audit(model, X, y, GROUPS, CAMERAS if with_cameras else None)
    counts = (CAMERAS[I] != CAMERAS[J]) | (not with_cameras)
    assert_counts(result.overall, counts)
    assert list(result.groups) == ["<young>", "old"]
    for name, rates in result.groups.items():
        assert_counts(rates, counts & (GROUPS[I] == name) & (GROUPS[J] == name))
    pairs_of_cameras = [("door", "hall"), ("door", "yard"), ("hall", "yard")]
    assert list(result.cameras) == (pairs_of_cameras if with_cameras else [])
    for names, rates in result.cameras.items():
        assert_counts(rates, counts & np.isin(CAMERAS[I], names) & np.isin(CAMERAS[J], names))
    assert all(name in repr(result) for name, _ in result.rows())


def test_listed_pairs_give_what_identities_do(model):
    index, whole = np.column_stack([I, J]), audit(model, X, y, GROUPS)
    for listed in (
        audit(model, Pairs(X, index), SAME, GROUPS),
        audit(model, X[index], SAME, GROUPS[index]),
        audit(model, Pairs(X, index, X.copy()), SAME, np.tile(GROUPS, 2)),
    ):
        for (_, found), (_, expected) in zip(listed.rows(), whole.rows(), strict=True):
            assert found.far_interval == pytest.approx(expected.far_interval)
            assert found.frr_interval == pytest.approx(expected.frr_interval)


def test_zero_vectors_match_nobody(model):
    spoilt = np.where(np.arange(len(X))[:, None] % 25 == 0, 0, X)
    with pytest.warns(UserWarning, match="all zeros"):
        assert_counts(audit(model, spoilt, y).overall, np.ones(len(I), bool), spoilt)


def test_a_group_of_look_alikes_stands_out(model):
    lookalikes = X + np.where(GROUPS == "<young>", 1.0, 0)[:, None]
    result = audit(
        pvcore.Cosine(centre=False).fit(lookalikes), lookalikes, y, GROUPS, threshold=0.65
    )
    assert result.groups["<young>"].far_interval[0] > result.groups["old"].far_interval[1]


def test_intervals_count_people_and_not_copies_of_samples(model):
    once = audit(model, X, y).overall
    near_copies = np.vstack([X + 1e-5 * step for step in range(4)])
    copied = audit(model, near_copies, np.tile(y, 4)).overall
    assert copied.far_interval == pytest.approx(once.far_interval, rel=0.05)
    binomial = binomtest(round(copied.far * copied.n_different), copied.n_different).proportion_ci()
    assert np.ptp(copied.far_interval) > 5 * np.ptp(binomial)


@pytest.mark.parametrize(("n", "errors"), [(5, 0), (5, 2), (40, 39), (30000, 7), (30000, 9000)])
def test_independent_pairs_get_clopper_and_pearsons_interval(n, errors):
    first = 10.0 * np.arange(n)
    samples = np.concatenate([first, first + np.where(np.arange(n) < errors, 2, 1)])[:, None]
    index = [*zip(range(n), range(n, 2 * n), strict=True), (0, 1)]
    model = pvcore.Model.from_mahalanobis([[1]])
    found = audit(model, Pairs(samples, index), np.arange(n + 1) < n, threshold=-2).overall
    # Where the errors show a variance, it is the sample's, and Student's quantile widens it.
    size = (n - 1) * (norm.ppf(0.975) / t.ppf(0.975, n - 1)) ** 2 if errors else n
    k = size * errors / n
    low = beta.ppf(0.025, k, size - k + 1) if errors else 0
    assert found.frr_interval == pytest.approx((low, beta.ppf(0.975, k + 1, size - k)))


def test_intervals_cover_the_truth():
    assert min(audit_coverage(population("clustered", 600), 40, 60)) >= 0.9


def test_a_group_of_one_person_has_no_far(model):
    alone = audit(model, X, y, y == 0).groups[True]
    assert np.isnan(alone.far) and alone.frr_interval == (0, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": GROUPS[1:]}, "groups"),
        ({"cameras": CAMERAS[1:]}, "cameras"),
        ({"threshold": np.inf}, "no threshold"),
    ],
)
def test_bad_input_is_named(model, options, cause):
    with pytest.raises(ValueError, match=cause):
        audit(model, X, y, **options)


def test_the_actual_cost_of_a_threshold():
    result = verification([0, 1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 0, 1, 1])
    assert result.errors_at(3) == (1 / 4, 1 / 3)
    cost = 10 * 0.05 / 3 + 2 * 0.95 / 4
    assert result.dcf(3, 0.05, c_miss=10, c_fa=2) == pytest.approx(cost / (10 * 0.05))
    costs = [result.dcf(threshold, 0.05, 10, 2) for threshold in range(-1, 7)]
    assert result.min_dcf(0.05, 10, 2) == pytest.approx(min(costs))
    with pytest.raises(ValueError, match="c_fa must be positive"):
        result.dcf(3, c_fa=0)
