"""One call from features to a calibrated decision."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike

from .._base.parameters import choice, flag, integer, named_blocks, number, seed
from .._base.runtime import MEMORY_MB, default_threads
from .._base.warn import warn
from .._data.intake import check_data, per_sample, with_privileged
from .._data.labelled import LabelledData
from .._data.repeats import without_repeats
from .._learners import LEARNERS, Whitener
from .._learners.scored_pairs import least_error
from .._model.calibration import decision_from_trials, set_decision, target
from .._model.model import Model
from . import calibration, screening, sources
from .candidates import (
    Candidate,
    raw_cosine,
    takes_privileged,
    with_learner,
    with_whitener,
)
from .cross_validation import cross_validate
from .fitting import Workers
from .folds import make_folds, usual_splits
from .refit import refit
from .results import comparison, expectation
from .selection import Selection, select
from .stage import Resources
from .steps import WIDEST_EMBEDDING
from .summary import summarise
from .table import Shape, Table

_MAX_MEMBERS = 2  # A third gained 0.2 points at most on held-out people, and widens a gallery.

_TOO_FEW_PEOPLE = "There are too few people to hold any out (four with a same pair are needed), so "
_KEPT_COSINE = "nothing was compared, and the raw cosine is kept"
_LEFT_UNCALIBRATED = (
    "the model is not calibrated, and its threshold promises no FAR: call calibrate on other people"
)


class Verifier(Model):
    """Chooses whitening, learners and their settings on held-out people, then fits and calibrates.

    The raw cosine is kept unless something clearly beats it. The threshold and the probabilities
    come from out-of-fold scores, so they hold for people not seen in training. A unit of score is
    about one standard deviation of the scores of different pairs, unless the raw cosine is kept.

    Parameters
    ----------
    far : float, optional
        The share of different pairs to accept. The choice of model aims at it too. By default the
        threshold makes the least error.
    n_jobs : int, optional
        Trial fits at a time, through joblib, and the most cores to use; by default every core.
        They run in threads, unless `joblib.parallel_config` names another back end.
    random_state : int, RandomState or None
        Seeds the folds.
    learner : str or estimator
        "auto"; one kind, whose settings are still chosen ("cosine", "euclidean", "kissme", "xqda",
        "plda", "ladf", "ermml" or "ermml+"); or a learner to use as it is set.
    whitener : "auto", Whitener or None
        None leaves the features as they are.
    blocks : list or dict of slices, optional
        Groups of columns, such as several descriptors. Each gets candidates of its own.
    fuse : bool
        Whether the choice may be a weighted sum of several candidates.
    n_splits : int, optional
        The number of folds; by default five, or three beyond 8,192 samples.
    p_target : float
        The expected share of same pairs, for the probabilities and the least error.
    confidence : float, optional
        The probability that `far` holds, such as 0.95. By default it holds on average.
    memory_mb : float
        The working memory for `fit`, in MiB. If it cannot hold all the samples, each person gives
        only as many as it can.
    verbose : bool, optional
        Whether to show progress; by default on a terminal.

    Attributes
    ----------
    results_ : dict
        What `summary` shows. `results_["members"]` maps each chosen candidate to its weight.

    Examples
    --------
    >>> import numpy as np
    >>> import pvcore
    >>> rng, y = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    >>> X = rng.normal(size=(60, 8))[y] + rng.normal(size=(240, 8)) * np.linspace(0.1, 2, 8)
    >>> pvcore.Verifier(far=0.01).fit(X, y).calibration_.far
    0.01
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True, "privileged": True}
    _fitted: ClassVar[tuple[str, ...]] = ("results_",)
    results_: dict[str, Any]

    def __init__(
        self,
        far: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        *,
        learner: str | Model = "auto",
        whitener: str | Whitener | None = "auto",
        blocks: Sequence[slice] | Mapping[str, slice] | None = None,
        fuse: bool = True,
        n_splits: int | None = None,
        p_target: float = 0.5,
        confidence: float | None = None,
        memory_mb: float = MEMORY_MB,
        verbose: bool | None = None,
    ) -> None:
        self.far = far
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.learner = learner
        self.whitener = whitener
        self.blocks = blocks
        self.fuse = fuse
        self.n_splits = n_splits
        self.p_target = p_target
        self.confidence = confidence
        self.memory_mb = memory_mb
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        cameras: ArrayLike | None = None,
        privileged: ArrayLike | None = None,
    ) -> "Verifier":
        """Fit on samples and their identities, or on pairs and their labels.

        Parameters
        ----------
        X, y
            Either form of labelled data. Rows that are zero, or far from all the others, are named
            in a warning and left out.
        cameras : array, optional
            The camera of each sample. Only pairs across cameras then count.
        privileged : array or Pairs, optional
            Features that exist only in training: in the form of X, or per person as `Distilled`
            takes them. ERMML+ and distillation are tried, and `summary` says what they gained.

        Returns
        -------
        self
        """
        wanted = target(self.far, self.p_target, self.confidence)
        blocks = named_blocks(self.blocks)
        max_members = _MAX_MEMBERS * len(blocks) + (privileged is not None)
        max_members = max_members if flag(self.fuse, "fuse") else 1
        data = check_data(X, y, cameras)
        if privileged is not None:
            data = with_privileged(data, per_sample(privileged, y, data))
        data, _ = without_repeats(data)
        n_splits = usual_splits(data) if self.n_splits is None else self.n_splits
        n_splits = integer(n_splits, "n_splits", 2)
        everybody = self._workers(data)
        sample = replace(everybody, data=screening.for_the_choice(everybody))
        candidates, baseline = self._candidates(sample, blocks)

        folds = make_folds(sample.data, n_splits, sample.resources.seed)
        results: dict[str, Any] = {"n_folds": len(folds)}
        if folds:
            validation = cross_validate(candidates, baseline, folds, self.far, max_members, sample)
            selection = select(validation.finished, candidates, baseline, max_members)
            results |= comparison(validation, selection, baseline, self.far, sample)
            factors = validation.finished.factors(selection.weights)
        else:
            selection = Selection({candidates[0]: 1.0}, "too few people to compare")
            factors = selection.weights

        is_baseline = list(factors) == [baseline]
        model = refit(selection.weights if is_baseline else factors, everybody)
        if is_baseline or not folds:
            trials = calibration.among_everybody(model, everybody)
        elif sample.data is everybody.data:
            trials = calibration.out_of_fold(factors, folds, validation.by_fold, everybody)
        else:
            trials = calibration.out_of_new_folds(factors, n_splits, everybody)
        scores, pairs = trials.scores, trials.pairs
        if not folds:
            warn(_TOO_FEW_PEOPLE + (_KEPT_COSINE if is_baseline else _LEFT_UNCALIBRATED))
        if folds or is_baseline:
            self_score = 1.0 if is_baseline else None
            decision = decision_from_trials(scores, pairs.same, pairs.people, wanted, self_score)
            set_decision(model, decision)
        else:  # A learner's own pairs are far apart, and would promise a rate that does not hold.
            model.threshold = least_error(scores, pairs.same)

        members = {candidate.name: weight for candidate, weight in selection.weights.items()}
        results |= {"members": members, "reason": selection.reason}
        results["expected"] = expectation(model.threshold, trials)
        self._adopt(model, everybody.data, results_=results)
        return self

    def _workers(self, data: LabelledData) -> Workers:
        cores = default_threads()
        if self.n_jobs is not None:
            cores = min(cores, effective_n_jobs(self.n_jobs))
        resources = Resources(cores, number(self.memory_mb, "memory_mb"), seed(self.random_state))
        verbose = None if self.verbose is None else flag(self.verbose, "verbose")
        return Workers(screening.for_the_refit(data, resources), resources, self.n_jobs, verbose)

    def _candidates(
        self, workers: Workers, blocks: dict[str, slice]
    ) -> tuple[list[Candidate], Candidate]:
        """What the user's pins allow; and the baseline, which is first if nothing is pinned."""
        learner: Any = self.learner
        if not isinstance(learner, Model):
            learner = choice(learner, "learner", {"auto": None} | LEARNERS)
        whitener: Any = self.whitener
        if not (whitener is None or isinstance(whitener, Whitener) or whitener == "auto"):
            raise ValueError(f"whitener must be 'auto', None or a Whitener, not {whitener!r}")
        data, resources = workers.data, workers.resources
        if data.privileged is None and learner is not None and takes_privileged(learner):
            raise ValueError("This learner needs privileged features: pass privileged=")

        samples, n_people = data.samples, len(np.unique(data.people))
        has_privileged, is_pinned = data.privileged is not None, learner is not None
        shape = Shape(len(samples), n_people, data.dataset().n_same, has_privileged, is_pinned)
        baseline = raw_cosine(sources.as_they_are(samples, "", slice(None)))
        candidates: list[Candidate] = []
        for name, columns in blocks.items():
            source = sources.as_they_are(samples, name, columns) if name else baseline.source
            if whitener != "auto":
                candidates += with_whitener(list(Table(source, shape)), whitener)
                continue
            table = Table(sources.narrowed(source, samples, resources), shape)
            if source is baseline.source and source.width <= WIDEST_EMBEDDING and not is_pinned:
                candidates += table.normalised(baseline)
            candidates += table
            if scaled := sources.standardised(source, samples, resources):
                candidates.append(Table(scaled, shape).mildly_whitened())
        if is_pinned:
            return with_learner(candidates, learner), baseline
        return [baseline, *candidates] if whitener == "auto" else candidates, baseline

    def summary(self) -> str:
        """The threshold and the error rates to expect at it; then what was tried and chosen."""
        threshold = self.threshold_  # Unfitted, it says so.
        return summarise(self.results_, threshold, self.calibration_)
