"""Time, peak memory, and the command line that the two reports share."""

import argparse
import multiprocessing
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from sklearn.exceptions import ConvergenceWarning


class Measured(NamedTuple):
    amount: float | None  # Seconds, unless the row names a unit.
    answer: Any


def timed(call, repeat=1):
    """The least seconds that `call` took, and its answer."""
    seconds = []
    for _ in range(repeat):
        answer = None  # frees the last one
        start = time.perf_counter()
        answer = call()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def fit_steps(learner, steps, *data, **metadata):
    """Fits for a set number of steps, whatever the learner's own stopping rule says."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return learner.set_params(tol=0, max_iter=steps).fit(*data, **metadata)


def peak_mb():
    """The most memory that this process has held, with the interpreter and the data."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def in_new_process(function, *arguments):
    # A spawned process would inherit this one's peak; a fork server's children do not.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([f"{__package__}.data", function.__module__])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def row_parser(description, rows):
    def row(name):
        if name not in rows:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(rows)}")
        return name

    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", nargs="*", type=row, help=f"{', '.join(rows)}; by default all")
    return parser


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))
