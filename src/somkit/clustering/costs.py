"""What it costs to put a row in a group."""

import numpy as np

from ..engine.kernels.jit import kernel
from ..types import Floats, Indices, Singles

MOST_LINKS = 8


@kernel
def cheapest_groups(
    points: Floats,
    reaches: Singles,
    centres: Floats,
    bounds: Indices,
    prices: Floats,
    labels: Indices,
    scratch: Floats,
    groups: Indices,
    costs: Floats,
    present: Floats,
) -> None:
    """Fill each row's best `groups` by cost plus price, their `costs`, and the cost of its label.

    The groups of region r are ``bounds[r]:bounds[r + 1]``, and `centres` is (features, groups). A cost is
    the row's `reaches` to the region, plus what its centre is farther off than the region's nearest one.
    The last places hold the best group of each region, which ties the regions' prices together. Past
    `MOST_LINKS` regions, several compete for a place.
    """
    n_links = min(len(bounds) - 1, MOST_LINKS)
    last = groups.shape[1] - n_links - 1
    for row in range(len(points)):
        for group in range(len(scratch)):
            scratch[group] = 0.0
        for feature in range(len(centres)):
            value = points[row, feature]
            for group in range(len(scratch)):
                scratch[group] += (value - centres[feature, group]) ** 2
        n_kept, worst = 0, np.inf
        for region in range(len(bounds) - 1):
            nearest, link = np.inf, last + 1 + region % n_links
            best = np.inf if region < n_links else costs[row, link] + prices[groups[row, link]]
            for group in range(bounds[region], bounds[region + 1]):
                if scratch[group] < nearest:
                    nearest = scratch[group]
            for group in range(bounds[region], bounds[region + 1]):
                cost = reaches[row, region] + (scratch[group] - nearest)
                if group == labels[row]:
                    present[row] = cost
                priced = cost + prices[group]
                if priced < best:
                    groups[row, link], costs[row, link], best = group, cost, priced
                if priced < worst or n_kept <= last:
                    place = min(n_kept, last)
                    while place and costs[row, place - 1] + prices[groups[row, place - 1]] > priced:
                        groups[row, place], costs[row, place] = groups[row, place - 1], costs[row, place - 1]
                        place -= 1
                    groups[row, place], costs[row, place] = group, cost
                    n_kept += 1
                    if n_kept > last:
                        worst = costs[row, last] + prices[groups[row, last]]
