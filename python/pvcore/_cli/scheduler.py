"""`--scheduler`: a Dask cluster, and Parquet parts that its workers read."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from .inputs import junk_among
from .output import counted, note, progress

_NEED_ALL_SAMPLES = ("pairs", "privileged", "identity_file", "identity_from", "camera_from")


@contextmanager
def on_cluster(args: Namespace) -> Iterator[Any]:
    """The samples as `pvcore.dask.Parts`, while there is a client."""
    for name in _NEED_ALL_SAMPLES:
        if vars(args)[name]:
            option = name.replace("_", "-")
            raise ValueError(f"--scheduler takes labels from the parts' columns, not --{option}")
    try:
        from distributed import Client, KilledWorker, LocalCluster

        from ..dask import read_parquet
    except ImportError as error:
        raise ImportError(f"--scheduler needs the extra 'dask' ({error})") from None

    named = ("identity", "camera", "array", "ignore", "keep")
    parts = read_parquet(args.samples, **{name: vars(args)[name] for name in named})
    note(args.samples, *parts.notes)
    with ExitStack() as stack:
        where = args.scheduler
        if where == "local":
            # Without an address of its own, the scheduler warns if the usual port is taken.
            quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
            where = stack.enter_context(
                LocalCluster(n_workers=args.jobs, threads_per_worker=1, **quiet)
            )
        client = stack.enter_context(Client(where))
        n_workers = len(client.nthreads())
        progress(
            args, f"Using {counted(n_workers, 'worker')}" if n_workers else "Waiting for workers"
        )
        try:
            yield parts if parts.identities is None else _without_junk(args, parts)
        except KilledWorker as error:
            fix = "give them more memory, or leave out a label with a large share of the samples"
            raise MemoryError(f"workers died again and again at one task; {fix}") from error


def _without_junk(args: Namespace, parts: Any) -> Any:
    def telling(labels: Any) -> Any:
        """Enough of a chunk's people to tell which labels are junk."""
        people = sorted(set(labels))
        negative = [person for person in people if person[0] == "-"]
        return np.array([*people[:3], *negative[:2], *junk_among(args, set(people))], object)

    unknown = ((np.nan,) * parts.identities.numblocks[0],)
    people = set(
        parts.identities.map_blocks(telling, chunks=unknown, meta=np.empty(0, object)).compute()
    )
    if not (junk := junk_among(args, people)):
        return parts
    kept = parts.select(~parts.identities.map_blocks(np.isin, sorted(junk), dtype=bool))
    n_junk = len(parts.features) - len(kept.features)
    which = f"{n_junk} samples of junk ({', '.join(sorted(junk))})"
    note(args.samples, f"{which} are left out, and rows are counted without them")
    return kept
