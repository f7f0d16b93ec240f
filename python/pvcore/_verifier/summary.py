"""A fit's results, as text."""

from typing import Any

_COLUMNS = {"quality": "quality", "eer": "EER", "tar": "TAR", "rank1": "rank-1"}


def summarise(results: dict[str, Any]) -> str:
    lines = ["Chosen: " + results["reason"]]
    lines += [f"  {weight:4.2f} x {name}" for name, weight in results["members"].items()]
    if not results["n_folds"]:
        return "\n".join(lines)

    counts = results["counts"]
    lines += [
        "",
        f"On held-out people, in % ({results['n_folds']} folds, {counts['people']:,} people, "
        f"{counts['same']:,} same and {counts['different']:,} different pairs):",
        *_table({name: results[name] for name in ("chosen", "cosine")}),
        "",
        "Tried, best first:",
        *_table(dict(sorted(results["tried"].items(), key=lambda item: -item[1]["quality"]))),
        *(f"  not fitted: {name}: {reason}" for name, reason in results["refused"].items()),
        "",
        "Quality, which decides, is the mean TAR over FARs from 0.1% to 100% in log steps.",
        f"TAR is at FAR {100 * results['far']:g}%. Brackets are 95% intervals from resampling "
        "people.",
        "The choice was made on these same pairs, so its figures are slightly optimistic.",
    ]
    if "rank1" in results["cosine"]:
        lines.append(
            "Rank-1 searches the other samples of a fold, a smaller gallery than the data."
        )
    return "\n".join(lines)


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
