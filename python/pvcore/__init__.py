"""Person verification and retrieval from feature vectors, on a C++ core."""

import typing as _typing

from ._base.imports import imported as _imported

# Each name is imported from its module on first use, so that a program waits only for what it uses.
# The private packages import nothing themselves, so two threads cannot wait for each other in one.
_MODULE_OF = {
    "CameraScaler": "_adaptation.camera_scaler",
    "adapt": "_adaptation.domain",
    "show_config": "_base.runtime",
    "Pairs": "_data.pairs",
    "Gallery": "_gallery.gallery",
    "cluster": "_gallery.grouping",
    "load": "_gallery.loading",
    "make_template": "_gallery.templates",
    "template_scores": "_gallery.templates",
    "AttributeDetectors": "_learners.attributes",
    "CohortNorm": "_learners.cohort_norm",
    "Cosine": "_learners.cosine",
    "DescriptorFusion": "_learners.descriptor_fusion",
    "Distilled": "_learners.distilled",
    "ERMML": "_learners.ermml",
    "ERMMLPlus": "_learners.ermml_plus",
    "Euclidean": "_learners.euclidean",
    "pair_gram": "_learners.gram",
    "KISSME": "_learners.kissme",
    "LADF": "_learners.ladf",
    "PLDA": "_learners.plda",
    "Whitener": "_learners.whitener",
    "XQDA": "_learners.xqda",
    "Calibration": "_model.calibration",
    "as_model": "_model.compose",
    "fuse": "_model.compose",
    "Model": "_model.model",
    "StoredGallery": "_stores.gallery",
    "open_gallery": "_stores.gallery",
    "Verifier": "_verifier.verifier",
}
_SUBMODULES = ("data", "metrics", "model_selection")
# `import *` leaves these out: few programs need them, and some need an extra.
_OTHER_SUBMODULES = ("dask", "experiments", "files", "images", "plot", "reference")

__all__ = sorted([*_MODULE_OF, *_SUBMODULES])


def __getattr__(name: str) -> _typing.Any:
    if name in _MODULE_OF:
        globals()[name] = getattr(_imported(f"{__name__}.{_MODULE_OF[name]}"), name)
        return globals()[name]
    if name in _SUBMODULES + _OTHER_SUBMODULES:
        return _imported(f"{__name__}.{name}")
    if name == "__version__":
        return _imported("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if _typing.TYPE_CHECKING:  # The same names, for type checkers and editors.
    from . import data as data
    from . import metrics as metrics
    from . import model_selection as model_selection
    from ._adaptation.camera_scaler import CameraScaler as CameraScaler
    from ._adaptation.domain import adapt as adapt
    from ._base.runtime import show_config as show_config
    from ._data.pairs import Pairs as Pairs
    from ._gallery.gallery import Gallery as Gallery
    from ._gallery.grouping import cluster as cluster
    from ._gallery.loading import load as load
    from ._gallery.templates import make_template as make_template
    from ._gallery.templates import template_scores as template_scores
    from ._learners.attributes import AttributeDetectors as AttributeDetectors
    from ._learners.cohort_norm import CohortNorm as CohortNorm
    from ._learners.cosine import Cosine as Cosine
    from ._learners.descriptor_fusion import DescriptorFusion as DescriptorFusion
    from ._learners.distilled import Distilled as Distilled
    from ._learners.ermml import ERMML as ERMML
    from ._learners.ermml_plus import ERMMLPlus as ERMMLPlus
    from ._learners.euclidean import Euclidean as Euclidean
    from ._learners.gram import pair_gram as pair_gram
    from ._learners.kissme import KISSME as KISSME
    from ._learners.ladf import LADF as LADF
    from ._learners.plda import PLDA as PLDA
    from ._learners.whitener import Whitener as Whitener
    from ._learners.xqda import XQDA as XQDA
    from ._model.calibration import Calibration as Calibration
    from ._model.compose import as_model as as_model
    from ._model.compose import fuse as fuse
    from ._model.model import Model as Model
    from ._stores.gallery import StoredGallery as StoredGallery
    from ._stores.gallery import open_gallery as open_gallery
    from ._verifier.verifier import Verifier as Verifier
