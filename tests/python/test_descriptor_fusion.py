"""The recipe for wide descriptors."""

import numpy as np
import pytest

import pvcore
from pvcore import PLDA, DescriptorFusion, Pairs, Whitener

BLOCKS = {"a": slice(0, 17), "b": slice(17, 24), "noise": slice(24, 32)}


def people(count, seed):
    rng = np.random.default_rng(seed)
    y = np.arange(2 * count) // 2
    X = rng.normal(size=(count, 32))[y] + 0.7 * rng.normal(size=(2 * count, 32))
    X[:, BLOCKS["noise"]] = rng.normal(size=(2 * count, 8))
    return X, y


def test_the_prior_is_the_weighted_sum_of_each_descriptors_plda():
    (X, y), unseen = people(40, 0), people(10, 1)[0]
    model = DescriptorFusion(BLOCKS, correct=False).fit(X, y)
    chosen, expected = model.settings_, 0
    for name, block in BLOCKS.items():
        whitener = Whitener(ridge=chosen["whitening_ridge"], columns=block).fit(X, y)
        white, new = whitener.transform(X), whitener.transform(unseen)
        plda = PLDA(ridge=chosen["plda_ridge"] / white.shape[1]).fit(white, y)
        expected += chosen["weights"][name] * plda.score_matrix(new, new)
    np.testing.assert_allclose(model.score_matrix(unseen, unseen), expected, atol=1e-5)


def test_listed_pairs_decide_for_new_people(tmp_path):
    index = np.array([(i, i + step) for i in range(0, 798, 2) for step in (1, 2)])
    pairs, same = Pairs(people(400, 0)[0], index), np.arange(len(index)) % 2 == 0
    model = DescriptorFusion(BLOCKS).fit(pairs[:500], same[:500])
    weights = model.settings_["weights"]
    assert model.n_terms_ == 2 + (weights["noise"] > 0)
    assert np.mean(model.predict(pairs[502:]) == same[502:]) > 0.93
    model.save(tmp_path / "model.pvc")
    assert pvcore.load(tmp_path / "model.pvc").settings_ == model.settings_


def test_too_few_people_are_refused():
    with pytest.raises(ValueError, match="too few for 4 folds: lower n_splits"):
        DescriptorFusion().fit(*people(10, 0))
