"""Results as a Markdown table and as a record for JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._measures import Outcome
from ._trial import Method
from ._types import Doubles


@dataclass(frozen=True)
class Row:
    """All the trials of one method, with one number of training folds."""

    name: str
    method: Method
    n_train_folds: int | None
    outcomes: Sequence[Outcome]

    @property
    def curve(self) -> Doubles:
        return np.asarray(np.mean([outcome.curve for outcome in self.outcomes], axis=0))

    @property
    def published(self) -> dict[str, float]:
        """Where the number of training folds varies, the paper gives figures for one fold."""
        if self.n_train_folds not in (None, 1):
            return {}
        return dict(zip(self.outcomes[0].figures, self.method.published, strict=False))

    def values(self, rows: Sequence["Row"] = ()) -> dict[str, Doubles]:
        """Each figure in each trial; with the baseline among `rows`, also the first one's gain."""
        names = list(self.outcomes[0].figures)
        values = {key: np.array([found.figures[key] for found in self.outcomes]) for key in names}
        for row in rows:
            if (row.name, row.n_train_folds) == (self.method.baseline, self.n_train_folds):
                values["Gain"] = values[names[0]] - row.values()[names[0]]
        return values


def mean_and_error(values: Doubles) -> tuple[float, float]:
    """The standard error of a single trial is NaN."""
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return float(values.mean()), float(error)


def table(title: str, rows: Sequence[Row]) -> str:
    cells = [_cells(row, rows) for row in rows]
    header = list(dict.fromkeys(key for line in cells for key in line))
    header.sort(key=lambda key: key == "Fit (s)")
    lines = [header, *([line.get(key, "") for key in header] for line in cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    body = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
    n_trials = len(rows[0].outcomes)
    legend = f"Mean ± standard error of {n_trials} trials" if n_trials > 1 else "One trial"
    if any(row.published for row in rows):
        legend += "; [published, with the authors' features]"
    return f"{title}\n{legend}.\n\n{body}"


def _cells(row: Row, rows: Sequence[Row]) -> dict[str, str]:
    cells = {"Method": row.method.label}
    if len({other.n_train_folds for other in rows}) > 1:
        cells["Training folds"] = str(row.n_train_folds)
    for key, values in row.values(rows).items():
        mean, error = mean_and_error(values)
        digits = (
            4 if key.startswith("Step") else 2 if key in ("Fit (s)", "FAR for 1%", "EER") else 1
        )
        cells[key] = f"{mean:{'+' * (key == 'Gain')}.{digits}f}"
        if key != "Fit (s)" and len(values) > 1:
            cells[key] += f" ± {error:.{digits}f}"
        if key in row.published:
            cells[key] += f" [{row.published[key]:g}]"
    return cells


def record(name: str, title: str, rows: Sequence[Row]) -> Mapping[str, Any]:
    def figure(values: Doubles, published: float | None) -> dict[str, Any]:
        mean, error = mean_and_error(values)
        return {"mean": mean, "standard_error": error, "published": published, "trials": values}

    results = [
        {
            "method": row.name,
            "label": row.method.label,
            "n_train_folds": row.n_train_folds,
            "figures": {
                key: figure(values, row.published.get(key))
                for key, values in row.values(rows).items()
            },
            "settings": [outcome.settings for outcome in row.outcomes],
            "curve": row.curve,
        }
        for row in rows
    ]
    return {"experiment": name, "title": title, "results": results}
