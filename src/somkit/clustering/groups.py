"""The rule that gives a row its cluster: first a region of the map, then the nearest centre in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from ..columns.chunked import derived, pair_counts
from ..engine.search import Search
from ..engine.source import Block
from ..types import Floats, Indices
from .rows import TINY, Column, Placed, PlacedRows

SHARED = -1


@dataclass(frozen=True)
class Regions:
    """The region of each unit. A row on a `SHARED` unit takes the region of the nearest of the `anchors`."""

    of_units: Indices
    anchors: Floats
    of_anchors: Indices

    @classmethod
    def by_unit(cls, search: Search, of_units: Indices) -> Regions:
        return cls(of_units, search.codebook[:0], of_units[:0])

    def __len__(self) -> int:
        return int(self.of_anchors.max(initial=self.of_units.max())) + 1

    def of(self, rows: PlacedRows) -> Indices:
        regions = self.of_units[rows.winners]
        if len(shared := np.flatnonzero(regions == SHARED)):
            regions[shared] = self.of_anchors[rows.take(shared).nearest(self.anchors)[0][:, 0]]
        return regions

    def prototypes(self, search: Search, regions: int | Indices) -> Floats:
        units, anchors = np.isin(self.of_units, regions), np.isin(self.of_anchors, regions)
        return np.vstack([search.codebook[units], self.anchors[anchors]])

    def distances(self, rows: PlacedRows) -> Floats:
        """From each row to the nearest prototype of each region, on the scale of `PlacedRows.as_points`."""
        distances = np.full((len(rows), len(self)), np.inf)
        for region in range(len(self)):
            if len(prototypes := self.prototypes(rows.search, region)):  # a drawn segment can take them all
                distances[:, region] = np.nan_to_num(rows.nearest(prototypes)[1][:, 0])
        return distances


@dataclass(frozen=True)
class Groups:
    """A group is the rows of a region that are nearest to one centre. A cluster is one group or several.

    Attributes
    ----------
    homes : the region of each group, in rising order
    centres : (n_groups, n_features)
    clusters : the cluster of each group
    """

    regions: Regions
    homes: Indices
    centres: Floats
    clusters: Indices

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    def renumbered(self, numbers: Indices) -> Groups:
        """Cluster i becomes ``numbers[i]``."""
        return replace(self, clusters=numbers[self.clusters])

    def predict(self, rows: PlacedRows) -> Indices:
        """Each row's cluster when sizes are free."""
        regions = self.regions.of(rows)
        if len(self.homes) == len(self.regions):
            return self.clusters[regions]
        nearest = self._by_block(rows, lambda squares, here: self._nearest(squares, regions[here]))
        return self.clusters[nearest]

    def unit_labels(self, table: Placed | PlacedRows, labels: Column) -> Indices:
        """The commonest label among each unit's rows; for a unit with none, the cluster that it lies in."""
        unit_labels = self.predict(PlacedRows.of_units(table.search))
        if (weights := table.source.weights) is not None:
            labels = derived(lambda some, own: np.where(own > 0, some, -1), labels, weights)
        units, votes, sizes = pair_counts(table.winners, labels, self.n_clusters)
        order = np.argsort(-sizes, kind="stable")
        units, firsts = np.unique(units[order], return_index=True)
        unit_labels[units] = votes[order][firsts]
        return unit_labels

    def firmness(self, rows: PlacedRows) -> Floats:
        """1 - a row's distance to its cluster / that to the nearest other, so 0 on a border.

        Within a region the distances are to the centres, and between regions to their nearest units.
        """
        regions = self.regions.of(rows)
        own, ratios = regions, np.zeros(len(rows))

        def among_centres(squares: Floats, here: slice) -> Floats:
            nearest = self._nearest(squares, regions[here])
            are_rivals = (self.clusters != self.clusters[nearest, None]) & (self.homes == regions[here, None])
            rival = squares.min(axis=1, where=are_rivals, initial=np.inf).clip(TINY)
            return np.column_stack([nearest, squares[np.arange(len(squares)), nearest].clip(TINY) / rival])

        if len(self.homes) > len(self.regions):
            found = self._by_block(rows, among_centres)
            own, ratios = found[:, 0].astype(np.intp), np.sqrt(found[:, 1])
        for group in np.flatnonzero(np.bincount(own)) if len(self.regions) > 1 else ():
            home = self.homes[group]
            others = np.setdiff1d(self.homes[self.clusters != self.clusters[group]], home)
            if len(rivals := self.regions.prototypes(rows.search, others)):
                some = rows.take(places := np.flatnonzero(own == group))
                near, far = (
                    some.nearest(targets)[1][:, 0].clip(TINY)
                    for targets in (self.regions.prototypes(rows.search, home), rivals)
                )
                ratios[places] = np.fmax(ratios[places], near / far)
        return 1 - ratios.clip(0, 1)

    def _nearest(self, squares: Floats, regions: Indices) -> Indices:
        return np.where(regions[:, None] == self.homes, squares, np.inf).argmin(axis=1)

    def _by_block[T: (Floats, Indices)](self, rows: PlacedRows, function: Callable[[Floats, slice], T]) -> T:
        """A function of the squared distances from rows to centres, and of those rows' places."""
        centres = rows.as_points(self.centres)

        def one(block: Block) -> list[T]:
            squares = cdist(rows.as_points(rows.completed(block)), centres, "sqeuclidean")
            return [function(squares, block.span)]

        return np.concatenate(rows.source.total(one, 8 * centres.size))
