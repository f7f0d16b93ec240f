"""The path under which released pickles of `AttributeDetectors` look for its fitted parts."""

from ._learners.attributes import Detectors as _Detectors

__all__ = ["_Detectors"]
