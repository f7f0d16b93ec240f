"""The `pvcore` command. Each subcommand is a module with `EXAMPLE`, `add_arguments` and `run`."""

from .entry import main

__all__ = ["main"]
