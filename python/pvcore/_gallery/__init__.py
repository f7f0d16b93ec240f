"""Enrolled people, and the loading of files, which may hold them."""

from .gallery import Gallery
from .grouping import cluster
from .loading import load
from .templates import make_template, template_scores

__all__ = ["Gallery", "cluster", "load", "make_template", "template_scores"]
