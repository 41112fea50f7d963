"""From a trained map and its rows to clusters."""

import heapq
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns.chunked import looked_up
from ..grid import Grid
from .graph import unit_graph
from .groups import Groups, share_out, within
from .regions import in_one_piece
from .rows import Floats, Indices, Placed, means_by_label
from .valleys import Cut, divide, labels_after

# Regions guide the groups only while the limits drive no more than this share of the rows out of them.
_MOST_DISPLACED = 0.1


@dataclass(frozen=True)
class Limits:
    """The fewest and the most rows of a cluster."""

    low: int
    high: int

    def are_tight(self, n_rows: int, n_clusters: int) -> bool:
        """Whether the clusters must be of nearly equal size, which cuts made without valleys are not."""
        return self.high * n_clusters < 1.25 * n_rows or self.low * n_clusters > 0.8 * n_rows

    def allot(self, sizes: Indices, n_clusters: int | None) -> Indices:
        """How many clusters each region gets: one, and each further one goes where they are largest."""
        if n_clusters is None:
            n_clusters = min((-(-sizes // self.high)).sum(), sizes.sum() // self.low)
        counts = np.ones(len(sizes), np.intp)
        queue = sorted((-float(size), region) for region, size in enumerate(sizes))
        for _ in range(n_clusters - len(sizes)):
            region = queue[0][1]
            counts[region] += 1
            heapq.heapreplace(queue, (-sizes[region] / counts[region], region))
        return counts

    def displaced(self, sizes: Indices, counts: Indices) -> int:
        """How many rows must leave their region if the regions have `counts` clusters."""
        return max((sizes - counts * self.high).clip(0).sum(), (counts * self.low - sizes).clip(0).sum())


def partition(
    rows: Placed, grid: Grid, one_hot: NDArray[np.bool_], n_clusters: int | None, limits: Limits
) -> tuple[Groups, Any]:
    """The clusters, and a column of their labels. `one_hot` marks categories; the limits must be possible."""
    graph, hits, masses = unit_graph(rows, one_hot), rows.hits, rows.masses

    def regions(cuts: list[Cut]) -> Indices:
        labels = labels_after(cuts, len(graph.sizes))[graph.node_of_unit]
        return _largest_first(in_one_piece(labels, masses, grid, rows.search), masses)

    offered = divide(graph, limits.low)
    if n_clusters is None or limits.are_tight(len(rows), n_clusters):
        offered = takewhile(lambda cut: cut.in_valley, offered)
    cuts = list(islice(offered, n_clusters and n_clusters - 1))
    unit_regions, n_regions = regions(cuts), len(cuts) + 1
    if n_clusters in (None, n_regions) and within(
        np.bincount(unit_regions, hits, n_regions), limits.low, limits.high
    ):
        labels = looked_up(unit_regions, rows.winners)
        centres = means_by_label(rows, labels, n_regions, keep=rows.search.codebook[:1])
        return Groups(unit_regions, np.arange(n_regions), centres), labels

    cuts = list(takewhile(lambda cut: cut.in_valley, cuts))
    while cuts:
        sizes = np.bincount(labels_after(cuts, len(graph.sizes)), graph.sizes).astype(np.intp)
        if limits.displaced(sizes, limits.allot(sizes, n_clusters)) <= _MOST_DISPLACED * len(rows):
            break
        cuts.pop()
    unit_regions = regions(cuts)
    counts = limits.allot(np.bincount(unit_regions, hits).astype(np.intp), n_clusters)
    groups = share_out(rows, unit_regions, counts, limits.low, limits.high)
    return groups, groups.assign(rows, limits.low, limits.high)


def _largest_first(labels: Indices, masses: Floats) -> Indices:
    return np.argsort(np.argsort(-np.bincount(labels, masses), kind="stable"))[labels]
