"""Prints what a gallery in PostgreSQL costs at two sizes, and how often its index is exact.

The people are LFW's odd identities, padded with people drawn from the covariances of the even ones,
on which PLDA is fitted and calibrated. `identify` is at the score that 1% of real strangers pass.
It needs PVCORE_DATA, and a URL in PVCORE_POSTGRES.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import psycopg

import pvcore

from . import data
from .measure import print_header, print_row, timed

SIZES = 2_000, int(os.environ.get("PVCORE_BENCH_SAMPLES", 200_000))
N_TIMED, N_EACH = 200, 2
N_BATCHES, BATCH = 8, 50
GALLERY = "pvcore_benchmark"


def others_like(X, y, n_people, rng):
    """N_EACH samples of each, with the covariances between and within the people of X."""
    _, person, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = np.array([X[person == p].mean(axis=0) for p in range(len(counts))])
    spread = X - means[person]
    within = spread.T @ spread / (len(X) - len(means))
    between = np.cov(means.T) - within * np.mean(1 / counts)
    centres = rng.multivariate_normal(means.mean(axis=0), between, n_people, check_valid="ignore")
    noise = rng.multivariate_normal(np.zeros(X.shape[1]), within, N_EACH * n_people)
    return (np.repeat(centres, N_EACH, axis=0) + noise).astype(np.float32)


def each(call, *columns):
    """The median milliseconds of a call for each row, and the answers."""
    seconds, answers = zip(
        *(timed(lambda r=r: call(*r)) for r in zip(*columns, strict=True)), strict=True
    )
    return f"{1000 * np.median(seconds):.1f} ms", np.array(answers, object)


def main():
    with np.load(Path(data.FOLDER) / "embeddings" / "lfw.npz") as file:
        X, y = file["features"].astype(np.float32), file["identity"]
    train = y % 2 == 0
    fitted, held_out = y % 4 == 0, y % 4 == 2
    model = pvcore.PLDA().fit(X[fitted], y[fitted]).calibrate(X[held_out], y[held_out], far=0.01)
    tests = np.flatnonzero(~train)
    people, first, counts = np.unique(y[tests], return_index=True, return_counts=True)
    # Those with the most pictures, each enrolled with one of them, and asked for with the rest.
    chosen = np.argsort(-counts, kind="stable")[: SIZES[0] // 2]
    people, enrolled = people[chosen], tests[first[chosen]]
    queries = np.setdiff1d(tests[np.isin(y[tests], people)], enrolled)

    server = os.environ["PVCORE_POSTGRES"]
    tables = ", ".join(f"{GALLERY}_{name}" for name in ("state", "samples", "people", "vectors"))
    print_header(
        "Samples",
        "Load",
        "Enrol one",
        f"Enrol {BATCH}",
        "`verify`",
        "`identify`",
        "Named",
        "Same answer",
    )
    for size in SIZES:
        n_others = (size - len(enrolled) + N_TIMED + N_BATCHES * BATCH) // N_EACH
        others = others_like(X[train], y[train], n_others, np.random.default_rng(0))
        G = np.vstack([X[enrolled], others])
        labels = np.concatenate([people, y.max() + 1 + np.arange(len(others)) // N_EACH])
        exact = pvcore.Gallery(model, G, labels)
        threshold = np.quantile(exact.best_people(X[held_out])[0], 0.99)
        with psycopg.connect(server, autocommit=True) as connection:
            try:
                gallery = pvcore.open_gallery(f"{server}?gallery={GALLERY}", model)
                load, _ = timed(lambda: gallery.add(G[:size], labels[:size]))  # noqa: B023
                ones, batches = slice(size, size + N_TIMED), slice(size + N_TIMED, None)
                enrol, _ = each(gallery.add, G[ones], labels[ones])
                many, _ = each(gallery.add, *(np.split(a[batches], N_BATCHES) for a in (G, labels)))
                verify, _ = each(gallery.verify, X[queries[:N_TIMED]], y[queries[:N_TIMED]])
                identify, names = each(partial(gallery.identify, threshold=threshold), X[queries])
            finally:
                connection.execute(f"DROP TABLE IF EXISTS {tables}")
        named = exact.identify(X[queries], threshold=threshold)
        shares = f"{np.mean(named == y[queries]):.1%}", f"{np.mean(names == named):.2%}"
        print_row(f"{size:,}", f"{load:.1f} s", enrol, many, verify, identify, *shares)
    print(f"\nOf {len(queries):,} queries. Named: rightly, by exact search.")


if __name__ == "__main__":
    main()
