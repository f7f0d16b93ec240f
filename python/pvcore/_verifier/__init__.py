"""Chooses, fits and calibrates a model by validation on held-out people."""

from .verifier import Verifier

__all__ = ["Verifier"]
