"""One sample at a time, the list of people, the best k people, templates and cameras."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pvcore
from pvcore import Gallery
from scoring_models import CASES, crowd, euclidean, samples


@pytest.fixture
def door():
    model = euclidean(2)
    model.threshold_ = -4.0
    gallery = Gallery(model, [[0, 0], [0, 1]], "bob")
    gallery.add([9, 9], "ann")
    return gallery


def test_one_sample_gets_one_answer(door):
    assert door.identify([0, 0.5]) == "bob" and door.identify(np.array([5, 5])) is None
    assert door.verify([9, 8], "ann") is True and door.verify([9, 8], "bob") is False
    assert door.verify([[9, 8], [0, 0]], "ann").tolist() == [True, False]
    assert door.claim_scores([0, 3], "bob") == -4
    assert door.best_people([9, 8]) == (-1, "ann")
    assert [part.tolist() for part in door.search([0, 1], k=2)] == [[0, -1], [1, 0]]
    assert door.best_people([0, 1], k=5)[1].tolist() == ["bob", "ann"]
    assert door.identify([]).shape == (0,)
    with pytest.raises(ValueError, match="3 features"):
        door.identify([1, 2, 3])


def test_a_row_of_a_frame_is_checked_by_its_names():
    X, y = crowd(range(5), 2, 0, 2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    gallery = Gallery(pvcore.Euclidean().fit(frame, y), frame, y)
    assert gallery.best_people(frame.iloc[4]) == (0, y[4])
    with pytest.raises(ValueError, match="feature names"):
        gallery.identify(frame.iloc[4][["b", "a"]])


def test_who_is_enrolled(door):
    assert door.people.tolist() == ["bob", "ann"] and door.label_type is str
    assert "bob" in door and np.str_("ann") in door
    assert not any(label in door for label in ("cy", 0, None, 1.5, ["bob", "ann"], "\udc80"))
    door.remove("bob")
    assert "bob" not in door and door.people.tolist() == ["ann"]

    numbered = Gallery(euclidean(1), [[0.0]])
    assert numbered.label_type is None and 0 in numbered
    numbered.add([[1.0], [2.0]], 7)
    assert numbered.label_type is int and numbered.people.tolist() == [0, 7]
    assert np.int8(7) in numbered and "7" not in numbered


def test_the_calibration_is_the_gallerys_own_or_else_the_models():
    model = pvcore.PLDA().fit(*crowd(range(100), 3, 0))
    assert Gallery(model).calibration_ is None
    gallery = Gallery(
        model.calibrate(*crowd(range(100, 200), 2, 1), far=0.1), *crowd(range(50), 1, 2)
    )
    assert gallery.calibration_ == model.calibration_ and not gallery.calibrated_
    gallery.calibrate(*crowd(range(100), 1, 3), far=0.05)
    assert gallery.calibration_.far == 0.05 and gallery.calibrated_


@pytest.mark.parametrize("pooling", ["max", "mean"])
@pytest.mark.parametrize("k", [1, 3, 50])
def test_the_best_people_are_exact_when_one_has_most_of_the_samples(pooling, k):
    case, G, Q = CASES["metric"], samples(400, 1), samples(20, 2)
    labels = np.maximum(np.arange(400) - 380, 0)
    scores = case.scores(Q, G)
    pooled = np.array([getattr(np, pooling)(scores[:, labels == p], axis=1) for p in range(20)]).T
    best, who = Gallery(case.model, G, labels, pooling).best_people(Q, k)
    assert_array_equal(who, np.argsort(-pooled, axis=1)[:, :k])
    assert_allclose(best, -np.sort(-pooled, axis=1)[:, :k], atol=1e-10)
    assert Gallery(case.model).best_people(Q, k)[1].shape == (20, 0)


@pytest.mark.parametrize("name", [name for name in CASES if name != "rank 0"])
def test_templates_follow_enrolment_removal_and_saving(name):
    case, G, Q = CASES[name], samples(90, 1), samples(10, 2)
    rng = np.random.default_rng(0)
    labels, weights = np.arange(90) % 8, rng.random(90)
    gallery = Gallery(case.model, G[:50], labels[:50], "template", weights=weights[:50])
    gallery = pickle.loads(pickle.dumps(gallery))
    gallery.add(G[50:], labels[50:], weights=weights[50:])
    gallery.remove(ids=np.arange(0, 90, 3))
    sets = [(labels == p) & (np.arange(90) % 3 > 0) for p in range(8)]
    expected = case.scores(Q, np.array([np.average(G[s], 0, weights[s]) for s in sets]))

    assert gallery.pooling == "template"
    assert_allclose(gallery.claim_scores(Q, 5), expected[:, 5], atol=1e-10)
    assert_array_equal(gallery.best_people(Q, 8)[1], np.argsort(-expected, axis=1))
    alone = pvcore.template_scores(case.model, G[sets[5]], Q, weights[sets[5]])
    assert_allclose(alone, expected[:, 5], atol=1e-10)


@pytest.mark.filterwarnings("ignore:.*all zeros")
@pytest.mark.parametrize("pooling", ["max", "mean", "template"])
def test_a_sample_of_zeros_stays_enrolled_but_stands_for_nobody(pooling):
    model, G, Q, blank = euclidean(), samples(3, 1), samples(5, 2) / 100, np.zeros(6)
    clean = Gallery(model, G, ["ann", "ann", "bo"], pooling)
    gallery = Gallery(model, [blank, blank, G[0]], ["cy", "ann", "ann"], pooling)
    gallery.add([G[1], G[2], blank], ["ann", "bo", "bo"])
    for subject in gallery, pickle.loads(pickle.dumps(gallery)):
        scores, names = subject.best_people(Q, 3)
        assert_allclose(scores[:, :2], clean.best_people(Q, 2)[0])
        assert (names[:, 2] == "cy").all() and np.isneginf(scores[:, 2]).all()
        assert_allclose(subject.claim_scores(Q, "bo"), clean.claim_scores(Q, "bo"))
        assert subject.claim_scores(Q[0], "cy") == -np.inf and len(subject) == 6
        assert subject.identify(blank, threshold=-1e9) is None
    gallery.remove(ids=[2, 3, 4])
    assert gallery.identify(Q[0], threshold=-1e9) is None
    gallery.add(G[0], "cy")
    assert gallery.best_people(G[0]) == (0, "cy")


def test_weights():
    X = [[0.0], [4.0]]
    for weights, mean in (None, 2), ([0, 0], 2), ([0, 1e-320], 4), ([1e308, 1e308], 2), (3, 2):
        assert pvcore.make_template(X, weights) == [mean]
    for weights in [1, -1], [1, np.nan], [1], [[1, 1]]:
        with pytest.raises(ValueError, match="weights must"):
            Gallery(euclidean(1), X, "ann", "template", weights=weights)
    with pytest.raises(ValueError, match="template pooling"):
        Gallery(euclidean(1), X, weights=[1, 1])


@pytest.mark.parametrize("n_queries", [1, 30])
def test_a_search_leaves_out_the_querys_camera(n_queries):
    G, Q = samples(3000, 1, 40), samples(n_queries, 2, 40)
    cameras, own = np.arange(3000) % 3, np.arange(n_queries) % 4
    model = euclidean(40)
    gallery = pickle.loads(pickle.dumps(Gallery(model, G, cameras=cameras)))
    expected = np.where(own[:, None] == cameras, -np.inf, model.score_matrix(Q, G))
    assert_array_equal(gallery.search(Q, 7, cameras=own)[1], np.argsort(-expected, axis=1)[:, :7])
    scores, ids = gallery.search(Q[0], 2002, cameras=0)
    assert ids[-3] >= 0 and ids[-2:].tolist() == [-1, -1] and scores[-1] == -np.inf
    with pytest.raises(ValueError, match="no sample was enrolled with one"):
        Gallery(model, G).search(Q, cameras=own)
