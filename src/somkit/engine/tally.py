"""A map's errors and hits over any number of rows, in one pass that keeps nothing for each row."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..grid import Grid
from ..types import Floats, Units
from .search import Search
from .source import Block, Source


@dataclass
class Tally:
    """The weight that each unit won, and the weighted sums of the distances and of the folded rows."""

    hits: Floats
    distance: float
    folded: float

    @classmethod
    def of(
        cls,
        found: tuple[Units, Units, Floats],
        weights: Floats | float,
        n_units: int,
        grid: Grid | None = None,
    ) -> Tally:
        """`found` has the rows' winners, second nearest units and distances. `weights` may be one number."""
        winners, seconds, distances = found
        counted = weights * (winners >= 0)
        folded = (counted * ~grid.touching(winners, seconds)).sum() if grid else np.nan
        distance = (counted * np.fmax(distances, 0)).sum()
        return cls(np.bincount(winners.clip(0), counted, n_units).astype(np.float64), distance, folded)

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.hits + other.hits, self.distance + other.distance, self.folded + other.folded)

    @property
    def quantization_error(self) -> float:
        return float(self.distance / self._weight())

    @property
    def topographic_error(self) -> float:
        return float(self.folded / self._weight())

    def _weight(self) -> float:
        if not self.hits.any():
            raise ValueError("No row has a usable value.")
        return self.hits.sum()


def tally(search: Search, source: Source, grid: Grid | None = None) -> Tally:
    """Count the rows by winner. With a `grid`, also those whose two nearest units do not touch."""
    return source.add_up(partial(_count, search, grid), search.row_cost, "Measuring")


def _count(search: Search, grid: Grid | None, block: Block) -> Tally:
    n_units = len(search.codebook)
    units, distances = search.find(search.normalized(block), min(2, n_units) if grid else 1)
    found = units[:, 0], units[:, -1], distances[:, 0]
    return Tally.of(found, block.weights if len(block.weights) else 1.0, n_units, grid)
