"""The papers' experiments, as `pvcore reproduce` runs them."""

from .catalogue import EXPERIMENTS
from .run import reproduce

__all__ = ["EXPERIMENTS", "reproduce"]
