"""The plain vote: each unit answers for the rows that it has won."""

import numpy as np
from numpy.typing import NDArray

from ..grid import Grid
from .examples import Examples

Floats = NDArray[np.float64]


def unit_votes(examples: Examples, grid: Grid) -> Floats:
    """Each unit's class shares or mean target, (n_units, n_outputs).

    The surroundings on the map add less than one row to the vote. That breaks ties, keeps a unit of few
    rows from being certain, and answers for a unit that has won nothing.
    """
    sums, won = examples.sums[:, :-1], examples.sums[:, -1:]
    around = examples.mean()
    one_row = np.quantile(examples.own_weights, 0.1, method="lower")
    for radius in (max(grid.shape) / 4, 1.0):
        near = grid.blur(examples.sums, radius).clip(0)
        around = (near[:, :-1] + 0.1 * one_row * around) / (near[:, -1:] + 0.1 * one_row)
    return (sums + 0.5 * one_row * around) / (won + 0.5 * one_row)
