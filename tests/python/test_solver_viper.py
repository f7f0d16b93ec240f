"""Rank-1 on three of VIPeR's splits, with PCA fitted on each training half. Needs PVCORE_DATA."""

import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.preprocessing import normalize

from pvcore import ERMML, LADF, Whitener

pytestmark = pytest.mark.skipif(not os.environ.get("PVCORE_DATA"), reason="PVCORE_DATA is unset")


@pytest.fixture(scope="module")
def splits():
    with np.load(Path(os.environ["PVCORE_DATA"]) / "viper.npz") as file:
        X, identities, cameras = file["features"].astype(float), file["identity"], file["camera"]
        tests = [np.isin(identities, people) for people in file["test_identities"][:3]]
    pca = Whitener(631, whiten=None, unit_length=False)
    return [(pca.fit(X[~test]).transform(X), identities, cameras, test) for test in tests]


@pytest.mark.parametrize(
    ("learner", "unit_length", "least"),
    [(ERMML(), False, 42.5), (LADF(C=30, prior=0), True, 35.5), (LADF(C=30, prior=5), True, 40)],
    ids=["ermml", "ladf", "ladf-prior"],
)
def test_rank_1(splits, learner, unit_length, least):
    hits = []
    for components, identities, cameras, test in splits:
        X = normalize(components[:, :600]) if unit_length else components
        model = clone(learner).fit(X[~test], identities[~test], cameras=cameras[~test])
        assert model.converged_
        queries, gallery = test & (cameras == 0), test & (cameras == 1)
        best = model.score_matrix(X[queries], X[gallery]).argmax(axis=1)
        hits.append(identities[gallery][best] == identities[queries])
    assert 100 * np.mean(hits) >= least
