"""Fits on generated populations of Market-1501's size and beyond, judged on unseen people."""

import numpy as np
from sklearn.base import clone

import pvcore

from . import data
from .data import sized
from .measure import fit_steps, peak_mb, timed

MARKET = sized((12_936, 751, 256), (200, 20, 32))  # samples, people, features
LEARNERS = {
    "ermml": pvcore.ERMML(),
    "ermml-plus": pvcore.ERMMLPlus(),
    "ladf-log": pvcore.LADF(loss="log"),
}


def held_out_eer(model, d):
    """In percent, over every pair of other people's samples."""
    X, identities, _ = data.crowd(*sized((4000, 750), (200, 40)), d, seed=1)
    i, j = np.triu_indices(len(X), 1)
    scores = model.score_matrix(X, X)[i, j]
    return 100 * pvcore.metrics.verification(scores, identities[i] == identities[j]).eer


def _fit(learner, X, identities, **metadata):
    """The fitted learner, and a report on it."""
    seconds, model = timed(lambda: clone(learner).fit(X, identities, **metadata))
    peak, d = peak_mb(), X.shape[1]
    cosine = pvcore.Cosine().fit(X, identities)
    return model, (
        f"{len(X) * (len(X) - 1) // 2:,} pairs, d = {d}: {seconds:.3g} s, {peak:,.0f} MB, "
        f"{model.n_iter_:,} steps; EER {held_out_eer(model, d):.2f}%, "
        f"cosine {held_out_eer(cosine, d):.2f}%"
    )


def market(name, longer):
    """A fit with default settings and, if `longer`, one of five times as many steps."""
    X, identities, privileged = data.crowd(*MARKET)
    metadata = {"privileged": privileged} if name == "ermml-plus" else {}
    model, report = _fit(LEARNERS[name], X, identities, **metadata)
    if not longer:
        return report
    seconds, _ = timed(lambda: fit_steps(model, 5 * model.n_iter_, X, identities, **metadata))
    eer = held_out_eer(model, X.shape[1])
    return f"{report}; after {model.n_iter_:,} steps ({seconds:.3g} s) {eer:.2f}%"


def _pair_products(X, block=512):
    """The products in one step: scores over a triangle of tiles, then weights times samples."""
    for first in range(0, len(X), block):
        for other in range(first, len(X), 4 * block):
            tile = X[other : other + 4 * block]
            (X[first : first + block] @ tile.T) @ tile


def market_step():
    """A step over all pairs, beside its bare products in either precision."""
    X, identities, _ = data.crowd(*MARKET)
    reports = []
    for name in ("ermml", "ladf-log"):
        few, more = (
            timed(lambda n=n, name=name: fit_steps(clone(LEARNERS[name]), n, X, identities))[0]
            for n in (2, 10)
        )
        reports.append(f"{name} {(more - few) / 8:.3g} s")
    for samples in (X, X.astype(np.float32)):
        seconds, _ = timed(lambda samples=samples: _pair_products(samples), 2)
        reports.append(f"bare {samples.dtype} products {seconds:.3g} s")
    return ", ".join(reports)


def max_pairs():
    X, identities, _ = data.crowd(*sized((100_000, 10_000, 128), (400, 40, 32)))
    limit = sized(1_000_000, 2000)
    _, report = _fit(pvcore.ERMML(max_pairs=limit, random_state=0), X, identities)
    return f"ERMML on {limit:,} of {report}"
