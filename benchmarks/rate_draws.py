"""Error rates on new people, for each of many seeded draws of the people who set a threshold."""

from copy import copy
from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline

import pvcore

from .populations import Population

RATES = (1e-2, 1e-3)
FPIR = 0.01
POOLINGS = ((1, "max"), (4, "max"), (4, "mean"), (4, "template"))
_NEW_SAMPLES = 2000  # On which a draw's true rate is measured: two million pairs.


def calibrated_cosine(X, y, **target):
    return pvcore.Cosine(centre=False).fit(X).calibrate(X, y, **target)


def fitted_verifier(X, y, **target):
    return pvcore.Verifier(**target, verbose=False).fit(X, y)


def with_plda(crowd):
    """PLDA learns from a quarter of the people, who take no further part."""
    taught, rest = np.split(np.random.default_rng(0).permutation(len(crowd)), [len(crowd) // 4])
    steps = make_pipeline(pvcore.Whitener(), pvcore.PLDA(ridge=1 / crowd.X.shape[1]))
    model = pvcore.as_model(steps.fit(*crowd.of(taught)))
    return lambda X, y, **target: copy(model).calibrate(X, y, **target), Population(*crowd.of(rest))


# From a crowd, a function that makes a model of some people; and those to draw them from.
MODELS = {
    "cosine": lambda crowd: (calibrated_cosine, crowd),
    "plda": with_plda,
    "verifier": lambda crowd: (fitted_verifier, crowd),
}


def splits(crowd, n_people, n_draws):
    """Some people, and all the others in a random order. Someone drawn has two samples."""
    rng = np.random.default_rng(0)
    while n_draws:
        drawn, others = np.split(rng.permutation(len(crowd)), [n_people])
        if np.count_nonzero(crowd.sizes[drawn] > 1) >= 2:
            n_draws -= 1
            yield drawn, others


def true_rates(model, X, y, thresholds):
    """The FAR and the TAR of each threshold, by NumPy alone."""
    scores, same = model.embed_queries(X) @ model.embed_gallery(X).T, y[:, None] == y
    np.fill_diagonal(scores, -np.inf)
    genuine, n_same = scores[same], np.count_nonzero(same)
    true = np.array([np.count_nonzero(genuine > bar) for bar in thresholds])
    accepted = np.array([np.count_nonzero(scores > bar) for bar in thresholds])
    return (accepted - true) / (same.size - n_same), true / (n_same - len(y))


def threshold_draws(make, crowd, n_people, n_draws, confidence=None, new_samples=_NEW_SAMPLES):
    """For each draw and each of RATES: the FAR on new people over the promise, and their TAR."""
    results = []
    for drawn, others in splits(crowd, n_people, n_draws):
        model = make(*crowd.of(drawn), far=RATES[-1], confidence=confidence)
        thresholds = [model.threshold_at_far(rate) for rate in RATES]
        far, tar = true_rates(model, *crowd.of(others, new_samples), thresholds)
        results.append((far / RATES, tar))
    return np.moveaxis(results, 1, 0)


def household_draws(make, crowd, n_draws, n_people=3, n_each=4):
    """For each draw, the shares of strangers who are named and of the household who are known."""
    rng, results = np.random.default_rng(0), []
    for _ in range(n_draws):
        home = rng.choice(np.flatnonzero(crowd.sizes > n_each), n_people, replace=False)
        own = [rng.permutation(crowd.rows[person]) for person in home]
        enrolled = np.concatenate([rows[:n_each] for rows in own])
        probes = np.concatenate([rows[n_each:] for rows in own])
        strangers = rng.permutation(np.flatnonzero(~np.isin(crowd.y, home)))[:_NEW_SAMPLES]
        X, y = crowd.X[enrolled], crowd.y[enrolled]
        gallery = pvcore.Gallery(make(X, y, far=FPIR), X, y)
        known = np.mean(gallery.identify(crowd.X[probes]) == crowd.y[probes])
        results.append((named(gallery.identify(crowd.X[strangers])), known))
    return np.transpose(results)


def named(answers):
    return np.mean([answer is not None for answer in answers])


def identify_draws(make, crowd, n_calibration, n_enrolled, n_draws):
    """For each draw and each of POOLINGS: the FPIR over the promise, and the share recognised."""
    results = []
    for drawn, others in splits(crowd, n_calibration, n_draws):
        model = make(*crowd.of(drawn), far=FPIR)
        enrolled = others[crowd.sizes[others] > 4][:n_enrolled]
        strangers = crowd.of(others[~np.isin(others, enrolled)], _NEW_SAMPLES)[0]
        probes = crowd.X[[crowd.rows[person][-1] for person in enrolled]]
        for n_each, pooling in POOLINGS:
            rows = np.concatenate([crowd.rows[person][:n_each] for person in enrolled])
            gallery = pvcore.Gallery(model, crowd.X[rows], crowd.y[rows], pooling)
            known = np.mean(gallery.identify(probes, fpir=FPIR) == enrolled)
            results.append((named(gallery.identify(strangers, fpir=FPIR)) / FPIR, known))
    return np.reshape(np.transpose(results), (2, n_draws, len(POOLINGS)))


def audit_coverage(crowd, n_people, n_draws):
    """For each of RATES, how often the FAR's and the FRR's intervals hold the crowd's rate."""
    model = calibrated_cosine(crowd.X, crowd.y, far=RATES[0])
    coverage = []
    for rate in RATES:
        audit = partial(pvcore.metrics.audit, model, threshold=model.threshold_at_far(rate))
        truth = audit(crowd.X, crowd.y).overall
        found = [audit(*crowd.of(drawn)).overall for drawn, _ in splits(crowd, n_people, n_draws)]
        for name in "far", "frr":
            low, high = np.transpose([getattr(rates, f"{name}_interval") for rates in found])
            coverage.append(np.mean((low <= getattr(truth, name)) & (getattr(truth, name) <= high)))
    return coverage
