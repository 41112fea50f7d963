"""Rows together with their winners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...engine.kernels.exact import Ruler
from ...engine.search import Search
from ...engine.source import Block, Source
from ...engine.statistics import UnitSums

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Rows:
    """Rows that all have a winner on the map of `search`."""

    search: Search
    source: Source
    winners: Indices

    def __len__(self) -> int:
        return len(self.winners)

    def take(self, chosen: Indices) -> "Rows":
        """The rows at these places, which are in rising order."""
        if len(chosen) == len(self):
            return self
        return Rows(self.search, self.source.take(chosen).ready_for_many_passes(), self.winners[chosen])

    def sample(self, n_rows: int) -> Indices:
        """The places of at most `n_rows` rows, the same ones every time."""
        if n_rows >= len(self):
            return np.arange(len(self))
        return np.sort(np.random.default_rng(0).choice(len(self), n_rows, replace=False))

    def completed(self, block: Block) -> Floats:
        """A block of these rows as the map sees them, each missing cell taken from the row's winner."""
        values = self.search.space.normalize(block.rows).astype(np.float64)
        rows, features = np.nonzero(np.isnan(values))
        values[rows, features] = self.search.codebook[self.winners[block.start + rows], features]
        return values

    def all_completed(self) -> Floats:
        return self.completed(self.source.block(0, len(self)))

    def as_points(self, values: Floats) -> Floats:
        """Scaled, and moved to where the codebook is near the origin and of a size near 1."""
        ruler = self._ruler[0]
        return np.clip((values - ruler.origin) * ruler.scale, -1e15, 1e15)

    @property
    def zoom(self) -> float:
        """What `as_points` multiplies the map's distances by."""
        return self._ruler[1]

    def sums(self, labels: Indices, n_labels: int) -> UnitSums:
        """The rows as they were given, summed by label."""

        def add(block: Block) -> UnitSums:
            own = labels[block.start : block.start + len(block.rows)]
            return UnitSums.of(block, own, n_labels, self._ruler[0].origin, gaps=True)

        return self.source.total(add)

    @cached_property
    def _ruler(self) -> tuple[Ruler, float]:
        return self.search.space.ruler_around(self.search.codebook)
