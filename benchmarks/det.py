"""Draws the README's picture, docs/det.svg, from the test people of three sets in PVCORE_DATA."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtr, ndtri

import pvcore
from pvcore.metrics import verification_between, verification_from_model

from . import data

PICTURE = Path(__file__).parents[1] / "docs/det.svg"
# Each set's title, and the false reject rates that are marked, in per cent.
SETS = {
    "lfw": ("Faces (LFW)", [0.3, 1, 3, 10, 25]),
    "market1501": ("Pedestrians (Market-1501)", [2, 10, 40, 75, 95]),
    "speechocean": ("Voices (speechocean762)", [0.1, 1, 5, 20, 50]),
}
FAR_TICKS = [0.01, 0.1, 1, 10]
FARS = ndtr(np.linspace(ndtri(1e-4), ndtri(0.1), 40))
PROBIT = (lambda per_cent: ndtri(per_cent / 100), lambda deviate: 100 * ndtr(deviate))


def measured(name):
    """The test results of the raw cosine and of Verifier, on the split of `pvcore reproduce`."""
    with np.load(Path(data.FOLDER) / "embeddings" / f"{name}.npz") as file:
        arrays = dict(file)
    X, y, cameras = arrays["features"].astype(np.float32), arrays["identity"], None
    if name == "market1501":
        train, q, g = (arrays["split"] == part for part in ("train", "query", "gallery"))
        cameras = arrays["camera"]
    else:
        train = y % 2 == 0 if name == "lfw" else ~arrays["is_test"].astype(bool)
    seen_by = None if cameras is None else cameras[train]
    cosine = pvcore.Cosine(centre=False).fit(X[train])
    for model in cosine, pvcore.Verifier().fit(X[train], y[train], cameras=seen_by):
        if cameras is None:
            yield verification_from_model(model, X[~train], y[~train])
        else:
            yield verification_between(model, X[q], X[g], y[q], y[g], cameras[q], cameras[g])


def main():
    # Text as text, and fixed ids, keep the file small and the same from run to run.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "pvcore", "font.size": 9})
    matplotlib.rcParams["font.sans-serif"] = ["DejaVu Sans", "Arial"]
    figure = Figure((8.4, 2.8), layout="constrained")
    for ax, (name, (title, ticks)) in zip(figure.subplots(1, 3), SETS.items(), strict=True):
        styles = ("Raw cosine", "--", "dimgray"), ("Verifier()", "-", "tab:blue")
        for result, (label, line, colour) in zip(measured(name), styles, strict=True):
            frr = [100 * (1 - result.tar_at_far(far)) for far in FARS]
            ax.plot(100 * FARS, frr, line, color=colour, label=label)
            print(name, label, *(f"TAR at {f}: {result.tar_at_far(f):.1%}" for f in (1e-3, 1e-4)))
        ax.set_xscale("function", functions=PROBIT)
        ax.set_yscale("function", functions=PROBIT)
        ax.set(title=title, xlabel="False accepts, %", xlim=FAR_TICKS[::3], ylim=ticks[::4])
        ax.set_xticks(FAR_TICKS, map(str, FAR_TICKS))
        ax.set_yticks(ticks, map(str, ticks))
        ax.tick_params(length=0, pad=6)
        ax.grid(color="0.9")
    figure.axes[0].set_ylabel("False rejects, %")
    figure.axes[0].legend()
    figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
