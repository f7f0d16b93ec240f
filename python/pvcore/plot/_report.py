"""One self-contained web page of tables and plots."""

import base64
import html
import io
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..metrics import Audit, RetrievalResult, VerificationResult
from ..metrics._audit import in_percent
from . import _plots

_FARS = (1e-2, 1e-3, 1e-4)
_RANKS = (1, 5, 10, 20)
_PLOT_INCHES = (4.8, 3.6)
_MAX_PLOTTED_ROWS = 40  # Of an audit. Its table has them all.
# The browser draws the text, in whatever script; and equal results give equal pages.
_SVG = {"svg.fonttype": "none", "svg.hashsalt": "pvcore", "text.usetex": False}
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1, p, th[scope=row] { overflow-wrap: anywhere; }
h2 { margin-top: 2rem; }
div { overflow-x: auto; margin-bottom: 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #ddd; text-align: right; }
td { white-space: nowrap; }
th:first-child { text-align: left; min-width: 9rem; }
th[scope=row] { font-weight: normal; }
img { max-width: 100%; vertical-align: top; }
</style>"""


def report(
    results: Mapping[str, VerificationResult],
    *,
    retrieval: Mapping[str, RetrievalResult] | None = None,
    audit: Audit | None = None,
    threshold: float | None = None,
    title: str = "Evaluation",
) -> str:
    """A web page with the tables and plots of an evaluation. It has no script and loads nothing.

    Parameters
    ----------
    results : dict of VerificationResult
        By name. The first is the model's, and the others are there to compare with.
    retrieval : dict of RetrievalResult, optional
    audit : Audit, optional
    threshold : float, optional
        That of the first result; by default the audit's.
    title : str

    Returns
    -------
    str
        HTML, to be written as UTF-8.
    """
    if threshold is None and audit is not None:
        threshold = audit.threshold
    if threshold is not None and not math.isfinite(threshold):
        threshold = None
    parts = [_HEAD, f"<title>{_text(title)}</title>", f"<h1>{_text(title)}</h1>"]
    with rc_context(_SVG), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if audit is not None:
            parts += _audit_section(audit)
        if results:
            parts += _verification_section(results, threshold)
        if retrieval:
            parts += _retrieval_section(retrieval)
    return "\n".join([*parts, "</html>\n"])


def _audit_section(audit: Audit) -> Iterator[str]:
    yield "<h2>Errors at the threshold</h2>"
    yield (
        f"<p>A pair is accepted above {audit.threshold:.6g}. Brackets are 95% intervals from "
        "resampling people. A group's rates are over the pairs within it.</p>"
    )
    rows = audit.rows()
    yield _table(
        ["False accepts, %", "False rejects, %", "People", "Different pairs", "Same pairs"],
        (
            (
                name,
                in_percent(rates.far, rates.far_interval),
                in_percent(rates.frr, rates.frr_interval),
                *(f"{count:,}" for count in (rates.n_people, rates.n_different, rates.n_same)),
            )
            for name, rates in rows
        ),
    )
    if 1 < len(rows) <= _MAX_PLOTTED_ROWS:
        ax = _plots.audit(audit, ax=_axis(2 * _PLOT_INCHES[0], 1.2 + 0.3 * len(rows)))
        yield _image(ax, "The error rates of the table above, with their intervals")


def _verification_section(
    results: Mapping[str, VerificationResult], threshold: float | None
) -> Iterator[str]:
    yield "<h2>Verification</h2>"
    name, first = next(iter(results.items()))
    if threshold is not None:
        far, frr = first.errors_at(threshold)
        yield (
            f"<p>At its threshold of {threshold:.6g}, <bdi>{_text(name)}</bdi> accepts "
            f"{100 * far:.3g}% of {len(first.impostor):,} different pairs and rejects "
            f"{100 * frr:.3g}% of {len(first.genuine):,} same pairs. Its detection cost there is "
            f"{first.dcf(threshold):.3f}.</p>"
        )
    fars = [far for far in _FARS if all(far * len(r.impostor) >= 1 for r in results.values())]
    yield _table(
        ["AUC", "EER, %", *(f"TAR at FAR {100 * far:g}%" for far in fars), "Least cost"],
        (
            (
                label,
                f"{result.auc:.4f}",
                f"{100 * result.eer:.2f}",
                *(f"{100 * result.tar_at_far(far):.1f}" for far in fars),
                f"{result.min_dcf():.3f}",
            )
            for label, result in results.items()
        ),
    )
    yield (
        "<p>The table's thresholds are chosen on these very pairs. Costs are normalised, for 1% "
        "same pairs and equal costs of the two errors.</p>"
    )
    det = _axis(*_PLOT_INCHES)
    for label, result in results.items():
        _plots.det(result, ax=det, name=label)
    yield _image(det, "False rejects against false accepts")
    scores = _plots.score_histograms(first, ax=_axis(*_PLOT_INCHES), threshold=threshold)
    yield _image(scores, "The first model's scores of same and different pairs")


def _retrieval_section(results: Mapping[str, RetrievalResult]) -> Iterator[str]:
    yield "<h2>Search</h2>"
    yield _table(
        [*(f"Rank {k}, %" for k in _RANKS), "mAP, %", "Queries", "Without a match"],
        (
            (
                name,
                *(f"{100 * result.rank(k):.1f}" for k in _RANKS),
                f"{100 * result.mean_ap:.1f}",
                f"{len(result.ranks):,}",
                f"{result.n_dropped:,}",
            )
            for name, result in results.items()
        ),
    )
    ax = _axis(*_PLOT_INCHES)
    for name, result in results.items():
        _plots.cmc(result, ax=ax, name=name)
    yield _image(ax, "The share of queries matched by each rank")


def _text(value: object) -> str:
    return html.escape(_plots.printable(value))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each row starts with its name."""
    lines = ["<tr><th></th>" + "".join(f"<th>{_text(cell)}</th>" for cell in header) + "</tr>"]
    for name, *cells in rows:
        values = "".join(f"<td>{_text(cell)}</td>" for cell in cells)
        lines.append(f'<tr><th scope="row"><bdi>{_text(name)}</bdi></th>{values}</tr>')
    return "\n".join(["<div><table>", *lines, "</table></div>"])


def _axis(width: float, height: float) -> Axes:
    return Figure(figsize=(width, height), layout="constrained").add_subplot()


def _image(ax: Axes, description: str) -> str:
    """As an image, unlike inline SVG, nothing in a plot can become part of the page."""
    svg, figure = io.BytesIO(), ax.figure
    assert isinstance(figure, Figure)
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    encoded = base64.b64encode(svg.getvalue()).decode()
    return f'<img alt="{_text(description)}" src="data:image/svg+xml;base64,{encoded}">'
