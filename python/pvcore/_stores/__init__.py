"""Galleries that several processes share, in a file or in PostgreSQL."""

from .gallery import StoredGallery, open_gallery

__all__ = ["StoredGallery", "open_gallery"]
