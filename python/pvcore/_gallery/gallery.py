"""Enrolled samples, and the questions "who is this?" and "is it who they claim?"."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._base.arrays import Doubles, Floats, Ints, as_numbers, is_single
from .._base.parameters import choice, flag, integer, number, optional
from .._base.runtime import running
from .._model.calibration import Calibration, described, warn_if_extrapolated, warn_if_no_threshold
from .._model.compose import as_model
from .._model.estimator import exported, samples_for, samples_to_decide
from .._model.input_checks import warn_of_refused
from .._model.model import Model, from_core
from .labels import INTEGERS, STRINGS, as_ids, from_text, one_text, to_text
from .templates import as_quality


class Gallery:
    """Samples of known people, for exact search, identification and verification.

    People are enrolled and removed without retraining. A change that fails changes nothing. Any
    number of threads may share a gallery.

    Wherever samples are taken, one sample of shape (d,) will do, and the answer then has no axis
    for the queries. Wherever labels or cameras are taken, a single one stands for all the samples.

    Parameters
    ----------
    model : a fitted model, or a Pipeline or search that ends in one
        The gallery keeps its own copy, with the threshold and calibration that it has now.
    X : array of shape (n, d), optional
        The first samples, which get the ids 0 to n - 1.
    labels : n integers or strings, optional
        Who each sample shows. A sample without a label is a person of its own, labelled by its id.
    pooling : "max", "mean" or "template"
        A person's score is the best of their samples' scores, the mean of those, or the score of
        their mean sample: see `make_template`.
    cameras, weights : optional
        Of the first samples, as for `add`.
    n_threads : int, optional
        By default the model's.

    Examples
    --------
    >>> import pvcore
    >>> model = pvcore.Euclidean().fit([[0, 0], [0, 1], [9, 0], [9, 1]], ["a", "a", "b", "b"])
    >>> gallery = pvcore.Gallery(model)
    >>> gallery.add([[3, 3], [3, 4]], "bob")
    array([0, 1])
    >>> gallery.verify([3, 3.5], "bob"), gallery.verify([9, 9], "bob"), "bob" in gallery
    (True, False, True)
    """

    __module__ = "pvcore"

    def __init__(
        self,
        model: Any,
        X: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        pooling: str = "max",
        *,
        cameras: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        rule = choice(pooling, "pooling", _core.Pooling.__members__)
        self._attach(_core.Gallery(exported(as_model(model)), rule), n_threads)
        if X is not None:
            self.add(X, labels, cameras=cameras, weights=weights)
            return
        for name, values in ("labels", labels), ("cameras", cameras), ("weights", weights):
            if values is not None:
                raise ValueError(f"{name} were given without X")

    def _attach(self, core: _core.Gallery, n_threads: int | None) -> None:
        self._store, self._scorer = core, from_core(core.model())
        self.n_threads = vars(self._scorer).get("n_threads") if n_threads is None else n_threads

    @property
    def model(self) -> Model:
        """A copy of the gallery's model."""
        return from_core(self._store.model())

    @property
    def pooling(self) -> str:
        """How a person's score follows from their samples: "max", "mean" or "template"."""
        return self._store.pooling().name

    @property
    def ids(self) -> Ints:
        """The ids of the enrolled samples, ascending."""
        return self._store.ids()

    @property
    def people(self) -> NDArray[np.object_]:
        """The label of each enrolled person, in the order of their first ids."""
        return self._labels(self._store.people())

    @property
    def label_type(self) -> type[int] | type[str] | None:
        """`int` or `str`, as the first labels given were; None until then."""
        kind = self._store.label_type()
        return int if kind == INTEGERS else str if kind == STRINGS else None

    @property
    def threshold_(self) -> float:
        """The one threshold for `claim_scores` that holds `verify`'s rate over all the people."""
        return self._store.threshold()

    @property
    def calibration_(self) -> Calibration | None:
        """What `threshold_` was set for: by the gallery's own calibration, or else the model's."""
        return described(self._store.calibration())

    @property
    def calibrated_(self) -> bool:
        """Whether the gallery has a calibration of its own, from `calibrate`."""
        return self._store.is_calibrated()

    def __len__(self) -> int:
        return self._store.size()

    def __contains__(self, label: object) -> bool:
        try:
            texts, _ = to_text(
                label if is_single(label) else [label], "label", 1, self._store.label_type()
            )
            return self._store.contains(texts[0].encode())
        except ValueError:  # Nobody could be enrolled under it.
            return False

    def __repr__(self) -> str:
        name = type(self._scorer).__name__
        return f"<Gallery of {len(self)} samples, {name}, pooling={self.pooling!r}>"

    def add(
        self,
        X: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        cameras: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Ints:
        """Enrol samples.

        A labelled sample that its person has already is not added again, and one that somebody
        else has is an error. One that the model cannot vouch for is named in a warning: it can be
        searched for, but no decision rests on it.

        Parameters
        ----------
        X : array of shape (n, d) or (d,)
        labels : n integers or strings, or one for all, optional
            Who each sample shows. A gallery's labels are all integers or all strings.
        cameras : n integers or strings, or one for all, optional
            So that `search` can leave out a query's own camera.
        weights : n numbers, or one for all, optional
            The quality of each sample, for `pooling="template"`; 1 by default.

        Returns
        -------
        ids : array of shape (n,)
            They are stable, and are never reused. A repeated sample has that of its first copy.
        """
        samples, _ = self._samples(X, "X", samples_to_decide)
        n = len(samples)
        texts, kind = ([], None) if labels is None else to_text(labels, "labels", n)
        views = [] if cameras is None else to_text(cameras, "cameras", n)[0]
        with running(self.n_threads) as execution:
            quality = as_quality(weights, n)
            ids, problems = self._store.add(samples, texts, kind, views, quality, execution)
        warn_of_refused(problems, "X")
        return ids

    def remove(self, labels: ArrayLike | None = None, *, ids: ArrayLike | None = None) -> None:
        """Remove people or single samples. If one is unknown, none is removed.

        Parameters
        ----------
        labels : a label or several, optional
        ids : an id or several, optional
        """
        if (labels is None) == (ids is None):
            raise ValueError("remove takes either labels or ids")
        with running():
            if ids is not None:
                self._store.remove_ids(as_ids(ids).ravel())
            else:
                self._store.remove_labels(self._texts(labels, "labels"))

    def rename(self, old: int | str, new: int | str) -> None:
        """Give a person another label. If that is in use, the two become one person.

        Parameters
        ----------
        old, new : a label
        """
        text, _ = one_text(old, "old", self._store.label_type())
        with running():
            self._store.rename(text, *one_text(new, "new"))

    def with_model(self, model: Any) -> "Gallery":
        """A new gallery of the same people under another model, as after a refit.

        Ids, labels, cameras, weights and pooling stay, and it may be saved over this gallery's
        file. It starts with the new model's calibration. Like `samples_of`, it needs the samples.

        Parameters
        ----------
        model : a fitted model, or a Pipeline or search that ends in one
            For the same features.

        Returns
        -------
        Gallery
        """
        with running(self.n_threads) as execution:
            core, problems = self._store.with_model(exported(as_model(model)), execution)
        warn_of_refused(problems, "The gallery")
        return gallery_from_core(core, self.n_threads)

    def samples_of(self, label: int | str) -> Floats:
        """A person's samples, as they were given.

        Files of formats 1 and 2 held them only under template pooling. Asking for a person from
        any other such file is an error that says so.

        Parameters
        ----------
        label : a label

        Returns
        -------
        X : array of shape (n, d)
            In the order of their ids. It is float32 if that holds every value exactly.
        """
        samples = self._store.samples_of(one_text(label, "label", self._store.label_type())[0])
        single = samples.astype(np.float32)
        return single if np.array_equal(single, samples) else samples

    def labels_of(self, ids: ArrayLike) -> NDArray[np.object_]:
        """Who some enrolled samples show.

        Parameters
        ----------
        ids : array of int
            As `add` and `search` return them.

        Returns
        -------
        labels : array of the same shape
        """
        wanted = as_ids(ids)
        return self._labels(self._store.labels_of(wanted.ravel())).reshape(wanted.shape)

    def search(
        self, Q: ArrayLike, k: int = 10, *, cameras: ArrayLike | None = None, rerank: bool = False
    ) -> tuple[Doubles, Ints]:
        """Find each query's best samples, exactly. Equal scores rank by id.

        Parameters
        ----------
        Q : array of shape (n, d) or (d,)
        k : int
        cameras : n integers or strings, or one for all, optional
            Each query's camera. Samples that were enrolled with that camera are left out.
        rerank : bool
            Add the overlap of reciprocal neighbours to the scores, which pays where people have
            several samples each. The queries are each other's neighbours too, and no threshold
            applies to such scores. The first call after a change searches the whole gallery.

        Returns
        -------
        scores, ids : arrays of shape (n, min(k, len(self)))
            Best first. Where `cameras` leaves too few samples, a row ends in -inf and -1.
        """
        queries, rows = self._samples(Q)
        views = None if cameras is None else to_text(cameras, "cameras", len(queries))[0]
        k, rerank = integer(k, "k"), flag(rerank, "rerank")
        with running(self.n_threads) if rerank else self._running(queries) as execution:
            scores, ids = self._store.search(queries, k, views, rerank, execution)
        return scores[rows], ids[rows]

    def best_people(self, Q: ArrayLike, k: int | None = None) -> tuple[Any, Any]:
        """Find each query's best people by their pooled scores, before any threshold.

        Parameters
        ----------
        Q : array of shape (n, d) or (d,)
        k : int, optional
            By default only the best, for which an empty gallery gives -inf and None.

        Returns
        -------
        scores, labels : arrays of shape (n,), or with `k` (n, min(k, len(self.people)))
            Best first.
        """
        queries, rows = self._samples(Q)
        count = 1 if k is None else integer(k, "k")
        with self._running(queries) as execution:
            scores, texts = self._store.best_people(queries, count, execution)
        labels = self._labels(texts)
        if k is not None:
            found = len(texts) // len(queries) if len(queries) else min(count, len(self.people))
            shape = len(queries), found
            scores, labels = scores.reshape(shape), labels.reshape(shape)
        elif not texts:
            scores, labels = np.full(len(queries), -np.inf), np.full(len(queries), None)
        return scores[rows], labels[rows]

    def identify(
        self,
        Q: ArrayLike,
        *,
        fpir: float | None = None,
        threshold: float | None = None,
        return_scores: bool = False,
    ) -> Any:
        """Name each query's best person, or call it a stranger.

        The rate holds at any size of gallery. If no calibration of the gallery or its model
        supports it, the call is refused. A query that the model cannot vouch for gets no name.

        Parameters
        ----------
        Q : array of shape (n, d) or (d,)
        fpir : float, optional
            The share of strangers to name; by default the calibration's `far`, or else 1%.
        threshold : float, optional
            What a pooled score must exceed, in place of a rate.
        return_scores : bool
            Give each query's best score too.

        Returns
        -------
        labels : array of shape (n,), or one label
            None for a stranger. With `return_scores`, a pair of these and the scores.
        """
        cut = self._cut("fpir", fpir, threshold)
        queries, rows = self._samples(Q, "Q", samples_to_decide)
        with self._running(queries) as execution:
            named, texts, scores, problems = self._store.identify(queries, cut, execution)
        if fpir is not None:
            self.open_set_threshold(fpir)  # Says if that rate is costly to hold.
        warn_of_refused(problems, "Q")
        labels = np.full(len(queries), None)
        labels[named] = self._labels(texts)
        return (labels[rows], scores[rows]) if return_scores else labels[rows]

    def open_set_threshold(self, fpir: float | None = None) -> float:
        """The threshold that `identify` uses for `fpir`. It rises as the gallery grows.

        Parameters
        ----------
        fpir : float, optional
            The share of strangers to name; by default the calibration's `far`, or else 1%.

        Returns
        -------
        float
        """
        found = self._store.open_set_threshold(optional(number, fpir, "fpir"))
        if fpir is not None and (calibration := self._store.calibration()) is not None:
            warn_if_extrapolated(calibration, found.far)
        return found.threshold

    def claim_scores(self, Q: ArrayLike, claimed_labels: ArrayLike) -> Any:
        """Score each query against the enrolled person whom it claims to be.

        Parameters
        ----------
        Q : array of shape (n, d) or (d,)
        claimed_labels : n labels, or one for all

        Returns
        -------
        scores : array of shape (n,), or one number
        """
        queries, rows = self._samples(Q)
        claims = self._texts(claimed_labels, "claimed_labels", len(queries))
        with self._running(queries) as execution:
            return self._store.claim_scores(queries, claims, execution)[rows]

    def claim_thresholds(self, labels: ArrayLike, far: float | None = None) -> Any:
        """What `verify` compares these people's `claim_scores` with.

        Parameters
        ----------
        labels : a label or several
        far : float, optional
            The share of false claims to pass, in place of the calibrated one.

        Returns
        -------
        thresholds : array of shape (n,), or one number
        """
        claims, cut = self._texts(labels, "labels"), self._cut("far", far, None)
        with running(self.n_threads) as execution:
            thresholds = self._store.claim_thresholds(claims, cut, execution)
        return thresholds[0] if is_single(labels) else thresholds

    def verify(
        self,
        Q: ArrayLike,
        claimed_labels: ArrayLike,
        *,
        far: float | None = None,
        threshold: float | None = None,
    ) -> Any:
        """Decide whether each query is who it claims to be.

        Each person has a threshold of their own, which passes as many false claims as the
        calibrated one does, whatever their number of samples. A query that the model cannot vouch
        for is not accepted.

        Parameters
        ----------
        Q : array of shape (n, d) or (d,)
        claimed_labels : n labels, or one for all
        far : float, optional
            The share of false claims to pass, in place of the calibrated one.
        threshold : float, optional
            What a pooled score must exceed, in place of a rate.

        Returns
        -------
        accepted : array of shape (n,), or one bool
        """
        accepted = self.verdicts(Q, claimed_labels, far=far, threshold=threshold)[0]
        return accepted if accepted.ndim else bool(accepted)

    def verdicts(
        self,
        Q: ArrayLike,
        claimed_labels: ArrayLike,
        *,
        far: float | None = None,
        threshold: float | None = None,
    ) -> tuple[Any, Any, Any]:
        """Each claim's decision, its score, and whether the model vouches for its samples.

        Parameters
        ----------
        Q, claimed_labels, far, threshold
            As for `verify`.

        Returns
        -------
        accepted, scores, vouched : arrays of shape (n,), or one of each
        """
        cut = self._cut("far", far, threshold)
        queries, rows = self._samples(Q, "Q", samples_to_decide)
        claims = self._texts(claimed_labels, "claimed_labels", len(queries))
        with self._running(queries) as execution:
            verdicts = self._store.verify(queries, claims, cut, execution)
        warn_of_refused(verdicts.problems, "Q")
        accepted = verdicts.accepted[rows]
        if threshold is None and self._scorer.threshold_ == np.inf and not accepted.any():
            warn_if_no_threshold(self.threshold_)
        return accepted, verdicts.scores[rows], verdicts.vouched[rows]

    def calibrate(
        self,
        Q: ArrayLike,
        labels: ArrayLike | None = None,
        far: float | None = None,
        *,
        confidence: float | None = None,
    ) -> "Gallery":
        """Set the thresholds from pooled scores, which differ from the model's pair scores.

        `far` and `confidence` stay as the gallery's last calibration had them, or else the model's.

        Parameters
        ----------
        Q : array of shape (n, d)
            Probes that are not themselves enrolled. Strangers alone will do. Any of them who
            score as enrolled people do are named in a warning, and set aside.
        labels : n labels, optional
            A probe whose label is not in the gallery is a stranger. Without labels, each probe
            counts as another stranger.
        far : float, optional
            The share of false claims that `verify` passes, and by default of strangers that
            `identify` names. If there has been none, the threshold makes the least error or, from
            strangers alone, passes 1%.
        confidence : float, optional
            The probability that a rate holds, such as 0.95. Without it, rates hold on average.

        Returns
        -------
        self
        """
        probes, _ = self._samples(Q, "Q", samples_to_decide)
        texts = [] if labels is None else self._texts(labels, "labels", len(probes))
        far = optional(number, far, "far")
        confidence = optional(number, confidence, "confidence")
        with running(self.n_threads) as execution:
            found, problems = self._store.calibrate(probes, texts, far, confidence, execution)
        warn_of_refused(problems, "Q")
        warn_if_extrapolated(found, found.far)
        return self

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a file, model included, that `pvcore.load` and C++ read.

        Only its owner may read a new file. `pvcore.files.SaveConflict` is raised if the file has
        changed since this gallery was loaded from it or saved to it, or if it holds another
        gallery whose enrolments would be lost.

        Parameters
        ----------
        path : path
        overwrite : bool
            Replace the file, whoever is lost with it.
        """
        if flag(overwrite, "overwrite"):
            _core.overwrite(self._store, path)
            return
        with running():  # Another gallery at that path is loaded, to see who would be lost.
            self._store.save(path)

    def __getstate__(self) -> dict[str, Any]:
        origin = _core.origin(self._store)  # A copy is as stale as its original.
        return {"bytes": self._store.to_bytes(), "n_threads": self.n_threads, "origin": origin}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with running():
            core = _core.from_bytes(state["bytes"])
        assert isinstance(core, _core.Gallery)
        _core.record_origin(core, state.get("origin", {}))
        self._attach(core, state["n_threads"])

    def _samples(
        self, X: Any, name: str = "Q", checked: Callable[..., Floats] = samples_for
    ) -> tuple[Floats, Any]:
        """A table, and the index that gives the answers for it the shape that X had."""
        given: Any = X if hasattr(X, "shape") else as_numbers(X, name)
        if len(given.shape) != 1 or given.shape[0] == 0:
            return checked(self._scorer, given, name), slice(None)
        # A row of a pandas frame brings the names of its features.
        table = given.to_frame().T if hasattr(given, "iloc") else as_numbers(given, name)[None]
        return checked(self._scorer, table, name), 0

    @staticmethod
    def _cut(name: str, rate: float | None, threshold: float | None) -> _core.Cut:
        return _core.Cut(
            optional(number, rate, name),
            optional(number, threshold, "threshold"),
        )

    def _texts(self, labels: Any, name: str, length: int | None = None) -> list[str]:
        return to_text(labels, name, length, self._store.label_type())[0]

    def _labels(self, texts: list[str]) -> NDArray[np.object_]:
        # The type is read after the texts. It changes only once, from undecided, so it fits them.
        return from_text(texts, self._store.label_type())

    def _running(self, queries: Floats) -> running:
        return running(self.n_threads, uses_blas=len(queries) > 1)


def gallery_from_core(core: _core.Gallery, n_threads: int | None = None) -> Gallery:
    """The gallery that takes `core` over."""
    gallery = Gallery.__new__(Gallery)
    gallery._attach(core, n_threads)  # noqa: SLF001  A second constructor.
    return gallery
