"""Everything that the page knows about the map as a whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import metrics
from ..clustering.rows import Placed
from ..columns.chunked import derived, looked_up
from ..estimators.som import SOM
from ..metrics.likeness import similarity_order
from . import planes, privacy
from .columns import Column
from .packing import coarse
from .tallies import Split, Tally, tally

Units = NDArray[np.intp]

MAX_CELLS = 250_000
MAX_CELL_VALUES = 25_000_000

_MOST_CATEGORIES = 30
_MOST_GROUPS = 200
_GROUPING_ROLES = ("cluster", "label", "prediction")


@dataclass(frozen=True)
class Overview:
    """The drawn columns, summed over all rows.

    Attributes
    ----------
    pools : each cell's pool, or -1; unless the report is `private`, each cell with rows is its own
    splits : the rows by pool, then by the categories of each column in `groupings`
    groupings : the places of the columns whose categories can be selected row by row
    missing : for each column, the rows that have no value in it
    """

    som: SOM
    private: bool
    hits: Units
    pools: Units
    columns: list[Column]
    splits: list[Split]
    groupings: list[int]
    tallies: list[Tally]
    missing: list[int]

    @classmethod
    def of(cls, som: SOM, placed: Placed, columns: list[Column], private: bool) -> "Overview":
        units, hits = placed.winners, placed.hits
        columns, missing = [column for column in columns if column.kind != "text"], None
        pools = np.where(hits > 0, (hits > 0).cumsum() - 1, -1)
        if private:
            pools, columns, missing = _pooled(som, placed, columns)
        splits = [Split(looked_up(pools, units), int(pools.max()) + 1)]
        columns = [column if column.numeric else _commonest(column) for column in columns]
        # Groups cut across pools, so a private report has none: two overlapping sums can differ by one row.
        groupings = [
            place
            for place, column in enumerate(columns)
            if column.role in _GROUPING_ROLES and not column.numeric and not private
        ]
        for column in (columns[place] for place in groupings):
            buckets = derived(lambda unit, values: np.where(unit < 0, -1, values), units, column.values)
            splits.append(Split(buckets, len(column.categories)))
        tallies = tally(columns, splits, placed.source.n_jobs)
        missing = missing or [summed.n_missing for summed in tallies]
        return cls(som, private, hits, pools, columns, splits, groupings, tallies, missing)

    @cached_property
    def planes(self) -> list[NDArray[Any]]:
        smooth_on = self.som.grid_ if self.private else None
        return [
            planes.plane(column, summed, self.pools, smooth_on)
            for column, summed in zip(self.columns, self.tallies, strict=True)
        ]

    @cached_property
    def patterns(self) -> NDArray[np.float64]:
        return np.array(list(map(planes.pattern, self.columns, self.planes)))

    def payload(self) -> dict[str, Any]:
        grid = self.som.grid_
        return {
            "grid": {
                "rows": grid.shape[0],
                "columns": grid.shape[1],
                "rowSpacing": grid.row_spacing,
                "oddRowShift": grid.odd_row_shift,
                "outline": grid.outline.tolist(),
            },
            "pooled": self.private,
            "hits": self.hits,
            "borders": coarse(metrics.u_matrix(self.som)),
            "pools": self.pools,
            "nPools": self.splits[0].n_buckets,
            "sizes": np.concatenate([split.sizes() for split in self.splits])[:, None],
            "columns": self._column_payloads(),
        }

    def _column_payloads(self) -> list[dict[str, Any]]:
        ends = np.cumsum([split.n_buckets for split in self.splits]).tolist()
        first_buckets = dict(zip(self.groupings, ends[:-1], strict=True))
        ranks = np.argsort(similarity_order(self.patterns, self.hits)).tolist()
        return [
            {
                "name": column.name,
                "role": column.role,
                "kind": column.kind,
                "categories": column.categories,
                "mean": summed.mean,
                "deviation": summed.deviation,
                "missing": self.missing[place],
                "similarityRank": ranks[place],
                "firstBucket": first_buckets.get(place),
                "plane": coarse(values) if column.numeric else values,
                "present": summed.present.astype(np.intp),
                "sums": summed.sums,
            }
            for place, (column, summed, values) in enumerate(
                zip(self.columns, self.tallies, self.planes, strict=True)
            )
        ]


def _pooled(som: SOM, placed: Placed, columns: list[Column]) -> tuple[Units, list[Column], list[int]]:
    """Each cell's pool, what the pools may show of the columns, and the rows that lacked a value before."""
    numeric = [column for column in columns if column.numeric]
    by_cell = tally(numeric, [Split(placed.winners, len(placed.hits))], placed.source.n_jobs)
    pools = privacy.pool_cells(som.grid_, placed.hits, columns, any(summed.n_missing for summed in by_cell))
    of_rows, remaining, shown, missing = looked_up(pools, placed.winners), iter(by_cell), [], []
    for column in columns:
        summed = next(remaining) if column.numeric else None
        present = np.bincount(pools + 1, summed.present, pools.max() + 2)[1:] if summed else None
        shown.append(privacy.withhold(column, of_rows, present))
        missing.append(summed.n_missing if summed else column.n_uncategorized())
    return pools, shown, missing


def check_size(som: SOM) -> None:
    """Refuse a map that no browser would open."""
    n_cells, n_columns = som.grid_.n_units, som.n_features_in_
    if n_cells > MAX_CELLS or n_cells * n_columns > MAX_CELL_VALUES:
        raise ValueError(
            f"A map of {n_cells:,} cells and {n_columns:,} columns is past the report's limits of "
            f"{MAX_CELLS:,} cells and {MAX_CELL_VALUES:,} cells times columns. Train a smaller map."
        )


def _commonest(column: Column) -> Column:
    """The column with no more categories than a legend can hold."""
    most = _MOST_GROUPS if column.role in _GROUPING_ROLES else _MOST_CATEGORIES
    ranks = np.argsort(np.argsort(-column.category_sizes(), kind="stable"))
    return column if len(ranks) <= most else column.keeping(ranks < most - 1)
