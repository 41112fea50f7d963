"""The rows that a predictor learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.source import Source

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Examples:
    """Rows that have a target, a winner and some weight.

    `targets` holds numbers where `n_classes` is 0, and otherwise each row's class, counted from 0.
    """

    source: Source
    units: NDArray[np.intp]
    targets: NDArray[np.float64] | NDArray[np.intp]
    weights: Floats
    n_classes: int

    def mean(self) -> Floats:
        """Each class's share of the weight, or the mean target."""
        sums, won = self.totals(self.units.max() + 1)
        return sums.sum(axis=0) / won.sum()

    def totals(self, n_units: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """For each unit the weighted sum of its rows' targets, a column a class, and those rows' weight."""
        won = np.bincount(self.units, self.weights, n_units)[:, None]
        if not self.n_classes:
            return np.bincount(self.units, self.weights * self.targets, n_units)[:, None], won
        cells = self.units * self.n_classes + self.targets.astype(np.intp)
        return np.bincount(cells, self.weights, n_units * self.n_classes).reshape(n_units, -1), won
