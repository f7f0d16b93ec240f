"""Checks promised error rates on new people, over many random draws. Fails if one does not hold."""

import sys
import warnings

import numpy as np

from .measure import print_header, print_row, row_parser
from .populations import AVAILABLE, population
from .rate_draws import (
    MODELS,
    POOLINGS,
    RATES,
    audit_coverage,
    household_draws,
    identify_draws,
    threshold_draws,
)

CONFIDENCE = 0.95


def cell(text, holds):
    return text if holds else f"{text} FAILS"


def thresholds_table(prepare, names, n_draws):
    yield (
        "People",
        *(
            f"{what} at {rate:g}"
            for what in ("FAR / promise", "TAR", "Exceeded, with confidence,")
            for rate in RATES
        ),
    )
    # Two standard errors above one draw in twenty.
    allowed = 1 - CONFIDENCE + 2 * np.sqrt(CONFIDENCE * (1 - CONFIDENCE) / n_draws)
    for name in names:
        make, crowd = prepare(population(name))
        # The others must be as many, or the measurement would vary more than the threshold.
        for n_people in sorted({min(n, len(crowd) // 2) for n in (20, 200)}):
            least = 0 if n_people <= 20 else 0.5
            ratios, tar = threshold_draws(make, crowd, n_people, n_draws)
            confident = threshold_draws(make, crowd, n_people, n_draws, CONFIDENCE)[0]
            yield (
                f"{name}, {n_people}",
                *(cell(f"{mean:.2f}", least <= mean <= 1.5) for mean in ratios.mean(axis=0)),
                *(f"{mean:.1%}" for mean in tar.mean(axis=0)),
                *(cell(f"{share:.0%}", share <= allowed) for share in (confident > 1).mean(axis=0)),
            )


def household_table(prepare, names, n_draws):
    yield "People", "Strangers named", "In the worst draw", "Household recognised"
    for name in (name for name in names if population(name).sizes.max() > 4):
        strangers, known = household_draws(*prepare(population(name)), n_draws)
        is_promised = name == "lfw"  # Three people cannot show how alike others are.
        yield (
            name,
            cell(f"{strangers.mean():.1%}", strangers.mean() < 0.05 or not is_promised),
            f"{strangers.max():.1%}",
            cell(f"{known.mean():.1%}", known.mean() > 0.85 or not is_promised),
        )


def identify_table(prepare, names, n_draws):
    yield (
        "People, calibrated on, enrolled",
        *(f"{n_each}, {pooling}" for n_each, pooling in POOLINGS),
    )
    for name in (name for name in names if population(name).sizes.max() > 4):
        make, crowd = prepare(population(name))
        n_calibration = min(len(crowd) // 2, 1000)
        for n_enrolled in 5, min(len(crowd) // 4, 100):
            ratios, known = identify_draws(make, crowd, n_calibration, n_enrolled, n_draws).mean(
                axis=1
            )
            cells = (
                cell(f"{r:.2f} ({k:.0%})", r <= 1.5) for r, k in zip(ratios, known, strict=True)
            )
            yield f"{name}, {n_calibration}, {n_enrolled}", *cells


def audit_table(_, names, n_draws):
    yield "People", *(f"{name} covered, at {rate:g}" for rate in RATES for name in ("FAR", "FRR"))
    for name in names:
        crowd = population(name)
        # A draw of much of the crowd would be closer to its rate than new people are.
        for n_people in sorted({min(n, len(crowd) // 4) for n in (20, 200)}):
            coverage = audit_coverage(crowd, n_people, 4 * n_draws)
            yield f"{name}, {n_people}", *(cell(f"{share:.0%}", share >= 0.9) for share in coverage)


TABLES = {
    "thresholds": thresholds_table,
    "household": household_table,
    "identify": identify_table,
    "audit": audit_table,
}


def main(argv=None):
    parser = row_parser(__doc__, TABLES)
    parser.add_argument("--model", choices=MODELS, default="cosine")
    parser.add_argument("--people", nargs="+", choices=AVAILABLE, default=AVAILABLE)
    parser.add_argument("--draws", type=int, default=50, help="the audit takes four times as many")
    options = parser.parse_args(argv)
    warnings.filterwarnings("ignore", ".*too few people")
    warnings.filterwarnings("ignore", "Q has vectors")  # The heavy tail's are far out indeed.
    failed = False
    for table in options.rows or TABLES:
        rows = TABLES[table](MODELS[options.model], options.people, options.draws)
        print(f"\n{table}, {options.model}\n")
        print_header(*next(rows))
        for row in rows:
            print_row(*row)
            failed |= any(text.endswith("FAILS") for text in row)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
