"""From a trained map and its rows to clusters."""

from dataclasses import dataclass

import numpy as np

from ...grid import Grid
from . import groups, valleys
from .graph import unit_graph
from .groups import Groups
from .regions import in_one_piece
from .rows import Indices, Rows

# Regions guide the groups only while the limits drive no more than this share of the rows out of them.
_MOST_DISPLACED = 0.1


@dataclass(frozen=True)
class Limits:
    """The fewest and the most rows of a cluster."""

    low: int
    high: int

    def counts(self, n_rows: int) -> tuple[int, int]:
        """The fewest and the most clusters that can hold `n_rows`."""
        return -(-n_rows // self.high), n_rows // self.low


def partition(rows: Rows, grid: Grid, n_clusters: int | None, limits: Limits) -> tuple[Groups, Indices]:
    """The clusters, and the label of each row. The limits must be possible."""
    graph = unit_graph(rows)
    hits = np.bincount(rows.winners, minlength=grid.n_units)
    fewest, most = limits.counts(len(rows))

    def regions(parts: list[Indices]) -> Indices:
        labels = valleys.labels_after(parts, len(graph.sizes))[graph.node_of_unit]
        return _largest_first(in_one_piece(labels, hits, grid, rows.search), hits)

    parts, n_valleys = valleys.divide(graph, n_clusters, limits.low)
    unit_regions = regions(parts)
    labels, n_regions = unit_regions[rows.winners], len(parts) + 1
    if n_clusters in (None, n_regions) and groups.within(labels, n_regions, limits.low, limits.high):
        centres = rows.sums(labels, n_regions).means(keep=rows.search.codebook[:1])
        return Groups(unit_regions, np.arange(n_regions), centres), labels

    for n_cuts in range(n_valleys, -1, -1):
        sizes = np.bincount(valleys.labels_after(parts[:n_cuts], len(graph.sizes)), graph.sizes).astype(
            np.intp
        )
        n_groups = n_clusters or int(np.clip((-(-sizes // limits.high)).sum(), fewest, most))
        counts = groups.allot(sizes, n_groups)
        over, under = (sizes - counts * limits.high).clip(0), (counts * limits.low - sizes).clip(0)
        if max(over.sum(), under.sum()) <= _MOST_DISPLACED * len(rows):
            break
    unit_regions = regions(parts[:n_cuts])
    sizes = np.bincount(unit_regions[rows.winners])
    n_groups = n_clusters or int(np.clip((-(-sizes // limits.high)).sum(), fewest, most))
    found = groups.share_out(rows, unit_regions, groups.allot(sizes, n_groups), limits.low, limits.high)
    return found, found.assign(rows, limits.low, limits.high)


def _largest_first(labels: Indices, hits: Indices) -> Indices:
    return np.argsort(np.argsort(-np.bincount(labels, hits), kind="stable"))[labels]
