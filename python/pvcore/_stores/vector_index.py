"""The Euclidean vectors by which the database finds candidates. No decision rests on them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pgvector import Vector
from psycopg import sql

from .. import _core
from .._base.arrays import Doubles, Floats, Ints
from .._base.runtime import running
from .rows import UNVOUCHED, VOUCHED, Rows
from .tables import State, Tables

# pgvector indexes 2,000 columns, or 4,000 in half precision, and stores 16,000. Beyond the second
# limit every search is exact. Beyond the third, every sample is a candidate.
_WIDEST_SINGLE, _WIDEST_HALF, _WIDEST_STORED = 2000, 4000, 16_000
_LARGEST_SINGLE, _LARGEST_HALF = 1e15, 6e4  # Whose squares still add up; that half precision holds.

MOST_EXACT = 5000  # Up to so many samples a scan takes a few milliseconds, as the index does.
SPARE = 16  # Candidates beyond those asked for, since a person's samples lie together.
_DEEPENING = 4
# hnsw.ef_search, at pgvector's limit. Among 200,000 faces, a fifth of it misses 4% of the best.
_BREADTH = 1000
_ROUNDING = 1e-5  # Of a distance in single precision, as a share of it and of the query's length.

# Building an index at once is several times as fast as growing it, if it fits in memory.
_LEAST_BULK = 1000
_GRAPH_BYTES_EACH, _LEAST_BUILD_MB, _MOST_BUILD_MB = 1024, 64, 1024
_BLOCK = 4096  # Vectors that are made at a time.


class _Embedded(NamedTuple):
    vectors: Doubles
    out_of_range: Ints  # The rows whose distances would not give their scores.
    lengths: Doubles
    fingerprints: Doubles
    reaches: Doubles


class VectorIndex:
    """A vector for each sample and, unless the best sample counts, one for each person."""

    def __init__(self, settings: _core.Gallery) -> None:
        with running(1) as execution:
            self._embedding = _core.EuclideanEmbedding(settings.model(), execution)
        self._pooling = settings.pooling()
        self._pools = self._pooling != _core.Pooling.max
        self._width = self._embedding.width + 1  # The last is the spread of a person's samples.
        is_half = _WIDEST_SINGLE < self._width <= _WIDEST_HALF
        self._largest = _LARGEST_HALF if is_half else _LARGEST_SINGLE
        self._kind = "halfvec" if is_half else "vector"
        self._has_graph = self._width <= _WIDEST_HALF

    def create(self, tables: Tables, generation: int, n_samples: int = 0) -> None:
        """Index the vectors of that generation, while readers go on with the last one's index."""
        if not self._has_graph:
            return
        needed = n_samples * (4 * self._width + _GRAPH_BYTES_EACH) >> 20
        megabytes = min(max(needed, _LEAST_BUILD_MB), _MOST_BUILD_MB)
        # Parallel workers would need that much shared memory, which a container seldom has.
        tables.run(
            f"SET LOCAL maintenance_work_mem = '{megabytes}MB';"
            "SET LOCAL max_parallel_maintenance_workers = 0"
        )
        for is_person in (False, True) if self._pools else (False,):
            tables.run(
                f"CREATE INDEX {{name}} ON {{vectors}} USING hnsw "
                f"(({self._cast('embedding')}) {self._kind}_l2_ops) "
                f"WHERE generation = {generation} AND is_person = {is_person}",
                name=_index_name(tables, generation, is_person),
            )

    def change(
        self, tables: Tables, state: State, gone: Rows, new: Rows, were: Rows, are: Rows, anew: bool
    ) -> int:
        """`were` and `are` have all the samples of the people concerned. Returns the generation."""
        delete = "DELETE FROM {vectors} WHERE id = ANY(%s::bigint[]) AND is_person = %s"
        if len(gone):
            tables.run(delete, gone.ids.tolist(), False)
        if len(were) and self._pools:
            tables.run(delete, were.ids.tolist(), True)
        n_kept = state.n_samples - len(gone)
        anew = anew or (len(new) >= max(n_kept, _LEAST_BULK) and _is_owner(tables))
        generation = state.generation + anew
        if anew:
            tables.run("UPDATE {vectors} SET generation = %s", generation)
        rows = [self._of_samples(new, generation), self._of_people(are, generation)]
        types = "int8 bool text text int2 int4 float8 bytea"
        tables.insert("vectors", types, (row for some in rows for row in some))
        if anew:
            self.create(tables, generation, n_kept + len(new))
            tables.run("ANALYZE {vectors}, {samples}, {people}")
            for is_person in False, True:
                old = _index_name(tables, state.generation, is_person)
                tables.run("DROP INDEX IF EXISTS {name}", name=old)
        return generation

    def owners_of_repeats(self, tables: Tables, samples: Floats) -> list[str]:
        """Those who may have one of these samples already."""
        prints, reaches = [], []
        for first in range(0, len(samples), _BLOCK):
            block = self._embed(samples[first : first + _BLOCK], _core.Side.gallery)
            prints += block.fingerprints.tolist()
            reaches += block.reaches.tolist()
        return tables.column(
            "SELECT DISTINCT label FROM unnest(%s::float8[], %s::float8[]) AS near(print, reach), "
            "LATERAL (SELECT label FROM {vectors} "
            "WHERE fingerprint BETWEEN print - reach AND print + reach OFFSET 0) AS found",
            prints,
            reaches,
        )

    def best_samples(
        self, tables: Tables, state: State, queries: Floats, k: int, cameras: list[str] | None
    ) -> set[int] | None:
        """Ids among which are each query's best `k`, or None if there are fewer to be had."""
        found = set(tables.column("SELECT id FROM {vectors} WHERE embedding IS NULL"))
        for row, query in enumerate(self._queries(tables, queries)):
            camera = cameras[row] if cameras else ""
            condition = "is_person = False AND (camera = '' OR camera <> %s)"
            some, n_found = self._nearest(tables, state, query, k, "id", condition, camera)
            if n_found < k:
                return None
            found |= some
        return found

    def best_people(
        self, tables: Tables, state: State, queries: Floats, k: int, least: int
    ) -> set[str] | None:
        """The same for people, whose samples count from the standing `least` up."""
        unplaced = "SELECT label FROM {vectors} WHERE embedding IS NULL AND standing >= %s"
        found = set(tables.column(unplaced, least))
        # Only those of a person's samples count that have their highest standing.
        highest = "SELECT standing FROM {people} WHERE label = {vectors}.label"
        condition = f"is_person = {self._pools} AND standing >= %s "
        condition += f"AND (standing = {VOUCHED} OR standing = ({highest}))"
        for query in self._queries(tables, queries):
            some, n_found = self._nearest(tables, state, query, k, "label", condition, least)
            # A ranking goes on with those who have no score.
            if n_found < k and least == UNVOUCHED:
                return None
            found |= some
        return found

    def _queries(self, tables: Tables, queries: Floats) -> Iterator[tuple[Doubles, float]]:
        """The vector of each, and its length."""
        tables.run(
            f"SET LOCAL hnsw.ef_search = {_BREADTH}; SET LOCAL hnsw.iterative_scan = relaxed_order;"
            "SET LOCAL enable_sort = off"
        )
        embedded = self._embed(queries, _core.Side.query)
        return zip(embedded.vectors, embedded.lengths.tolist(), strict=True)

    def _nearest(
        self,
        tables: Tables,
        state: State,
        query: tuple[Doubles, float],
        k: int,
        key: str,
        condition: str,
        value: Any,
    ) -> tuple[set[Any], int]:
        """The `k` nearest keys, with any that rounding may hide, and how many were seen."""
        if self._width > _WIDEST_STORED:
            return set(), 0
        is_small, depth = state.n_samples <= MOST_EXACT, k + SPARE
        is_exact = is_small or not self._has_graph
        vector, length = np.clip(query[0], -_LARGEST_SINGLE, _LARGEST_SINGLE), query[1]
        select = f"SELECT (embedding <-> %s::vector) + 0, {key} FROM {{vectors}} WHERE {condition} "
        scan = select + "AND embedding IS NOT NULL ORDER BY 1 LIMIT %s"
        walk = select + f"AND generation = {state.generation} "
        walk += f"ORDER BY {self._cast('embedding')} <-> {self._cast('%s')} LIMIT %s"
        text = Vector(vector).to_text()
        for_index = Vector(np.clip(vector, -self._largest, self._largest)).to_text()
        while True:
            if is_exact:
                rows = tables.run(scan, text, value, depth)
            else:
                rows = sorted(
                    row
                    for row in tables.run(walk, text, value, for_index, depth)
                    if row[0] is not None
                )
            nearest: dict[Any, float] = {}
            for distance, found in rows:
                nearest.setdefault(found, distance)
            if len(nearest) >= k:
                last = list(nearest.values())[k - 1]
                bound = last + _ROUNDING * (last + length)
                if not is_small or len(rows) < depth or rows[-1][0] > bound:
                    return {found for found, at in nearest.items() if at <= bound}, len(nearest)
            elif len(rows) < depth:
                if is_exact:
                    return set(nearest), len(nearest)
                is_exact = True  # The index has given up, among rows that are left out or removed.
            depth *= _DEEPENING

    def _cast(self, expression: str) -> str:
        return f"{expression}::{self._kind}({self._width})"

    def _embed(self, samples: Floats, side: _core.Side) -> _Embedded:
        vectors = np.empty((len(samples), self._embedding.width))
        with running(uses_blas=len(samples) > 1) as execution:
            out_of_range = self._embedding.embed(samples, side, vectors, False, execution)
        widened = np.column_stack([vectors, np.zeros(len(samples))])
        return _Embedded(widened, out_of_range, *_core.index_keys(vectors))

    def _stored(self, vector: Doubles, is_in_range: bool) -> bytes | None:
        """A row without a vector is a candidate for every query."""
        fits = self._width <= _WIDEST_STORED and np.abs(vector).max() <= self._largest
        return Vector(vector).to_binary() if fits and is_in_range else None

    def _of_samples(self, rows: Rows, generation: int) -> Iterator[tuple[Any, ...]]:
        for first in range(0, len(rows), _BLOCK):
            block = rows[first : first + _BLOCK]
            vectors, out_of_range, _, prints, _ = self._embed(block.samples, _core.Side.gallery)
            beyond = set(out_of_range.tolist())
            for at, (id_, label, standing) in enumerate(block.keys()):
                vector = self._stored(vectors[at], at not in beyond)
                fingerprint = float(prints[at]) if standing >= UNVOUCHED else None
                camera = block.cameras[at]
                yield id_, False, label, camera, standing, generation, fingerprint, vector

    def _of_people(self, rows: Rows, generation: int) -> Iterator[tuple[Any, ...]]:
        for label, places in rows.by_person().items() if self._pools else ():
            own = rows[places]
            first_id, standing = int(own.ids[0]), int(own.standings.max())
            own = own[own.standings == standing]
            samples = own.samples
            if self._pooling == _core.Pooling.template:
                samples = _core.make_template(samples, own.weights)[None]
            vectors, out_of_range, *_ = self._embed(samples, _core.Side.gallery)
            # The mean of |q - g|^2 is |q - mean|^2 plus the mean of |g - mean|^2.
            mean, radius = _core.dispersion_of(vectors)
            mean[-1] = radius
            vector = self._stored(mean, len(out_of_range) == 0)
            yield first_id, True, label, "", standing, generation, None, vector


def _index_name(tables: Tables, generation: int, is_person: bool) -> sql.Identifier:
    kind = "people" if is_person else "samples"
    return sql.Identifier(f"{tables.gallery}_nearest_{kind}_{generation}")


def _is_owner(tables: Tables) -> bool:
    """Nobody else may make an index."""
    query = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = %s::regclass"
    return bool(tables.column(query, f"{tables.gallery}_vectors")[0])
