"""From a file back to an estimator or a gallery."""

import os
from typing import Any

from . import _core, _notes
from ._estimator import NOTE
from ._model import Model, PairModel


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model or a gallery that Python or C++ saved. No code in the file is run.

    An estimator comes back in its class, with its parameters and fitted attributes. A model from
    C++, or of a class that this version lacks, is a `Model`.
    """
    stored = _core.load(os.fspath(path))
    if isinstance(stored, _core.Model):
        return from_core(stored)
    from ._gallery import Gallery  # It builds on this module.

    return Gallery._from_core(stored)


def from_core(core: _core.Model) -> PairModel:
    """The estimator that `_export` described in the model's notes; it takes `core` over."""
    text = core.notes.get(NOTE, "{}")
    try:
        note = _notes.loads(text)
        known = issubclass(_notes.CLASSES.get(note.get("class"), object), PairModel)
        estimator: PairModel = _notes.construct(note) if known else Model()
        estimator._install(core, note.get("fitted", {}))
    except (
        AttributeError,
        KeyError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise ValueError(f"The model's {NOTE!r} note is damaged: {error!r}") from None
    return estimator
