"""Each column's picture on the map."""

import numpy as np
from numpy.typing import NDArray

from ..grid import Grid
from .columns import Column
from .tallies import Tally

Floats = NDArray[np.float64]
Units = NDArray[np.intp]

_SMOOTHING = 0.8


def cell_means(tally: Tally, pools: Units) -> Floats:
    """The mean of each cell's pool, or each category's share of it; NaN where there are no values."""
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.where(tally.present[:, None] > 0, tally.sums / tally.present[:, None], np.nan)
    return np.vstack([means, np.full(means.shape[1], np.nan)])[pools]


def plane(column: Column, tally: Tally, pools: Units, smooth_on: Grid | None) -> Floats | Units:
    """For each cell, a standardized value or a category: the model's if it has one, else that of the rows."""
    if column.unit_values is not None:
        return tally.standardize(column.unit_values) if column.numeric else column.unit_values
    means = cell_means(tally, pools)
    known = ~np.isnan(means[:, 0])
    if not column.numeric:
        return np.where(known, means.argmax(axis=1), -1)
    if smooth_on is None:
        return means[:, 0]
    sums, weights = smooth_on.blur(np.column_stack([np.nan_to_num(means), known]), _SMOOTHING).T
    return np.where(weights > 1e-3, sums / np.maximum(weights, 1e-3), np.nan)


def pattern(column: Column, values: Floats | Units) -> Floats:
    """A plane as numbers to correlate; for categories, where the most widespread one leads."""
    if column.numeric:
        return np.nan_to_num(np.asarray(values, np.float64))
    return (values == np.bincount(values[values >= 0].astype(np.intp), minlength=1).argmax()).astype(float)
