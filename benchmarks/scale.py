"""Prints how pvcore behaves at large sizes, in Markdown. Each figure comes from a new process."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from . import jobs, large_fits
from .data import crowd, sized
from .measure import in_new_process, peak_mb, print_header, print_row, row_parser, timed


def _run(name, size, repeat):
    at_rest = peak_mb()
    work, call = jobs.JOBS[name][0](size)
    return work, timed(call, repeat)[0], peak_mb(), at_rest


def growth(name):
    """The job at its usual size and at ten times that. Memory grows from that of the imports."""
    work, seconds, peak, at_rest = in_new_process(_run, name, 1, 3)
    large_work, large_seconds, large_peak, _ = in_new_process(_run, name, 10, 1)
    return (
        f"{work}: {seconds:.3g} s, {peak:,.0f} MB; "
        f"{large_work}: {large_seconds:.3g} s, {large_peak:,.0f} MB; "
        f"{jobs.JOBS[name][1]}x the work, {large_seconds / seconds:.1f}x the time, "
        f"{(large_peak - at_rest) / max(peak - at_rest, 1):.1f}x the memory"
    )


def threads(name):
    work, call = jobs.JOBS[name][0]()
    seconds = []
    for count in (1, 2):
        with threadpool_limits(count):
            seconds.append(timed(call, 5)[0])
    one, two = seconds
    return f"{work}: {one:.3g} s on one thread, {two:.3g} s on two, {one / two:.2f}x"


def latency():
    work, call = jobs.one_pair()
    calls = sized(2000, 10)
    return f"one pair, {work}: {1e6 * min(timeit.repeat(call, number=calls)) / calls:.1f} µs"


class MillionGallery(NamedTuple):
    memory_mb: float  #: The peak of the whole process of `pvcore search`.
    file_mb: float
    search_seconds: float
    neighbours: list[int]


_SEARCH = ["search", "gallery.pvc", "query.npy", "--json"]
_ENROL = """
import numpy as np, pvcore
data = np.load("people.npz")
model = pvcore.PLDA(ridge=0.0).fit(data["training"], data["identities"])
pvcore.Gallery(model, data["samples"], data.get("labels")).save("gallery.pvc")
"""


def _write_people(folder, labelled):
    n, d = sized((1_000_000, 128), (2000, 32))
    X, y, _ = crowd(n + 1, n // 10, d, seed=1, dtype=np.float32)
    training, identities, _ = crowd(40 * d, 8 * d, d)
    arrays = {"training": training, "identities": identities, "samples": X[1:]}
    np.savez(folder / "people.npz", **arrays, **({"labels": y[1:]} if labelled else {}))
    np.save(folder / "query.npy", X[:1])


def _time_search(python):
    seconds, printed = timed(lambda: python([sys.executable, "-m", "pvcore", *_SEARCH]), 3)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6
    return peak, seconds, [row["match"] for row in json.loads(printed)]


def million_gallery(site=None, labelled=True):
    """A million x 128 under PLDA, and `pvcore search` on its file for one query.

    `site` is a folder with another release, as from `pip install --target`.
    """
    environment = os.environ | ({"PYTHONPATH": site} if site else {})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python = partial(subprocess.check_output, cwd=folder, env=environment)
        in_new_process(_write_people, folder, labelled)
        python([sys.executable, "-c", _ENROL])
        peak, seconds, neighbours = in_new_process(_time_search, python)
        size = (folder / "gallery.pvc").stat().st_size / 1e6
    return MillionGallery(peak, size, seconds, neighbours)


def stored_gallery(labelled):
    found = million_gallery(labelled=labelled)
    return (
        f"a file of {found.file_mb:,.0f} MB; "
        f"pvcore search takes {found.search_seconds:.3g} s and {found.memory_mb:,.0f} MB"
    )


def rows(exact=True):
    apart = partial(partial, in_new_process)
    return {
        **{f"market-{n}": apart(large_fits.market, n, exact) for n in large_fits.LEARNERS},
        **{f"ten-markets-{n}": apart(large_fits.ten_markets, n) for n in ("ermml", "ladf-log")},
        **{f"million-{n}": apart(large_fits.closed_form, n) for n in large_fits.CLOSED_FORM},
        "market-step": apart(large_fits.market_step),
        "max-pairs": apart(large_fits.max_pairs),
        **{f"growth-{name}": partial(growth, name) for name in jobs.JOBS},
        **{
            f"threads-{name}": apart(threads, name)
            for name in ("gram", "pair-score", "score-matrix", "search")
        },
        "gallery": partial(stored_gallery, True),
        "gallery-unlabelled": partial(stored_gallery, False),
        "latency": apart(latency),
    }


def main(argv=None):
    parser = row_parser(__doc__, rows())
    parser.add_argument("--short", action="store_true", help="skip the exact fits on all pairs")
    options = parser.parse_args(argv)
    measures = rows(exact=not options.short)
    print_header("Row", "Result")
    for name in options.rows or measures:
        print_row(name, measures[name]())


if __name__ == "__main__":
    main()
