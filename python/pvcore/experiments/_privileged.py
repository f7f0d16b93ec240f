"""Privileged features for ERMML+, their controls, and tuning inside the training identities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from .. import AttributeDetectors
from ..data import LabelledData, SampleData
from ._learners import Fitted, Learner, fit, on_held_out
from ._types import Floats

Source = Callable[[LabelledData], Floats]


def attributes(train: LabelledData) -> Floats:
    """Pedestrians' attributes are per person, so detectors are needed; faces' are per image."""
    assert train.privileged is not None
    if isinstance(train, SampleData):
        return AttributeDetectors().fit_transform(train.samples, train.privileged, train.y)
    known = np.nan_to_num(train.privileged - np.nanmean(train.privileged, axis=0))
    return _scaled_like(known, train.samples)


def shuffled(train: LabelledData) -> Floats:
    return attributes(exchanged(train))


def exchanged(train: LabelledData) -> LabelledData:
    """Each person (on LFW, each image) has received another's privileged features."""
    assert train.privileged is not None
    owners = train.y if isinstance(train, SampleData) else np.arange(len(train.samples))
    _, first_rows, places = np.unique(owners, return_index=True, return_inverse=True)
    donors = np.random.default_rng(0).permutation(first_rows)[places]
    return replace(train, privileged=train.privileged[donors])


def noise(train: LabelledData) -> Floats:
    assert train.privileged is not None
    return _scaled_like(np.random.default_rng(0).normal(size=train.privileged.shape), train.samples)


def _scaled_like(values: Floats, table: Floats) -> Floats:
    return np.asarray(values * np.sqrt(table.var(axis=0).sum() / values.var(axis=0).sum()))


def supplied(train: LabelledData, source: Source | None) -> LabelledData:
    return replace(train, privileged=None if source is None else source(train))


def informed(estimator: Any, source: Source) -> Learner:
    return lambda train: Fitted(fit(estimator, supplied(train, source), informed=True))


def tuned(
    estimator: Any, candidates: Sequence[Mapping[str, Any]], source: Source | None = None
) -> Learner:
    """The settings that do best on held-out training identities, refitted on all of them.

    Detectors are fitted anew inside each fold, so the held-out people's attributes stay unseen.
    The setting `scale` multiplies the training features. A metric ranks alike without it.
    """

    by_name = {str(settings): settings for settings in candidates}

    def learn(train: LabelledData) -> Fitted:
        folds: dict[int, LabelledData] = {}  # A fold's candidates share its detectors.

        def fit_with(data: LabelledData, scale: float = 1, **settings: Any) -> Any:
            if (key := hash(data.samples.tobytes())) not in folds:
                folds[key] = supplied(data, source)
            scaled = folds[key].with_samples(scale * data.samples)
            return fit(clone(estimator).set_params(**settings), scaled, informed=True)

        model = on_held_out({name: partial(fit_with, **by_name[name]) for name in by_name}, train)
        (best,) = model.results_["members"]
        return Fitted(model, model.threshold_, settings=by_name[best])

    return learn
