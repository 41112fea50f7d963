"""Each column's picture on the map."""

import numpy as np

from ..grid import Grid
from ..types import Floats, Units
from .columns import Column
from .disclosure import SHOWN
from .tallies import Tally

_SMOOTHING = 0.8


def plane(column: Column, tally: Tally, pools: Units) -> Floats | Units:
    """For each cell, a standardized value or a category: the model's if it has one, else that of its pool."""
    if column.unit_values is not None:
        return tally.standardize(column.unit_values) if column.numeric else column.unit_values
    known = tally.present > 0
    if not column.numeric:
        modes = np.where(known, tally.sums.argmax(axis=1), -1) if tally.modes is None else tally.modes
        return np.append(modes, -1)[pools]
    if tally.withheld is not None:
        known &= tally.withheld == SHOWN
    return np.append(np.where(known, tally.sums[:, 0] / np.maximum(tally.present, 1), np.nan), np.nan)[pools]


def borders(grid: Grid, planes: list[Floats]) -> Floats:
    """A U-matrix of smoothed planes, for a page that must not tell the distances between the units."""
    values = np.column_stack(planes)
    sums, weights = np.hsplit(grid.blur(np.hstack([np.nan_to_num(values), ~np.isnan(values)]), _SMOOTHING), 2)
    smooth = sums / np.maximum(weights, 1e-9)
    steps = np.column_stack([np.linalg.norm(smooth - smooth[side], axis=1) for side in grid.neighbors.T])
    return (steps * (grid.neighbors >= 0)).sum(axis=1) / np.maximum((grid.neighbors >= 0).sum(axis=1), 1)


def pattern(column: Column, values: Floats | Units) -> Floats:
    """A plane as numbers to correlate; for categories, where the most widespread one leads."""
    if column.numeric:
        return np.nan_to_num(np.asarray(values, np.float64))
    return (values == np.bincount(values[values >= 0].astype(np.intp), minlength=1).argmax()).astype(float)
