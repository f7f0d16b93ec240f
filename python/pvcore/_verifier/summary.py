"""A fit's results, as text."""

from textwrap import fill
from typing import Any

from .._model.calibration import Calibration

_WIDTH = 100  # Of a paragraph, about that of the tables.
_COLUMNS = {"quality": "quality", "eer": "EER", "tar": "TAR", "rank1": "rank-1"}


def summarise(results: dict[str, Any], threshold: float, calibration: Calibration | None) -> str:
    """A file of format 1 has no "expected", and its cosine was centred on the training mean."""
    lines = [*_decision(results, threshold, calibration), "", "Chosen: " + results["reason"]]
    lines += [f"  {weight:4.2f} x {name}" for name, weight in results["members"].items()]
    if "assumptions" in results:
        lines += ["", fill(results["assumptions"], _WIDTH)]
    if not results["n_folds"]:
        return "\n".join(lines)

    counts, baseline = (
        results["counts"],
        "raw cosine" if "expected" in results else "centred cosine",
    )
    lines += [
        "",
        f"On held-out people, in % ({results['n_folds']} folds, {counts['people']:,} people, "
        f"{counts['same']:,} same and {counts['different']:,} different pairs):",
        *_table({"chosen": results["chosen"], baseline: results["cosine"]}),
    ]
    if found := results.get("privileged"):
        lines += [
            "",
            f"Privileged features gained {100 * found['gain']:+.1f} ± {100 * found['error']:.1f} "
            "points of quality on people who had no say in the choice, and were "
            + ("used:" if found["used"] else "not used:"),
            *_table({"best with them": found["with"], "best without": found["without"]}),
        ]
    n_tried = results.get("n_folds_tried", results["n_folds"])
    where = f" on the first {n_tried} folds" if n_tried < results["n_folds"] else ""
    titles = {"tried": f"Tried{where}, best first:"}
    titles["dropped"] = (
        "Dropped after two folds, on those folds:"  # Only stored results have these.
    )
    for key, title in titles.items():
        if rows := results.get(key):
            best_first = sorted(rows.items(), key=lambda item: -item[1]["quality"])
            lines += ["", title, *_table(dict(best_first))]
    low, high = results.get("far_range", (1e-3, 1))
    lines += [
        *(f"  not fitted: {name}: {reason}" for name, reason in results["refused"].items()),
        "",
        f"Quality, which decides, is the mean TAR over FARs from {_percent(low)} to "
        f"{_percent(high)} in log steps.",
        f"TAR is at FAR {_percent(results['far'])}. Brackets are 95% intervals from resampling "
        "people.",
        "The choice was made on these same pairs, so its figures are slightly optimistic.",
    ]
    if "rank1" in results["cosine"]:
        lines.append(
            "Rank-1 searches the other samples of a fold, a smaller gallery than the data."
        )
    return "\n".join(lines)


def _decision(
    results: dict[str, Any], threshold: float, calibration: Calibration | None
) -> list[str]:
    aim = ""
    if calibration is not None and calibration.far is not None:
        aim = f", set for a FAR of {_percent(calibration.far)}"
        if calibration.confidence is not None:
            aim += f" with {_percent(calibration.confidence)} confidence"
    lines, expected = [f"Threshold {threshold:.6g}{aim}."], results.get("expected")
    if expected is None or "far" not in expected:
        return lines
    if expected["threshold"] != threshold:
        return [*lines, "It was set after the fit: pvcore.metrics.audit gives its error rates."]
    if "tar" not in expected:
        return [*lines, f"Expect a FAR of at most {_percent(expected['far'])} on new people."]
    lines.append(
        "To expect on new people, with 95% intervals:"
        if results["n_folds"]
        else "On the training people, who are too few to say what to expect on others:"
    )
    for key, meaning in ("far", "different pairs accepted"), ("tar", "same pairs accepted"):
        low, high = map(_percent, expected["intervals"][key])
        lines.append(f"  {key.upper()} {_percent(expected[key])} [{low}, {high}] ({meaning})")
    return lines


def _percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"


def _table(rows: dict[str, dict[str, Any]]) -> list[str]:
    keys = [key for key in _COLUMNS if key in next(iter(rows.values()))]
    cells = [["", *(_COLUMNS[key] for key in keys)]]
    cells += [[name, *(_cell(row, key) for key in keys)] for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(["", name.ljust(widths[0]), *map(str.rjust, values, widths[1:])])
        for name, *values in cells
    ]


def _cell(row: dict[str, Any], key: str) -> str:
    text = f"{100 * row[key]:.1f}"
    if "intervals" not in row:
        return text
    low, high = row["intervals"][key]
    return f"{text} [{100 * low:.1f}, {100 * high:.1f}]"
