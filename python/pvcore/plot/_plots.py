"""Curves, histograms and error bars."""

import math
import unicodedata
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from .._base.arrays import Doubles
from ..metrics import Audit, RetrievalResult, VerificationResult

_DET_TICKS = (*(10.0**power for power in range(-9, -1)), 0.05, 0.2, 0.5, 0.8)
_DET_LIMITS = (2e-3, 0.9)  # It reaches lower where the data do.
_MAX_POINTS = 4000  # Of a curve: more would not show.
_MAX_NAME = 32  # Characters. A longer name would crowd out the plot.


def roc(
    result: VerificationResult,
    *,
    ax: Axes | None = None,
    name: str | None = None,
    log_far: bool = False,
    **style: Any,
) -> Axes:
    """The true accept rate against the false accept rate, which `log_far` makes logarithmic.

    Parameters
    ----------
    result : VerificationResult
    ax : Axes, optional
        By default those of a new figure.
    name : str, optional
        For the legend.
    log_far : bool
    **style
        Passed on to Matplotlib.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pvcore
    >>> from matplotlib.figure import Figure
    >>> result = pvcore.metrics.verification([0.9, 0.4, 0.5, 0.1], [1, 1, 0, 0])
    >>> ax = pvcore.plot.roc(result, ax=Figure().subplots(), name="cosine")
    >>> ax.figure.savefig("roc.png")
    """
    ax = _axis(ax)
    far, tar = _curve(result)
    ax.plot(far, tar, **{"label": _label(name, f"AUC {result.auc:.3f}"), **style})
    if log_far:
        ax.set_xscale("log", nonpositive="mask")
    return _finish(ax, "False accept rate", "True accept rate", "lower right")


def det(
    result: VerificationResult, *, ax: Axes | None = None, name: str | None = None, **style: Any
) -> Axes:
    """Both error rates on normal-deviate scales, where Gaussian scores give a straight line.

    Parameters
    ----------
    result : VerificationResult
    ax : Axes, optional
        By default those of a new figure.
    name : str, optional
        For the legend.
    **style
        Passed on to Matplotlib.

    Returns
    -------
    Axes
    """
    ax = _axis(ax)
    far, tar = _curve(result)
    # Down to one error, or as far as an earlier curve on this axis.
    reach = [ax.get_xlim()[0], ax.get_ylim()[0]] if ax.get_xscale() == "function" else [1.0, 1.0]
    sizes = len(result.impostor), len(result.genuine)
    left, bottom = (min(_DET_LIMITS[0], 0.8 / n, old) for n, old in zip(sizes, reach, strict=True))
    ax.plot(far, 1 - tar, **{"label": _label(name, f"EER {result.eer:.1%}"), **style})
    probit = (lambda rate: ndtri(np.clip(rate, 1e-12, 1 - 1e-12)), ndtr)
    ax.set_xscale("function", functions=probit)
    ax.set_yscale("function", functions=probit)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(_DET_TICKS, [_percent(tick) for tick in _DET_TICKS])
        axis.set_minor_locator(NullLocator())
    ax.set(xlim=(left, _DET_LIMITS[1]), ylim=(bottom, _DET_LIMITS[1]))
    if left < 1e-4:  # The labels of lower rates are wider than the space between them.
        for label in ax.get_xticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    return _finish(ax, "False accept rate", "False reject rate", "upper right")


def cmc(
    result: RetrievalResult | ArrayLike,
    *,
    ax: Axes | None = None,
    name: str | None = None,
    max_rank: int | None = 30,
    **style: Any,
) -> Axes:
    """The share of queries matched by each rank, from a result or a curve such as a mean.

    Parameters
    ----------
    result : RetrievalResult or array
    ax : Axes, optional
        By default those of a new figure.
    name : str, optional
        For the legend.
    max_rank : int or None
        The last rank to draw.
    **style
        Passed on to Matplotlib.

    Returns
    -------
    Axes
    """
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
    """The densities of genuine and impostor scores, and a line at `threshold` if it is given.

    Parameters
    ----------
    result : VerificationResult
    ax : Axes, optional
        By default those of a new figure.
    name : str, optional
        For the legend.
    threshold : float, optional
    bins : int
    **style
        Passed on to Matplotlib.

    Returns
    -------
    Axes
    """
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


def audit(result: Audit, *, ax: Axes | None = None, name: str | None = None, **style: Any) -> Axes:
    """Both error rates of each group and pair of cameras, with their 95% intervals.

    The axis is logarithmic, so a rate of zero shows only as an interval from the left edge.

    Parameters
    ----------
    result : Audit
    ax : Axes, optional
        By default those of a new figure.
    name : str, optional
        For the legend.
    **style
        Passed on to Matplotlib.

    Returns
    -------
    Axes
    """
    ax = _axis(ax)
    names, rows = zip(*result.rows(), strict=True)
    kinds = {
        "false accepts": np.array([(row.far, *row.far_interval) for row in rows]),
        "false rejects": np.array([(row.frr, *row.frr_interval) for row in rows]),
    }
    for shift, (kind, values) in zip((-0.15, 0.15), kinds.items(), strict=True):
        places, (rate, low, high) = np.arange(len(rows)) + shift, values.T
        defaults: dict[str, Any] = {"label": _label(name, kind), "marker": "o", "linestyle": "none"}
        (points,) = ax.plot(np.where(rate > 0, rate, math.nan), places, **(defaults | style))
        ax.hlines(places, low, high, color=points.get_color())
    ends = np.concatenate(list(kinds.values()))
    ax.set_xscale("log")
    ax.set(xlim=(ends[ends > 0].min(initial=0.1) / 2, 1), ylim=(len(rows) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: _percent(rate)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_yticks(range(len(rows)), [_plain(name) for name in names])
    _finish(ax, f"Rate at a threshold of {result.threshold:.4g}", "", "best")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def convergence(
    fitted: Any, *, ax: Axes | None = None, name: str | None = None, **style: Any
) -> Axes:
    """The objective at each step, from a fitted iterative learner or from its `history_`.

    Parameters
    ----------
    fitted : LADF, ERMML, ERMMLPlus or array
    ax : Axes, optional
        By default those of a new figure.
    name : str, optional
        For the legend.
    **style
        Passed on to Matplotlib.

    Returns
    -------
    Axes
    """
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


def _curve(result: VerificationResult) -> tuple[Doubles, Doubles]:
    """FAR and TAR. Of many points it keeps some, the more the nearer either end of either class."""
    classes = result.impostor, result.genuine
    if sum(map(len, classes)) <= _MAX_POINTS:
        return result.curve()[:2]
    cuts = [np.array([-math.inf])]
    for scores in classes:
        ranks = np.geomspace(1, len(scores), _MAX_POINTS // 4).astype(np.intp)
        cuts += [scores[ranks - 1], scores[-ranks]]
    thresholds = np.unique(np.concatenate(cuts))[::-1]
    far, tar = (
        1 - np.searchsorted(scores, thresholds, "right") / len(scores) for scores in classes
    )
    return far, tar


def _percent(rate: float) -> str:
    return np.format_float_positional(100 * rate, 9, trim="-") + "%"


def printable(name: object) -> str:
    """Without control characters, or any that XML or UTF-8 cannot hold."""
    return "".join(
        "\N{REPLACEMENT CHARACTER}" if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c
        for c in str(name)
    )


def _plain(name: object) -> str:
    text = printable(name)
    if len(text) > _MAX_NAME:
        text = text[: _MAX_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"
    # Matplotlib reads text between dollar signs as a formula, and hides a label that starts with _.
    return " " * text.startswith("_") + text.replace("$", r"\$")


def _label(name: str | None, detail: str) -> str:
    return detail if name is None else f"{_plain(name)} ({detail})"


def _finish(ax: Axes, xlabel: str, ylabel: str, corner: Any) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.grid(True, alpha=0.3)
    ax.legend(loc=corner)
    return ax
