"""Which gallery of which database a URL means. Its password goes to the server alone."""

import re
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from .._urls import without_secrets

_DEFAULT_GALLERY = "pvcore"
# It starts the names of tables and indexes, which PostgreSQL cuts at 63 bytes.
_GALLERY_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_SECRETS = (
    "password",
    "sslpassword",
    "oauth_client_secret",
    "scram_client_key",
    "scram_server_key",
)


@dataclass(frozen=True)
class Address:
    name: str  # For messages.
    gallery: str
    parameters: dict[str, Any] = field(repr=False)

    @staticmethod
    def taken_from(urls: list[str]) -> "Address":
        """Takes the one URL out of the list, so that no frame of a traceback holds it."""
        name = without_secrets(urls[0])
        parsed = _parse(name, urls.pop())
        if isinstance(parsed, str):
            raise ValueError(f"{name}: {parsed}")
        return parsed

    def __reduce__(self) -> tuple[Any, ...]:
        public = {key: value for key, value in self.parameters.items() if key not in _SECRETS}
        return Address, (self.name, self.gallery, public)


def _parse(name: str, url: str) -> Address | str:
    """The address, or what is wrong with it."""
    if not url.startswith(("postgresql://", "postgres://")):
        return "a gallery's URL must be a string that starts with postgresql://"
    place, _, query = url.rpartition("?") if re.search(r"[?&]gallery=", url) else (url, "", "")
    options, gallery = [], _DEFAULT_GALLERY
    for option in filter(None, query.split("&")):
        if option.startswith("gallery="):
            gallery = option.removeprefix("gallery=")
        else:
            options.append(option)
    if not _GALLERY_NAME.fullmatch(gallery):
        return "a gallery's name is a small letter and up to 31 more, digits or underscores"

    # libpq's own message would quote the URL. And it reads a password with a bare @ or / as a
    # part of the host or the database, which later messages name.
    malformed = (
        "the URL is malformed, or has an option that PostgreSQL lacks; in a password, "
        "write @ as %40, / as %2F, ? as %3F, & as %26 and % as %25"
    )
    try:
        parameters = conninfo_to_dict(f"{place}?{'&'.join(options)}" if options else place)
    except (psycopg.Error, UnicodeError):
        return malformed
    host, port, database, user = (
        str(parameters.get(key, "")) for key in ("host", "port", "dbname", "user")
    )
    if "@" in host + database or "?" in user or not re.fullmatch(r"[\d,]*", port):
        return malformed
    return Address(name, gallery, parameters)
