"""Everything that the page knows about the map as a whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import metrics
from ..clustering.rows import Placed
from ..columns.chunked import derived
from ..estimators.som import SOM
from ..grid import Grid
from ..metrics.likeness import similarity_order
from ..types import Floats, Indices, Units
from . import axes, planes, privacy
from .columns import Column
from .disclosure import FEWEST_ROWS
from .packing import Payload, coarse
from .privacy import Pools
from .tallies import Split, Tally, tally, transformed_sums

MAX_CELLS = 250_000
MAX_CELL_VALUES = 25_000_000

_MOST_CATEGORIES = 30
_MOST_GROUPS = 200
_GROUPING_ROLES = ("cluster", "label", "prediction", "extra")


@dataclass(frozen=True)
class Overview:
    """The drawn columns, summed over all rows.

    Attributes
    ----------
    pools : unless the report is `private`, each cell with rows is its own
    splits : the rows by pool, then by the categories of each column in `groupings`
    groupings : the places of the columns whose categories can be selected row by row
    """

    som: SOM
    private: bool
    hits: Units
    pools: Pools
    columns: list[Column]
    splits: list[Split]
    groupings: list[int]
    tallies: list[Tally]

    @classmethod
    def of(cls, som: SOM, placed: Placed, columns: list[Column], private: bool) -> Overview:
        units, hits = placed.winners, placed.hits
        columns, n_jobs = [column for column in columns if column.kind != "text"], placed.source.n_jobs
        if private:
            columns = [privacy.on_the_map(column, units) for column in columns]
            pools = _private_pools(som.grid_, placed, columns)
        else:
            pools = Pools.by_cell(units, hits)
        splits = [pools.rows]
        columns = [column if column.numeric else _commonest(column, private) for column in columns]
        # Groups cut across pools, so a private report has none: two overlapping sums can differ by one row.
        groupings = [
            place
            for place, column in enumerate(columns)
            if column.role in _GROUPING_ROLES and not column.numeric and not private
        ]
        for column in (columns[place] for place in groupings):
            buckets = derived(lambda unit, values: np.where(unit < 0, -1, values), units, column.values)
            splits.append(Split(buckets, len(column.categories)))
        tallies = tally(columns, splits, n_jobs)
        if private:
            tallies = [privacy.published(*both, pools) for both in zip(columns, tallies, strict=True)]
        return cls(som, private, hits, pools, columns, splits, groupings, tallies)

    @cached_property
    def planes(self) -> list[np.ndarray]:
        both = zip(self.columns, self.tallies, strict=True)
        return [planes.plane(column, summed, self.pools.of_cells) for column, summed in both]

    @cached_property
    def patterns(self) -> Floats:
        return np.array(list(map(planes.pattern, self.columns, self.planes, strict=True)))

    def payload(self, chosen: Indices) -> Payload:
        """What script/data.js reads. The axes reach as far as the `chosen` rows, which the page lists."""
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
            "borders": coarse(self._borders()),
            "pools": self.pools.of_cells,
            "homes": self.pools.homes,
            "nPools": self.splits[0].n_buckets,
            "sizes": np.concatenate([split.sizes() for split in self.splits]),
            "columns": self._column_payloads(chosen),
        }

    def _borders(self) -> Floats:
        if not self.private:
            return metrics.u_matrix(self.som)
        features = [
            values if column.numeric else self.patterns[place]
            for place, (column, values) in enumerate(zip(self.columns, self.planes, strict=True))
            if column.role == "feature"
        ]
        return planes.borders(self.som.grid_, features)

    def _axis(self, place: int, chosen: Indices) -> Payload:
        """For a column that the map transforms: how, and with rows its sums as the map sees them."""
        column, summed = self.columns[place], self.tallies[place]
        if not column.transforms:
            return {}
        if self.private:
            return {"axis": axes.axis_for_plane(summed.mean + self.planes[place] * (summed.deviation or 1))}
        axis = axes.axis(column, chosen)
        return {"axis": axis, "transformed": transformed_sums(column, summed, self.splits)} if axis else {}

    def _column_payloads(self, chosen: Indices) -> list[Payload]:
        ends = np.cumsum([split.n_buckets for split in self.splits]).tolist()
        first_buckets = dict(zip(self.groupings, ends[:-1], strict=True))
        ranks = np.argsort(similarity_order(self.patterns, self.hits)).tolist()
        return [
            {
                "name": column.name,
                "role": column.role,
                "kind": column.kind,
                "categories": column.categories,
                "merged": column.merged,
                "mean": summed.mean,
                "deviation": summed.deviation,
                "deviationKnown": summed.deviation_known,
                "missing": summed.n_missing,
                "withheld": summed.withheld,
                "similarityRank": ranks[place],
                "firstBucket": first_buckets.get(place),
                **(_packed_plane(values, summed) if column.numeric else {"plane": values}),
                "present": summed.present.astype(np.intp),
                "sums": summed.sums,
                **self._axis(place, chosen),
            }
            for place, (column, summed, values) in enumerate(
                zip(self.columns, self.tallies, self.planes, strict=True)
            )
        ]


def _packed_plane(values: Floats, summed: Tally) -> Payload:
    """Steps of a standard deviation from the middle cell, which keep their digits beside far outliers."""
    middle = float(np.median(known)) if len(known := values[~np.isnan(values)]) else 0.0
    return {"origin": summed.mean + middle * (summed.deviation or 1), "plane": coarse(values - middle)}


def _private_pools(grid: Grid, placed: Placed, columns: list[Column]) -> Pools:
    """Twice as large where cells are missing, so that most of them still hold enough values."""
    has_missing = any(column.n_missing() > placed.source.n_rows - len(placed) for column in columns)
    clusters = next((column for column in columns if column.role == "cluster"), None)
    return Pools.of_at_least(FEWEST_ROWS * (1 + has_missing), grid, placed.winners, clusters)


def check_size(som: SOM) -> None:
    """Refuse a map that no browser would open."""
    n_cells, n_columns = som.grid_.n_units, som.n_features_in_
    if n_cells > MAX_CELLS or n_cells * n_columns > MAX_CELL_VALUES:
        raise ValueError(
            f"A map of {n_cells:,} cells and {n_columns:,} columns is past the report's limits of "
            f"{MAX_CELLS:,} cells and {MAX_CELL_VALUES:,} cells times columns. Train a smaller map."
        )


def _commonest(column: Column, private: bool) -> Column:
    """The column with no more categories than a legend can hold."""
    most = _MOST_GROUPS if column.role in _GROUPING_ROLES else _MOST_CATEGORIES
    if private and column.role != "cluster":
        return privacy.common_categories(column, most)
    ranks = np.argsort(np.argsort(-column.category_sizes(), kind="stable"))
    return column if len(ranks) <= most else column.keeping(ranks < most - 1)
