"""A gallery in PostgreSQL as a store.

Each call is one transaction. It reads the samples of the people concerned into a small gallery in
memory, an excerpt, and the core does the work on that. An excerpt has the thresholds of the whole,
so a candidate that the index misses can only turn somebody away.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import _core
from .._base.arrays import Floats, Ints
from .._base.runtime import running
from .address import Address
from .connections import Connections
from .rows import UNVOUCHED, VOUCHED, Rows
from .tables import (
    LAYOUT,
    TO_CHANGE,
    TO_CREATE,
    TO_READ,
    State,
    Tables,
    new_token,
    statement,
)
from .vector_index import SPARE, VectorIndex

Result = TypeVar("Result")


class _Settings(NamedTuple):
    token: int
    gallery: _core.Gallery  # Without samples.
    n_features: int
    vectors: VectorIndex

    @staticmethod
    def of(token: int, gallery: _core.Gallery) -> "_Settings":
        return _Settings(token, gallery, gallery.model().n_features, VectorIndex(gallery))


class _Moment(NamedTuple):
    """The gallery as a transaction finds it."""

    tables: Tables
    state: State
    settings: _Settings

    def rows(self, labels: Iterable[str] | None) -> Rows:
        """The samples of these people, or of all."""
        if labels is None:
            return self.tables.everybody(self.settings.n_features)
        return self.tables.people(labels, self.settings.n_features)

    def excerpt(self, rows: Rows, panel: _core.Gallery | None = None) -> _core.Gallery:
        """With the whole gallery's `panel`, it has the whole gallery's thresholds."""
        state = self.state
        whole = None if panel is None else (state.n_samples, state.n_people, state.n_pooled)
        return rows.as_gallery(self.settings.gallery, state.next_id, whole, panel)

    def excerpt_of_samples(self, ids: Iterable[int]) -> _core.Gallery:
        return self.excerpt(self.tables.samples(ids, self.settings.n_features))

    def is_cheaper_whole(self, queries: Floats, k: int) -> bool:
        return len(queries) * (k + SPARE) >= self.state.n_samples


class PostgresStore:
    """It has the methods of the core's gallery, whose further arguments it hands on."""

    def __init__(self, address: Address) -> None:
        self.name, self._address = address.name, address
        self._connections = Connections(address)
        # Each is checked against the database before it is used, and is replaced but never changed.
        self._settings: _Settings | None = None
        self._whole: tuple[int, _core.Gallery] | None = None
        self._panel: tuple[int, int, frozenset[tuple[str, int]], _core.Gallery] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return PostgresStore, (self._address,)

    def create_unless_there(self, gallery: _core.Gallery) -> bool:
        name = self._address.gallery
        with self._connections.transaction(statement(name, TO_CREATE)) as cursor:
            tables = Tables(cursor, name)
            if tables.exist():
                return False
            nobody = Rows.of(gallery)[:0]
            state = tables.create(_settings_file(gallery, nobody))
            settings = _Settings.of(state.settings_token, gallery)
            settings.vectors.create(tables, state.generation)
            _store(_Moment(tables, state, settings), nobody, gallery, has_new_settings=False)
        return True

    def close(self) -> None:
        self._connections.close()
        self._whole = self._panel = None

    # What is known without the samples

    def settings(self) -> _core.Gallery:
        with self._transaction() as now:
            return now.settings.gallery

    def model(self) -> _core.Model:
        return self.settings().model()

    def pooling(self) -> _core.Pooling:
        return self.settings().pooling()

    def label_type(self) -> _core.LabelType:
        return self.settings().label_type()

    def calibration(self) -> Any:
        return self.settings().calibration()

    def is_calibrated(self) -> bool:
        return self.settings().is_calibrated()

    # Who is enrolled

    def size(self) -> int:
        with self._transaction() as now:
            return now.state.n_samples

    def ids(self) -> Ints:
        with self._transaction() as now:
            return np.array(now.tables.column("SELECT id FROM {samples} ORDER BY id"), np.int64)

    def people(self) -> list[str]:
        with self._transaction() as now:
            return now.tables.column("SELECT label FROM {people} ORDER BY first_id")

    def contains(self, label: bytes) -> bool:
        with self._transaction() as now:
            query = "SELECT label FROM {people} WHERE label = %s"
            return bool(now.tables.run(query, label.decode()))

    def labels_of(self, ids: Ints) -> list[str]:
        with self._transaction() as now:
            return now.excerpt_of_samples(set(ids.tolist())).labels_of(ids)

    def samples_of(self, label: str) -> Any:
        with self._transaction() as now:
            return now.excerpt(now.rows([label])).samples_of(label)

    def whole(self) -> _core.Gallery:
        with self._transaction() as now:
            return self._whole_at(now)

    def with_model(self, *arguments: Any) -> Any:
        return self.whole().with_model(*arguments)

    # Scores and decisions

    def search(
        self, queries: Floats, k: int, cameras: list[str] | None, rerank: bool, *rest: Any
    ) -> Any:
        with self._transaction() as now:
            ids = None
            if not rerank and not now.is_cheaper_whole(queries, k):
                ids = now.settings.vectors.best_samples(now.tables, now.state, queries, k, cameras)
            if ids is not None and cameras is not None:  # The core checks their names.
                ids.update(now.tables.one_of_each_camera(cameras))
            gallery = now.excerpt_of_samples(ids) if ids else self._whole_at(now)
        return gallery.search(queries, k, cameras, rerank, *rest)

    def best_people(self, queries: Floats, k: int, *rest: Any) -> Any:
        with self._transaction() as now:
            labels = _candidates(now, queries, k, UNVOUCHED)
            gallery = now.excerpt(now.rows(labels)) if labels else self._whole_at(now)
        return gallery.best_people(queries, k, *rest)

    def identify(self, queries: Floats, *rest: Any) -> Any:
        with self._transaction() as now:
            labels = _candidates(now, queries, 1, VOUCHED)
            gallery = self._whole_at(now) if labels is None else self._deciding(now, labels)
        return gallery.identify(queries, *rest)

    def claim_scores(self, queries: Floats, claims: list[str], *rest: Any) -> Any:
        with self._transaction() as now:
            gallery = now.excerpt(now.rows(claims))
        return gallery.claim_scores(queries, claims, *rest)

    def verify(self, queries: Floats, claims: list[str], *rest: Any) -> Any:
        return self._deciding_on(claims).verify(queries, claims, *rest)

    def claim_thresholds(self, claims: list[str], *rest: Any) -> Any:
        return self._deciding_on(claims).claim_thresholds(claims, *rest)

    def threshold(self) -> float:
        return self._deciding_on([]).threshold()

    def open_set_threshold(self, fpir: float | None) -> Any:
        return self._deciding_on([]).open_set_threshold(fpir)

    # Changes

    def add(self, samples: Floats, labels: list[str], *rest: Any) -> Any:
        def concerned(now: _Moment) -> Iterable[str]:
            if labels:
                return labels + now.settings.vectors.owners_of_repeats(now.tables, samples)
            # Each will be labelled with its id.
            return map(str, range(now.state.next_id, now.state.next_id + len(samples)))

        return self._change(concerned, lambda gallery: gallery.add(samples, labels, *rest))

    def remove_ids(self, ids: Ints) -> None:
        self._change(lambda now: now.tables.owners(ids.tolist()), lambda g: g.remove_ids(ids))

    def remove_labels(self, labels: list[str]) -> None:
        self._change(lambda _: labels, lambda gallery: gallery.remove_labels(labels))

    def rename(self, old: str, new: str, *rest: Any) -> None:
        with self._transaction(TO_CHANGE) as now:
            gallery = now.excerpt(before := now.rows([old, new]))
            gallery.rename(old, new, *rest)
            _store(now, before, gallery, has_new_settings=True)  # A calibration notes a merger.

    def calibrate(self, *arguments: Any) -> Any:
        with self._transaction(TO_CHANGE) as now:
            gallery = now.excerpt(before := now.rows(None))
            result = gallery.calibrate(*arguments)
            _store(now, before, gallery, has_new_settings=True)
        return result

    def replace(self, rebuilt: Callable[[_core.Gallery], _core.Gallery]) -> None:
        with self._transaction(TO_CHANGE) as now:
            gallery = rebuilt(now.excerpt(before := now.rows(None)))
            _store(now, before, gallery, has_new_settings=True, has_new_model=True)

    def _change(
        self,
        concerned: Callable[[_Moment], Iterable[str]],
        apply: Callable[[_core.Gallery], Result],
    ) -> Result:
        with self._transaction(TO_CHANGE) as now:
            gallery = now.excerpt(before := now.rows(concerned(now)))
            result = apply(gallery)
            _store(now, before, gallery, gallery.label_type() != now.settings.gallery.label_type())
        return result

    @contextmanager
    def _transaction(self, opening: str = TO_READ) -> Iterator[_Moment]:
        gallery = self._address.gallery
        with self._connections.transaction(statement(gallery, opening)) as cursor:
            row, tables = cursor.fetchone(), Tables(cursor, gallery)
            if row is None or row[0] != LAYOUT:
                raise ValueError(f"{self.name}: is damaged, or from a later version of pvcore")
            state, settings, whole = State(*row), self._settings, self._whole
            if settings is None or settings.token != state.settings_token:
                with running():
                    empty = _core.from_bytes(tables.settings())
                assert isinstance(empty, _core.Gallery)
                settings = self._settings = _Settings.of(state.settings_token, empty)
            if whole is not None and whole[0] != state.token:
                self._whole = None
            yield _Moment(tables, state, settings)

    def _whole_at(self, now: _Moment) -> _core.Gallery:
        whole = self._whole
        if whole is None or whole[0] != now.state.token:
            whole = self._whole = now.state.token, now.excerpt(now.rows(None))
        return whole[1]

    def _deciding_on(self, labels: Iterable[str]) -> _core.Gallery:
        with self._transaction() as now:
            return self._deciding(now, labels)

    def _deciding(self, now: _Moment, labels: Iterable[str]) -> _core.Gallery:
        """An excerpt with these people, and with the thresholds of the whole gallery."""
        state, panel = now.state, self._panel
        if panel is None or panel[0] != state.token:
            members = now.tables.panel() if state.n_pooled else frozenset()
            is_same = panel is not None and panel[1:3] == (state.settings_token, members)
            kept = panel[3] if panel and is_same else now.excerpt(now.rows(dict(members)))
            panel = self._panel = state.token, state.settings_token, members, kept
        if len(panel[2]) < _core.PANEL_LEAST_PEOPLE:  # Then each of them bounds the threshold.
            labels = [*labels, *dict(panel[2])]
        return now.excerpt(now.rows(labels), panel[3])


def _candidates(now: _Moment, queries: Floats, k: int, least: int) -> set[str] | None:
    """None if the whole gallery is to be searched."""
    if now.is_cheaper_whole(queries, k):
        return None
    return now.settings.vectors.best_people(now.tables, now.state, queries, k, least)


def _store(
    now: _Moment,
    before: Rows,
    gallery: _core.Gallery,
    has_new_settings: bool,
    has_new_model: bool = False,
) -> None:
    """Write what a change made of the excerpt of `before`."""
    tables, state, after = now.tables, now.state, Rows.of(gallery)
    gone, new = before.without(after), after.without(before)
    changed = {*gone.labels, *new.labels}
    were, are = before.of_people(changed), after.of_people(changed)
    if len(were):
        tables.delete(gone.ids.tolist(), list(changed))
    tables.insert_samples(new)
    tables.insert_people(are)
    if has_new_model:
        generation = VectorIndex(gallery).change(tables, state, before, after, before, after, True)
    else:
        generation = now.settings.vectors.change(tables, state, gone, new, were, are, False)

    old_sizes, sizes = ([len(own) for own in rows.by_person().values()] for rows in (were, are))
    state = state._replace(
        token=new_token(),
        settings_token=new_token() if has_new_settings else state.settings_token,
        generation=generation,
        next_id=_core.next_id(gallery),
        n_samples=state.n_samples + len(are) - len(were),
        n_people=state.n_people + len(sizes) - len(old_sizes),
        n_pooled=state.n_pooled + sum(n > 1 for n in sizes) - sum(n > 1 for n in old_sizes),
    )
    tables.set_state(state, _settings_file(gallery, after) if has_new_settings else None)


def _settings_file(gallery: _core.Gallery, rows: Rows) -> bytes:
    return rows[:0].as_gallery(gallery, _core.next_id(gallery)).to_bytes()
