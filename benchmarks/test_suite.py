"""`pytest benchmarks` runs the asv classes under pytest-benchmark, with peak memory."""

import pytest

from . import data, privileged, scale, suite, table, unlabelled, verifier
from .measure import in_new_process, peak_mb

CASES = [(group, case) for group in (suite.SideBySide, suite.Jobs) for case in group.params]

at_tiny_size = pytest.mark.skipif(not data.TINY, reason="needs PVCORE_BENCH_SIZE=tiny")


def _peak_mb(group, case):
    instance = group()
    instance.setup(case)
    instance.peakmem_call(case)
    return peak_mb()


@pytest.mark.parametrize(("group", "case"), CASES, ids=[case for _, case in CASES])
def test_time_and_memory(benchmark, group, case):
    benchmark.group = case.split(":")[0] if group is suite.SideBySide else "jobs"
    benchmark.extra_info["peak_mb"] = in_new_process(_peak_mb, group, case)
    instance = group()
    instance.setup(case)
    if data.TINY:
        benchmark.pedantic(instance.time_call, (case,))
    else:
        benchmark(instance.time_call, case)


@at_tiny_size
def test_every_side_of_the_table_gives_a_good_answer():
    assert table.main(["--repeat", "1", "--no-cpp"]) == 0


@at_tiny_size
def test_every_scale_row_is_reported(capsys):
    scale.main([])
    printed = capsys.readouterr().out
    assert all(f"| {name} | " in printed for name in scale.rows())


@at_tiny_size
def test_every_verifier_row_is_reported(capsys):
    verifier.main(["lfw-embeddings", "million"])
    assert capsys.readouterr().out.count(" MB |") == 2


@at_tiny_size
@pytest.mark.parametrize(
    ("report", "row"), [(privileged, "The amounts, shuffled"), (unlabelled, "cluster")]
)
def test_a_report_runs_on_generated_data(report, row, capsys):
    report.main([])
    assert f"| {row} | " in capsys.readouterr().out
