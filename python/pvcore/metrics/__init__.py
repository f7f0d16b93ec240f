"""Verification, retrieval and identification metrics. A higher score always means more alike."""

from ._audit import Audit, ErrorRates, audit
from ._retrieval import RetrievalResult, identification_rate, retrieval, retrieval_from_model
from ._scorer import scorer
from ._verification import (
    VerificationResult,
    verification,
    verification_between,
    verification_from_model,
)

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
