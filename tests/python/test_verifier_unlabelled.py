"""`Verifier().fit(X)`. Labels only score it, on people whom it has not seen."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, roc_curve
from sklearn.metrics.pairwise import cosine_similarity

import pvcore

POSES = 0.3 * np.random.default_rng(0).normal(size=(6, 64))


def photos(sizes, seed, poses=POSES):
    """People vary most along a few directions, which the cosine does not know."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    noise = 0.6 * rng.normal(size=(len(who), 64)) + rng.normal(size=(len(who), 6)) @ poses
    return rng.normal(size=(len(sizes), 64))[who] + noise, who


X, WHO = photos([6] * 150, 1)
NEW, NEW_WHO = photos([3] * 250, 2)
PAIRS = np.triu_indices(len(NEW), 1)
SAME = NEW_WHO[PAIRS[0]] == NEW_WHO[PAIRS[1]]


def scores(model):
    return model.score_matrix(NEW, NEW)[PAIRS]


def tar(values):
    return np.interp(1e-3, *roc_curve(SAME, values)[:2])


def over_the_promise(model, rate):
    return np.mean(scores(model)[~SAME] > model.threshold_at_far(rate)) / rate


@pytest.fixture(scope="module")
def fitted():
    return pvcore.Verifier().fit(X)


def test_it_beats_the_cosine_and_claims_no_tar(fitted):
    assert tar(scores(fitted)) > tar(cosine_similarity(NEW)[PAIRS]) + 0.1
    assert "no labels" in fitted.summary() and "TAR" not in fitted.summary()
    assert fitted.threshold_ == fitted.threshold_at_far(0.01)


@pytest.mark.filterwarnings("ignore:A FAR of 0.001 needs")
@pytest.mark.parametrize(
    "sizes", [[6] * 150, [2] * 300, [1] * 500, [20] * 40, [500] + [4] * 50 + [1] * 100]
)
def test_the_rate_holds_for_new_people(sizes):
    model = pvcore.Verifier().fit(photos(sizes, 3)[0])
    assert 0.2 < over_the_promise(model, 1e-2) < 1.3
    assert over_the_promise(model, 1e-3) < 1.3


@pytest.mark.parametrize("n_copies", [1, 4])
def test_strangers_keep_the_raw_cosine_even_in_bursts(n_copies):
    bursts = np.repeat(photos([1] * 300, 3)[0], n_copies, axis=0)
    model = pvcore.Verifier().fit(
        bursts + 0.05 * np.random.default_rng(0).normal(size=bursts.shape)
    )
    np.testing.assert_allclose(scores(model), cosine_similarity(NEW)[PAIRS], atol=1e-12)
    assert "no repeated people" in model.summary()


def test_one_much_photographed_person_stays_one_group():
    album, who = photos([600] + [4] * 50, 3, 0 * POSES)
    assert adjusted_rand_score(pvcore.cluster(pvcore.Verifier().fit(album), album), who) > 0.95


def test_it_serves_galleries_and_groups_also_from_its_file(fitted, tmp_path):
    fitted.save(tmp_path / "model.pvc")
    model = pvcore.load(tmp_path / "model.pvc")
    gallery = pvcore.Gallery(model, NEW[:30:3], NEW_WHO[:30:3])
    assert np.mean(gallery.identify(NEW[1:30:3]) == NEW_WHO[1:30:3]) >= 0.6
    assert sum(name is not None for name in gallery.identify(NEW[30:]).tolist()) <= 0.02 * 720
    assert adjusted_rand_score(pvcore.cluster(model, X), WHO) > 0.9
    assert np.bincount(pvcore.cluster(model, photos([40], 4, 0 * POSES)[0])).max() >= 36


def test_cameras_far_apart_hide_nobody():
    views = 2 * np.random.default_rng(5).normal(size=(3, 64))
    cameras = np.arange(len(X)) % 3
    model = pvcore.Verifier().fit(X + views[cameras], cameras=cameras)
    first, second = NEW[::3] + views[0], NEW[1::3] + views[1]
    found = [
        np.argmax(score(first, second), axis=1) == np.arange(250)
        for score in (model.score_matrix, cosine_similarity)
    ]
    assert found[0].mean() > found[1].mean() + 0.1
    with pytest.raises(ValueError, match="one camera"):
        pvcore.Verifier().fit(X, cameras=np.zeros(len(X)))


@pytest.mark.filterwarnings("ignore:.*(refuses to decide|too few|Too few)")
def test_too_few_samples_give_scores_and_no_decision():
    model = pvcore.Verifier().fit(X[:30:6])
    np.testing.assert_allclose(scores(model), cosine_similarity(NEW)[PAIRS], atol=1e-12)
    with pytest.raises(ValueError, match="too few people"):
        model.predict(NEW[None, :2])


def test_threads_change_nothing(fitted):
    np.testing.assert_array_equal(scores(pvcore.Verifier(n_jobs=1).fit(X)), scores(fitted))


@pytest.mark.parametrize("pinned", [{"learner": "xqda"}, {"whitener": pvcore.Whitener()}])
def test_what_needs_labels_says_so(pinned):
    with pytest.raises(ValueError, match=r"needs? labels"):
        pvcore.Verifier(**pinned).fit(X)
