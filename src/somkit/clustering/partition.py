"""From a method and a whole table to its clusters, within limits on their size."""

from dataclasses import replace

import numpy as np

from ..columns.chunked import counts, looked_up
from .groups import Groups
from .kmeans import lloyd, nearest
from .limits import Limits, assign, share_out
from .methods import Clusterer, heaviest_first
from .rows import Column, Placed, group_means
from .sample import MOST_CELLS, MOST_ROWS

# Regions guide the groups only while the limits drive no more than this share of the rows out of them.
_MOST_DISPLACED = 0.1


def partition(
    clusterer: Clusterer, table: Placed, n_clusters: int | None, limits: Limits, by_size: bool
) -> tuple[Groups, Column, bool]:
    """The clusters, a column of their labels, and whether they are as they would be without the limits.

    The limits must be possible. `by_size` fits and numbers the clusters by the table, not by the sample.
    """
    # Clusters that follow no borders would not come out as even as tight limits want them.
    is_tight = n_clusters is not None and limits.are_tight(len(table), n_clusters)
    if not is_tight or len(clusterer.regions(n_clusters, borders_only=True)) == n_clusters:
        groups = clusterer.groups(n_clusters)
        groups = _polished(groups, table) if by_size else groups
        labels = table.labels(groups.predict)
        if n_clusters in (None, k := groups.n_clusters) and limits.hold(counts(labels, k)):
            numbers = heaviest_first(table.masses_by(labels, k)) if by_size else np.arange(k)
            return groups.renumbered(numbers), looked_up(numbers, labels), True

    regions = clusterer.regions(n_clusters, borders_only=True)
    while True:
        n_centres = limits.allot(sizes := counts(table.labels(regions.of), len(regions)), n_clusters)
        if len(regions) == 1 or limits.displaced(sizes, n_centres) <= _MOST_DISPLACED * len(table):
            break
        regions = clusterer.regions(len(regions) - 1, borders_only=True)
    groups = share_out(table, regions, n_centres, limits)
    return groups, assign(groups, table, limits), False


def _polished(groups: Groups, table: Placed) -> Groups:
    """With the centres fitted to more rows than the sample has, so that they owe less to its draw."""
    most = MOST_CELLS // max(table.source.n_features, len(groups.homes))
    if len(groups.homes) == len(groups.regions) or min(most, len(table)) < 2 * MOST_ROWS:
        return groups
    rows, weights = table.drawn(most)
    values, starts = rows.all_completed(), rows.as_points(groups.centres)[None]
    points, regions = rows.as_points(values), groups.regions.of(rows)
    found = lloyd(points, weights, regions, starts, groups.homes[None])[0][0]
    labels = nearest(points, regions, found, groups.homes)
    taken, labels = np.unique(labels, return_inverse=True)
    centres = groups.centres.copy()
    centres[taken] = group_means(values, labels, weights)
    return replace(groups, centres=centres)
