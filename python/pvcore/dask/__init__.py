"""Samples that stay on a Dask cluster (extra `dask`). `fit` takes Dask arrays as they are."""

from ._parquet import Parts, read_parquet
from ._search import search

__all__ = ["Parts", "read_parquet", "search"]
