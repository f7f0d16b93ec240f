"""The rows that a fit uses: none that is wild, and no more than time and memory allow."""

import numpy as np

from .._base.warn import warn
from .._data.labelled import LabelledData, PairData
from .._learners.ermml_plus import is_constant_within_people
from .._model.input_checks import warn_of_training_problems, wild_rows
from .fitting import Workers
from .folds import can_train_on, some_rows
from .stage import Resources

# The choice is made on at most this many samples, and on as many pairs as five folds can hold out.
# That is thirty samples for each of 512 features, beyond which candidates keep their order.
_CHOICE_SAMPLES = 16_000
_CHOICE_PAIRS = 2_500_000
_BYTES_PER_VALUE = 40  # A refit holds the samples as float32 in up to eight spaces, and two copies.


def for_the_refit(data: LabelledData, resources: Resources) -> LabelledData:
    warn_of_training_problems(data, columns=False)  # Some candidates standardise them.
    if data.privileged is not None and is_constant_within_people(data):
        warn(
            "The privileged features are constant within each identity. Distillation takes them "
            "as they are, but ERMML+ cannot: it gets the outputs of AttributeDetectors instead"
        )
    rows, is_wild = np.arange(len(data)), np.zeros(len(data.samples), bool)
    is_wild[wild_rows(data.samples)] = True
    if is_wild.any():
        tame = ~is_wild[data.index].any(axis=1) if isinstance(data, PairData) else ~is_wild
        rows = rows[tame] if can_train_on(data, rows[tame]) else rows
    if not isinstance(data, PairData):
        room = int(resources.memory_mb * 2**20 / (_BYTES_PER_VALUE * data.samples.shape[1]))
        rng = np.random.default_rng(resources.seed)
        rows = some_rows(data, rows, max(room, _CHOICE_SAMPLES), rng)
    return data if len(rows) == len(data) else data.take(rows)


def for_the_choice(everybody: Workers) -> LabelledData:
    """The same object, unless the data are too many."""
    data, rng = everybody.data, np.random.default_rng(everybody.resources.seed)
    most = _CHOICE_PAIRS if isinstance(data, PairData) else _CHOICE_SAMPLES
    if isinstance(data, PairData) and len(data.samples) > _CHOICE_SAMPLES:
        most = _CHOICE_SAMPLES // 2
    rows = some_rows(data, np.arange(len(data)), most, rng)
    return data if len(rows) == len(data) else data.take(rows)
