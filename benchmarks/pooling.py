"""Prints the errors of each pooling on speechocean's test speakers. It needs PVCORE_DATA."""

from pathlib import Path

import numpy as np

import pvcore

from . import data
from .measure import print_header, print_row

N_ENROLLED, N_DRAWS = 5, 10


def errors(model, X, y, durations, rng):
    """minDCF and EER by pooling, with a few recordings of each speaker enrolled at random."""
    chosen = [rng.permutation(np.flatnonzero(y == p))[:N_ENROLLED] for p in np.unique(y)]
    enrolled = np.concatenate(chosen)
    probes = np.setdiff1d(np.arange(len(y)), enrolled)
    ways = {
        "one recording": (enrolled[::N_ENROLLED], "max", None),
        **{pooling: (enrolled, pooling, None) for pooling in ("max", "mean", "template")},
        "weighted by duration": (enrolled, "template", durations[enrolled]),
        "those weights shuffled": (enrolled, "template", rng.permutation(durations[enrolled])),
    }
    found = {}
    for name, (rows, pooling, weights) in ways.items():
        gallery = pvcore.Gallery(model, X[rows], y[rows], pooling, weights=weights)
        scores, people = gallery.best_people(X[probes], k=len(chosen))
        result = pvcore.metrics.verification(scores.ravel(), (people == y[probes, None]).ravel())
        found[name] = result.min_dcf(), result.eer
    return found


def main():
    with np.load(Path(data.FOLDER) / "embeddings" / "speechocean.npz") as file:
        X, y, durations = (file[name] for name in ("features", "identity", "duration"))
        test = file["is_test"].astype(bool)
    model = pvcore.Cosine(centre=False).fit(X[~test])
    draws = [
        errors(model, X[test], y[test], durations[test], np.random.default_rng(seed))
        for seed in range(N_DRAWS)
    ]
    print_header("Enrolment", "minDCF", "EER")
    for name in draws[0]:
        min_dcf, eer = np.mean([draw[name] for draw in draws], axis=0)
        print_row(name, f"{min_dcf:.3f}", f"{eer:.2%}")


if __name__ == "__main__":
    main()
