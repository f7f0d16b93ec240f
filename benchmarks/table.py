"""Prints pvcore's times beside its peers', in Markdown. Fails if any answer is wrong.

A row is a class. Its method `ours` does the work, and so does each other side that it has:

- those in `peers`: what a user would otherwise run;
- `numpy`: our algorithm, in tuned NumPy;
- `cpp`: the C++ library, with the system's BLAS and without.

A side returns its answer, or a `Measured` if it times itself. `error(answer)` judges every side by
one rule, and may not exceed `tolerance`. What a side needs beforehand is a cached property, which
its first run fills.
"""

import sys
import time
from functools import partial

from threadpoolctl import threadpool_info

from . import data
from .comparisons import COMPARISONS
from .measure import Measured, print_header, print_row, row_parser, timed
from .waits import WAITS

ROWS = COMPARISONS | WAITS
COLUMNS = {"numpy": "Tuned NumPy", "cpp-blas": "C++, BLAS", "cpp-alone": "C++, no BLAS"}
LONG_SECONDS = 5  # A side that takes longer runs only twice.


def measure(call, repeat):
    time.sleep(data.sized(0.3, 0))  # idle BLAS threads spin for a while
    first, answer = timed(call)
    if isinstance(answer, Measured):
        return answer
    del answer
    later, answer = timed(call, 1 if first > LONG_SECONDS else repeat)
    return Measured(min(first, later), answer)


def sides_of(row, options):
    sides = {
        side: getattr(row, side) for side in ("ours", *row.peers, "numpy") if hasattr(row, side)
    }
    if (earlier := sides.pop("earlier", None)) and options.earlier:
        sides["earlier"] = partial(earlier, options.earlier)
    if hasattr(row, "cpp") and options.cpp:
        sides |= {
            "cpp-blas": partial(row.cpp, blas=True),
            "cpp-alone": partial(row.cpp, blas=False),
        }
    return sides


def compare(row, options):
    """Prints one row, and returns whether every answer was good enough."""
    amounts, errors = {}, {}
    for side, call in sides_of(row, options).items():
        amount, answer = measure(call, options.repeat)
        if amount is not None:
            amounts[side] = amount
        if answer is not None:
            errors[side] = row.error(answer)
        del answer

    ratios = {side: f"{amount / amounts['ours']:.3g}x" for side, amount in amounts.items()}
    unit, scale = getattr(row, "unit", ("ms", 1e3))
    ours = float(f"{scale * amounts['ours']:.3g}")
    wrong = [f", WRONG: {side}" for side, error in errors.items() if not error <= row.tolerance]
    print_row(
        row.title,
        f"{ours:,g} {unit}",
        "; ".join(f"{name} {ratios[side]}" for side, name in row.peers.items() if side in ratios),
        *(ratios.get(side, "") for side in COLUMNS),
        f"{max(errors.values()):.1g}" + "".join(wrong) if errors else "",
    )
    return not wrong


def main(argv=None):
    parser = row_parser(__doc__, ROWS)
    parser.add_argument("--repeat", type=int, default=3, help="the runs after a side's first")
    parser.add_argument("--earlier", metavar="FOLDER", help="an earlier release's installation")
    parser.add_argument("--no-cpp", dest="cpp", action="store_false", help="build no C++ program")
    options = parser.parse_args(argv)
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    sets = "LFW and VIPeR" if data.FOLDER else "generated"
    print(f"Data: {sets}. BLAS kernels: {', '.join(sorted(kernels)) or 'unknown'}.\n")
    print_header("Work", "pvcore", "Peers", *COLUMNS.values(), "Largest error")
    passed = [compare(ROWS[name](), options) for name in options.rows or ROWS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
