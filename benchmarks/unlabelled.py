"""Prints what unlabelled samples are good for, in Markdown. All but "cluster" need PVCORE_DATA."""

from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import pvcore

from . import data
from .data import sized
from .measure import in_new_process, peak_mb, print_header, print_row, row_parser, timed


def _embeddings(name):
    with np.load(Path(data.FOLDER) / "embeddings" / f"{name}.npz") as file:
        return dict(file) | {"features": file["features"].astype(np.float32)}


def _on_market(model, X, market):
    sides = [market["split"] == side for side in ("query", "gallery")]
    arguments = [part[side] for part in (X, market["identity"], market["camera"]) for side in sides]
    found = pvcore.metrics.retrieval_from_model(model, *arguments)
    return f"{100 * found.rank(1):.1f} / {100 * found.mean_ap:.1f}"


def cameras():
    """Rank-1 and mAP of the raw cosine on Market-1501, scaled by its training samples."""
    market = _embeddings("market1501")
    X, train = market["features"], market["split"] == "train"
    cosine = pvcore.Cosine(centre=False).fit(X[train])
    reports = [f"as they are {_on_market(cosine, X, market)}"]
    shuffled = np.random.default_rng(0).permutation(market["camera"])
    for name, labels in ("by camera", market["camera"]), ("by shuffled cameras", shuffled):
        scaled = (
            pvcore.CameraScaler().fit(X[train], cameras=labels[train]).transform(X, cameras=labels)
        )
        reports.append(
            f"{name} {_on_market(pvcore.Cosine(centre=False).fit(scaled[train]), scaled, market)}"
        )
    return "; ".join(reports)


def adapt():
    """The same, of a model that was fitted on VIPeR's embeddings."""
    market, viper = _embeddings("market1501"), _embeddings("viper")
    X, old = market["features"], viper["features"]
    model = make_pipeline(pvcore.Whitener(), pvcore.Cosine()).fit(old, viper["identity"])
    new = X[market["split"] == "train"]
    models = {
        "as it is": model,
        "adapted": pvcore.adapt(model, new),
        "with reference": pvcore.adapt(model, new, reference=old),
    }
    return "; ".join(f"{name} {_on_market(one, X, market)}" for name, one in models.items())


def cluster():
    rng = np.random.default_rng(0)
    y = rng.integers(sized(12_000, 120), size=sized(104_000, 4400))
    X = rng.standard_normal((y.max() + 1, 128), np.float32)[y]
    X += 0.7 * rng.standard_normal(X.shape, np.float32)
    model = pvcore.Cosine(centre=False).fit(X[:4000]).calibrate(X[:4000], y[:4000])
    seconds, found = timed(lambda: pvcore.cluster(model, X[4000:]))
    return (
        f"{len(found):,} x 128: {seconds:.3g} s, {peak_mb():,.0f} MB, "
        f"adjusted Rand index {adjusted_rand_score(y[4000:], found):.3f}"
    )


ROWS = {"cameras": cameras, "adapt": adapt, "cluster": cluster}


def main(argv=None):
    names = row_parser(__doc__, ROWS).parse_args(argv).rows
    print_header("Row", "Result")
    for name in names or (ROWS if data.FOLDER else ["cluster"]):
        print_row(name, in_new_process(ROWS[name]))


if __name__ == "__main__":
    main()
