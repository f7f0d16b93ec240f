"""Prints pvcore's times beside the baselines', in Markdown. Fails if any answer is wrong."""

import sys
import time

from . import data
from .comparisons import COMPARISONS, SIDES
from .measure import print_header, print_row, row_parser, timed


def compare(name, sides, repeat):
    """Prints one row, and returns whether every answer was good enough."""
    row = COMPARISONS[name]()
    seconds, errors = {}, {}
    for side in (side for side in sides if hasattr(row, side)):
        call = getattr(row, side)
        answer = call()
        if side != "bare":
            errors[side] = row.error(answer)
        del answer
        time.sleep(data.sized(0.3, 0))  # idle BLAS threads spin for a while
        seconds[side] = timed(call, repeat)[0]

    def over_ours(side):
        return f"{seconds[side] / seconds['ours']:.2f}x" if {side, "ours"} <= set(seconds) else ""

    wrong = [side for side, error in errors.items() if not error <= row.tolerance]
    quality = ", ".join(f"{side} {error:.3g}" for side, error in errors.items())
    print_row(
        row.title,
        *(f"{seconds[side]:.3g} s" if side in seconds else "" for side in SIDES),
        *(over_ours(side) for side in ("baseline", "numpy", "bare")),
        f"{row.measure}: {quality}" + "".join(f"; WRONG: {side}" for side in wrong),
    )
    return not wrong


def main(argv=None):
    parser = row_parser(__doc__, COMPARISONS)
    parser.add_argument("--only", nargs="+", choices=SIDES, default=SIDES, help="the sides to run")
    parser.add_argument("--repeat", type=int, default=3, help="report the best of this many runs")
    options = parser.parse_args(argv)
    print("Data:", "LFW and VIPeR" if data.FOLDER else "generated", end="\n\n")
    times = ["Baseline", "Tuned NumPy", "pvcore", "Routines alone"]
    print_header("Work", *times, "Baseline / ours", "NumPy / ours", "Routines / ours", "Quality")
    passed = [compare(name, options.only, options.repeat) for name in options.rows or COMPARISONS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
