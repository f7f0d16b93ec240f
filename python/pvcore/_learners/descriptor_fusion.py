"""LADF on each descriptor, started from PLDA, with the scores added up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._base.arrays import Doubles, Ints
from .._base.parameters import adjacent_columns, flag, integer, named_blocks, seed
from .._base.runtime import MEMORY_MB
from .._base.warn import muted
from .._data.intake import check_data
from .._data.labelled import LabelledData
from .._data.repeats import without_repeats
from .._model.estimator import core_of
from .._model.model import Model
from .._model.transformer import feature_map_of
from .ladf import LADF
from .plda import PLDA
from .scored_pairs import ScoredPairs, folds_of_people, least_error
from .whitener import Whitener

# PCA costs the cube of the smaller of rows and columns: about a second at this size. Where both are
# larger, a descriptor is cut into bands of adjacent columns, which for a face are bands of it.
_BAND_WIDTH = 1800
_BAND_COMPONENTS = (150, 300)
_WHITENING_RIDGES = (0.03, 0.1, 0.3)  # In mean variances. A step of three changes little.
_PLDA_RIDGES = (2.0, 8.0)
_STEPS = (0, 10, 30)  # Of LADF. At 0 it stays at its prior; many more overfit.
_WEIGHTS = (1.0, 0.0, 0.5, 2.0, 4.0)  # Of a descriptor. Finer ones would fit the noise.
_TRIAL_BANDS = 3  # So many, evenly spread, choose the settings for all.


_Folds = list[tuple[Ints, Ints]]


class _Settings(NamedTuple):
    n_components: int | None
    whitening_ridge: float
    plda_ridge: float
    ladf_steps: int = 0


@dataclass(frozen=True)
class _Band:
    """Some adjacent columns, and the training data in their principal components."""

    descriptor: str
    reduction: _core.FeatureMap
    data: LabelledData


class DescriptorFusion(Model):
    """A recipe for wide classical descriptors, such as those of `pvcore.images`.

    Each descriptor is whitened within people and gets a LADF, which starts from PLDA. The scores
    are added up. The ridges, the components, LADF's steps, each descriptor's weight and the
    threshold are chosen on held-out people. For a network's embeddings, use `Verifier`.

    Parameters
    ----------
    blocks : list or dict of slices, optional
        The columns of each descriptor. With more than 1,800 samples, wider ones are cut into bands.
    correct : bool
        False leaves out LADF, and so gives its prior alone.
    n_splits : int
        The number of folds.
    random_state : int, RandomState or None
        Seeds the folds.
    n_threads : int, optional
        By default every core.
    memory_mb : float
        The working memory for each part's fit, in MiB.

    Attributes
    ----------
    settings_ : dict
        What was chosen.

    Examples
    --------
    >>> import numpy as np
    >>> import pvcore
    >>> rng, y = np.random.default_rng(0), np.repeat(np.arange(40), 3)
    >>> X = rng.normal(size=(40, 30))[y] + 0.5 * rng.normal(size=(120, 30))
    >>> pvcore.DescriptorFusion([slice(0, 20), slice(20, 30)]).fit(X, y).n_terms_
    2
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"cameras": True}
    _fitted: ClassVar[tuple[str, ...]] = ("settings_",)
    settings_: dict[str, Any]

    def __init__(
        self,
        blocks: Sequence[slice] | Mapping[str, slice] | None = None,
        *,
        correct: bool = True,
        n_splits: int = 4,
        random_state: Any = 0,
        n_threads: int | None = None,
        memory_mb: float = MEMORY_MB,
    ) -> None:
        self.blocks = blocks
        self.correct = correct
        self.n_splits = n_splits
        self.random_state = random_state
        self.n_threads = n_threads
        self.memory_mb = memory_mb

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, cameras: ArrayLike | None = None
    ) -> "DescriptorFusion":
        """Choose the settings, and fit every descriptor's model.

        Parameters
        ----------
        X, y
            Samples and their identities, or pairs and their labels.
        cameras : array of shape (n,), optional
            If given, only pairs across cameras count.

        Returns
        -------
        self
        """
        data, _ = without_repeats(check_data(X, y, cameras))
        correct = flag(self.correct, "correct")
        n_splits = integer(self.n_splits, "n_splits", least=2)
        folds = folds_of_people(data, n_splits, seed(self.random_state), "lower n_splits")
        sizes = _BAND_COMPONENTS if len(data.samples) > _BAND_WIDTH else (None,)
        with muted():  # They would speak of parts that the user never sees.
            bands = list(self._bands(data, sizes[-1]))
            few = bands[:: -(-len(bands) // _TRIAL_BANDS)]
            grid = [
                _Settings(*values) for values in product(sizes, _WHITENING_RIDGES, _PLDA_RIDGES)
            ]
            best = self._best(few, folds, grid)
            if correct:
                best = self._best(few, folds, [best._replace(ladf_steps=n) for n in _STEPS])
            weights, threshold = self._weigh(bands, folds, best)
            bands = [band for band in bands if weights[band.descriptor]]
            parts = [self._refit(band, best, data.samples.shape[1]) for band in bands]
        model = _core.fuse(parts, [weights[band.descriptor] for band in bands], 0.0)
        model.threshold = threshold
        self._adopt(model, data, settings_=best._asdict() | {"weights": weights})
        return self

    def _bands(self, data: LabelledData, n_components: int | None) -> Iterator[_Band]:
        for name, block in named_blocks(self.blocks).items():
            whole = adjacent_columns(block, data.samples.shape[1])
            count = 1 if n_components is None else -(-whole.count // _BAND_WIDTH)
            edges = whole.first + np.linspace(0, whole.count, count + 1).astype(int)
            for first, end in pairwise(edges.tolist()):
                table = np.ascontiguousarray(data.samples[:, first:end])
                pca = Whitener(n_components, whiten=None, unit_length=False, **self._resources())
                reduced = data.with_samples(pca.fit_transform(table))
                steps = [_core.Columns(first, end - first), *feature_map_of(pca).steps]
                yield _Band(name, _core.FeatureMap(steps), reduced)

    def _resources(self) -> dict[str, Any]:
        return {"n_threads": self.n_threads, "memory_mb": self.memory_mb}

    def _held_out(self, bands: list[_Band], folds: _Folds, grid: list[_Settings]) -> list[Doubles]:
        """For each fold, the sum of the bands' scores: a row for each of the settings."""
        sums = []
        for train, test in folds:
            total: Any = 0
            for band in bands:
                pairs = ScoredPairs.of(band.data.take(test))
                models = self._models(band.data.take(train), grid)
                total += np.array([pairs.scores(model, self._running()) for model in models])
            sums.append(total)
        return sums

    def _best(self, bands: list[_Band], folds: _Folds, grid: list[_Settings]) -> _Settings:
        scores, judges = self._held_out(bands, folds, grid), _judges(bands[0], folds)
        return grid[np.argmin([_loss(judges, rows) for rows in zip(*scores, strict=True)])]

    def _weigh(
        self, bands: list[_Band], folds: _Folds, settings: _Settings
    ) -> tuple[dict[str, float], float]:
        """The descriptors' weights, changed one at a time; and the threshold of their sum."""
        names, judges = list(dict.fromkeys(b.descriptor for b in bands)), _judges(bands[0], folds)
        own = [
            self._held_out([b for b in bands if b.descriptor == n], folds, [settings])
            for n in names
        ]
        scores = [np.vstack(rows) for rows in zip(*own, strict=True)]
        weights = np.ones(len(names))
        for place in 2 * list(range(len(names))):
            trials = [np.where(np.arange(len(names)) == place, w, weights) for w in _WEIGHTS]
            weights = min(
                (trial for trial in trials if trial.any()),
                key=lambda trial: _loss(judges, [trial @ rows for rows in scores]),
            )
        same = np.concatenate([pairs.same for pairs in judges])
        threshold = least_error(weights @ np.hstack(scores), same)
        return dict(zip(names, weights.tolist(), strict=True)), threshold

    def _refit(self, band: _Band, settings: _Settings, n_features: int) -> _core.Model:
        (model,) = self._models(band.data, [settings])
        with self._running() as execution:
            return model.after(band.reduction, n_features, execution)

    def _models(self, data: LabelledData, grid: list[_Settings]) -> Iterator[_core.Model]:
        """Each has the spread of its prior, so that LADF's bands weigh as PLDA's would."""
        resources, last = self._resources(), None
        for settings in grid:
            if last is None or last[:2] != settings[:2]:
                whitener = Whitener(
                    settings.n_components, ridge=settings.whitening_ridge, **resources
                )
                whitener.fit(data.X, data.y, **data.fit_arguments)
                white = data.with_samples(whitener.transform(data.samples))
            last = settings
            # At unit length the mean variance is 1 / d.
            plda = PLDA(ridge=settings.plda_ridge / white.samples.shape[1], **resources)
            model = core_of(plda.fit(white.X, white.y, **white.fit_arguments))
            if settings.ladf_steps:
                model = self._corrected(plda, white, settings.ladf_steps)
            with self._running() as execution:
                model = model.after(feature_map_of(whitener), data.samples.shape[1], execution)
            yield model

    def _corrected(self, plda: PLDA, data: LabelledData, steps: int) -> _core.Model:
        from sklearn.frozen import FrozenEstimator

        ladf = LADF(prior=FrozenEstimator(plda), loss="log", blocks=True, max_iter=steps)
        ladf.set_params(**self._resources()).fit(data.X, data.y, **data.fit_arguments)
        pairs = ScoredPairs.of(data)
        old, new = (pairs.scores(core_of(m), self._running())[~pairs.same] for m in (plda, ladf))
        factor = old.std() / (new.std() or 1.0)
        return _core.fuse([core_of(ladf)], [factor], old.mean() - factor * new.mean())


def _judges(band: _Band, folds: _Folds) -> list[ScoredPairs]:
    return [ScoredPairs.of(band.data.take(test)) for _, test in folds]


def _loss(judges: list[ScoredPairs], scores: Sequence[Doubles]) -> float:
    return float(np.mean([p.losses(own).mean() for p, own in zip(judges, scores, strict=True)]))
