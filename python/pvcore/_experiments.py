"""The path that the command line imports."""

from .experiments import EXPERIMENTS, reproduce

__all__ = ["EXPERIMENTS", "reproduce"]
