"""Telling a database's URL from a path, and naming it without its password."""

import re

# A Path keeps only one of the two slashes.
_URL = re.compile(r"[a-z][a-z0-9+.-]+://|postgres(ql)?:/", re.IGNORECASE)


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def without_secrets(url: str) -> str:
    """The server, the database and the gallery, even of a URL whose password is badly escaped."""
    scheme, _, rest = url.partition(":")
    place = re.split(r"[?&]\w*password=", rest)[0].rpartition("@")[2].partition("?")[0]
    gallery = re.search(r"[?&](gallery=\w+)(&|$)", rest)
    slashes = "//" if "@" in rest and not place.startswith("//") else ""
    return f"{scheme}:{slashes}{place}{'?' + gallery[1] if gallery else ''}"
