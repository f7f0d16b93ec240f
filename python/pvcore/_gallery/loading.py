"""From a file back to an estimator or a gallery."""

import os
from typing import Any

from .. import _core
from .._base.runtime import running
from .._model.model import from_core
from .gallery import gallery_from_core


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model or a gallery that Python or C++ saved. No code in the file is run.

    An estimator comes back in its class, with its parameters and fitted attributes. A model from
    C++, or of a class that this version lacks, is a `Model`.

    Parameters
    ----------
    path : path

    Returns
    -------
    Model, Whitener or Gallery

    Examples
    --------
    >>> import pvcore
    >>> pvcore.Cosine(centre=False).fit([[1, 0], [0, 1]]).save("model.pvc")
    >>> pvcore.load("model.pvc")
    Cosine(centre=False)
    """
    with running():  # Cohorts, and galleries of earlier formats, are encoded as they load.
        stored = _core.load(os.fspath(path))
    return from_core(stored) if isinstance(stored, _core.Model) else gallery_from_core(stored)
