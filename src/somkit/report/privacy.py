"""A report without rows: every value in it is an average over several rows.

Leaving out the row table is not enough. The mean of a cell with one row is that row, a unit can equal an
isolated row, and a rare category can be a name. So cells are joined into pools, and the page is built from
the pools' averages alone. Pools do not overlap, so subtracting one average from another bares no row.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns.chunked import derived
from ..grid import Grid
from ..metrics.diagnosis import Finding
from .columns import Column

Units = NDArray[np.intp]

FEWEST_ROWS = 5

# The findings that are known to quote no value and no category.
_DISCREET_FINDINGS = {
    "dominant_column",
    "unfamiliar_rows",
    "twisted",
    "undertrained",
    "too_large",
    "too_small",
}


def pool_cells(grid: Grid, hits: Units, columns: list[Column], has_missing: bool = False) -> Units:
    """Each cell's pool: nearby cells of one cluster that hold enough rows together; -1 where it has none."""
    fewest = FEWEST_ROWS * (2 if has_missing else 1)
    clusters = next((column.unit_values for column in columns if column.role == "cluster"), None)
    clusters = np.zeros(grid.n_units, np.intp) if clusters is None else clusters
    pending = [np.flatnonzero((clusters == cluster) & (hits > 0)) for cluster in np.unique(clusters)]
    pools, n_pools = np.full(grid.n_units, -1), 0
    while pending:
        cells = pending.pop()
        if (hits[cells] >= fewest).all():
            pools[cells] = n_pools + np.arange(len(cells))
            n_pools += len(cells)
        elif halves := _halves(cells, grid.positions[cells], hits, fewest):
            pending += halves
        elif hits[cells].sum() >= FEWEST_ROWS:
            pools[cells] = n_pools
            n_pools += 1
    return pools


def _halves(cells: Units, positions: NDArray[np.float64], hits: Units, fewest: int) -> list[Units]:
    """Cut cells across their longer side into parts of about equal rows, if both get enough."""
    cells = cells[np.argsort(positions[:, np.ptp(positions, axis=0).argmax()], kind="stable")]
    before = hits[cells].cumsum()
    smaller = np.minimum(before, before[-1] - before)
    cut = smaller.argmax()
    return np.split(cells, [cut + 1]) if smaller[cut] >= fewest else []


def withhold(column: Column, pools: Any, present: NDArray[Any] | None) -> Column:
    """The column without the model's values, and without those of rows that too few others would hide.

    `pools` has each row's pool. For a column of numbers, `present` has how many each pool holds.
    """
    if column.role == "cluster":
        return column
    if present is not None:
        shown = np.append(present >= FEWEST_ROWS, False)
        numbers = derived(lambda values, pool: np.where(shown[pool], values, np.nan), column.values, pools)
        return replace(column, values=numbers, unit_values=None)
    codes = derived(lambda values, pool: np.where(pool >= 0, values, -1), column.values, pools)
    column = replace(column, values=codes, unit_values=None)
    return column.keeping(column.category_sizes() >= FEWEST_ROWS)


def without_values(finding: Finding) -> Finding:
    """The finding with its advice, but without a message that may quote a row, as that on outliers does."""
    if finding.code in _DISCREET_FINDINGS:
        return finding
    return replace(finding, message="The details would show single values; somkit evaluate prints them.")
