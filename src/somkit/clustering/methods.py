"""The methods of clustering, each from a sample of rows on a map to the rule that labels any row."""

import weakref
from collections.abc import Callable
from functools import cached_property, partial
from itertools import islice, takewhile

import numpy as np

from ..types import Floats, Indices
from .affinity import Graph
from .density import Cut, Divider, Kind, labels_after
from .groups import SHARED, Groups, Regions
from .hierarchy import Hierarchy
from .kmeans import k_means, nearest
from .rows import Placed, PlacedRows, sums_by_label
from .sample import MOST_ROWS, Sample, Subsample

METHODS = ("auto", "density", "kmeans", "ward", "average", "consensus")

# What "auto" asks of cuts that are not deep, beside k-means. They may explain this much less of the variance,
# and more in proportion as fewer links cross them.
_MOST_VARIANCE_LOST = 0.03
# In a single lump some cut is narrower by chance, so one that is no border may have this share of the links.
_MOST_LEAK = 2 / 3


class Clusterer:
    """One method on some rows. What does not depend on the number of clusters is worked out once.

    `table` is the whole that the rows were drawn from. It makes the units' means exact.
    """

    def __init__(self, rows: Subsample, method: str, min_size: int = 1, table: Placed | None = None) -> None:
        self.rows, self.sample, self.method, self.min_size = rows, rows.sample, method, min_size
        self._table = None if table is None else weakref.proxy(table)  # which keeps this
        self.resamples: dict[int, list[Clusterer]] = {}  # by their seed, once stability has been measured
        self._groups: dict[int | None, tuple[Groups, Indices]] = {}

    @property
    def finds_borders(self) -> bool:
        """Whether it can tell the number of clusters from natural borders."""
        return self.method in ("auto", "density")

    def groups(self, n_clusters: int | None) -> Groups:
        """The method's regions, divided by k-means until there are enough. None asks for the natural ones.

        The clusters are numbered from the heaviest. There are fewer if the distinct rows do not suffice.
        """
        return self._labelled(n_clusters)[0]

    def labels(self, n_clusters: int | None) -> Indices:
        """The cluster that those `groups` give to each row of the whole sample."""
        return self._labelled(n_clusters)[1]

    def _labelled(self, n_clusters: int | None) -> tuple[Groups, Indices]:
        if n_clusters not in self._groups:
            labels = labels_of(groups := self._find(n_clusters), self.sample)
            numbers = heaviest_first(
                np.bincount(labels[self.rows.places], self.rows.weights, groups.n_clusters)
            )
            self._groups[n_clusters] = groups.renumbered(numbers), numbers[labels]
        return self._groups[n_clusters]

    def regions(self, n_clusters: int | None, borders_only: bool = False) -> Regions:
        """At most this many parts of the map, which no cluster spans.

        `borders_only` keeps the method "density" from cutting where there is no deep border.
        """
        search = self.sample.rows.search
        if self.method == "kmeans" or n_clusters == 1 or len(self.rows) == 1:
            return Regions.by_unit(search, np.zeros(len(search.codebook), np.intp))
        if n_clusters is None:
            return self._along(self._cuts(None, _is_natural))
        if not self.finds_borders:
            return Regions.by_unit(search, self.hierarchy.cut(n_clusters))
        if borders_only or self.method == "auto":
            return self._along(self._cuts(n_clusters, lambda cut: cut.is_deep and not cut.is_step, False))
        return self._along(self._cuts(n_clusters, lambda _: True))

    def _find(self, n_clusters: int | None) -> Groups:
        """For "auto", deep borders and then k-means, unless other cuts are narrower and explain as much."""
        if self.method != "auto" or n_clusters == 1 or len(self.rows) == 1:
            return self._filled(self.regions(n_clusters), n_clusters)
        if n_clusters is not None:
            plain = self._filled(self.regions(n_clusters), n_clusters)
            cuts = [] if len(plain.regions) == n_clusters else self._nearly_natural(n_clusters)
            return (len(cuts) + 1 == n_clusters and self._better_of(cuts, plain)) or plain
        cuts = self._cuts(None, _is_border)
        deep = self._cuts(None, lambda cut: cut.is_deep, mixtures=False)
        # The weakest borders can spoil the rest, so one after another is given up.
        for count in range(len(cuts) + 1, len(deep) + 1, -1):
            if better := self._better_of(cuts[: count - 1], self._filled(self.regions(count), count)):
                return better
        return self._filled(self._along(deep), None)

    def _nearly_natural(self, n_clusters: int) -> list[Cut]:
        """The cuts for that many clusters, if at most one is no border. More would not hold still."""
        natural = self._cuts(n_clusters, lambda cut: _is_natural(cut) and not cut.is_step)
        if len(natural) + 2 == n_clusters:
            return self._cuts(n_clusters, lambda cut: not cut.is_step)
        return natural

    def _better_of(self, cuts: list[Cut], plain: Groups) -> Groups | None:
        """The clusters of the cuts or those of k-means; None if the cuts explain too little to be of use."""
        graph = self._divider.graph
        labellings = labels_of(plain, self.sample)[self.rows.places], labels_after(graph, cuts)
        most, explained = map(self.rows.explained_variance, labellings)
        wide, narrow = map(graph.leak, labellings)
        if (most - explained) * narrow > _MOST_VARIANCE_LOST * max(wide, narrow):
            return None
        borders = list(takewhile(_is_natural, cuts))
        if len(borders) < len(cuts):
            # Cuts that are no border must add at least half as much variance to the borders' as k-means does.
            if explained - self.rows.explained_variance(labels_after(graph, borders)) < most - explained:
                return None
            wide *= _MOST_LEAK
        is_narrower = narrow < wide
        return self._filled(self._along(cuts), plain.n_clusters) if is_narrower else plain

    def _filled(self, regions: Regions, n_clusters: int | None) -> Groups:
        """The regions, divided by k-means until there are this many."""
        sample, homes = self.sample, np.arange(len(regions))
        centres = np.tile(sample.values[0], (len(regions), 1))
        seen, of_rows = np.unique(regions.of(sample.rows)[self.rows.places], return_inverse=True)
        if n_clusters and n_clusters > len(regions):
            unseen = np.setdiff1d(homes, seen)
            found, places = k_means(self.rows, of_rows, n_clusters - len(unseen))
            order = np.argsort(homes := np.append(seen[places], unseen), kind="stable")
            homes, centres = homes[order], np.vstack([found, centres[unseen]])[order]
        else:
            centres[seen] = self.rows.means(sample.values, of_rows)
        return Groups(regions, homes, centres, np.arange(len(homes)))

    def _cuts(
        self, n_clusters: int | None, allowed: Callable[[Cut], bool], mixtures: bool = True
    ) -> list[Cut]:
        offered = partial(self._divider.cuts, allowed, mixtures)
        cuts = list(islice(offered(), n_clusters and n_clusters - 1))
        # Outliers get clusters of their own only where that gives just the number asked for.
        if not n_clusters or all(cut.kind != Kind.OUTLIERS for cut in cuts):
            return cuts
        if sum(map(_is_natural, islice(offered(), n_clusters))) != n_clusters - 1:
            return list(islice((cut for cut in offered() if cut.kind != Kind.OUTLIERS), n_clusters - 1))
        return cuts

    def _along(self, cuts: list[Cut]) -> Regions:
        return _on_map(self._divider.graph, labels_after(self._divider.graph, cuts))

    @cached_property
    def _divider(self) -> Divider:
        return Divider(Graph(self.rows), self.min_size)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        rows, table, search = self.rows, self._table, self.sample.rows.search
        if table is not None and len(table) > MOST_ROWS:
            sums = sums_by_label(table.source, table.winners, len(search.codebook), search.origin)
            return Hierarchy(search, sums.means(search.codebook), table.hits, table.masses, self.method)
        means, masses = rows.means(self.sample.values, rows.winners), np.bincount(rows.winners, rows.weights)
        return Hierarchy(search, means, np.bincount(rows.winners), masses, self.method)


def labels_of(groups: Groups, sample: Sample) -> Indices:
    """`groups.predict` of a sample's rows, from the points that it keeps."""
    regions, centres = groups.regions.of(sample.rows), sample.rows.as_points(groups.centres)
    if len(groups.homes) == len(groups.regions):
        return groups.clusters[regions]
    return groups.clusters[nearest(sample.points, regions, centres, groups.homes)]


def _is_natural(cut: Cut) -> bool:
    return cut.kind != Kind.NARROWEST


def _is_border(cut: Cut) -> bool:
    """Natural, and more than the edge of the rows that have some fixed value."""
    return _is_natural(cut) and (cut.is_deep or not cut.is_step)


def heaviest_first(masses: Floats) -> Indices:
    """The number that each cluster gets."""
    return np.argsort(np.argsort(-masses, kind="stable"))


def _on_map(graph: Graph, labels: Indices) -> Regions:
    """Regions from the labels of the sampled rows. A unit with rows of several has an anchor for each."""
    rows, sample, n_regions = graph.rows, graph.rows.sample, labels.max() + 1
    search = sample.rows.search
    if n_regions == 1:
        return Regions.by_unit(search, np.zeros(len(search.codebook), np.intp))
    cells, places = np.unique(rows.winners * n_regions + labels, return_inverse=True)
    units, regions = np.divmod(cells, n_regions)
    # Halfway to its nearest row, since an anchor is stored and must not be a row of the table.
    means = (rows.means(sample.values, places) + rows.means(sample.values, places, of=graph.near[:, 1])) / 2
    of_units = regions[PlacedRows.of_units(search).nearest(means)[0][:, 0]]
    of_units[units] = regions
    shared = np.bincount(units)[units] > 1
    of_units[units[shared]] = SHARED
    found = Regions(of_units, means[shared], regions[shared])
    # A region of a few rows can lose them all to its neighbours' anchors.
    reached, labels = np.unique(found.of(sample.rows)[rows.places], return_inverse=True)
    return found if len(reached) == n_regions else _on_map(graph, labels)
