"""Where a gallery is kept: in a file, or in a database."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from .._urls import is_url, without_secrets


@dataclass(frozen=True, repr=False)
class Database:
    """As text it is without its password."""

    url: str

    def __repr__(self) -> str:
        return without_secrets(self.url)


Place: TypeAlias = Path | Database

HELP = "a file, or a postgresql:// URL"


def place(text: str) -> Place:
    """The type of an argument that may be a gallery."""
    return Database(text) if is_url(text) else Path(text)
