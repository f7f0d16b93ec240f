"""The papers' experiments, and those on network embeddings, as `pvcore reproduce` runs them."""

from ._catalogue import EXPERIMENTS
from ._run import reproduce

__all__ = ["EXPERIMENTS", "reproduce"]
