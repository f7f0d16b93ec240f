"""The table's rows that run in processes of their own, most of them beside an earlier release.

`earlier` is given that release's installation: a folder that `pip install --target` has filled.
"""

import os
import subprocess
import sys
from functools import cache
from typing import ClassVar

from . import data, scale
from .measure import Measured

_ONE_PAIR = """
import sys, timeit, numpy, pvcore
rng, people = numpy.random.default_rng(0), numpy.arange(4000) // 8
X = rng.normal(size=(500, 128))[people] + rng.normal(size=(4000, 128))
model, pair, calls = pvcore.PLDA(ridge=0).fit(X, people), X[None, :2], int(sys.argv[1])
seconds = min(timeit.repeat(lambda: model.pair_score(pair), number=calls)) / calls
print(seconds, model.pair_score(pair)[0])
"""


def _python(*arguments: str, site: str | None = None) -> str:
    environment = os.environ | ({"PYTHONPATH": site} if site else {})
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True)


class Start:
    title = "`pvcore --version`"
    peers: ClassVar = {"baseline": "`import numpy`"}

    def baseline(self) -> None:
        _python("-c", "import numpy")

    def ours(self) -> None:
        _python("-m", "pvcore", "--version")


class _BesideEarlier:
    peers: ClassVar = {"earlier": "earlier release"}

    def earlier(self, site: str | None) -> Measured:
        raise NotImplementedError

    def ours(self) -> Measured:
        return self.earlier(None)


class OnePair(_BesideEarlier):
    title, tolerance = "One pair from Python, d = 128", 1e-9
    unit = "µs", 1e6

    def earlier(self, site: str | None) -> Measured:
        return Measured(
            *map(float, _python("-c", _ONE_PAIR, data.sized("5000", "5"), site=site).split())
        )

    def error(self, score: float) -> float:
        return abs(score / self.ours().answer - 1)


_million_gallery = cache(scale.million_gallery)  # One run serves three rows.


class MillionSearch(_BesideEarlier):
    title, field = "A million x 128: `pvcore search`, one query", "search_seconds"
    tolerance = 0  # For the share of the neighbours that differ.

    def earlier(self, site: str | None) -> Measured:
        found = _million_gallery(site)
        return Measured(getattr(found, self.field), found.neighbours)

    def error(self, neighbours: list[int]) -> float:
        return 1 - len(set(neighbours) & set(self.ours().answer)) / len(neighbours)


class MillionMemory(MillionSearch):
    title, field, unit = "Its peak memory", "memory_mb", ("MB", 1)


class MillionFile(MillionSearch):
    title, field, unit = "Its file", "file_mb", ("MB", 1)


WAITS = {
    "start": Start,
    "one-pair": OnePair,
    "million-search": MillionSearch,
    "million-memory": MillionMemory,
    "million-file": MillionFile,
}
