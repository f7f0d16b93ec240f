"""A gallery's tables, as one transaction sees them. The vectors are vector_index.py's."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from psycopg import sql

from .. import _core
from .._base.arrays import Floats
from .connections import Cursor
from .rows import VOUCHED, Rows

LAYOUT = 1
_LEAST_PGVECTOR = (0, 8)  # The first whose index goes on past rows that a filter leaves out.
_CREATION_LOCK = 0x7076636F7265  # "pvcore", among the database's advisory locks.

# `state` has one row. Its `settings` are the file of an empty gallery: the model, the pooling, the
# calibration and the type of the labels. A token is a random number that changes with what it
# stands for, so that no restored backup can pass for what a process remembers.
_SCHEMA = """
CREATE TABLE {state} (
    layout integer PRIMARY KEY, token bigint NOT NULL, settings_token bigint NOT NULL,
    generation integer NOT NULL, next_id bigint NOT NULL, n_samples bigint NOT NULL,
    n_people bigint NOT NULL, n_pooled bigint NOT NULL, settings bytea NOT NULL);
CREATE TABLE {samples} (
    id bigint PRIMARY KEY, label text COLLATE "C" NOT NULL, camera text COLLATE "C" NOT NULL,
    weight float8 NOT NULL, standing smallint NOT NULL, features bytea NOT NULL);
CREATE INDEX ON {samples} (label);
CREATE INDEX ON {samples} (camera) WHERE camera <> '';
CREATE TABLE {people} (
    label text COLLATE "C" PRIMARY KEY, first_id bigint NOT NULL, n_samples bigint NOT NULL,
    standing smallint NOT NULL, lot float8 NOT NULL, token bigint NOT NULL);
CREATE INDEX ON {people} (lot) WHERE standing = {vouched};
CREATE INDEX ON {people} (lot) WHERE standing = {vouched} AND n_samples > 1;
CREATE TABLE {vectors} (
    id bigint, is_person boolean, label text COLLATE "C" NOT NULL,
    camera text COLLATE "C" NOT NULL, standing smallint NOT NULL, generation integer NOT NULL,
    fingerprint float8, embedding vector, PRIMARY KEY (id, is_person));
CREATE INDEX ON {vectors} (fingerprint);
CREATE INDEX ON {vectors} (id) WHERE embedding IS NULL;
"""
# Every query here has an index, which the planner must take even before it has statistics.
_STATE = """
SET LOCAL enable_seqscan = off; SET LOCAL jit = off;
SELECT layout, token, settings_token, generation, next_id, n_samples, n_people, n_pooled
FROM {state}"""
# A reader sees one moment throughout. Writers take turns, and each sees the last one's work.
TO_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" + _STATE
# The server must soon notice a writer whose machine has gone, since all others wait for it.
_WATCHED = "SET LOCAL tcp_keepalives_idle = 10; SET LOCAL tcp_keepalives_interval = 5;"
TO_CHANGE = "BEGIN ISOLATION LEVEL READ COMMITTED;" + _WATCHED + _STATE + " FOR UPDATE"
TO_CREATE = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_CREATION_LOCK})"


class State(NamedTuple):
    layout: int
    token: int
    settings_token: int
    generation: int  # Of the vector index.
    next_id: int
    n_samples: int
    n_people: int
    n_pooled: int  # The people with several samples.


def new_token() -> int:
    return secrets.randbits(63)


def statement(gallery: str, text: str, **parts: sql.Composable) -> sql.Composed:
    """With the names of that gallery's tables filled in."""
    tables = ("state", "samples", "people", "vectors")
    names = {table: sql.Identifier(f"{gallery}_{table}") for table in tables}
    return sql.SQL(text).format(**names, vouched=VOUCHED, **parts)


class Tables:
    def __init__(self, cursor: Cursor, gallery: str) -> None:
        self._cursor, self.gallery = cursor, gallery

    def run(self, text: str, *values: Any, **parts: sql.Composable) -> list[Any]:
        query = statement(self.gallery, text, **parts)
        self._cursor.execute(query, values or None, binary=bool(values))
        return self._cursor.fetchall() if self._cursor.description else []

    def column(self, text: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.run(text, *values)]

    def insert(self, table: str, types: str, rows: Iterable[Sequence[Any]]) -> None:
        text = f"COPY {{{table}}} FROM STDIN (FORMAT BINARY)"
        with self._cursor.copy(statement(self.gallery, text)) as copy:
            copy.set_types(types.split())
            for row in rows:
                copy.write_row(row)

    def exist(self) -> bool:
        name = f"{self.gallery}_state"
        found = "SELECT FROM pg_class WHERE relname = %s AND pg_table_is_visible(oid)"
        return bool(self.column(f"SELECT EXISTS ({found})", name)[0])

    def create(self, settings: bytes) -> State:
        self.run("CREATE EXTENSION IF NOT EXISTS vector")
        [version] = self.column("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
        if tuple(map(int, version.split(".")[:2])) < _LEAST_PGVECTOR:
            raise OSError(f"the database has pgvector {version}, and a gallery needs 0.8 or later")
        self.run(_SCHEMA)
        state = State(LAYOUT, new_token(), new_token(), 0, 0, 0, 0, 0)
        self.run(f"INSERT INTO {{state}} VALUES ({'%s, ' * len(state)}%b)", *state, settings)
        return state

    def settings(self) -> bytes:
        return bytes(self.column("SELECT settings FROM {state} WHERE layout = %s", LAYOUT)[0])

    def set_state(self, state: State, settings: bytes | None) -> None:
        names = ", ".join(State._fields[1:])
        places = ", ".join(["%s"] * (len(state) - 1))
        self.run(f"UPDATE {{state}} SET ({names}) = ({places})", *state[1:])
        if settings is not None:
            self.run("UPDATE {state} SET settings = %b", settings)

    def everybody(self, n_features: int) -> Rows:
        return self._rows(n_features, "%s", True)

    def people(self, labels: Iterable[str], n_features: int) -> Rows:
        """All the samples of those who are enrolled."""
        return self._rows(n_features, "label = ANY(%s)", list(set(labels)))

    def samples(self, ids: Iterable[int], n_features: int) -> Rows:
        return self._rows(n_features, "id = ANY(%s::bigint[])", list(ids))

    def owners(self, ids: Iterable[int]) -> list[str]:
        return self.column("SELECT label FROM {samples} WHERE id = ANY(%s::bigint[])", list(ids))

    def one_of_each_camera(self, asked: Iterable[str]) -> list[int]:
        """Of those cameras or, if one is unknown and so may be misspelt, of all."""
        first = "SELECT id FROM {samples} WHERE camera = asked AND camera <> '' LIMIT 1"
        names = list(set(asked))
        ids = self.column(f"SELECT ({first}) FROM unnest(%s::text[]) AS asked", names)
        if ids and None not in ids:
            return ids
        return self.column("SELECT DISTINCT ON (camera) id FROM {samples} WHERE camera <> ''")

    def panel(self) -> frozenset[tuple[str, int]]:
        """The people on whom the core measures what pooling does to scores, with their tokens."""
        some = "SELECT label, token FROM {people} WHERE standing = {vouched}"
        both = f"({some} ORDER BY lot DESC LIMIT %s) UNION ALL "
        both += f"({some} AND n_samples > 1 ORDER BY lot DESC LIMIT %s)"
        return frozenset(self.run(both, _core.PANEL_PEOPLE, _core.PANEL_POOLED_PEOPLE))

    def delete(self, ids: list[int], people: list[str]) -> None:
        self.run("DELETE FROM {samples} WHERE id = ANY(%s::bigint[])", ids)
        self.run("DELETE FROM {people} WHERE label = ANY(%s)", people)

    def insert_samples(self, rows: Rows) -> None:
        columns = rows.ids, rows.labels, rows.cameras, rows.weights, rows.standings
        values = zip(*(c.tolist() for c in columns), map(_packed, rows.samples), strict=True)
        self.insert("samples", "int8 text text float8 int2 bytea", values)

    def insert_people(self, rows: Rows) -> None:
        """`rows` has all their samples."""
        people, token = rows.by_person(), new_token()
        ids, standings = rows.ids.tolist(), rows.standings.tolist()
        values = (
            (
                label,
                first := ids[own[0]],
                len(own),
                max(standings[at] for at in own),
                _core.lot(first),
                token,
            )
            for label, own in people.items()
        )
        self.insert("people", "text int8 int8 int2 float8 int8", values)

    def _rows(self, n_features: int, condition: str, value: Any) -> Rows:
        columns = "id, label, camera, weight, standing, features"
        found = self.run(f"SELECT {columns} FROM {{samples}} WHERE {condition}", value)
        found.sort()
        ids, labels, cameras, weights, standings, packed = (
            zip(*found, strict=True) if found else [()] * 6
        )
        samples = np.empty((len(found), n_features))
        for sample, values in zip(samples, packed, strict=True):
            sample[:] = np.frombuffer(values, f"<f{len(values) // n_features}")
        return Rows(
            np.array(ids, np.int64),
            np.array(labels, object),
            np.array(cameras, object),
            np.array(weights, np.float64),
            np.array(standings, np.int64),
            samples,
        )


def _packed(sample: Floats) -> bytes:
    """In single precision where that loses nothing."""
    with np.errstate(over="ignore"):
        single = sample.astype("<f4")
    return (single if (single == sample).all() else sample.astype("<f8")).tobytes()
