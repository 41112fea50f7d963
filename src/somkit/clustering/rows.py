"""Rows together with their winners."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array

from ..columns.chunked import AnyColumn, ChunkedColumn, counts, each, kept, nth_rows, total
from ..data.dataset import Dataset
from ..engine.chunks import SourceChunks
from ..engine.kernels.exact import MetricParams
from ..engine.memo import Memo
from ..engine.search import Search
from ..engine.source import Block, Source
from ..engine.statistics import UnitSums
from ..sampling import stratified
from ..types import Floats, Indices, Numbers

Column = Indices | ChunkedColumn

TINY = 1e-100  # stands in for 0 as a divisor, and its square does too

# Of the mean weight. Leaving out more rows hides narrow gaps; keeping lighter ones splits single lumps.
_LIGHT = 0.25


@dataclass(frozen=True)
class PlacedRows:
    """Rows that all have a winner on the map of `search`."""

    search: Search
    source: Source
    winners: Indices

    @classmethod
    def of_units(cls, search: Search) -> PlacedRows:
        """The units' own vectors."""
        return cls(search, Source(search.codebook), np.arange(len(search.codebook)))

    def __len__(self) -> int:
        return len(self.winners)

    def take(self, chosen: Indices) -> PlacedRows:
        """The rows at these places, which are in rising order."""
        if len(chosen) == len(self):
            return self
        return PlacedRows(self.search, self.source.take(chosen).ready_for_many_passes(), self.winners[chosen])

    def completed(self, block: Block) -> Floats:
        """A block of these rows as the map sees them, each missing cell taken from the row's winner."""
        values = self.search.space.normalize(block.rows).astype(np.float64)
        rows, features = np.nonzero(np.isnan(values))
        values[rows, features] = self.search.units[self.winners[block.start + rows], features]
        return values

    def all_completed(self) -> Floats:
        return self.completed(self.source.block(0, len(self)))

    def as_points(self, values: Floats) -> Floats:
        """Scaled, and moved to where the codebook is near the origin and of a size near 1."""
        params = self._params[0]
        return np.clip((values - params.origin) * params.scale, -1e15, 1e15)

    def nearest(self, targets: Floats, k: int = 1) -> tuple[Indices, Floats]:
        """Each row's `k` nearest targets by the map's metric, and how far they are, as points."""
        near, lengths = Search(targets, self.search.space).winners(self.source, k)
        is_cosine, (_, zoom) = self.search.space.metric == "cosine", self._params
        return near, np.sqrt(2 * lengths) if is_cosine else lengths * zoom

    @cached_property
    def _params(self) -> tuple[MetricParams, float]:
        return self.search.space.stand_in.params_around(self.search.codebook)


class Placed:
    """A table of any length on a map. Its length and its places count only the rows that have a winner.

    `winners` is a column, in the sense of `columns.chunked`, with -1 for the other rows. `data` has the
    same rows in the columns' own units.
    """

    def __init__(self, search: Search, source: Source, data: Dataset | None = None) -> None:
        self.search, self.source, self.data = search, source.ready_for_many_passes(), data
        self.winners = Memo.of(search, source).units[0]
        self.hits = counts(self.winners, len(search.codebook))
        self.clusterers: dict[tuple[object, ...], object] = {}  # see `finding.clusterer_for`

    def __len__(self) -> int:
        return int(self.hits.sum())

    @cached_property
    def masses(self) -> Floats:
        """`hits`, with each row counted by its weight. A row of the mean weight among those above 0 is 1."""
        return self.masses_by(self.winners, len(self.hits))

    def masses_by(self, labels: Column, n_labels: int) -> Floats:
        """`masses`, by any labels of the rows."""
        if (weights := self.source.weights) is None:
            return counts(labels, n_labels).astype(np.float64)

        def add(some: Indices, own: Floats) -> Floats:
            return np.bincount(some + 1, own, n_labels + 1)[1:]

        return total(add, labels, weights) * (np.count_nonzero(weights) / weights.sum())

    def drawn(self, about: int) -> tuple[PlacedRows, Floats]:
        """At most `about` rows or so that stand for the table, and how much each counts, from 1 up.

        A light row is drawn with a chance in proportion to its weight. A heavy one counts for more but is
        drawn once, since its copies would pass for a cluster.
        """
        if self.source.weights is None:
            sample = self.take(stratified(len(self), about))
            return sample, np.ones(len(sample))
        placed = each(lambda winners, own: own[winners >= 0], self.winners, self.source.weights)
        weights = np.concatenate(list(placed))
        places = np.flatnonzero(weights)
        due = weights[places] / weights.sum() * min(len(places) / _LIGHT, about)
        chosen = np.random.default_rng(0).random(len(due)) < due
        return self.take(places[chosen]), np.maximum(due[chosen], 1)

    def take(self, chosen: Indices) -> PlacedRows:
        """The rows at these rising places."""
        rows = nth_rows(self.winners, chosen)
        source = self.source if len(rows) == self.source.n_rows else self.source.take(rows)
        return PlacedRows(self.search, source.ready_for_many_passes(), self.winners[rows])

    def labels(
        self, label: Callable[[PlacedRows], Numbers], at_once: bool = False, absent: float = -1
    ) -> AnyColumn:
        """A column of what `label` gives, and `absent` for a row with no winner. `at_once`: in one call."""

        def spread(source: Source, winners: Indices) -> Numbers:
            labels, usable = np.full(len(winners), absent), np.flatnonzero(winners >= 0)
            if len(usable):
                labels[usable] = label(PlacedRows(self.search, source, winners).take(usable))
            return labels

        if at_once:
            return spread(self.source, self.winners[:])
        return kept(spread, SourceChunks(self.source), self.winners, task="Clustering")


def sums_by_label(source: Source, labels: Column, n_labels: int, origin: Floats) -> UnitSums:
    """The weighted sums of the rows of each label, measured from `origin`."""
    return source.total(
        lambda block: UnitSums.of(block, labels[block.span], n_labels, origin, has_missing=True)
    )


def group_means(values: Floats, groups: Indices, weights: Floats, rows: Indices | None = None) -> Floats:
    """The weighted mean of the rows of each group; 0 for a group with no weight.

    Given `rows`, the groups and the weights are those of ``values[rows]``, which is not copied.
    """
    totals = np.bincount(groups, weights)
    shares = weights / np.where(totals, totals, 1)[groups]
    cells = groups, np.arange(len(groups)) if rows is None else rows
    return coo_array((shares, cells), (len(totals), len(values))) @ values
