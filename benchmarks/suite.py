"""The suite, as asv classes; test_suite.py hands the same classes to pytest-benchmark."""

from . import jobs
from .comparisons import COMPARISONS


class _Suite:
    """`setup` leaves the work in `self.call`."""

    timeout = 600

    def time_call(self, _case):
        self.call()

    def peakmem_call(self, _case):
        self.call()


class SideBySide(_Suite):
    param_names = ("case",)
    params = tuple(
        f"{name}:{side}"
        for name, row in COMPARISONS.items()
        for side in ("ours", "numpy", *row.peers)
    )

    def setup(self, case):
        name, side = case.split(":")
        self.call = getattr(COMPARISONS[name](), side)
        self.call()  # builds the index, or whatever else this side needs beforehand


class Jobs(_Suite):
    param_names = ("job",)
    params = (*jobs.JOBS, "one-pair")

    def setup(self, name):
        job = jobs.one_pair if name == "one-pair" else jobs.JOBS[name][0]
        _, self.call = job()
