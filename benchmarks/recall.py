"""Prints faiss's recall of the top 10 on Market-1501, by the share of the gallery that it scans.

Each score is held against its own exact top 10. It needs PVCORE_DATA.
"""

from pathlib import Path

import faiss
import numpy as np
from sklearn.preprocessing import normalize

import pvcore

from . import data
from .measure import print_header, print_row

K, N_LISTS = 10, 256
SHARES = 0.02, 0.04, 0.08
N_PROBES = 2, 4, 6, 9, 13, 19, 28  # Their shares lie on both sides of those.
METRICS = {"ip": faiss.METRIC_INNER_PRODUCT, "l2": faiss.METRIC_L2}


def recalls(queries, items, metric, exact):
    index = faiss.index_factory(items.shape[1], f"IVF{N_LISTS},Flat", METRICS[metric])
    index.train(items)
    index.add(items)
    shares, found = [], []
    for index.nprobe in N_PROBES:
        faiss.cvar.indexIVF_stats.reset()
        ids = index.search(queries, K)[1]
        shares.append(faiss.cvar.indexIVF_stats.ndis / len(queries) / len(items))
        found.append((ids[:, :, None] == exact[:, None]).any(axis=1).mean())
    return [f"{r:.3f}" for r in np.interp(SHARES, shares, found, left=np.nan, right=np.nan)]


def main():
    with np.load(Path(data.FOLDER) / "embeddings" / "market1501.npz") as file:
        X, y, split = file["features"].astype(np.float32), file["identity"], file["split"]
    train, Q, G = split == "train", X[split == "query"], X[split == "gallery"]

    def exact(model):
        return pvcore.Gallery(model, G).search(Q, K)[1]

    print_header("Score", "Export", *(f"{share:.0%} scanned" for share in SHARES))
    cosine = exact(pvcore.Cosine(centre=False).fit(X[train]))
    print_row("Raw cosine", "unit length", *recalls(normalize(Q), normalize(G), "ip", cosine))
    for model in pvcore.PLDA(), pvcore.Verifier():
        best = exact(model.fit(X[train], y[train]))
        for metric in METRICS:
            vectors = model.embed_queries(Q, metric=metric), model.embed_gallery(G, metric=metric)
            print_row(repr(model), metric, *recalls(*vectors, metric, best))


if __name__ == "__main__":
    main()
