"""The plots of each kind of experiment."""

from collections.abc import Callable, Sequence
from io import BytesIO

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import plot
from ._measures import FAR_GRID, LOW_FAR_GRID
from ._report import Row, mean_and_error


def draw(kind: str, title: str, rows: Sequence[Row]) -> bytes:
    """A PNG picture."""
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    ax = figure.subplots()
    colours = [colormaps["tab10"](number) for number in range(10)]
    ax.set_prop_cycle(color=2 * colours, linestyle=10 * ["-"] + 10 * ["--"])
    _PLOTS[kind](ax, rows)
    ax.grid(True, alpha=0.3)
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), fontsize=9, frameon=False)
    figure.suptitle(title, fontsize=11)
    stream = BytesIO()
    figure.savefig(stream, format="png", dpi=100)
    return stream.getvalue()


def _cmc(ax: Axes, rows: Sequence[Row]) -> None:
    for row in sorted(rows, key=lambda row: -row.curve[0]):
        plot.cmc(row.curve, ax=ax, name=row.method.label)


def _roc(ax: Axes, rows: Sequence[Row]) -> None:
    """Mean TAR at each FAR; where the number of training folds varies, with the fewest."""
    fewest = rows[0].n_train_folds
    for row in sorted(rows, key=lambda row: -row.values()["Accuracy"].mean()):
        if row.n_train_folds == fewest:
            label = f"{row.method.label} ({row.values()['Accuracy'].mean():.1f}%)"
            ax.plot(FAR_GRID, row.curve, label=label)
    ax.set(xlabel="False accept rate", ylabel="True accept rate", xlim=(0, 1), ylim=(0, 1))
    if fewest is not None:
        ax.set_title(f"Training folds: {fewest}", fontsize=10)


def _low_far(ax: Axes, rows: Sequence[Row]) -> None:
    for row in sorted(rows, key=lambda row: -row.curve.mean()):
        ax.semilogx(LOW_FAR_GRID, row.curve, label=row.method.label)
    ax.set(xlabel="False accept rate", ylabel="True accept rate")


def _folds(ax: Axes, rows: Sequence[Row]) -> None:
    for name in dict.fromkeys(row.name for row in rows):
        own = [row for row in rows if row.name == name]
        means, errors = zip(*(mean_and_error(row.values()["Accuracy"]) for row in own), strict=True)
        counts = [row.n_train_folds or 0 for row in own]
        ax.errorbar(counts, means, errors, marker="o", capsize=3, label=own[0].method.label)
    ax.set(xlabel="Training folds", ylabel="Accuracy (%)")


def _objective(ax: Axes, rows: Sequence[Row]) -> None:
    for row in rows:
        plot.convergence(row.curve, ax=ax, label=row.method.label)


def _gain(ax: Axes, rows: Sequence[Row]) -> None:
    """The gain over the baseline in each trial, and its mean and standard error."""
    compared = [row for row in rows if "Gain" in row.values(rows)]
    for place, row in enumerate(compared):
        gains = row.values(rows)["Gain"]
        first = place == 0
        ax.plot(gains, [place] * len(gains), ".", color="0.6", label="One split" if first else "")
        mean, error = mean_and_error(gains)
        label = "Mean ± standard error" if first else ""
        ax.errorbar(mean, place, xerr=error, fmt="o", color="C0", capsize=4, label=label)
    ax.axvline(0, color="black", linewidth=0.8, label="Without privileged features")
    ax.set_yticks(range(len(compared)), [row.method.label for row in compared])
    ax.invert_yaxis()
    ax.set_xlabel(f"Gain in {next(iter(rows[0].values())).lower()} (points)")


_PLOTS: dict[str, Callable[[Axes, Sequence[Row]], None]] = {
    "cmc": _cmc,
    "roc": _roc,
    "low-far": _low_far,
    "folds": _folds,
    "objective": _objective,
    "gain": _gain,
}
