"""Person verification and retrieval: LADF, ERMML and ERMML+ on a C++ core."""

from importlib import import_module as _import_module
from typing import Any as _Any

from . import data, metrics, model_selection
from ._adaptation import CameraScaler, adapt
from ._base.runtime import show_config
from ._data.pairs import Pairs
from ._gallery import Gallery, cluster, load, make_template, template_scores
from ._learners import (
    ERMML,
    KISSME,
    LADF,
    PLDA,
    XQDA,
    AttributeDetectors,
    CohortNorm,
    Cosine,
    DescriptorFusion,
    Distilled,
    ERMMLPlus,
    Euclidean,
    Whitener,
    pair_gram,
)
from ._model.calibration import Calibration
from ._model.compose import as_model, fuse
from ._model.model import Model
from ._verifier import Verifier

__all__ = [
    "ERMML",
    "KISSME",
    "LADF",
    "PLDA",
    "XQDA",
    "AttributeDetectors",
    "Calibration",
    "CameraScaler",
    "CohortNorm",
    "Cosine",
    "DescriptorFusion",
    "Distilled",
    "ERMMLPlus",
    "Euclidean",
    "Gallery",
    "Model",
    "Pairs",
    "Verifier",
    "Whitener",
    "adapt",
    "as_model",
    "cluster",
    "data",
    "fuse",
    "load",
    "make_template",
    "metrics",
    "model_selection",
    "pair_gram",
    "show_config",
    "template_scores",
]


def __getattr__(name: str) -> _Any:
    """Modules that few runs need, or that need an extra, are imported on first use."""
    if name in ("experiments", "files", "images", "plot", "reference"):
        return _import_module(f".{name}", __name__)
    if name == "__version__":
        return _import_module("importlib.metadata").version(__name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
