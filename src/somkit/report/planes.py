"""Each column's picture on the map, and an order that puts like pictures side by side."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..grid import Grid
from .columns import Column
from .tallies import Tally

Floats = NDArray[np.float64]
Units = NDArray[np.intp]

_SMOOTHING = 0.8
_MOST_TO_ORDER_EXACTLY = 300
_MOST_CELLS_TO_COMPARE = 2500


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


def correlations(first: Floats, second: Floats, weights: Units) -> Floats:
    """The weighted correlation of each row of `first` with each of `second`; 0 for a constant one."""

    def unit_length(rows: Floats) -> Floats:
        centred = (rows - np.average(rows, axis=1, weights=weights)[:, None]) * np.sqrt(weights)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return centred / np.where(lengths > 1e-9, lengths, np.inf)

    return unit_length(first) @ unit_length(second).T


def similarity_ranks(patterns: Floats, hits: Units) -> Units:
    """Each plane's place in an order in which those that vary together, or oppositely, are neighbours."""
    if len(patterns) < 3:
        return np.arange(len(patterns))
    cells = np.flatnonzero(hits)
    cells = cells[:: len(cells) // _MOST_CELLS_TO_COMPARE + 1]
    unlike = 1 - np.abs(correlations(patterns[:, cells], patterns[:, cells], hits[cells]))
    distances = squareform(unlike.clip(0), checks=False)
    tree = hierarchy.linkage(distances, "average", optimal_ordering=len(patterns) <= _MOST_TO_ORDER_EXACTLY)
    return np.argsort(hierarchy.leaves_list(tree))
