"""A map's errors and hits over any number of rows, in one pass that keeps nothing for each row."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..grid import Grid
from .search import Search
from .source import Block, Source


@dataclass
class Tally:
    """The weight that each unit won, and the weighted sums of the distances and of the folded rows."""

    hits: NDArray[np.float64]
    distance: float
    folded: float

    def __iadd__(self, other: "Tally") -> "Tally":
        return Tally(self.hits + other.hits, self.distance + other.distance, self.folded + other.folded)

    @property
    def quantization_error(self) -> float:
        return float(self.distance / self.hits.sum())

    @property
    def topographic_error(self) -> float:
        return float(self.folded / self.hits.sum())


def tally(search: Search, source: Source, grid: Grid | None = None) -> Tally:
    """Count the rows by winner. With a `grid`, also those whose two nearest units do not touch."""
    count = partial(_count, search, grid)
    result = source.add_up(count, search.codebook.size, "Measuring")
    if not result.hits.any():
        raise ValueError("No row has a usable value.")
    return result


def _count(search: Search, grid: Grid | None, block: Block) -> Tally:
    n_units = len(search.codebook)
    units, distances = search.find(search.normalized(block), min(2, n_units) if grid else 1)
    weights = (block.weights if len(block.weights) else 1.0) * (units[:, 0] >= 0)
    folded = (weights * ~grid.touching(units[:, 0], units[:, -1])).sum() if grid else np.nan
    distance = (weights * np.fmax(distances[:, 0], 0)).sum()
    return Tally(np.bincount(units[:, 0].clip(0), weights, n_units).astype(np.float64), distance, folded)
