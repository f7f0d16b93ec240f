"""Every decision holds a stated rate under default settings, or is refused with the cause."""

import pickle

import numpy as np
import pytest

import pvcore
from benchmarks.rate_draws import named
from pvcore import Cosine, Gallery, Pairs

pytestmark = pytest.mark.filterwarnings("ignore:.*too few people")
every_pooling = pytest.mark.parametrize("pooling", ["max", "mean", "template"])

WIDTH = 32
SPREAD = np.geomspace(1, 0.15, WIDTH)
FACES = np.random.default_rng(0).normal(size=(20_000, WIDTH))
ROTATION = np.linalg.qr(np.random.default_rng(1).normal(size=(WIDTH, WIDTH)))[0]


def seen(people, n_each=1, seed=0, noise=0.6):
    y = np.repeat(np.asarray(people), n_each)
    rng = np.random.default_rng([seed, y[0], n_each])
    return (FACES[y] + noise * rng.normal(size=(len(y), WIDTH))) * SPREAD, y


STRANGERS = seen(range(16_000, 20_000))[0]


@pytest.fixture(scope="module")
def model():
    """Its score depends on length and on direction, and its threshold makes the least error."""
    return pvcore.KISSME().fit(*seen(range(300), 4)).calibrate(*seen(range(300, 1300), 2))


def false_claims(gallery, people, far=None):
    """The share of the strangers' claims to be these people that pass."""
    scores, claims = gallery.best_people(STRANGERS[:1500], k=len(gallery.people))
    enrolled, places = np.unique(claims.astype(int), return_inverse=True)
    thresholds = gallery.claim_thresholds(enrolled, far)[places].reshape(claims.shape)
    return np.mean((scores > thresholds)[np.isin(claims.astype(int), people)])


@pytest.mark.parametrize("n_people", [10, 100, 1000])
def test_identify_names_one_stranger_in_a_hundred(model, n_people):
    firsts = range(2000, 2000 + max(n_people, 100), n_people)
    doors = [Gallery(model, *seen(range(first, first + n_people), 3)) for first in firsts]
    assert 0.002 < np.mean([named(door.identify(STRANGERS)) for door in doors]) < 0.013
    visitors, truth = seen(doors[0].people.astype(int), seed=1)
    assert np.mean(doors[0].identify(visitors) == truth) > 0.5


def test_identify_without_a_calibration_says_how_to_get_one():
    door = Gallery(pvcore.KISSME().fit(*seen(range(100), 4)), *seen(range(2000, 2010), 2))
    with pytest.raises(ValueError, match="calibrate the gallery on samples of strangers"):
        door.identify(STRANGERS)
    assert named(door.identify(STRANGERS, threshold=-1e30)) == 1
    door.calibrate(seen(range(3000, 5000))[0])
    assert door.calibration_.far == 0.01 and 0.003 < named(door.identify(STRANGERS)) < 0.016


@every_pooling
@pytest.mark.parametrize("far", [0.01, None])
def test_verify_holds_the_rate_for_each_number_of_samples(model, pooling, far):
    gallery, groups = Gallery(model, pooling=pooling), {}
    for n_each in 1, 2, 10:
        groups[n_each] = np.arange(40) + 2000 + 100 * n_each
        gallery.add(*seen(groups[n_each], n_each))
    for n_each, people in groups.items():
        # Some people are more easily mistaken than others, so each group is its own control.
        single = model.score_matrix(STRANGERS[:1500], seen(people, n_each)[0])
        rate = np.mean(single > (model.threshold_at_far(far) if far else model.threshold_))
        assert false_claims(gallery, people, far) == pytest.approx(rate, rel=0.25)
    claims = np.resize(groups[10], len(STRANGERS))
    accepted = gallery.claim_scores(STRANGERS, claims) > gallery.claim_thresholds(claims, far)
    assert np.array_equal(gallery.verify(STRANGERS, claims, far=far), accepted) and accepted.any()


@every_pooling
@pytest.mark.parametrize(("before", "after"), [(1, 10), (10, 1)])
def test_a_gallerys_own_calibration_follows_its_people(pooling, before, after):
    first, later = np.arange(2000, 2060), np.arange(3000, 3060)
    X, y = seen(first, before)
    gallery = Gallery(Cosine(centre=False).fit(X), X, y, pooling)
    gallery = pickle.loads(pickle.dumps(gallery.calibrate(seen(range(4000, 5000))[0], far=0.01)))
    assert false_claims(gallery, first) == pytest.approx(0.01, rel=0.25)
    gallery.add(*seen(later, after))
    for people in first, later:
        assert false_claims(gallery, people) == pytest.approx(0.01, rel=0.35)


@every_pooling
@pytest.mark.parametrize("n_people", [1, 2, 3])
def test_the_smallest_galleries_hold_it_too(model, pooling, n_people):
    homes = np.arange(2000, 2000 + 40 * n_people).reshape(40, n_people)
    doors = [Gallery(model, *seen(home, 10), pooling) for home in homes]
    assert np.mean([false_claims(door, door.people, 0.01) for door in doors]) < 0.013
    assert (
        np.mean([door.verify(*seen(door.people.astype(int), 4, 1), far=0.01) for door in doors])
        > 0.8
    )


def test_a_threshold_that_is_given_is_obeyed(model):
    given = pvcore.Model().adopt(model)
    given.threshold_ = model.threshold_ + 1
    door = pickle.loads(pickle.dumps(Gallery(given, *seen(range(2000, 2020), 5))))
    best, claims = door.best_people(STRANGERS)
    passes = best > given.threshold_
    assert np.array_equal(door.verify(STRANGERS, claims), passes) and passes.any()
    assert np.array_equal(door.identify(STRANGERS).astype(bool), passes)


CHANGES = {
    "length": lambda X: 0.8 * X,
    "other directions": lambda X: X @ ROTATION,
    "order of the columns": lambda X: X[:, ::-1],
}


@pytest.mark.parametrize("cause", CHANGES)
def test_samples_of_another_kind_are_scored_but_never_accepted(model, cause):
    (X, y), (Q, truth) = (seen(range(2000, 2200), seed=seed) for seed in (0, 1))
    X, Q = CHANGES[cause](X), CHANGES[cause](Q)
    with pytest.warns(UserWarning, match=cause):
        door = Gallery(model, X, y)
        assert np.isfinite(door.claim_scores(Q, truth)).all()
        assert np.mean(door.best_people(Q)[1] == truth) > 0.5
    for decide in (
        lambda: model.predict(np.stack([X, Q], axis=1)),
        lambda: door.verify(Q, truth),
        lambda: door.identify(Q).astype(bool),
        lambda: pvcore.cluster(model, np.vstack([X, Q])) != np.arange(400),
    ):
        with pytest.warns(UserWarning, match=cause):
            assert not decide().any()
    # A single query may not show it, but the people were enrolled in a batch that did.
    with pytest.warns(UserWarning, match="no sample that the model can vouch for"):
        assert not pickle.loads(pickle.dumps(door)).verify(Q[0], truth[0])

    door.calibrate(CHANGES[cause](seen(range(4000, 5000))[0]), far=0.01)
    door = pickle.loads(pickle.dumps(door))
    door.add(CHANGES[cause](seen([2500], 3)[0]), 2500)
    assert door.verify(Q, truth).mean() > 0.7
    assert door.verify(CHANGES[cause](seen([2500], 4, 1)[0]), 2500).any()
    assert named(door.identify(CHANGES[cause](STRANGERS))) < 0.02


def test_a_score_that_ignores_length_decides_alike_at_any_scale():
    X, y = seen(range(300), 2)
    cosine, index = Cosine(centre=False).fit(X).calibrate(X, y), np.arange(600).reshape(-1, 2)
    accepted = cosine.predict(Pairs(X, index))
    assert accepted.mean() > 0.8
    for scale in 1e-3, 0.8, 50:
        assert np.array_equal(cosine.predict(Pairs(scale * X, index)), accepted)


@every_pooling
def test_a_bad_row_spoils_no_other(model, pooling):
    (X, y), (Q, truth) = seen(range(2000, 2020), 3), seen(range(2000, 2020), seed=1, noise=0.2)
    clean = Gallery(model, X, y, pooling)
    with pytest.warns(UserWarning, match="of length .* in row 60,"):
        door = Gallery(model, np.vstack([X, 30 * STRANGERS[0]]), [*y, 2000], pooling)
    assert np.allclose(door.claim_scores(Q, truth), clean.claim_scores(Q, truth))
    Q[3], Q[7] = 0, 30 * Q[7]
    with pytest.warns(UserWarning, match="in row [37],"):
        assert np.flatnonzero(door.identify(Q) != truth).tolist() == [3, 7]
        assert np.flatnonzero(~door.verify(Q, truth)).tolist() == [3, 7]


@pytest.mark.parametrize("n_each", [1, 3])
def test_members_among_the_strangers_are_set_aside(n_each):
    def whitened(*arguments):
        X, y = seen(*arguments, noise=0.4)
        return X / SPREAD, y

    (X, y), (visits, truth) = whitened(range(10), n_each), whitened(range(10), 10, 1)
    door = Gallery(Cosine(centre=False).fit(X), X, y)
    with pytest.warns(UserWarning, match="score as enrolled people do.* rows 0, 1, 2, 3, 4 and"):
        door.calibrate(whitened(range(500), 1, 2)[0], far=0.01)
    assert np.mean(door.identify(visits) == truth) > 0.9
    assert named(door.identify(STRANGERS / SPREAD)) < 0.025


def test_probes_that_repeat_count_once(model):
    X, y = seen(range(2000, 2010), 2)
    once = Gallery(model, X, y).calibrate(STRANGERS[:200])
    with pytest.warns(UserWarning, match="enrolled, or that repeat another, in rows 200, 201"):
        twice = Gallery(model, X, y).calibrate(np.vstack([STRANGERS[:200], X, STRANGERS[:200]]))
    assert twice.calibration_ == once.calibration_


@every_pooling
def test_a_sample_is_enrolled_once_and_under_one_name(model, pooling):
    X, _ = seen([2000, 2001], 2)
    door = Gallery(model, X[[0, 0, 1]], "ann", pooling)
    assert door.ids.tolist() == [0, 2]
    door = pickle.loads(pickle.dumps(door))
    assert door.add(X[:3].astype(np.float32), ["ann", "ann", "bo"]).tolist() == [0, 2, 5]
    with pytest.raises(ValueError, match="row 1 is enrolled already as 'ann'"):
        door.add(X[[3, 1]], "cy")
    assert len(door) == 3 and "cy" not in door
    door.remove("ann")
    with pytest.warns(UserWarning, match="two people, such as 'cy' and 'di'"):
        door.add(X[[0, 0]], ["cy", "di"])
    with pytest.warns(UserWarning, match="no sample that the model can vouch for, in row 1"):
        assert door.verify(X[[0, 0]], ["cy", "di"]).tolist() == [True, False]


def test_a_large_gallery_decides_as_its_file_does_after_any_change(model):
    gallery, people = Gallery(model, *seen(range(2000, 2600), 2)), np.arange(2300, 2600)
    for step in range(12):
        gallery.add(*seen([2300 + step, 3000 + step, 3000 + step], seed=step + 1))
        gallery.remove(2000 + step)
        gallery.remove(ids=200 + 2 * step)
        stored = pickle.loads(pickle.dumps(gallery))
        assert gallery.threshold_ == pytest.approx(stored.threshold_, rel=1e-9)
        assert np.allclose(gallery.claim_thresholds(people), stored.claim_thresholds(people))


def test_a_cosine_that_saw_one_film_obeys_its_threshold_on_other_days():
    film, other_days = seen([2000], 20, noise=0.01)[0], seen([2000], 20, seed=1, noise=0.3)[0]
    cosine = Cosine(centre=False).fit(film)
    cosine.threshold_ = 0.7
    assert cosine.predict(np.stack([film, other_days], axis=1)).all()
