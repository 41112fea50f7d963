"""Groups of limited size: each region of the map is shared out among one or more centres."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns.chunked import counts, sampled_places
from ..engine.search import Search
from ..engine.source import Block, Source
from . import flow
from .costs import MOST_LINKS, cheapest_groups
from .flow import Assignment, Floats, Labels, Offers
from .rows import Placed, Rows, means_by_label

Reaches = NDArray[np.float32]

MAX_PAIRS = 10**10
_N_OFFERS = 5
_SAMPLE_ROWS = 8000
_SAMPLE_ROWS_PER_GROUP = 40
_MOST_ROUNDS = 30
# A row takes a far centre of its own region before it crosses a gap to a near one.
_LOYALTY = 100


@dataclass(frozen=True)
class Groups:
    """The region of each unit, the region of each group in rising order, and each group's centre."""

    unit_regions: Labels
    regions: Labels
    centres: Floats

    @property
    def n_regions(self) -> int:
        return int(self.regions[-1]) + 1

    def nearest(self, rows: Rows) -> Labels:
        """Each row's group when sizes are free: the nearest centre in the region of its winner."""
        regions = self.unit_regions[rows.winners]
        if len(self.regions) == self.n_regions:
            return regions
        reaches = np.where(regions[:, None] == np.arange(self.n_regions), 0, np.float32(1e38))
        free = Assignment(np.zeros(len(rows), np.intp), np.zeros(len(self.regions)))
        return self._quote(rows, reaches, free).groups[:, 0]

    def assign(self, table: Placed, low: int, high: int) -> Any:
        """The cheapest labels that give each group from `low` to `high` of the rows.

        Only where a limit binds are all the rows taken at once.
        """
        labels, high = table.labels(self.nearest), min(high, len(table))
        if within(counts(labels, len(self.regions)), low, high):
            return labels
        return table.labels(lambda rows: self._settle(rows, self._reaches(rows), low, high).labels, True)

    def _settle(self, rows: Rows, reaches: Reaches, low: int, high: int) -> Assignment:
        prices = np.zeros(len(self.regions))
        if len(rows) > 2 * _sample_size(len(prices)):
            # A sample finds nearly the right prices, which leaves few rows in doubt.
            chosen, fewest, most = _miniature(len(rows), len(rows) // 4, len(prices), low, high)
            prices = self._settle(rows.take(chosen), reaches[chosen], fewest, most).prices
        quote = partial(self._quote, rows, reaches)
        return flow.improve(
            quote, flow.first_fit(quote, len(rows), prices, low, high), low, high, _MOST_ROUNDS
        )

    def _reaches(self, rows: Rows) -> Reaches:
        """The squared distance from each row to the nearest unit of each region, times the loyalty."""
        search = rows.search
        reaches = np.empty((len(rows), self.n_regions), np.float32)
        for region in range(reaches.shape[1]):
            units = Search(search.codebook[self.unit_regions == region], search.space)
            distances = np.nan_to_num(units.winners(rows.source)[1][:, 0])
            squares = 2 * distances if search.space.metric == "cosine" else distances**2
            reaches[:, region] = (_LOYALTY * squares * rows.zoom**2).clip(0, 1e30)
        return reaches

    def _quote(self, rows: Rows, reaches: Reaches, now: Assignment) -> Offers:
        shape = len(rows), min(_N_OFFERS, len(self.regions)) + min(self.n_regions, MOST_LINKS)
        bounds = np.searchsorted(self.regions, np.arange(self.n_regions + 1))
        offers = Offers(np.empty(shape, np.intp), np.empty(shape), np.empty(len(rows)))
        centres = np.ascontiguousarray(rows.as_points(self.centres).T)

        def fill(block: Block) -> int:
            here = block.span
            points, scratch = rows.as_points(rows.completed(block)), np.empty(len(now.prices))
            outputs = (part[here] for part in offers)
            cheapest_groups(
                points, reaches[here], centres, bounds, now.prices, now.labels[here], scratch, *outputs
            )
            return 0

        rows.source.total(fill, 8 * centres.size)
        return offers


def within(sizes: NDArray[Any], low: int, high: int) -> bool:
    return bool(low <= sizes.min() and sizes.max() <= high)


def share_out(rows: Placed, unit_regions: Labels, n_centres: NDArray[np.intp], low: int, high: int) -> Groups:
    """Place `n_centres` centres in each region, by k-means whose every step keeps the limits."""
    n_groups = int(n_centres.sum())
    if len(rows) * n_groups > MAX_PAIRS:
        raise ValueError(
            f"{len(rows):,} rows times {n_groups:,} clusters is past the limit of {MAX_PAIRS:.0e}."
        )
    chosen, low, high = _miniature(len(rows), _sample_size(n_groups), n_groups, low, min(high, len(rows)))
    sample = rows.take(chosen)
    values, regions = sample.all_completed(), unit_regions[sample.winners]
    weights, seeds = sample.source.weights, []
    for region, count in enumerate(n_centres):
        own = values[(regions == region) & (weights is None or weights > 0)]
        seeds += _halving_seeds(
            own if len(own) else rows.search.codebook[unit_regions == region], count, sample
        )
    groups = Groups(unit_regions, np.repeat(np.arange(len(n_centres)), n_centres), np.array(seeds))
    if n_groups == len(n_centres):
        return groups
    reaches = groups._reaches(sample)
    sample = replace(sample, source=Source(values, weights, rows.source.n_jobs))
    now = flow.first_fit(partial(groups._quote, sample, reaches), len(sample), np.zeros(n_groups), low, high)
    for _ in range(np.clip(_MOST_ROUNDS * _SAMPLE_ROWS // len(sample), 3, _MOST_ROUNDS)):
        before, now = now, flow.improve(partial(groups._quote, sample, reaches), now, low, high, 1)
        centres = means_by_label(sample, now.labels, n_groups, keep=groups.centres)
        if np.array_equal(before.labels, now.labels) and np.array_equal(centres, groups.centres):
            break
        groups = replace(groups, centres=centres)
    return groups


def _sample_size(n_groups: int) -> int:
    return max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_GROUP * n_groups)


def _miniature(n_rows: int, about: int, n_groups: int, low: int, high: int) -> tuple[Labels, int, int]:
    """A sample and its limits. Its size makes the tighter limit a whole number, and so just as tight."""
    tighter = high if (high + low) * n_groups < 2 * n_rows or low * n_groups < n_rows / 2 else low
    chosen = sampled_places(n_rows, n_rows * -(-tighter * about // n_rows) // tighter)
    return chosen, low * len(chosen) // n_rows, -(-high * len(chosen) // n_rows)


def _halving_seeds(values: Floats, count: int, rows: Rows) -> list[Floats]:
    """The means of `count` equal parts, made by cutting across the longest direction again and again."""
    if count == 1 or len(values) == 1:
        return [values.mean(axis=0)] * count
    points = rows.as_points(values)
    points -= points.mean(axis=0)
    along = points @ points[np.square(points).sum(axis=1).argmax()]
    for _ in range(8):
        along = points @ (along / (np.abs(along).max() or 1) @ points)
    first, second = np.split(np.argsort(along, kind="stable"), [max(1, len(values) * (count // 2) // count)])
    return _halving_seeds(values[first], count // 2, rows) + _halving_seeds(
        values[second], count - count // 2, rows
    )
