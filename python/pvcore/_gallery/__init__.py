"""Enrolled people, and the loading of files, which may hold them."""

from .gallery import Gallery
from .loading import load

__all__ = ["Gallery", "load"]
