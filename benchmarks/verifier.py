"""Prints the time and memory of `Verifier().fit`, in Markdown. Each fit has a new process.

It uses released names only, so that an older release can run it side by side.
"""

from pathlib import Path

import numpy as np
from sklearn.preprocessing import normalize

import pvcore

from . import data
from .data import sized
from .measure import in_new_process, peak_mb, print_header, print_row, row_parser, timed


def _generated(n_samples, n_people, d):
    X, identities, _ = data.crowd(*sized((n_samples, n_people, d), (120, 30, 32)), 0, np.float32)
    return X, identities, {}


def _samples(file, is_training, with_cameras):
    with np.load(Path(data.FOLDER) / file) as arrays:
        rows = is_training(arrays)
        metadata = {"cameras": arrays["camera"][rows]} if with_cameras else {}
        return arrays["features"][rows].astype(np.float32), arrays["identity"][rows], metadata


def _faces():
    return _samples("embeddings/lfw.npz", lambda a: a["identity"] % 2 == 0, False)


def _market():
    return _samples("embeddings/market1501.npz", lambda a: a["split"] == "train", True)


def _viper():
    return _samples("viper.npz", lambda a: ~np.isin(a["identity"], a["test_identities"][0]), True)


def _sift():
    with np.load(Path(data.FOLDER) / "lfw.npz") as arrays:
        roots, rows = np.sqrt(arrays["sift"], dtype=np.float32), arrays["fold"] != 9
        table = normalize(roots.reshape(-1, 128)).reshape(roots.shape)
        return pvcore.Pairs(table, arrays["pairs"][rows]), arrays["label"][rows], {}


# The real set, and the samples, people and features of the generated one that can stand in for it.
ROWS = {
    "lfw-embeddings": (_faces, (3885, 1500, 128)),
    "viper": (_viper, (632, 316, 1263)),
    "lfw-sift": (_sift, (7000, 2700, 3456)),
    "market": (_market, (12_936, 751, 512)),
    "million": (None, (1_000_000, 6000, 192)),
}


def _fit(name):
    read, size = ROWS[name]
    is_real = bool(read and data.FOLDER)
    X, y, metadata = read() if is_real else _generated(*size)
    seconds, _ = timed(lambda: pvcore.Verifier().fit(X, y, **metadata))
    return "real" if is_real else "generated", f"{seconds:.3g} s", f"{peak_mb():,.0f} MB"


def gflops():
    """Of a product of float32 matrices: the yardstick for the seconds."""
    n = sized(3000, 100)
    matrix = np.ones((n, n), np.float32)
    return 2e-9 * n**3 / timed(lambda: matrix @ matrix, 3)[0]


def main(argv=None):
    names = row_parser(__doc__, ROWS).parse_args(argv).rows or ROWS
    print(f"Products of float32 matrices run at {gflops():.0f} GFLOP/s.\n")
    print_header("Set", "Data", "Time", "Peak memory")
    for name in names:
        print_row(name, *in_new_process(_fit, name))


if __name__ == "__main__":
    main()
