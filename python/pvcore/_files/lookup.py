"""From what a pair list calls a sample to its row."""

import re
from collections.abc import Iterable

_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")


class NameLookup:
    """Finds a sample by its name, which may be given without its folders or its extension."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[str, list[int]] = {}
        self._shortened: dict[str, list[int]] = {}
        for row, name in enumerate(names):
            name = name.replace("\\", "/")
            self._exact.setdefault(name, []).append(row)
            parts = name.split("/")
            tails = {"/".join(parts[start:]) for start in range(len(parts))}
            for tail in tails | {_EXTENSION.sub("", tail) for tail in tails}:
                self._shortened.setdefault(tail, []).append(row)

    def rows(self, name: str) -> list[int]:
        """Every row that the name could mean."""
        name = name.replace("\\", "/")
        return (
            self._exact.get(name)
            or self._shortened.get(name)
            or self._exact.get(_EXTENSION.sub("", name), [])
        )
