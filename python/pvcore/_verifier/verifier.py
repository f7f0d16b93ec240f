"""One call from features to a calibrated decision."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, field
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from .. import _core
from .._base.imports import imported
from .._base.parameters import flag, integer, number, own_seed, with_parameters
from .._base.runtime import MEMORY_MB, default_threads, running
from .._base.warn import muted, warn
from .._data.intake import per_sample, with_privileged
from .._data.labelled import LabelledData
from .._data.training import training_data
from .._learners.ermml_plus import is_constant_within_people
from .._learners.whitener import Whitener
from .._model.calibration import target, threshold_at_far
from .._model.input_checks import warn_of_training_problems
from .._model.model import Model
from .pins import pin_learners, pin_whitener
from .summary import summarise

Learner = Model | Callable[[LabelledData], Any]

_TOO_FEW_PEOPLE = "There are too few people to hold any out (four with a same pair are needed), so "
_KEPT_COSINE = "nothing was compared, and the raw cosine is kept"
_LEFT_UNCALIBRATED = (
    "the model is not calibrated, and its threshold promises no FAR: call calibrate on other people"
)


@with_parameters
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
        The most threads to use; by default, and with -1, every core.
    random_state : int, RandomState or None
        Seeds the folds.
    learner : str, estimator or function; or a list or dict of the last two
        "auto"; one kind, whose settings are still chosen ("cosine", "euclidean", "kissme", "xqda",
        "plda", "ladf", "ermml" or "ermml+"); or learners to use as they are set. A function takes
        `pvcore.data.LabelledData` and returns a fitted model. A dict's keys name the learners.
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
    results_: dict[str, Any] = field(init=False)
    _needs_labels = False

    far: float | None = None
    n_jobs: int | None = None
    random_state: Any = 0
    _: KW_ONLY
    learner: str | Learner | Sequence[Learner] | Mapping[str, Learner] = "auto"
    whitener: str | Whitener | None = "auto"
    blocks: Sequence[slice] | Mapping[str, slice] | None = None
    fuse: bool = True
    n_splits: int | None = None
    p_target: float = 0.5
    confidence: float | None = None
    memory_mb: float = MEMORY_MB
    verbose: bool | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        cameras: ArrayLike | None = None,
        privileged: ArrayLike | None = None,
    ) -> "Verifier":
        """Fit on samples and their identities, on pairs and their labels, or on samples alone.

        Parameters
        ----------
        X, y
            Either form of labelled data. Rows that are zero, or far from all the others, are named
            in a warning and left out. Without `y`, near neighbours stand in for same pairs, and
            `far` is 0.01 by default.
        cameras : array, optional
            The camera of each sample. Only pairs across cameras then count.
        privileged : array or Pairs, optional
            Features that exist only in training: in the form of X, or per person as `Distilled`
            takes them. Distillation is tried, and `summary` says what it gained.

        Returns
        -------
        self
        """
        options = _core.VerifierOptions()
        options.target = target(self.far, self.p_target, self.confidence)
        options.fuse, options.seed = flag(self.fuse, "fuse"), own_seed(self.random_state)
        options.n_splits = None if self.n_splits is None else integer(self.n_splits, "n_splits", 2)
        verbose = None if self.verbose is None else flag(self.verbose, "verbose")
        memory_mb = number(self.memory_mb, "memory_mb")
        data = training_data(
            X,
            y,
            cameras,
            labelled=y is not None,
            sample_mb=memory_mb,
            drop_wild=True,
            verbose=bool(verbose),
        )
        data = _screened(data, y, privileged)
        pin_whitener(options, self.whitener, self.blocks, data.samples.shape[1])
        resources: dict[str, Any] = {"n_threads": self._n_threads(), "memory_mb": memory_mb}
        own = pin_learners(options, self.learner, resources, privileged is not None)
        with (
            muted() as notices,
            ExitStack() as callbacks,
            closing(imported("pvcore._verifier.progress").Progress(verbose)) as progress,
            running(**resources) as execution,
        ):
            options.own_learners = [callbacks.enter_context(one) for one in own]
            rest = options, data.privileged, progress, execution
            if y is None:
                model, results = _core.fit_unlabelled_verifier(data.samples, data.cameras, *rest)
            else:
                model, results = _core.fit_verifier(data.dataset(), *rest)
        for notice in dict.fromkeys(notices):  # Several learners may say the same.
            warn(*notice)
        if y is not None and not results["n_folds"]:
            warn(_TOO_FEW_PEOPLE + (_KEPT_COSINE if model.calibration else _LEFT_UNCALIBRATED))
        if model.calibration and model.calibration.far is not None:
            try:
                threshold_at_far(model.calibration, model.calibration.far)
            except ValueError as refusal:  # The scores of a long fit are worth keeping.
                warn(f"The model gives scores, but refuses to decide: {refusal}")
        self._adopt(model, data, results_=results)
        return self

    def _n_threads(self) -> int:
        from joblib import effective_n_jobs

        cores = default_threads()
        return cores if self.n_jobs is None else min(cores, effective_n_jobs(self.n_jobs))

    def summary(self) -> str:
        """The threshold and the error rates to expect at it; then what was tried and chosen."""
        threshold = self.threshold_  # Unfitted, it says so.
        return summarise(self.results_, threshold, self.calibration_)


def _screened(data: LabelledData, y: Any, privileged: Any) -> LabelledData:
    if y is None and (privileged is not None or data.listed is not None):
        raise ValueError("Listed pairs and privileged features need labels, but y is None")
    if privileged is not None:
        if data.population:
            raise ValueError("privileged needs X in memory: pass a part of the Dask array")
        data = with_privileged(data, per_sample(privileged, y, data))
    if y is not None:
        data = data.distinct()
    warn_of_training_problems(data, columns=False)  # Some candidates standardise them.
    if privileged is not None and is_constant_within_people(data):
        warn(
            "The privileged features are constant within each identity. Distillation takes them "
            "as they are, but ERMML+ cannot: it gets the outputs of AttributeDetectors instead"
        )
    return data
