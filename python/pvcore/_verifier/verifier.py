"""One call from features to a calibrated decision."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._base.parameters import flag, integer, number, seed
from .._base.runtime import running
from .._base.warn import warn
from .._data.intake import check_data, with_privileged
from .._data.labelled import PairData
from .._learners.whitener import Whitener
from .._model.calibration import set_calibration
from .._model.model import Model
from .candidates import baseline, plan
from .drift import expected_scores
from .evidence import Evidence
from .folds import make_folds
from .search import BASELINE, Search
from .summary import summarise

_MAX_MEMBERS = 4  # Each adds to the cost of scoring.
_REPORTED_FAR = 0.01


class Verifier(Model):
    """Chooses whitening, learners and their settings on held-out people, then fits and calibrates.

    Cosine after centring is kept unless something clearly beats it. The threshold and the
    probabilities come from out-of-fold scores, so they hold for people not seen in training. A unit
    of score is about one standard deviation of the scores of different pairs.

    Parameters
    ----------
    far : float, optional
        The share of different pairs to accept. By default the threshold makes the least error.
    n_jobs : int, optional
        Trial fits at a time, through joblib; by default one for each core. They run in threads,
        unless `joblib.parallel_config` names another back end.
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
    n_splits : int
        The number of folds.
    p_target : float
        The expected share of same pairs, for the probabilities and the least error.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    results_ : dict
        What `summary` shows. `results_["members"]` maps each chosen candidate to its weight.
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
        n_splits: int = 5,
        p_target: float = 0.5,
        verbose: bool = False,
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
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        cameras: ArrayLike | None = None,
        privileged: ArrayLike | None = None,
    ) -> "Verifier":
        """Fit on samples and their identities, or on pairs and their labels."""
        far = None if self.far is None else number(self.far, "far")
        p_target = number(self.p_target, "p_target")
        # Refuses a bad rate before the long work.
        _core.calibrate(_core.Roc([1.0], [0.0]), far, p_target)
        n_splits, blocks = integer(self.n_splits, "n_splits", 2), self._blocks()
        max_members = max(_MAX_MEMBERS, 2 * len(blocks)) if flag(self.fuse, "fuse") else 1
        pinned = self.learner != "auto" or self.whitener != "auto"
        rng = np.random.default_rng(seed(self.random_state))
        data, table = check_data(X, y, cameras), None
        if privileged is not None:
            data = with_privileged(data, privileged)
            table = data.privileged

        people, folds = data.people, make_folds(data, n_splits, rng)
        recipes = plan(data, blocks, self.learner, self.whitener, table is not None)
        search = Search(
            [baseline(data, people), *recipes], table, self.n_jobs, flag(self.verbose, "verbose")
        )
        if folds:
            search.validate(folds)
            reported_far, draws = far or _REPORTED_FAR, int(rng.integers(2**31))
            evidence = Evidence(folds, people, not isinstance(data, PairData), reported_far, draws)
            weights, results = search.decide(evidence, max_members, pinned)
            results["far"] = reported_far
            model = search.refit(weights, data.samples.shape[1])
            scores = evidence.roc(expected_scores(search, weights, data, people, folds, rng))
        else:
            warn(
                "There are too few people to hold any out (four with a same pair are needed), so "
                "nothing was compared, and the threshold comes from the training pairs"
            )
            weights, results = {BASELINE + pinned: 1.0}, {"reason": "too few people to compare"}
            model = search.refit(weights, data.samples.shape[1])
            with running() as execution:
                scores = _core.evaluate(model, data.dataset(), execution)

        set_calibration(model, scores, far, p_target)
        members = {search.names[key]: weight for key, weight in weights.items()}
        self._adopt(model, data, results_=results | {"members": members, "n_folds": len(folds)})
        return self

    def _blocks(self) -> dict[str, slice]:
        """By name; the one block of all columns has none."""
        blocks: Any = self.blocks
        if blocks is None:
            return {"": slice(None)}
        if isinstance(blocks, list | tuple):
            blocks = {f"block {number}": block for number, block in enumerate(blocks)}
        if not isinstance(blocks, Mapping) or not blocks:
            raise ValueError(f"blocks must be a list or dict of column slices, not {self.blocks!r}")
        return {str(name): block for name, block in blocks.items()}

    def summary(self) -> str:
        """What was tried and chosen, beside cosine, with intervals from resampling people."""
        check_is_fitted(self)
        return summarise(self.results_)
