"""The cheapest assignment of rows to groups whose sizes are limited, by min-cost flow.

A network with an arc from every row to every group would be too large. Each round therefore offers only
the moves that look best once every group has a price, and takes new prices from the optimal flow. When no
row can gain at those prices, the assignment is the cheapest of all. A large table also stops once a
round gains next to nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..extras import needing
from ..sampling import stratified
from ..types import Floats, Indices, Mask
from .sample import MOST_ROWS, NEGLIGIBLE_GAIN, ROWS_FOR_A_MEDIAN

_FEWEST_ARCS = 15_000
_ARCS_FOR_A_GROUP = 50
_COST_STEPS = 1e8
_SLOW_GAIN = 1e-3
_MOST_OVER_THE_MEDIAN = 10  # so that a few far rows do not make every gain look small


class Offers(NamedTuple):
    """Each row's best few groups by cost plus price, best first, their costs, and its present cost."""

    groups: Indices
    costs: Floats
    present: Floats


class Assignment(NamedTuple):
    labels: Indices
    prices: Floats


Quote = Callable[[Assignment], Offers]


def first_fit(quote: Quote, n_rows: int, prices: Floats, low: int, high: int) -> Assignment:
    """Some assignment within the limits: each row's first choice, but for the least attached rows."""
    offers = quote(Assignment(np.zeros(n_rows, np.intp), prices))
    labels, priced = offers.groups[:, 0].copy(), offers.costs + prices[offers.groups]
    counts = np.bincount(labels, minlength=len(prices))
    sizes = counts.clip(low, high)
    excess = sizes.sum() - n_rows
    slack = sizes - low if excess > 0 else high - sizes
    sizes -= np.sign(excess) * np.diff(slack.cumsum() * abs(excess) // max(slack.sum(), 1), prepend=0)
    order = np.lexsort((priced[:, 0] - priced[:, :2].max(axis=1), labels))
    rank = np.arange(n_rows) - (counts.cumsum() - counts)[labels[order]]
    labels[order[rank >= sizes[labels[order]]]] = np.repeat(np.arange(len(sizes)), (sizes - counts).clip(0))
    return Assignment(labels, prices)


def improve(quote: Quote, start: Assignment, low: int, high: int, n_rounds: int) -> Assignment:
    """Lower the total cost of an assignment. Every round keeps the limits."""
    (labels, prices), total = start, np.inf
    for number in range(n_rounds):
        offers = quote(Assignment(labels, prices))
        losses = offers.costs + prices[offers.groups] - (offers.present + prices[labels])[:, None]
        before, total = total, offers.present.sum()
        median = np.median(offers.present[stratified(len(labels), ROWS_FOR_A_MEDIAN)])
        usual = min(total, _MOST_OVER_THE_MEDIAN * len(labels) * median)
        if len(labels) > MOST_ROWS and number > 2 and before - total <= _SLOW_GAIN * usual:
            break
        # No assignment can be cheaper than this one by more than the rows' gains together.
        if number and -losses[:, 0].sum() <= NEGLIGIBLE_GAIN * usual:
            break
        rows, choices = _shortlist(labels, offers.groups, losses, len(prices))
        if not len(rows):
            break
        moves = rows, offers.groups[rows, choices], losses[rows, choices]
        labels, prices = _move(Assignment(labels, prices), *moves, low, high)
    return Assignment(labels, prices)


def _shortlist(labels: Indices, groups: Indices, losses: Floats, k: int) -> tuple[Indices, Indices]:
    """Each row's first choice, and the cheapest others between each two groups, as places in `groups`.

    The cheapest of all would lie where rows are dense, and leave the other groups' prices adrift.
    """
    rows, choices = np.nonzero(groups != labels[:, None])
    n_arcs = max(_FEWEST_ARCS, len(labels) // 3, _ARCS_FOR_A_GROUP * k)
    if len(rows) <= n_arcs:
        return rows, choices
    losses, pairs = losses[rows, choices], labels[rows] * k + groups[rows, choices]
    # One sort by pair, then by loss: the bits of a float32 that is not negative rise with its value.
    order = np.argsort(pairs << 31 | np.abs(losses.clip(0, 1e38)).astype(np.float32).view(np.int32))
    places = np.arange(len(order))
    ranks = places - np.maximum.accumulate(places * (np.diff(pairs[order], prepend=-1) != 0))
    kept = order[(ranks <= np.searchsorted(np.bincount(ranks).cumsum(), n_arcs)) | (choices[order] == 0)]
    return rows[kept], choices[kept]


def _move(
    start: Assignment, rows: Indices, groups: Indices, losses: Floats, low: int, high: int
) -> Assignment:
    """Take the best set of the offered moves, each of a row to a group at a loss that includes the prices."""
    labels, k = start.labels.copy(), len(start.prices)
    movers, mover = np.unique(rows, return_inverse=True)
    # The solver takes whole numbers. A loss above all gains together is never taken, so it can be cut.
    room = np.where(start.prices > 0, high, low) - np.bincount(labels, minlength=k)
    gains = start.prices @ room - losses.clip(None, 0).sum()
    step = max(min(2 * gains, max(np.abs(losses).max(), np.abs(start.prices).max())), 1e-290) / _COST_STEPS
    mover, groups = np.r_[mover, np.arange(len(movers))], np.r_[groups, labels[movers]]
    costs, refunds = (
        _in_steps(values, step) for values in (np.r_[losses, np.zeros(len(movers))], start.prices)
    )
    settled = np.bincount(labels, minlength=k) - np.bincount(labels[movers], minlength=k)
    needed = (low - settled).clip(0)
    # The nodes are the groups, then a sink for the rows beyond each group's need, then the rows.
    with needing("sizes", "A limit on the size of clusters"):
        from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
    network = SimpleMinCostFlow()
    arcs = network.add_arcs_with_capacity_and_unit_cost(k + 1 + mover, groups, np.ones_like(costs), costs)
    network.add_arcs_with_capacity_and_unit_cost(
        np.arange(k), np.full(k, k), high - settled - needed, -refunds
    )
    supplies = np.r_[-needed, needed.sum() - len(movers), np.ones(len(movers), np.int64)]
    network.set_nodes_supplies(np.arange(len(supplies)), supplies)
    if (status := network.solve()) != network.OPTIMAL:
        raise RuntimeError(f"The min-cost flow ended with {status}.")
    taken = network.flows(arcs) > 0
    paid = np.empty(len(movers), np.int64)
    labels[movers[mover[taken]]], paid[mover[taken]] = groups[taken], costs[taken]
    moves = labels[movers[mover]], groups, costs - paid[mover]
    sizes = np.bincount(labels, minlength=k)
    rises = _rises(refunds, moves, sizes > low, sizes < high)
    return Assignment(labels, start.prices + step * rises)


def _in_steps(values: Floats, step: float) -> NDArray[np.int64]:
    return np.rint(values.clip(-step * _COST_STEPS, step * _COST_STEPS) / step).astype(np.int64)


def _rises(
    prices: NDArray[np.int64],
    moves: tuple[Indices, Indices, NDArray[np.int64]],
    can_shrink: Mask,
    can_grow: Mask,
) -> Floats:
    """How the prices must rise for none of the moves to pay: the dual, by Bellman and Ford's relaxation.

    A group that could grow gets no positive price, and one that could shrink no negative one.
    """
    origins, targets, losses = moves
    rises, level = np.zeros(len(prices)), 0.0
    for _ in range(len(prices) + 2):
        before = rises.copy()
        np.maximum.at(rises, targets, rises[origins] - losses)
        level = (prices + rises)[can_grow].max(initial=level)
        rises[can_shrink] = rises[can_shrink].clip(level - prices[can_shrink])
        if np.array_equal(before, rises):
            break
    return rises - level
