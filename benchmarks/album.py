"""Prints what fits and groups without labels reach, in Markdown. Labels only score them.

Each cell has the raw cosine, then `Verifier().fit(X)`. All but "generated" need PVCORE_DATA.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np

import pvcore
from pvcore.experiments._embeddings import bcubed_f

from .measure import print_header, print_row, row_parser
from .populations import FOLDER, generate

RATES = 1e-2, 1e-3


def _file(name):
    with np.load(Path(FOLDER) / "embeddings" / f"{name}.npz") as file:
        arrays = dict(file)
    people = np.unique(arrays["identity"], return_inverse=True)[1]
    return arrays["features"].astype(np.float32), people, arrays


def _models(X, cameras=None):
    return pvcore.Cosine(centre=False).fit(X), pvcore.Verifier().fit(X, cameras=cameras)


def _both(figure, models, form=".1f"):
    return ", ".join(format(figure(model), form) for model in models)


def _over_the_promise(model, different):
    ratios = [np.mean(different > model.threshold_at_far(rate)) / rate for rate in RATES]
    return "FAR over the promise " + ", ".join(f"{ratio:.2f}" for ratio in ratios)


def _strangers(y):
    return np.unique(y, return_index=True)[1]


def _in_batches(model, X, n_batches=10):
    groups = np.empty(0, int)
    for batch in np.array_split(np.arange(len(X)), n_batches):
        groups = pvcore.cluster(model, X[: batch[-1] + 1], np.r_[groups, np.full(len(batch), -1)])
    return groups


def _verification(X, y, is_test, far):
    """Fitted on one side and measured on the other; then the same from one sample a person."""
    new, same = X[is_test], y[is_test, None] == y[is_test]

    def tar(model):
        return 100 * pvcore.metrics.verification_from_model(model, new, y[is_test]).tar_at_far(far)

    for name, rows in ("", slice(None)), ("strangers alone: ", _strangers(y[~is_test])):
        models = _models(X[~is_test][rows])
        promise = _over_the_promise(models[1], models[1].score_matrix(new, new)[~same])
        yield f"{name}TAR at {far:g} {_both(tar, models)}; {promise}"


def _grouping(X, y):
    """Fitted on the collection itself, in a random order."""
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X[order], y[order]
    models = _models(X)
    for name, group in ("at once", pvcore.cluster), ("in ten batches", _in_batches):
        found = [bcubed_f(group(model, X), y) for model in models]
        yield f"BCubed F {name} {found[0]:.3f}, {found[1]:.3f}"
    alone = X[_strangers(y)]
    sizes = [np.bincount(pvcore.cluster(model, alone)) for model in _models(alone)]
    yield f"strangers joined {_both(lambda size: size[size > 1].sum() / len(alone), sizes, '.1%')}"


def _halves(X, y, is_test, far):
    yield from _verification(X, y, is_test, far)
    yield from _grouping(X[is_test], y[is_test])


def lfw():
    X, y, arrays = _file("lfw")
    yield from _halves(X, y, arrays["identity"] % 2 == 1, 1e-4)


def speechocean():
    X, y, arrays = _file("speechocean")
    yield from _halves(X, y, arrays["is_test"].astype(bool), 1e-3)


def voxceleb():
    X, y, _ = _file("voxceleb1")
    yield from _halves(X, y, y % 2 == 1, 1e-3)


def generated():
    crowd = generate("clustered", 400)
    yield from _halves(crowd.X, crowd.y, crowd.y % 2 == 1, 1e-3)


def market(with_cameras=False):
    X, _, arrays = _file("market1501")
    y, cameras = arrays["identity"], arrays["camera"]
    train, query, gallery = (arrays["split"] == side for side in ("train", "query", "gallery"))
    if with_cameras:
        scaler = pvcore.CameraScaler().fit(X[train], cameras=cameras[train])
        X = scaler.transform(X, cameras=cameras)
    across, same = cameras[query, None] != cameras[gallery], y[query, None] == y[gallery]
    sides = [part[side] for part in (X, y, cameras) for side in (query, gallery)]
    figures = []
    for model in _models(X[train], cameras[train] if with_cameras else None):
        found = pvcore.metrics.retrieval_from_model(model, *sides)
        scores = model.score_matrix(X[query], X[gallery])
        different = scores[across & ~same]
        tar = np.mean(scores[across & same] > np.quantile(different, 1 - 1e-3))
        figures.append(100 * np.array([found.rank(1), found.mean_ap, tar]))
    for name, cosine, fitted in zip(("rank-1", "mAP", "TAR at 0.001"), *figures, strict=True):
        yield f"{name} {cosine:.1f}, {fitted:.1f}"
    yield _over_the_promise(model, different)


def market_groups(n_people=150, n_draws=3):
    X, _, arrays = _file("market1501")
    y, rng = arrays["identity"], np.random.default_rng(0)
    people = np.unique(y[arrays["split"] == "query"])
    found = []
    for _ in range(n_draws):
        rows = np.isin(y, rng.choice(people, n_people, replace=False))
        found.append([bcubed_f(pvcore.cluster(one, X[rows]), y[rows]) for one in _models(X[rows])])
    yield f"BCubed F of {n_people} people {_both(float, np.mean(found, axis=0), '.3f')}"


ROWS = {
    "lfw": lfw,
    "speechocean": speechocean,
    "voxceleb": voxceleb,
    "market": market,
    "market-cameras": partial(market, with_cameras=True),
    "market-groups": market_groups,
    "generated": generated,
}


def main(argv=None):
    names = row_parser(__doc__, ROWS).parse_args(argv).rows
    print_header("Row", "Result")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "A FAR of .* needs at least|.* repeat another")
        for name in names or (ROWS if FOLDER else ["generated"]):
            print_row(name, "; ".join(ROWS[name]()))


if __name__ == "__main__":
    main()
