"""Enrolled samples, and the questions "who is this?" and "is it who they claim?"."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._base.arrays import Bools, Doubles, Floats, Ints
from .._base.parameters import choice, integer, number
from .._base.runtime import running
from .._base.warn import warn_if_unsupported
from .._model.compose import as_model
from .._model.estimator import core_of, exported, samples_for
from .._model.model import Model, from_core
from .labels import IDS, INTEGERS, NOTE, STRINGS, as_ids, from_text, to_text


class Gallery:
    """Samples of known people, for exact search, identification and verification.

    People are enrolled and removed without retraining. Any number of threads may share a gallery.

    Parameters
    ----------
    model : a fitted model, or a Pipeline or search that ends in one
        The gallery keeps its own copy, with the threshold and calibration that it has now.
    X : array of shape (n, d), optional
        The first samples, which get the ids 0 to n - 1.
    labels : n integers or strings, optional
        Who each sample shows. A sample without a label is a person of its own, labelled by its id.
    pooling : "max" or "mean"
        How a person's score follows from the scores of their samples.
    n_threads : int, optional
        By default the model's.
    """

    __module__ = "pvcore"

    def __init__(
        self,
        model: Any,
        X: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        pooling: str = "max",
        *,
        n_threads: int | None = None,
    ) -> None:
        rule = choice(pooling, "pooling", _core.Pooling.__members__)
        self._attach(_core.Gallery(exported(as_model(model)), rule, {NOTE: IDS}), n_threads)
        if X is not None:
            self.add(X, labels)
        elif labels is not None:
            raise ValueError("labels were given without X")

    def _attach(self, core: _core.Gallery, n_threads: int | None) -> None:
        self._store, self._scorer = core, from_core(core.model())
        self.n_threads = vars(self._scorer).get("n_threads") if n_threads is None else n_threads

    @property
    def model(self) -> Model:
        """A copy of the gallery's model."""
        return from_core(self._store.model())

    @property
    def pooling(self) -> str:
        return self._store.pooling().name

    @property
    def ids(self) -> Ints:
        """The ids of the enrolled samples, ascending."""
        return self._store.ids()

    @property
    def threshold_(self) -> float:
        """What `verify` compares with: the gallery's own once calibrated, or else the model's."""
        return self._store.threshold()

    def __len__(self) -> int:
        return self._store.size()

    def __repr__(self) -> str:
        name = type(self._scorer).__name__
        return f"<Gallery of {len(self)} samples, {name}, pooling={self.pooling!r}>"

    def add(self, X: ArrayLike, labels: ArrayLike | None = None) -> Ints:
        """Enrol samples, and return their ids. Ids are stable, and are never reused."""
        samples, before = samples_for(self._scorer, X), self._kind
        texts: list[str] = []
        kind = before
        if labels is not None:
            texts, kind = to_text(labels, "labels", before, len(samples))
        if kind != before:  # First, so that another thread never reads a name as an integer.
            self._store.set_note(NOTE, kind)
        size = len(self)
        try:
            with self._running(samples, 0) as execution:
                return self._store.add(samples, texts, execution)
        except BaseException:
            if len(self) == size:
                self._store.set_note(NOTE, before)
            raise

    def remove(self, labels: ArrayLike | None = None, *, ids: ArrayLike | None = None) -> None:
        """Remove people by label, or single samples by id. If one is unknown, none is removed."""
        if (labels is None) == (ids is None):
            raise ValueError("remove takes either labels or ids")
        if ids is not None:
            self._store.remove_ids(as_ids(ids).ravel())
        else:
            listed = [labels] if np.isscalar(labels) else labels
            self._store.remove_labels(to_text(listed, "labels", self._kind)[0])

    def labels_of(self, ids: ArrayLike) -> NDArray[np.object_]:
        """The labels of samples, in the shape of `ids`."""
        wanted = as_ids(ids)
        return from_text(self._store.labels_of(wanted.ravel()), self._kind).reshape(wanted.shape)

    def search(self, Q: ArrayLike, k: int = 10) -> tuple[Doubles, Ints]:
        """The scores and ids of each query's best `k` samples, best first.

        The result is exact. It has at most `len(self)` columns, and equal scores rank by id.
        """
        queries = samples_for(self._scorer, Q, "Q")
        with self._running(queries, len(self)) as execution:
            return self._store.search(queries, integer(k, "k"), execution)

    def best_people(self, Q: ArrayLike) -> tuple[Doubles, NDArray[np.object_]]:
        """The pooled score and the label of each query's best person, before any threshold.

        An empty gallery gives -inf and None.
        """
        queries = samples_for(self._scorer, Q, "Q")
        with self._running(queries, len(self)) as execution:
            texts, scores = self._store.best_people(queries, execution)
        if not texts:
            return np.full(len(queries), -np.inf), np.full(len(queries), None)
        return scores, from_text(texts, self._kind)

    def identify(
        self, Q: ArrayLike, *, fpir: float | None = None, threshold: float | None = None
    ) -> NDArray[np.object_]:
        """The label of each query's best person, or None for a stranger.

        `fpir` is the share of strangers to accept, at the gallery's present size; it needs a
        calibrated gallery or model. Or give the `threshold` that a pooled score must exceed. With
        neither, `fpir` is the calibration's `far` or, if there is none, `threshold_` applies.
        """
        if threshold is None:
            threshold = self.open_set_threshold(fpir)
        elif fpir is not None:
            raise ValueError("identify takes fpir or threshold, not both")
        bar = number(threshold, "threshold")
        scores, labels = self.best_people(Q)
        labels[scores <= bar] = None
        return labels

    def open_set_threshold(self, fpir: float | None = None) -> float:
        """The threshold that `identify` uses for `fpir`. It rises as the gallery grows."""
        found = self._store.open_set_threshold(None if fpir is None else number(fpir, "fpir"))
        warn_if_unsupported(found.far, found.n_impostors)
        return found.threshold

    def claim_scores(self, Q: ArrayLike, claimed_labels: ArrayLike) -> Doubles:
        """Each query's pooled score against the enrolled person whom it claims to be."""
        queries = samples_for(self._scorer, Q, "Q")
        claims, _ = to_text(claimed_labels, "claimed_labels", self._kind, len(queries))
        with self._running(queries, 0) as execution:
            return self._store.claim_scores(queries, claims, execution)

    def verify(self, Q: ArrayLike, claimed_labels: ArrayLike) -> Bools:
        """Whether each query is who it claims to be: `claim_scores > threshold_`."""
        return self.claim_scores(Q, claimed_labels) > self.threshold_

    def calibrate(self, Q: ArrayLike, labels: ArrayLike, far: float | None = None) -> "Gallery":
        """Set the thresholds from pooled scores, which differ from the model's pair scores.

        `Q` holds probes that are not themselves enrolled. One whose label is not in the gallery is
        a stranger. `verify` then passes a share `far` of false claims or, without `far`, makes the
        least error.
        """
        probes = samples_for(self._scorer, Q, "Q")
        texts, _ = to_text(labels, "labels", self._kind, len(probes))
        far = None if far is None else number(far, "far")
        with running(self.n_threads) as execution:
            decision = self._store.calibrate(probes, texts, far, execution)
        warn_if_unsupported(far, decision.calibration.n_impostors)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file, model included, that `pvcore.load` and C++ read."""
        self._store.save(path)

    def __getstate__(self) -> dict[str, Any]:
        return {"bytes": self._store.to_bytes(), "n_threads": self.n_threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        core = _core.from_bytes(state["bytes"])
        assert isinstance(core, _core.Gallery)
        self._attach(core, state["n_threads"])

    @property
    def _kind(self) -> str:
        kind = self._store.notes().get(NOTE)
        return kind if kind in (IDS, INTEGERS) else STRINGS

    def _running(self, samples: Floats, n_compared: int) -> running:
        width = core_of(self._scorer).embedding_width
        work = len(samples) * width * (samples.shape[1] + n_compared)
        return running(self.n_threads, work=work if len(samples) > 1 else 0)


def gallery_from_core(core: _core.Gallery) -> Gallery:
    """The gallery that takes `core` over."""
    gallery = Gallery.__new__(Gallery)
    gallery._attach(core, None)  # noqa: SLF001  A second constructor.
    return gallery
