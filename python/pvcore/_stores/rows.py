"""Enrolled samples as a database holds them, to and from the core's gallery."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._base.arrays import Doubles, Floats, Ints
from .._base.runtime import running

# What may rest on a sample, as in the core: nothing, a score, or a decision too.
BLANK, UNVOUCHED, VOUCHED = range(3)


@dataclass(frozen=True)
class Rows:
    """In the order of their ids."""

    ids: Ints
    labels: NDArray[np.object_]
    cameras: NDArray[np.object_]
    weights: Doubles
    standings: Ints
    samples: Floats

    @staticmethod
    def of(gallery: _core.Gallery) -> "Rows":
        ids, labels, cameras, weights, standings, samples = _core.stored_samples(gallery)
        labels_, cameras_ = np.array(labels, object), np.array(cameras, object)
        return Rows(ids, labels_, cameras_, weights, standings, samples)

    def as_gallery(
        self,
        settings: _core.Gallery,
        next_id: int,
        whole: tuple[int, int, int] | None = None,
        panel: _core.Gallery | None = None,
    ) -> _core.Gallery:
        records = (
            self.ids,
            self.labels.tolist(),
            self.cameras.tolist(),
            self.weights,
            self.standings,
        )
        with running() as execution:
            return _core.excerpt(settings, next_id, records, self.samples, whole, panel, execution)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: Any) -> "Rows":
        return Rows(*(getattr(self, column.name)[which] for column in fields(self)))

    def without(self, others: "Rows") -> "Rows":
        """Those that `others` lack, or have with another label or standing."""
        known = set(others.keys())
        return self[np.array([key not in known for key in self.keys()], bool)]

    def keys(self) -> Iterator[tuple[int, str, int]]:
        return zip(self.ids.tolist(), self.labels, self.standings.tolist(), strict=True)

    def by_person(self) -> dict[str, list[int]]:
        """The places of each person's rows."""
        people: dict[str, list[int]] = {}
        for place, label in enumerate(self.labels):
            people.setdefault(label, []).append(place)
        return people

    def of_people(self, labels: set[str]) -> "Rows":
        return self[np.array([label in labels for label in self.labels], bool)]
