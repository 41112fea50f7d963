"""The methods of clustering, each from a sample of rows on a map to the rule that labels any row."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import islice, takewhile, tee

import numpy as np

from .affinity import Graph
from .density import Cut, Kind, divide, labels_after
from .groups import SHARED, Groups, Regions
from .hierarchy import Hierarchy
from .kmeans import k_means
from .rows import Floats, Indices, Placed, Rows, group_means, sums_by_label
from .sample import MOST_ROWS, Sample

METHODS = ("auto", "density", "kmeans", "ward", "average", "consensus")


class Clusterer:
    """One method on one sample. What does not depend on the number of clusters is worked out once.

    `table` is the whole of which `sample` is a part. It makes the units' means exact.
    """

    def __init__(self, sample: Sample, method: str, min_size: int = 1, table: Placed | None = None) -> None:
        self.sample, self.method, self.min_size, self._table = sample, method, min_size, table
        self._cuts: dict[bool, Iterator[Cut]] = {}
        self._groups: dict[int | None, Groups] = {}

    @property
    def finds_borders(self) -> bool:
        """Whether it can tell the number of clusters from natural borders."""
        return self.method in ("auto", "density")

    def groups(self, n_clusters: int | None) -> Groups:
        """The method's regions, divided by k-means until there are enough. None asks for the natural ones.

        The clusters are numbered from the heaviest. There are fewer if the distinct rows do not suffice.
        """
        if n_clusters not in self._groups:
            self._groups[n_clusters] = self._find(n_clusters)
        return self._groups[n_clusters]

    def regions(self, n_clusters: int | None, borders_only: bool = False) -> Regions:
        """At most this many parts of the map, which no cluster spans.

        `borders_only` keeps the method "density" from cutting where there is no deep border.
        """
        search = self.sample.rows.search
        if self.method == "kmeans" or n_clusters == 1 or len(self.sample) == 1:
            return Regions.by_unit(search, np.zeros(len(search.codebook), np.intp))
        if not self.finds_borders and n_clusters:
            return Regions.by_unit(search, self.hierarchy.cut(n_clusters))
        cuts = self._chosen_cuts(n_clusters, bool(n_clusters) and (borders_only or self.method == "auto"))
        return _on_map(self._graph, labels_after(self._graph, cuts))

    def _find(self, n_clusters: int | None) -> Groups:
        sample, regions = self.sample, self.regions(n_clusters)
        of_rows, homes = regions.of(sample.rows), np.arange(len(regions))
        centres = np.tile(sample.values[0], (len(regions), 1))
        seen, of_rows = np.unique(of_rows, return_inverse=True)
        centres[seen] = group_means(sample.values, of_rows, sample.weights)
        if n_clusters and n_clusters > len(regions):
            unseen = np.setdiff1d(homes, seen)
            found, places = k_means(sample, of_rows, n_clusters - len(unseen))
            order = np.argsort(homes := np.append(seen[places], unseen), kind="stable")
            homes, centres = homes[order], np.vstack([found, centres[unseen]])[order]
        groups = Groups(regions, homes, centres, np.arange(len(homes)))
        return groups.renumbered(
            heaviest_first(np.bincount(groups.predict(sample.rows), sample.weights, len(homes)))
        )

    def _chosen_cuts(self, n_clusters: int | None, deep_only: bool) -> list[Cut]:
        if deep_only not in self._cuts:
            self._cuts[deep_only] = tee(divide(self._graph, self.min_size, deep_only), 1)[0]
        offered = copy(self._cuts[deep_only])
        if n_clusters is None:
            return list(takewhile(lambda cut: cut.kind != Kind.NARROWEST, offered))
        cuts = list(islice(offered, n_clusters - 1))
        # Outliers get clusters of their own only where that gives just the number asked for.
        if any(cut.kind == Kind.OUTLIERS for cut in cuts):
            natural = takewhile(lambda cut: cut.kind != Kind.NARROWEST, copy(self._cuts[deep_only]))
            if len(list(islice(natural, n_clusters))) != n_clusters - 1:
                others = (cut for cut in copy(self._cuts[deep_only]) if cut.kind != Kind.OUTLIERS)
                return list(islice(others, n_clusters - 1))
        return cuts

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self.sample)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        rows, table = self.sample.rows, self._table
        codebook = rows.search.codebook
        if table is not None and len(table) > MOST_ROWS:
            means = sums_by_label(table.source, table.winners, len(codebook), rows.search.origin).means(
                codebook
            )
            return Hierarchy(rows.search, means, table.hits.astype(np.float64), table.masses, self.method)
        hits, masses = (np.bincount(rows.winners, own) for own in (np.ones(len(rows)), self.sample.weights))
        means = group_means(self.sample.values, rows.winners, self.sample.weights)
        return Hierarchy(rows.search, means, hits, masses, self.method)


def heaviest_first(masses: Floats) -> Indices:
    """The number that each cluster gets."""
    return np.argsort(np.argsort(-masses, kind="stable"))


def _on_map(graph: Graph, labels: Indices) -> Regions:
    """Regions from the labels of the sampled rows. A unit with rows of several has an anchor for each."""
    sample, search, n_regions = graph.sample, graph.sample.rows.search, labels.max() + 1
    if n_regions == 1:
        return Regions.by_unit(search, np.zeros(len(search.codebook), np.intp))
    cells, places = np.unique(sample.rows.winners * n_regions + labels, return_inverse=True)
    units, regions = np.divmod(cells, n_regions)
    # Halfway to its nearest row, since an anchor is stored and must not be a row of the table.
    means = group_means((sample.values + sample.values[graph.near[:, 1]]) / 2, places, sample.weights)
    of_units = regions[Rows.of_units(search).nearest(means)[0][:, 0]]
    of_units[units] = regions
    shared = np.bincount(units)[units] > 1
    of_units[units[shared]] = SHARED
    found = Regions(of_units, means[shared], regions[shared])
    # A region of a few rows can lose them all to its neighbours' anchors.
    reached, labels = np.unique(found.of(sample.rows), return_inverse=True)
    return found if len(reached) == n_regions else _on_map(graph, labels)
