"""Verification, retrieval and identification metrics. A higher score always means more alike."""

from typing import TYPE_CHECKING, Any

from ._audit import Audit, ErrorRates, audit
from ._retrieval import RetrievalResult, identification_rate, retrieval, retrieval_from_model
from ._verification import (
    VerificationResult,
    verification,
    verification_between,
    verification_from_model,
)

if TYPE_CHECKING:
    from ._scorer import scorer

__all__ = [
    "Audit",
    "ErrorRates",
    "RetrievalResult",
    "VerificationResult",
    "audit",
    "identification_rate",
    "retrieval",
    "retrieval_from_model",
    "scorer",
    "verification",
    "verification_between",
    "verification_from_model",
]


def __getattr__(name: str) -> Any:
    if name == "scorer":  # It alone needs scikit-learn.
        from ._scorer import scorer

        return scorer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
