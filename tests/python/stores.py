"""Places to keep a gallery in. PVCORE_POSTGRES names the database, as `.ci/postgres` prints it."""

import os
import uuid
from contextlib import contextmanager

import pytest


def connect(url):
    return pytest.importorskip("psycopg").connect(url.partition("?")[0], autocommit=True)


@contextmanager
def new_database_gallery():
    """The URL of a gallery that does not exist yet, and is dropped afterwards."""
    server = os.environ.get("PVCORE_POSTGRES")
    if not server:
        pytest.skip("no PostgreSQL server: start one with .ci/postgres, and set PVCORE_POSTGRES")
    name = f"test_{uuid.uuid4().hex[:16]}"
    with connect(server) as connection:
        try:
            yield f"{server}?gallery={name}"
        finally:
            for table in "state", "samples", "people", "vectors":
                connection.execute(f"DROP TABLE IF EXISTS {name}_{table}")


@contextmanager
def new_place(kind, folder):
    if kind == "postgres":
        with new_database_gallery() as url:
            yield url
    else:
        yield str(folder / "people.pvc") if kind == "file" else None
