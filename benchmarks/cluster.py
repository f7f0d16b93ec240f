"""Fits from Parquet parts on two Dask workers of 1.5 GB, at one size and at ten times that.

Each person's samples are scattered over the parts. The parts are written once, and kept.
"""

import argparse
import logging
import os
import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import pvcore

from . import data
from .large_fits import held_out_eer
from .measure import in_new_process, peak_mb, timed

WIDTH, PER_PERSON, PART_ROWS = 128, 10, 100_000


def write_parts(folder, n):
    if folder.exists():
        return
    X, identities, _ = data.crowd(n, n // PER_PERSON, WIDTH, dtype=np.float32)
    draft = folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    for first in range(0, n, PART_ROWS):
        rows = slice(first, first + PART_ROWS)
        vectors = pa.FixedSizeListArray.from_arrays(X[rows].ravel(), WIDTH)
        table = pa.table({"identity": identities[rows], "embedding": vectors})
        pq.write_table(table, draft / f"part-{first // PART_ROWS}.parquet", use_dictionary=False)
    draft.rename(folder)


@contextmanager
def two_workers():
    options = {"threads_per_worker": 1, "memory_limit": "1.5GB", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, silence_logs=logging.ERROR, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def fitted(model, folder):
    parts = pvcore.dask.read_parquet(folder)
    return model.fit(parts.features, parts.identities)


def verifier(folder):
    """The seconds of a fit, and a report on it. The client's process holds the scheduler too."""
    with two_workers() as client:
        before = client.run(time.process_time)
        seconds, model = timed(lambda: fitted(pvcore.Verifier(verbose=False), folder))
        peak, own, after = peak_mb(), time.process_time(), client.run(time.process_time)
    return seconds, (
        f"{seconds:.1f} s; client {peak:,.0f} MB and {own:.0f} CPU s; workers "
        f"{sum(after.values()) - sum(before.values()):.0f} CPU s, {len(before.keys() - after)} "
        f"lost; EER {held_out_eer(model, WIDTH):.2f}%; {list(model.results_['members'])}"
    )


def plda(folder):
    """PLDA on the cluster, against that in memory and that with a worker killed on the way."""
    new = data.crowd(200, 40, WIDTH, seed=1).X

    def outputs(model):
        return np.append(model.score_matrix(new, new), model.threshold_)

    with two_workers() as client:
        seconds, found = timed(lambda: outputs(fitted(pvcore.PLDA(), folder)))
        victim, pid = client.run(os.getpid).popitem()
        threading.Timer(seconds / 4, os.kill, (pid, signal.SIGKILL)).start()
        start = time.perf_counter()
        after_kill = outputs(fitted(pvcore.PLDA(), folder))
        slower, is_dead = time.perf_counter() - start, victim not in client.nthreads()
        parts = pvcore.dask.read_parquet(folder)
        X, y = parts.features.compute(), parts.identities.compute()
    gap = np.abs(found - outputs(pvcore.PLDA().fit(X, y))).max() / np.abs(found).max()
    return (
        f"{seconds:.1f} s, {gap:.1e} from the fit in memory; with a worker killed ({is_dead}) "
        f"{slower:.1f} s, {np.abs(found - after_kill).max():g} from the first; raw cosine's EER "
        f"{held_out_eer(pvcore.Cosine(centre=False).fit(new), WIDTH):.2f}%"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the parts: 520 bytes a sample")
    parser.add_argument("--samples", type=int, default=10_000_000, help="the larger size")
    args = parser.parse_args()
    seconds = []
    for n in args.samples // 10, args.samples:
        folder = args.folder / str(n)
        in_new_process(write_parts, folder, n)
        if not seconds:
            print(f"PLDA, {n:,}: {in_new_process(plda, folder)}", flush=True)
        took, report = in_new_process(verifier, folder)
        print(f"Verifier, {n:,}: {report}", flush=True)
        seconds.append(took)
    print(f"Ten times the samples took {seconds[1] / seconds[0]:.1f} times as long")


if __name__ == "__main__":
    main()
