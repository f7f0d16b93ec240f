"""One suite for a gallery in memory, in a file and in PostgreSQL."""

import warnings
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pvcore
from scoring_models import CASES, crowd, euclidean, samples
from stores import new_place

every_pooling = pytest.mark.parametrize("pooling", ["max", "mean", "template"])


@pytest.fixture(params=["memory", "file", "postgres"])
def make(request, tmp_path):
    """Makes an empty gallery."""
    with new_place(request.param, tmp_path) as where:
        if where is None:
            yield lambda model, pooling="max": pvcore.Gallery(model, pooling=pooling)
        else:
            yield lambda model, pooling="max": pvcore.open_gallery(where, model, pooling)


@cache
def calibrated():
    model = pvcore.PLDA().fit(*crowd(range(9000, 9200), 4, 0))
    return model.calibrate(*crowd(range(8000, 8600), 2, 5), far=0.05)


def outcome(call, gallery):
    """What a call returns or raises, and what it warns of."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = call(gallery)
        except ValueError as error:
            result = str(error)
    said = [str(found.message) for found in caught if found.category is UserWarning]
    return None if result is gallery else result, said


def assert_same(found, expected):
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif np.asarray(expected).dtype.kind == "f":
        assert_allclose(found, expected, rtol=1e-9, atol=1e-9)
    else:
        assert_array_equal(found, expected)


class Beside:
    """Makes each call on a gallery and on a twin in memory, which must do the same."""

    def __init__(self, make, model, pooling="max"):
        self.gallery, self.twin = make(model, pooling), pvcore.Gallery(model, pooling=pooling)

    def __call__(self, call):
        expected = outcome(call, self.twin)
        assert_same(outcome(call, self.gallery), expected)
        return expected[0]

    def ask(self, Q, claims):
        self(lambda g: (len(g), g.ids, g.people, g.threshold_, g.open_set_threshold(0.1)))
        self(lambda g: g.identify(Q, return_scores=True))
        self(lambda g: (g.verify(Q, claims), g.claim_scores(Q, claims)))
        self(lambda g: (g.claim_thresholds(claims), g.claim_thresholds(claims, far=0.01)))
        self(lambda g: (g.search(Q, 3), g.best_people(Q, 3)))


@pytest.mark.parametrize("name", ["metric", "cosine", "fused"])
def test_searches_are_exact(make, name):
    case, G, Q = CASES[name], samples(300, 1), samples(4, 2)
    gallery, cameras = make(case.model), np.arange(300) % 3
    assert_array_equal(gallery.add(G, cameras=cameras), np.arange(300))
    scores = case.scores(Q, G)
    found, ids = gallery.search(Q, 5)
    assert_array_equal(ids, np.argsort(-scores)[:, :5])
    assert_allclose(found, -np.sort(-scores)[:, :5], atol=1e-10)
    assert_array_equal(gallery.labels_of(ids), ids)
    others = np.where(cameras == 1, -np.inf, scores)
    assert_array_equal(gallery.search(Q, 5, cameras=1)[1], np.argsort(-others)[:, :5])


@every_pooling
def test_the_best_people_are_exact_when_one_has_most_of_the_samples(make, pooling):
    case, G, Q = CASES["quadratic"], samples(300, 1), samples(5, 2)
    labels, gallery = np.maximum(np.arange(300) - 200, 0) // 3, make(case.model, pooling)
    gallery.add(G, labels)
    own = [G[labels == person] for person in range(34)]
    own = [X.mean(axis=0, keepdims=True) for X in own] if pooling == "template" else own
    pool = np.max if pooling == "max" else np.mean
    pooled = np.array([pool(case.scores(Q, X), axis=1) for X in own]).T
    assert_array_equal(gallery.best_people(Q, 4)[1], np.argsort(-pooled)[:, :4])


def test_near_ties_and_extreme_values_are_exact(make):
    both = Beside(make, euclidean())
    G = np.vstack([1 + 1e-10 * samples(100, 1), samples(100, 2), 1e30 * samples(2, 3)])
    both(lambda g: g.add(G))
    for query in np.full(6, 1.01), G[-1], np.zeros(6):
        both(lambda g, query=query: g.search(query, 3))


def test_a_sample_that_no_distance_can_score_is_found(make):
    both, G = Beside(make, CASES["quadratic"].model), samples(100, 1)
    G[:10] *= 1e3
    both(lambda g: g.add(G))
    assert both(lambda g: g.search(samples(2, 2), 2))[1].max() < 10


@every_pooling
def test_the_decisions_are_the_same_after_every_kind_of_change(make, pooling):
    both = Beside(make, calibrated(), pooling)
    Q, claims = crowd([3, 40, 400, 7000], 1, 9)[0], [3, 40, 41, 500]
    weights = np.linspace(0.5, 2, 1200) if pooling == "template" else None
    # More people than the few on whom the thresholds are measured.
    both(lambda g: g.add(*crowd(range(400), 3, 1), weights=weights))
    both(lambda g: g.add(*crowd(range(390, 520), 1, 2)))
    both.ask(Q, claims)
    assert both(lambda g: g.identify(Q, fpir=0.5))[0] == 3
    both(lambda g: g.remove(np.arange(100, 200)))
    both(lambda g: g.remove(ids=[9, 121, 122]))
    both(lambda g: g.rename(42, 41))
    both.ask(Q, claims)
    both(lambda g: g.calibrate(*crowd(range(5000, 5200), 1, 3), far=0.02))
    assert both(lambda g: (g.calibrated_, g.calibration_.far)) == (True, 0.02)
    both.ask(Q, claims)
    both(lambda g: g.add(*crowd([3, 600], 2, 4)))
    both.ask(Q, claims)
    both(lambda g: (g.samples_of(41), g.search(Q, 2, rerank=True)))
    both(lambda g: g.with_model(euclidean(12)).search(Q, 2))


@every_pooling
def test_a_household_has_the_same_thresholds(make, pooling):
    both, Q = Beside(make, calibrated(), pooling), crowd([1], 1, 9)[0]
    both(lambda g: (g.identify(Q), g.search(Q), g.best_people(Q), g.people, g.label_type))
    for person, n_samples in (1, 40), (2, 3), (3, 2):
        both(lambda g, own=crowd([person], n_samples, 1): g.add(*own))  # noqa: B008
        both.ask(Q, [1])


@every_pooling
def test_no_decision_rests_on_a_sample_that_the_model_cannot_vouch_for(make, pooling):
    both = Beside(make, calibrated(), pooling)
    X, y = crowd(range(40), 2, 1)
    X[[0, 1, 2]], X[[4, 5, 6]] = 0, 1e3 * X[[4, 5, 6]] + 1e4
    both(lambda g: g.add(X, y))
    for person in range(4):
        both.ask(crowd([person], 1, 2)[0], [person])
    both.ask(np.array([X[4], X[0]]), [2, 5])
    both(lambda g: g.best_people(X[9], 40))
    assert both(lambda g: g.verify(X[9], 0, threshold=-1e300)) is False


def test_a_repeated_sample_is_enrolled_once(make):
    gallery, (X, y) = make(calibrated()), crowd(range(50), 2, 1)
    gallery.add(X, y)
    assert gallery.add(X[[7, 3]].astype(np.float32), y[[7, 3]]).tolist() == [7, 3]
    with pytest.raises(ValueError, match="enrolled already as '3'"):
        gallery.add(X[7], 99)
    assert len(gallery) == 100 and gallery.add(X[7] + 0.1, 99).tolist() == [100]


def test_labels_stay_text(make):
    labels = [
        "'); DROP TABLE x; --",
        "%s {0} \\",
        "NULL",
        '{"a,b"}',
        "Zoë 陳 🙂",
        " a\tb\n",
        "007",
        "a\0",
        "a\\0",
        "",
    ]
    gallery, X = make(euclidean()), samples(len(labels))
    gallery.add(X, labels, cameras=labels)
    assert gallery.people.tolist() == labels and gallery.label_type is str
    assert gallery.identify(X, threshold=-1e-9).tolist() == labels
    assert not any(label in gallery for label in ("7", 7, "a\0b", None))
    for label in labels:
        gallery.remove(label)
    assert len(gallery) == 0 and gallery.add(X[0], "ann").tolist() == [len(labels)]


def test_a_call_that_fails_changes_nothing(make):
    both, X = Beside(make, euclidean()), samples(100)
    both(lambda g: g.add(X, np.arange(100) + 1, cameras="gate"))
    for call in (
        lambda g: g.add([X[0] + 1, X[1] * np.nan], [200, 201]),
        lambda g: g.add(X[:2, :3], 200),
        lambda g: g.add(X[0] + 1, "ann"),
        lambda g: g.add(X[0] + 1),  # Its id is somebody's label.
        lambda g: g.add(X[0] + 1, 200, weights=2),
        lambda g: g.remove([1, 200]),
        lambda g: g.remove(ids=[0, 200]),
        lambda g: g.rename(200, 1),
        lambda g: g.verify(X[0], 200),
        lambda g: g.labels_of([200]),
        lambda g: g.identify(X[0]),
        lambda g: g.search(X[0] * np.nan),
        lambda g: g.search(X[0], 0),
        lambda g: g.search(X[0], cameras="Gate"),
        lambda g: g.calibrate(X[:0]),
    ):
        assert isinstance(both(call), str)
    both(lambda g: (g.ids, g.add(X[0] + 1, 200), g.search(X[0], 2, cameras="gate")))


def test_a_saved_copy_is_the_gallery(make, tmp_path):
    gallery, Q = make(calibrated(), "mean"), crowd(range(5), 1, 2)[0]
    gallery.add(*crowd(range(30), 2, 1))
    gallery.save(tmp_path / "backup.pvc")
    gallery.remove(29)
    gallery.save(tmp_path / "backup.pvc")
    copy = pvcore.load(tmp_path / "backup.pvc")
    assert_same(copy.identify(Q, return_scores=True), gallery.identify(Q, return_scores=True))
    assert copy.add(Q[0], 0).tolist() == [60] and len(gallery) == 58
