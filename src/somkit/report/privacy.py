"""A report without rows, in which every value is an average over several rows.

Leaving out the row table is not enough. The mean of a cell with one row is that row, a unit can equal an
isolated row, and a rare category can be a name. So rows are joined into pools, `disclosure` decides which of
the pools' sums may be published, and the page is built from those sums alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..columns.chunked import counts, derived, looked_up, pair_counts, total
from ..grid import Grid
from ..metrics.diagnosis import Finding
from ..types import Floats, Indices
from .columns import Codes, Column
from .disclosure import FEWEST_ROWS, SHOWN, UNPUBLISHED, Contributions, suppress
from .tallies import Split, Tally

# The findings that are known to quote no value and no category.
_DISCREET_FINDINGS = {"unfamiliar_rows", "twisted", "undertrained", "no_structure"}


@dataclass(frozen=True)
class Pools:
    """Sets of rows that lie together on the map and within one cluster. The page knows nothing finer.

    Attributes
    ----------
    rows : each row's pool
    of_cells : the pool of most of each cell's rows, or -1 for an empty cell
    homes : the cell of most of each pool's rows
    clusters : each pool's cluster
    """

    rows: Split
    of_cells: Indices
    homes: Indices
    clusters: Indices

    @classmethod
    def by_cell(cls, units: Codes, hits: Indices) -> Pools:
        """With rows in the page there is nothing to hide, and each cell is its own pool."""
        homes, of_cells = np.flatnonzero(hits), np.where(hits > 0, (hits > 0).cumsum() - 1, -1)
        return cls(Split(looked_up(of_cells, units), len(homes)), of_cells, homes, np.zeros_like(homes))

    @classmethod
    def of_at_least(cls, fewest: int, grid: Grid, units: Codes, clusters: Column | None) -> Pools:
        """Pools of `fewest` rows or more; only a whole cluster can be a smaller one."""
        labels = derived(np.zeros_like, units) if clusters is None else clusters.values
        n_clusters = 1 if clusters is None else len(clusters.categories)
        # Clusters can share a cell, so what gets pooled is a cell's rows of one cluster.
        cells, theirs, sizes = pair_counts(units, labels, n_clusters)
        pools = _pooled(grid.positions[cells], theirs, sizes, fewest)
        of_cells, homes = np.full(grid.n_units, -1), np.empty(pools.max() + 1, np.intp)
        rising = np.argsort(sizes, kind="stable")  # the last assignment stays
        of_cells[cells[rising]], homes[pools[rising]] = pools[rising], cells[rising]
        of_pairs = np.full((grid.n_units + 1, n_clusters + 1), -1, np.int32)
        of_pairs[cells, theirs] = pools
        of_rows = derived(lambda unit, label: of_pairs[unit, label].astype(np.intp), units, labels)
        return cls(Split(of_rows, len(homes)), of_cells, homes, theirs[np.unique(pools, True)[1]])


def _pooled(positions: Floats, clusters: Indices, sizes: Indices, fewest: int) -> Indices:
    """Halve each cluster across its longer side, again and again, while both halves keep enough rows."""
    pending = [np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)]
    pools, n_pools = np.empty(len(sizes), np.intp), 0
    while pending:
        some = pending.pop()
        some = some[np.argsort(positions[some, np.ptp(positions[some], axis=0).argmax()], kind="stable")]
        before = sizes[some].cumsum()
        smaller = np.minimum(before, before[-1] - before)
        if (sizes[some] >= fewest).all():
            pools[some] = n_pools + np.arange(len(some))
            n_pools += len(some)
        elif smaller.max() >= fewest:
            pending += np.split(some, [smaller.argmax() + 1])
        else:
            pools[some] = n_pools
            n_pools += 1
    return pools


def on_the_map(column: Column, units: Codes) -> Column:
    """The column without the model's values, and without the rows that have no cell to hide in."""
    if column.role == "cluster":
        return column
    absent = np.nan if column.numeric else -1
    values = derived(lambda some, unit: np.where(unit >= 0, some, absent), column.values, units)
    return replace(column, values=values, unit_values=None)


def common_categories(column: Column, most: int) -> Column:
    """The column with no category so rare that it could name a row, not even "(others)"."""
    sizes = counts(column.values, len(column.categories))
    rising = np.argsort(sizes, kind="stable")
    n_rare = max(int((sizes < FEWEST_ROWS).sum()), len(sizes) - most + (len(sizes) > most))
    if 0 < sizes[rising[:n_rare]].sum() < FEWEST_ROWS and n_rare < len(sizes):
        return column.keeping(np.argsort(rising) > n_rare, f"{column.categories[rising[n_rare]]} or others")
    return column.keeping(np.argsort(rising) >= n_rare)


def published(column: Column, tally: Tally, pools: Pools) -> Tally:
    """What may be shown of a column's tally. Pools that share a sum have it in the first of them."""
    if column.role == "cluster":
        return tally
    if column.numeric:
        rows = Contributions.of_numbers(column.values, pools.rows.buckets, pools.rows.n_buckets)
        # Sums about the true mean would carry a trace of it in their rounding errors.
        tally = replace(tally, sums=_sums_about(rows.origins[0], column, pools.rows))
    else:
        rows = Contributions.of_counts(tally.sums)
    verdicts = suppress(rows, pools.clusters)
    _, firsts, sets = np.unique(verdicts, return_index=True, return_inverse=True)
    holders, kept = np.where(verdicts == SHOWN, np.arange(len(sets)), firsts[sets]), verdicts != UNPUBLISHED
    present, sums = np.zeros_like(tally.present), np.zeros_like(tally.sums)
    np.add.at(present, holders[kept], tally.present[kept])
    np.add.at(sums, holders[kept], tally.sums[kept])
    n_missing = int(pools.rows.sizes().sum() - present.sum()) if kept.all() else None
    shown = Tally(present, sums, n_missing, withheld=verdicts)
    if not column.numeric:
        # A pool's commonest category says nothing of its rare ones.
        leads = (tally.sums.max(axis=1) >= FEWEST_ROWS) | (verdicts == SHOWN) & (tally.present > 0)
        return replace(shown, modes=np.where(leads, tally.sums.argmax(axis=1), -1))
    if not present.any():
        return shown
    known = kept.all() and not rows.hides_deviation(tally.mean, tally.deviation)
    return _standardized(shown, rows.origins[0], tally.deviation if known else None)


def _sums_about(origin: float, column: Column, split: Split) -> Floats:
    def add(values: Floats, pools: Indices) -> Floats:
        offsets = np.nan_to_num(np.asarray(values, np.float64) - origin)
        return np.bincount(pools + 1, offsets, split.n_buckets + 1)[1:, None]

    return total(add, column.values, split.buckets)


def _standardized(shown: Tally, origin: float, deviation: float | None) -> Tally:
    """The published sums about their own mean and, if the `deviation` is withheld, in their own spread."""
    shift = shown.sums.sum() / shown.present.sum()
    offsets = shown.sums[:, 0] - shift * shown.present
    between_pools = np.sqrt((offsets**2 / np.maximum(shown.present, 1)).sum() / shown.present.sum())
    # With more digits, taking away the variance between pools could leave one row's square.
    unit = float(f"{between_pools if deviation is None else deviation:.2g}")
    sums, mean = offsets[:, None] / (unit or 1), float(origin + shift)
    return replace(shown, sums=sums, mean=mean, deviation=unit, deviation_known=deviation is not None)


def without_values(finding: Finding) -> Finding:
    """The finding without words that may quote a row, as that on outliers does."""
    if finding.code in _DISCREET_FINDINGS:
        return finding
    return replace(finding, message="The details could show single values.", advice="Run somkit evaluate.")
