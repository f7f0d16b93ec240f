"""Checks promised error rates on new people, over many random draws. Fails if one does not hold."""

import sys
import warnings
from functools import partial

import numpy as np

import pvcore

from .measure import print_header, print_row, row_parser
from .populations import AVAILABLE, population

RATES = (1e-2, 1e-3)
CONFIDENCE = 0.95
FPIR = 0.01
POOLINGS = ((1, "max"), (4, "max"), (4, "mean"), (4, "template"))
_NEW_SAMPLES = 2000  # On which a draw's true rate is measured: two million pairs.


def calibrated_cosine(X, y, **target):
    return pvcore.Cosine(centre=False).fit(X).calibrate(X, y, **target)


def calibrated_euclidean(X, y, **target):
    return pvcore.Euclidean().fit(X).calibrate(X, y, **target)


def fitted_verifier(X, y, **target):
    return pvcore.Verifier(**target, verbose=False).fit(X, y)


MODELS = {
    "cosine": calibrated_cosine,
    "euclidean": calibrated_euclidean,
    "verifier": fitted_verifier,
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


def cell(text, holds):
    return text if holds else f"{text} FAILS"


def thresholds_table(make, names, n_draws):
    yield (
        "People",
        *(
            f"{what} at {rate:g}"
            for what in ("FAR / promise", "TAR", "Exceeded, with confidence,")
            for rate in RATES
        ),
    )
    # Two standard errors above one draw in twenty.
    allowed = 1 - CONFIDENCE + 2 * np.sqrt(CONFIDENCE * (1 - CONFIDENCE) / n_draws)
    for name in names:
        crowd = population(name)
        # The others must be as many, or the measurement would vary more than the threshold.
        for n_people in sorted({20, min(200, len(crowd) // 2)}):
            least = 0 if n_people == 20 else 0.5
            ratios, tar = threshold_draws(make, crowd, n_people, n_draws)
            confident = threshold_draws(make, crowd, n_people, n_draws, CONFIDENCE)[0]
            yield (
                f"{name}, {n_people}",
                *(cell(f"{mean:.2f}", least <= mean <= 1.5) for mean in ratios.mean(axis=0)),
                *(f"{mean:.1%}" for mean in tar.mean(axis=0)),
                *(cell(f"{share:.0%}", share <= allowed) for share in (confident > 1).mean(axis=0)),
            )


def household_table(make, names, n_draws):
    yield "People", "Strangers named", "In the worst draw", "Household recognised"
    for name in (name for name in names if population(name).sizes.max() > 4):
        strangers, known = household_draws(make, population(name), n_draws)
        is_promised = name == "lfw"  # Three people cannot show how alike others are.
        yield (
            name,
            cell(f"{strangers.mean():.1%}", strangers.mean() < 0.05 or not is_promised),
            f"{strangers.max():.1%}",
            cell(f"{known.mean():.1%}", known.mean() > 0.85 or not is_promised),
        )


def identify_table(make, names, n_draws):
    yield (
        "People, calibrated on, enrolled",
        *(f"{n_each}, {pooling}" for n_each, pooling in POOLINGS),
    )
    for name in (name for name in names if population(name).sizes.max() > 4):
        crowd = population(name)
        n_calibration = min(len(crowd) // 2, 1000)
        for n_enrolled in 5, min(len(crowd) // 4, 100):
            ratios, known = identify_draws(make, crowd, n_calibration, n_enrolled, n_draws).mean(
                axis=1
            )
            cells = (
                cell(f"{r:.2f} ({k:.0%})", r <= 1.5) for r, k in zip(ratios, known, strict=True)
            )
            yield f"{name}, {n_calibration}, {n_enrolled}", *cells


def audit_table(_, names, n_draws):
    yield "People", *(f"{name} covered, at {rate:g}" for rate in RATES for name in ("FAR", "FRR"))
    for name in names:
        crowd = population(name)
        # A draw of much of the crowd would be closer to its rate than new people are.
        for n_people in sorted({min(n, len(crowd) // 4) for n in (20, 200)}):
            coverage = audit_coverage(crowd, n_people, 4 * n_draws)
            yield f"{name}, {n_people}", *(cell(f"{share:.0%}", share >= 0.9) for share in coverage)


TABLES = {
    "thresholds": thresholds_table,
    "household": household_table,
    "identify": identify_table,
    "audit": audit_table,
}


def main(argv=None):
    parser = row_parser(__doc__, TABLES)
    parser.add_argument("--model", choices=MODELS, default="cosine")
    parser.add_argument("--people", nargs="+", choices=AVAILABLE, default=AVAILABLE)
    parser.add_argument("--draws", type=int, default=50, help="the audit takes four times as many")
    options = parser.parse_args(argv)
    warnings.filterwarnings("ignore", ".*(too few people|If it marks junk)")
    failed = False
    for table in options.rows or TABLES:
        rows = TABLES[table](MODELS[options.model], options.people, options.draws)
        print(f"\n{table}, {options.model}\n")
        print_header(*next(rows))
        for row in rows:
            print_row(*row)
            failed |= any(text.endswith("FAILS") for text in row)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
