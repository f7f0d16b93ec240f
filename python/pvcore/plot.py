"""Plots of results. Each draws on a given axis, or on a new one, and returns that axis.

Call a function again with the same axis to compare methods. `name` labels the curve in the
legend, and further keywords go to Matplotlib.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from .metrics import RetrievalResult, VerificationResult

try:
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
except ImportError as error:
    raise ImportError(
        f'pvcore.plot needs Matplotlib ({error}); install it with: pip install ".[plot]"'
    ) from error

__all__ = ["cmc", "convergence", "det", "roc", "score_histograms"]

_DET_TICKS = (0.001, 0.01, 0.05, 0.2, 0.5, 0.8)


def roc(
    result: VerificationResult,
    *,
    ax: Axes | None = None,
    name: str | None = None,
    log_far: bool = False,
    **style: Any,
) -> Axes:
    """The true accept rate against the false accept rate, which `log_far` makes logarithmic."""
    ax = _axis(ax)
    far, tar, _ = result.curve()
    ax.plot(far, tar, **{"label": _label(name, f"AUC {result.auc:.3f}"), **style})
    if log_far:
        ax.set_xscale("log", nonpositive="mask")
    return _finish(ax, "False accept rate", "True accept rate", "lower right")


def det(
    result: VerificationResult, *, ax: Axes | None = None, name: str | None = None, **style: Any
) -> Axes:
    """Both error rates on normal-deviate scales, where Gaussian scores give a straight line."""
    ax = _axis(ax)
    far, tar, _ = result.curve()
    ax.plot(far, 1 - tar, **{"label": _label(name, f"EER {result.eer:.1%}"), **style})
    probit = (lambda rate: ndtri(np.clip(rate, 1e-12, 1 - 1e-12)), ndtr)
    ax.set_xscale("function", functions=probit)
    ax.set_yscale("function", functions=probit)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(_DET_TICKS, [f"{100 * tick:g}%" for tick in _DET_TICKS])
        axis.set_minor_locator(NullLocator())
    ax.set(xlim=(2e-4, 0.9), ylim=(2e-4, 0.9))
    return _finish(ax, "False accept rate", "False reject rate", "upper right")


def cmc(
    result: RetrievalResult | ArrayLike,
    *,
    ax: Axes | None = None,
    name: str | None = None,
    max_rank: int | None = 30,
    **style: Any,
) -> Axes:
    """The share of queries matched by each rank, from a result or a curve such as a mean."""
    curve = np.asarray(result.cmc if isinstance(result, RetrievalResult) else result)[:max_rank]
    if curve.ndim != 1 or curve.size == 0:
        raise ValueError(f"a CMC curve has one value for each rank; got shape {curve.shape}")
    ax = _axis(ax)
    label = _label(name, f"rank-1 {curve[0]:.1%}")
    ax.plot(np.arange(1, len(curve) + 1), curve, **{"label": label, **style})
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return _finish(ax, "Rank", "Queries matched", "lower right")


def score_histograms(
    result: VerificationResult,
    *,
    ax: Axes | None = None,
    name: str | None = None,
    threshold: float | None = None,
    bins: int = 50,
    **style: Any,
) -> Axes:
    """The densities of genuine and impostor scores, and a line at `threshold` if it is given."""
    ax = _axis(ax)
    classes = {"different": result.impostor, "same": result.genuine}
    finite = {kind: scores[np.isfinite(scores)] for kind, scores in classes.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(finite.values())), bins)
    for kind, scores in finite.items():
        density = np.histogram(scores, edges, density=True)[0]
        ax.stairs(
            density, edges, **{"label": _label(name, kind), "fill": True, "alpha": 0.5, **style}
        )
    if threshold is not None:
        ax.axvline(threshold, color="black", linestyle="--", label=_label(name, "threshold"))
    return _finish(ax, "Score", "Density", "best")


def convergence(
    fitted: Any, *, ax: Axes | None = None, name: str | None = None, **style: Any
) -> Axes:
    """The objective at each step, from a fitted iterative learner or from its `history_`."""
    history = np.asarray(getattr(fitted, "history_", fitted))
    if history.ndim != 1:
        raise ValueError(
            "convergence needs a fitted iterative learner or its history_; "
            f"this {type(fitted).__name__} has none"
        )
    ax = _axis(ax)
    label = _label(name, f"{len(history)} steps")
    ax.plot(np.arange(1, len(history) + 1), history, **{"label": label, **style})
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return _finish(ax, "Step", "Objective", "upper right")


def _axis(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    # Imported late, so that drawing on a given axis never starts a window system.
    from matplotlib import pyplot

    return pyplot.subplots()[1]


def _label(name: str | None, detail: str) -> str:
    # Matplotlib would read text between dollar signs as a formula.
    return detail if name is None else f"{name} ({detail})".replace("$", r"\$")


def _finish(ax: Axes, xlabel: str, ylabel: str, corner: Any) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.grid(True, alpha=0.3)
    ax.legend(loc=corner)
    return ax
