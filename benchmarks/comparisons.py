"""The rows of table.py for fits, searches and metrics."""

from functools import cached_property
from typing import ClassVar

import faiss
import numpy as np
import usearch.index
from sklearn import metrics
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

import pvcore
from pvcore import reference

from . import data, from_cpp, tuned_numpy
from .data import sized
from .measure import fit_steps


def _libsvm(gram, labels, C, tol=1e-3):
    """label * alpha for every pair, and the intercept."""
    svc = SVC(kernel="precomputed", C=C, tol=tol, cache_size=1000).fit(gram, labels)
    coefficients = np.zeros(len(labels))
    coefficients[svc.support_] = svc.dual_coef_[0]
    return coefficients, svc.intercept_[0]


class Gram:
    peers: ClassVar = {"baseline": "NumPy"}
    tolerance = 1e-12  # For the largest error of an entry.

    def __init__(self):
        self.pairs, self.labels = data.lfw()
        n, _, d = self.pairs.shape
        self.title = f"Gram matrix, {n:,} pairs, d = {d}"

    def baseline(self):
        return reference.pair_gram(self.pairs)

    def numpy(self):
        return tuned_numpy.pair_gram(self.pairs)

    def ours(self):
        return pvcore.pair_gram(self.pairs)

    def error(self, gram):
        return np.abs(gram[::17] - reference.pair_gram(self.pairs[::17], self.pairs)).max()


class LadfListed(Gram):
    peers: ClassVar = {"baseline": "LIBSVM"}
    tolerance = 1e-3  # For the relative error of the objective.
    C = 3

    def __init__(self):
        super().__init__()
        self.title = self.title.replace("Gram matrix", "LADF")

    def baseline(self):
        return _libsvm(reference.pair_gram(self.pairs), self.labels, self.C)

    def numpy(self):
        gram = tuned_numpy.pair_gram(self.pairs.astype(np.float32))
        return reference.smo(gram, self.labels, self.C)[:2]

    def ours(self):
        return pvcore.LADF(C=self.C, prior=0).fit(self.pairs, self.labels)

    def cpp(self, blas):
        def read(folder):
            intercept = pvcore.load(folder / "model.pvc").pair_score(0 * self.pairs[:1])[0]
            return np.fromfile(folder / "coefficients"), intercept

        files = {"samples": self.pairs, "same": self.labels > 0}
        return from_cpp.run(blas, ["ladf", self.C], files, read)

    def error(self, answer):
        if isinstance(answer, pvcore.LADF):
            norm = sum(np.vdot(part, part) for part in (answer.A_, answer.B_, answer.c_))
            scores = answer.pair_score(self.pairs)
        else:
            coefficients, intercept = answer
            products = tuned_numpy.pair_gram(self.pairs) @ coefficients
            norm, scores = coefficients @ products, products + intercept
        objective = norm / 2 + self.C * np.maximum(1 - self.labels * scores, 0).sum()
        return abs(objective / _ladf_optimum(self.pairs, self.labels, self.C) - 1)


@data.cached
def _ladf_optimum(pairs, labels, C):
    gram = reference.pair_gram(pairs)
    coefficients, _ = _libsvm(gram, labels, C, tol=1e-6)
    return coefficients @ (labels - gram @ coefficients / 2)


class LadfAllPairs:
    peers: ClassVar = {"baseline": "LIBSVM"}
    tolerance = 2e-3  # For the largest KKT violation on any pair.
    C = 30

    def __init__(self):
        X, self.identities, self.cameras = data.viper(600)
        self.X = normalize(X)
        self.x, self.y = np.split(self.X, 2)
        self.labels = 2 * np.eye(len(self.x)) - 1
        self.title = f"LADF, all {self.labels.size:,} pairs, d = {X.shape[1]}"

    def baseline(self):
        def solve(i, j, _start, tol):
            gram = reference.pair_gram(np.stack([self.x[i], self.y[j]], axis=1))
            return _libsvm(gram, self.labels[i, j], self.C, tol)

        return tuned_numpy.working_set_ladf(self.x, self.y, self.labels, solve)

    def numpy(self):
        G = (self.X @ self.X.T).astype(np.float32)

        def solve(i, j, start, tol):
            gram = tuned_numpy.indexed_gram(G, i, len(self.x) + j)
            return reference.smo(gram, self.labels[i, j], self.C, start=start, tol=tol)[:2]

        return tuned_numpy.working_set_ladf(self.x, self.y, self.labels, solve)

    def ours(self):
        return pvcore.LADF(C=self.C, prior=0).fit(self.X, self.identities, cameras=self.cameras)

    def error(self, answer):
        if isinstance(answer, pvcore.LADF):
            i, j = np.sort(answer.support_).T
            coefficients = np.zeros(self.labels.shape)
            coefficients[i, j - len(self.x)] = answer.dual_coef_
            answer = coefficients, answer.score_matrix(self.x, self.y)
        alpha, margins = (self.labels * part for part in answer)
        return max(1 - margins[alpha < self.C].min(), margins[alpha > 0].max() - 1)


class Ermml:
    peers: ClassVar = {"baseline": "Algorithm 1"}
    tolerance = 1e-9  # For the share by which the objective exceeds that of Algorithm 1.

    def __init__(self):
        self.data = self.X, self.identities, self.cameras = data.viper(631)
        self.target = _algorithm_1_objective(*self.data)
        m, d = self.X.shape
        self.title = f"ERMML, all {m * m // 4:,} pairs, d = {d}"

    @cached_property
    def steps(self):
        """How many steps pvcore needs to reach the target."""
        for limit in (20, 150):
            reached = np.flatnonzero(self._fit(limit).history_ <= self.target)
            if len(reached):
                return int(reached[0]) + 1
        return limit

    def _fit(self, steps):
        learner = pvcore.ERMML(alpha=0, early_stopping=False)
        return fit_steps(learner, steps, self.X, self.identities, cameras=self.cameras)

    def baseline(self):
        return reference.algorithm_1(_ermml_objective(*self.data)).point[0]

    def numpy(self):
        return tuned_numpy.adaptive_apg(self.X, self.target)

    def ours(self):
        return self._fit(self.steps).get_mahalanobis_matrix()

    def cpp(self, blas):
        def read(folder):
            # Scores are -(x - y)'M(x - y), so those among the axes and the origin give M.
            points = np.eye(self.X.shape[1] + 1, self.X.shape[1])
            scores = pvcore.load(folder / "model.pvc").score_matrix(points, points)
            return (scores - scores[-1] - scores[:, -1:] + scores[-1, -1])[:-1, :-1] / 2

        labels = {"identities": self.identities, "cameras": self.cameras}
        files = {"samples": self.X} | {name: a.astype(np.int64) for name, a in labels.items()}
        return from_cpp.run(blas, ["ermml", self.steps], files, read)

    def error(self, M):
        return max(_ermml_objective(*self.data).value([M]) / self.target - 1, 0)


def _ermml_objective(X, identities, cameras):
    return reference.ErmmlObjective(X, reference.AllPairs(identities, cameras))


@data.cached
def _algorithm_1_objective(X, identities, cameras):
    return reference.algorithm_1(_ermml_objective(X, identities, cameras), max_iter=150).history[-1]


class Search:
    peers: ClassVar = {"baseline": "faiss", "usearch": "USearch", "one_thread": "one thread"}
    tolerance = 1e-3  # For the share of the float64 neighbours missed.
    k, batch, shape = 10, 1000, (500_000, 1000, 128)

    def __init__(self):
        n_items, n_queries, d = sized(self.shape, (10_000, 20, 32))
        self.model = data.scoring_model(d)
        X = data.crowd(n_items + n_queries, n_items // 10, d, seed=1, dtype=np.float32).X
        self.queries, self.items = X[:n_queries], X[n_queries:]
        self.title = f"Top {self.k} of {n_items:,} for {n_queries:,} queries, d = {d}"

    @cached_property
    def _embedded(self):
        return self.model.embed_queries(self.queries), self.model.embed_gallery(self.items)

    @cached_property
    def _index(self):
        index = faiss.IndexFlatIP(self._embedded[1].shape[1])
        index.add(self._embedded[1])
        return index

    @cached_property
    def _gallery(self):
        return pvcore.Gallery(self.model, self.items)

    @cached_property
    def _exact(self):
        queries = self.model.embed_queries(self.queries, dtype=np.float64)
        items = self.model.embed_gallery(self.items, dtype=np.float64)
        return tuned_numpy.search(queries, items, self.k)

    def _batches(self, queries):
        return np.split(queries, range(self.batch, len(queries), self.batch))

    def baseline(self):
        return np.vstack(
            [self._index.search(q, self.k)[1] for q in self._batches(self._embedded[0])]
        )

    def usearch(self):
        queries, items = self._embedded
        size = min(self.batch, 100)  # It holds every score of a batch.
        found = (
            usearch.index.search(items, queries[first : first + size], self.k, "ip", exact=True)
            for first in range(0, len(queries), size)
        )
        return np.vstack([matches.keys for matches in found]).astype(np.int64)

    def numpy(self):
        return tuned_numpy.search(*self._embedded, self.k)

    def ours(self):
        return np.vstack([self._gallery.search(q, self.k)[1] for q in self._batches(self.queries)])

    def one_thread(self):
        self._gallery.n_threads = 1
        ids = self.ours()
        self._gallery.n_threads = None
        return ids

    def cpp(self, blas):
        return from_cpp.run(
            blas,
            ["search", self.k, min(self.batch, len(self.queries))],
            {"gallery.pvc": self._gallery, "queries": self.queries},
            lambda folder: np.fromfile(folder / "ids", np.int64).reshape(-1, self.k),
        )

    def error(self, ids):
        return 1 - (ids[:, :, None] == self._exact[:, None, :]).any(axis=1).mean()


class SingleQueries(Search):
    """The queries come one at a time, as at a door, so each reads the whole gallery."""

    batch, shape = 1, (300_000, 50, 192)

    def __init__(self):
        super().__init__()
        self.title += ", one at a time"

    def numpy(self):
        queries, items = self._embedded
        return np.vstack([np.argpartition(items @ q, -self.k)[-self.k :] for q in queries])


class Verification:
    peers: ClassVar = {"baseline": "scikit-learn"}
    tolerance = 1e-12  # For the error of the AUC.

    def __init__(self):
        self.scores, self.same = data.trials(sized(5_000_000, 10_000))
        self.title = f"ROC and AUC, {len(self.scores):,} scores"

    def baseline(self):
        return metrics.auc(*metrics.roc_curve(self.same, self.scores)[:2])

    def numpy(self):
        return tuned_numpy.auc(self.scores, self.same)

    def ours(self):
        return pvcore.metrics.verification(self.scores, self.same).auc

    @cached_property
    def _exact(self):
        return metrics.roc_auc_score(self.same, self.scores)

    def error(self, auc):
        return abs(auc - self._exact)


COMPARISONS = {
    "gram": Gram,
    "ladf-listed": LadfListed,
    "ladf-all-pairs": LadfAllPairs,
    "ermml": Ermml,
    "search": Search,
    "single-queries": SingleQueries,
    "verification": Verification,
}
