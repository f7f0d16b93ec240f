"""Chooses, fits and calibrates a model by validation on held-out people.

`candidates` is the table of what is tried, and each candidate is a chain of `steps`. A fit then has
four stages, a module each: `cross_validation`, `selection`, `refit` and `calibration`.
"""

from .verifier import Verifier

__all__ = ["Verifier"]
