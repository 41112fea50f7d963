"""From a method and a whole table to its clusters, within limits on their size."""

from dataclasses import replace
from typing import cast

import numpy as np

from .. import checks
from ..columns import Schema
from ..columns.chunked import counts, looked_up
from .clusters import Clusters
from .groups import Groups
from .kmeans import lloyd, nearest
from .limits import Limits, assign, share_out
from .methods import Clusterer, heaviest_first
from .rows import Column, Placed, group_means
from .sample import MOST_CELLS, MOST_ROWS, Sample, Subsample
from .stability import best_by_silhouette, compare, stability_of

# Regions guide the groups only while the limits drive no more than this share of the rows out of them.
_MOST_DISPLACED = 0.1


def clusterer_for(
    table: Placed, schema: Schema, method: str, min_size: int = 1, sample_rows: int | None = None
) -> Clusterer:
    """A method on about `sample_rows` of the table's rows. The table keeps it, with all that it finds."""
    if sample_rows is not None:
        checks.whole_number("sample_rows", sample_rows, 100)
    if not len(table):
        raise ValueError("No row has a usable value.")
    if not table.masses.any():
        raise ValueError("Every row that has a usable value has the weight 0.")
    if method in ("density", "kmeans"):
        table.search.space.require_kernel("Clustering by density or by k-means")
    if method == "auto":
        method = "consensus" if schema.channels else "auto" if table.search.space.has_kernel else "average"
    if (key := (method, min_size, sample_rows)) not in table.clusterers:
        sample = Sample.of(table, np.isin(schema.axes.owners, list(schema.categories)), sample_rows)
        table.clusterers[key] = Clusterer(Subsample(sample, np.arange(len(sample))), method, min_size, table)
    return cast(Clusterer, table.clusterers[key])


def find_clusters(
    clusterer: Clusterer,
    table: Placed,
    n_clusters: int | None,
    limits: Limits,
    *,
    with_stability: bool,
    as_compared: bool = False,
) -> tuple[Clusters, Column]:
    """That many clusters or, for None, as many as the method chooses; and a column of their labels.

    `as_compared` gives just the clusters of `stability.compare`, which sees only the clusterer's sample.
    """
    if obstacle := limits.obstacle(len(table), n_clusters):
        raise ValueError(obstacle)
    if n_clusters is None and not clusterer.finds_borders:
        n_clusters = best_by_silhouette(clusterer)
        n_clusters = None if limits.obstacle(len(table), n_clusters) else n_clusters
    groups, labels, is_free = _partition(clusterer, table, n_clusters, limits, not as_compared)
    clusters = Clusters.of(groups, table, labels)
    if with_stability and is_free and len(clusters) > 1:
        clusters = replace(clusters, stability=stability_of(clusterer, groups, n_clusters))
    elif with_stability and is_free and n_clusters is None:
        clusters = replace(clusters, stable_counts=tuple(compare(clusterer).most_stable()))
    return clusters, labels


def _partition(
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
