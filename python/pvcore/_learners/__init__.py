"""The learners. Each turns its parameters into the core's options, and adopts the model."""

from .cohort_norm import CohortNorm
from .cosine import Cosine
from .descriptor_fusion import DescriptorFusion
from .distilled import Distilled
from .ermml import ERMML
from .ermml_plus import ERMMLPlus
from .euclidean import Euclidean
from .gram import pair_gram
from .kissme import KISSME
from .ladf import LADF
from .plda import PLDA
from .whitener import Whitener
from .xqda import XQDA

__all__ = [
    "ERMML",
    "KISSME",
    "LADF",
    "PLDA",
    "XQDA",
    "CohortNorm",
    "Cosine",
    "DescriptorFusion",
    "Distilled",
    "ERMMLPlus",
    "Euclidean",
    "Whitener",
    "pair_gram",
]

# The names that Verifier and the command line accept.
LEARNERS = {
    "cosine": Cosine,
    "euclidean": Euclidean,
    "kissme": KISSME,
    "xqda": XQDA,
    "plda": PLDA,
    "ladf": LADF,
    "ermml": ERMML,
    "ermml+": ERMMLPlus,
}
