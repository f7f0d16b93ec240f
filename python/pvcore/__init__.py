"""Person verification and retrieval from feature vectors, on a C++ core."""

import typing as _typing
from importlib import import_module as _import_module

# Each name is imported from its module on first use, so that a program waits only for what it uses.
_NAMES_BY_MODULE = {
    "_adaptation": ("CameraScaler", "adapt"),
    "_base.runtime": ("show_config",),
    "_data.pairs": ("Pairs",),
    "_gallery": ("Gallery", "cluster", "load", "make_template", "template_scores"),
    "_learners": (
        *("ERMML", "ERMMLPlus", "LADF", "pair_gram"),
        *("Cosine", "Euclidean", "KISSME", "PLDA", "XQDA", "Whitener"),
        *("CohortNorm", "DescriptorFusion", "Distilled"),
    ),
    "_learners.attributes": ("AttributeDetectors",),
    "_model.calibration": ("Calibration",),
    "_model.compose": ("as_model", "fuse"),
    "_model.model": ("Model",),
    "_stores": ("StoredGallery", "open_gallery"),
    "_verifier": ("Verifier",),
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
_SUBMODULES = ("data", "metrics", "model_selection")
# `import *` leaves these out: few programs need them, and some need an extra.
_OTHER_SUBMODULES = ("dask", "experiments", "files", "images", "plot", "reference")

__all__ = sorted([*_MODULE_OF, *_SUBMODULES])


def __getattr__(name: str) -> _typing.Any:
    if name in _MODULE_OF:
        globals()[name] = getattr(_import_module(f".{_MODULE_OF[name]}", __name__), name)
        return globals()[name]
    if name in _SUBMODULES + _OTHER_SUBMODULES:
        return _import_module(f".{name}", __name__)
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if _typing.TYPE_CHECKING:  # The same names, for type checkers and editors.
    from . import data as data
    from . import metrics as metrics
    from . import model_selection as model_selection
    from ._adaptation import CameraScaler as CameraScaler
    from ._adaptation import adapt as adapt
    from ._base.runtime import show_config as show_config
    from ._data.pairs import Pairs as Pairs
    from ._gallery import Gallery as Gallery
    from ._gallery import cluster as cluster
    from ._gallery import load as load
    from ._gallery import make_template as make_template
    from ._gallery import template_scores as template_scores
    from ._learners import ERMML as ERMML
    from ._learners import KISSME as KISSME
    from ._learners import LADF as LADF
    from ._learners import PLDA as PLDA
    from ._learners import XQDA as XQDA
    from ._learners import CohortNorm as CohortNorm
    from ._learners import Cosine as Cosine
    from ._learners import DescriptorFusion as DescriptorFusion
    from ._learners import Distilled as Distilled
    from ._learners import ERMMLPlus as ERMMLPlus
    from ._learners import Euclidean as Euclidean
    from ._learners import Whitener as Whitener
    from ._learners import pair_gram as pair_gram
    from ._learners.attributes import AttributeDetectors as AttributeDetectors
    from ._model.calibration import Calibration as Calibration
    from ._model.compose import as_model as as_model
    from ._model.compose import fuse as fuse
    from ._model.model import Model as Model
    from ._stores import StoredGallery as StoredGallery
    from ._stores import open_gallery as open_gallery
    from ._verifier import Verifier as Verifier
