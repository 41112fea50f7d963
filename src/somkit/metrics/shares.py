"""How weighted rows are spread over the units, and how much of that may be chance."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..engine.source import Source
from ..engine.tally import tally
from ..estimators.som import SOM
from ..grid import Grid

Floats = NDArray[np.float64]


def weighted_hits(som: SOM, source: Source) -> Floats:
    """(n_units, 2): the sum of the weights of each unit's rows, and that of their squares."""
    sums = squares = tally(som.search_, source).hits
    if source.weights is not None:
        squares = tally(som.search_, replace(source, weights=source.weights**2)).hits
    return np.column_stack([sums, squares])


@dataclass(frozen=True)
class Shares:
    """For each unit, the sum of its rows' shares of the whole weight, and that of their squares."""

    shares: Floats
    squares: Floats

    @classmethod
    def of(cls, weighted_hits: NDArray[Any]) -> Self:
        sums, squares = weighted_hits.T
        if not (whole := float(sums.sum())):
            raise ValueError("No row has a usable value.")
        return cls(sums / whole, squares / whole**2)

    @classmethod
    def of_counts(cls, hits: NDArray[np.intp]) -> Self:
        return cls.of(np.column_stack([hits.ravel(), hits.ravel()]))

    @property
    def n_rows(self) -> float:
        """The number of equal rows that would leave as much to chance: Kish's effective sample size."""
        return float(1 / self.squares.sum())

    def grain(self, grid: Grid, radius: float) -> Floats:
        """The share that one row stands for around each unit. It is larger where the heavy rows gather."""
        squares, shares = grid.blur(np.column_stack([self.squares, self.shares]), radius).T
        return np.maximum(squares / np.maximum(shares, 1e-12), 1 / self.n_rows)
