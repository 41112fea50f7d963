"""Clusters of limited size: each region of the map is shared out among one or more centres."""

import heapq
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import checks
from ..columns.chunked import counts
from ..engine.source import Block, Source
from ..sampling import stratified
from ..types import Floats, Indices, Singles
from . import flow
from .costs import MOST_LINKS, cheapest_groups
from .flow import Assignment, Offers
from .groups import Groups, Regions
from .rows import Column, Placed, PlacedRows, sums_by_label
from .sample import MOST_ROUNDS, MOST_ROWS

MAX_PAIRS = 10**10
_SAMPLE_ROWS_PER_GROUP = 40
# A row takes a far centre of its own region before it crosses a gap to a near one.
_LOYALTY = 100
_TIGHT = 1.25  # times an equal share of the rows, or one over that
_POWER_STEPS = 8


@dataclass(frozen=True)
class Limits:
    """The fewest and the most rows of a cluster."""

    low: int
    high: int

    @classmethod
    def of(cls, min_size: int | None, max_size: int | None, n_rows: int, least: int = 1) -> Limits:
        """From a user's parameters. Without them a cluster has from `least` to all of the rows."""
        low = least if min_size is None else checks.whole_number("min_size", min_size, 1)
        if max_size is None:
            return cls(low, max(n_rows, low))
        if (high := checks.whole_number("max_size", max_size, 1)) < low:
            raise ValueError(f"min_size, {low:,}, is more than max_size, {high:,}.")
        return cls(low, high)

    def hold(self, sizes: Indices) -> bool:
        return bool(self.low <= sizes.min() and sizes.max() <= self.high)

    def are_tight(self, n_rows: int, n_clusters: int) -> bool:
        """Whether the clusters must be of nearly equal size."""
        equal = n_rows / n_clusters
        return n_clusters > 1 and (self.high < _TIGHT * equal or self.low > equal / _TIGHT)

    def obstacle(self, n_rows: int, n_clusters: int | None) -> str | None:
        """Why the limits cannot be met, with the numbers, or None if they can."""
        low, high = self.low, self.high
        if n_clusters is None:
            if n_rows < low:
                return f"min_size is {low:,}, but there are only {n_rows:,} rows."
            if (most := n_rows // low) * high < n_rows:
                return (
                    f"No number of clusters of {low:,} to {high:,} rows holds {n_rows:,} rows: "
                    f"{most:,} hold at most {most * high:,}, and {most + 1:,} need {(most + 1) * low:,}."
                )
        elif n_clusters * high < n_rows:
            return (
                f"{n_clusters:,} clusters of at most {high:,} rows hold {n_clusters * high:,}, but there are "
                f"{n_rows:,} rows. That takes {-(-n_rows // high):,} clusters, "
                f"or a max_size of {-(-n_rows // n_clusters):,}."
            )
        elif n_clusters * low > n_rows:
            return (
                f"{n_clusters:,} clusters of at least {low:,} need {n_clusters * low:,} rows, "
                f"but there are only {n_rows:,} (n_samples={n_rows})."
            )
        return None

    def allot(self, sizes: Indices, n_clusters: int | None) -> Indices:
        """How many clusters each region gets: one, and each further one goes where they are largest."""
        if n_clusters is None:
            n_clusters = int(min((-(-sizes // self.high)).sum(), sizes.sum() // self.low))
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


def assign(groups: Groups, table: Placed, limits: Limits) -> Column:
    """The cheapest labels that keep the limits. Only where one binds are all the rows taken at once."""
    labels, high = table.labels(groups.predict), min(limits.high, len(table))
    if limits.hold(counts(labels, groups.n_clusters)):
        return labels

    def label(rows: PlacedRows) -> Indices:
        return groups.clusters[
            _cheapest(groups, rows, _reaches(groups.regions, rows), limits.low, high).labels
        ]

    return table.labels(label, at_once=True)


def _cheapest(groups: Groups, rows: PlacedRows, reaches: Singles, low: int, high: int) -> Assignment:
    prices = np.zeros(len(groups.centres))
    if len(rows) > 2 * _sample_size(len(prices)):
        # A sample finds nearly the right prices, which leaves few rows in doubt.
        chosen, fewest, most = _miniature(len(rows), len(rows) // 4, len(prices), low, high)
        prices = _cheapest(groups, rows.take(chosen), reaches[chosen], fewest, most).prices
    quote = partial(_quote, groups, rows, reaches)
    return flow.improve(quote, flow.first_fit(quote, len(rows), prices, low, high), low, high, MOST_ROUNDS)


def _reaches(regions: Regions, rows: PlacedRows) -> Singles:
    return (_LOYALTY * regions.distances(rows) ** 2).clip(0, 1e30).astype(np.float32)


def _quote(groups: Groups, rows: PlacedRows, reaches: Singles, now: Assignment) -> Offers:
    shape = len(rows), min(MOST_LINKS, len(groups.centres)) + min(len(groups.regions), MOST_LINKS)
    bounds = np.searchsorted(groups.homes, np.arange(len(groups.regions) + 1))
    offers = Offers(np.empty(shape, np.intp), np.empty(shape), np.empty(len(rows)))
    centres = np.ascontiguousarray(rows.as_points(groups.centres).T)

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


def share_out(rows: Placed, regions: Regions, n_centres: Indices, limits: Limits) -> Groups:
    """Place `n_centres` centres in each region, by k-means whose every step keeps the limits."""
    n_groups = int(n_centres.sum())
    if len(rows) * n_groups > MAX_PAIRS:
        raise ValueError(
            f"{len(rows):,} rows times {n_groups:,} clusters is past the limit of {MAX_PAIRS:.0e}."
        )
    chosen, low, high = _miniature(
        len(rows), _sample_size(n_groups), n_groups, limits.low, min(limits.high, len(rows))
    )
    sample = rows.take(chosen)
    values, homes = sample.all_completed(), regions.of(sample)
    weights, seeds = sample.source.weights, []
    for region, count in enumerate(n_centres):
        own = values[(homes == region) & (weights is None or weights > 0)]
        seeds += _halving_seeds(own if len(own) else regions.prototypes(rows.search, region), count, sample)
    groups = Groups(
        regions, np.arange(len(n_centres)).repeat(n_centres), np.array(seeds), np.arange(n_groups)
    )
    if n_groups == len(n_centres):
        return groups
    reaches = _reaches(regions, sample)
    sample = replace(sample, source=Source(values, weights, rows.source.n_jobs))
    now = flow.first_fit(partial(_quote, groups, sample, reaches), len(sample), np.zeros(n_groups), low, high)
    for _ in range(np.clip(MOST_ROUNDS * MOST_ROWS // len(sample), 3, MOST_ROUNDS)):
        before, now = now, flow.improve(partial(_quote, groups, sample, reaches), now, low, high, 1)
        centres = sums_by_label(sample.source, now.labels, n_groups, rows.search.origin).means(groups.centres)
        if np.array_equal(before.labels, now.labels) and np.array_equal(centres, groups.centres):
            break
        groups = replace(groups, centres=centres)
    return groups


def _sample_size(n_groups: int) -> int:
    return max(MOST_ROWS, _SAMPLE_ROWS_PER_GROUP * n_groups)


def _miniature(n_rows: int, about: int, n_groups: int, low: int, high: int) -> tuple[Indices, int, int]:
    """A sample and its limits. Its size makes the tighter limit a whole number, and so just as tight."""
    tighter = high if (high + low) * n_groups < 2 * n_rows or low * n_groups < n_rows / 2 else low
    chosen = stratified(n_rows, n_rows * -(-tighter * about // n_rows) // tighter)
    return chosen, low * len(chosen) // n_rows, -(-high * len(chosen) // n_rows)


def _halving_seeds(values: Floats, count: int, rows: PlacedRows) -> list[Floats]:
    """The means of `count` equal parts, made by cutting across the longest direction again and again."""
    if count == 1 or len(values) == 1:
        return [values.mean(axis=0)] * count
    points = rows.as_points(values)
    points -= points.mean(axis=0)
    along = points @ points[np.square(points).sum(axis=1).argmax()]
    for _ in range(_POWER_STEPS):
        along = points @ (along / (np.abs(along).max() or 1) @ points)
    first, second = np.split(np.argsort(along, kind="stable"), [max(1, len(values) * (count // 2) // count)])
    return _halving_seeds(values[first], count // 2, rows) + _halving_seeds(
        values[second], count - count // 2, rows
    )
