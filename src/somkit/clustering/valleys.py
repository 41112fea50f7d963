"""Cuts the graph of units where few rows lie between many.

A cluster's nodes are put in order from one end to the other, following its bends, by the slowest modes
of a random walk on it. The flow across each place in that order is the cluster's cross-section there.
One lump has one hump; a valley between two humps, deeper than chance would make it, is a border.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import eigsh

from .graph import Ties, UnitGraph
from .humps import two_humps
from .rows import Floats, Indices

# Few samples of a single lump pass this; `benchmarks/clustering.py` counts them.
_CLEAR = 0.8
# A valley counts as no deeper than this share of its humps, since chance leaves empty gaps too.
_FLOOR = 0.01
# Whether a link or none reaches a small fringe is luck, so this many more rows count as crossing any valley.
_UNSEEN_ROWS = 0.5
_COST_OF_HUMPS = 1e200
_LEAST_OF_WIDEST = 0.25
_N_MODES = 3
_MOST_DENSE = 200


@dataclass(frozen=True)
class Cut:
    """A division of `nodes`, the evidence of a valley there, and its cost, by which cuts are ranked."""

    nodes: Indices
    side: NDArray[np.bool_]
    evidence: float
    cost: float

    @property
    def in_valley(self) -> bool:
        return self.evidence >= _CLEAR


def divide(graph: UnitGraph, min_size: int) -> Iterator[Cut]:
    """Each cut in turn, best first and those in valleys before others, until nothing can be cut."""
    cuts, widest = _best_cut(graph, np.arange(len(graph.sizes)), min_size, 0), 0.0
    while cuts:
        cuts.sort(key=_rank)
        yield (cut := cuts.pop())
        widest = max(widest, _variance_explained(graph, cut))
        for side in cut.side, ~cut.side:
            cuts += _best_cut(graph, cut.nodes[side], min_size, widest)


def labels_after(cuts: list[Cut], n_nodes: int) -> Indices:
    labels = np.zeros(n_nodes, np.intp)
    for label, cut in enumerate(cuts, 1):
        labels[cut.nodes[cut.side]] = label
    return labels


def _rank(cut: Cut) -> tuple[bool, float]:
    return cut.in_valley, -cut.cost


def _best_cut(graph: UnitGraph, nodes: Indices, min_size: int, widest: float) -> list[Cut]:
    """The best cut of one cluster, or none. `widest` is the most variance that an earlier cut explained."""
    if len(nodes) < 2:
        return []
    sizes, masses, islands = graph.sizes[nodes], graph.masses[nodes], graph.islands[nodes]
    scales = [ties.among(nodes) for ties in graph.scales]
    cuts = [Cut(nodes, islands == name, _CLEAR, np.inf) for name in np.unique(islands[islands >= 0])]
    cuts = [cut for cut in cuts if min_size <= sizes[cut.side].sum() <= sizes.sum() - min_size]
    unseen = _UNSEEN_ROWS * masses.sum() / (scales[0].support.sum() + 1e-100)  # the links are of a sample
    for ties in scales:
        for order in _sweeps(ties.flow):
            places, before = np.argsort(order), sizes[order].cumsum()[:-1]
            after = sizes.sum() - before
            if (allowed := np.minimum(before, after) >= min_size).any():
                evidence, leaks = _evidence(ties, places), _leak(scales[0].flow, places)
                leaks += (evidence >= _CLEAR) * unseen * _over_both_sides(masses[order])
                costs = leaks / (evidence + 0.1) ** 2
                place = np.lexsort((costs, evidence < _CLEAR, ~allowed))[0]
                cut = Cut(nodes, places > place, evidence[place], costs[place])
                cuts.append(_by_width(graph, cut) if cut.in_valley else cut)
    if not cuts:
        return []
    best = max(cuts, key=_rank)
    if not best.in_valley:
        best = _between_humps(graph, best, min_size, widest) or best
    return [best if best.in_valley else _by_width(graph, best)]


def _by_width(graph: UnitGraph, cut: Cut) -> Cut:
    """The cut with its cost set against the variance that it explains, so that wide ones come first."""
    return replace(cut, cost=cut.cost / (_variance_explained(graph, cut) + 1e-100))


def _between_humps(graph: UnitGraph, narrowest: Cut, min_size: int, widest: float) -> Cut | None:
    """A better cut for a cluster of two round groups. It counts as a valley, after those in the links."""
    nodes, inside = narrowest.nodes, np.isin(graph.sample_nodes, narrowest.nodes)
    if (humps := two_humps(graph.sample[inside], graph.sample_weights[inside])) is None:
        return None
    side, sizes = np.bincount(graph.sample_nodes[inside], humps.log_odds)[nodes] > 0, graph.sizes[nodes]
    if not min_size <= sizes[side].sum() <= sizes.sum() - min_size:
        return None
    cut = Cut(nodes, side, _CLEAR, _COST_OF_HUMPS / humps.gain)
    # With enough rows most real clusters have humps within them, which matter little beside the others.
    return (
        cut if _variance_explained(graph, cut) >= _LEAST_OF_WIDEST * widest else replace(narrowest, side=side)
    )


def _sweeps(flow: coo_array) -> Indices:
    """The nodes in order along each of the slowest modes of the walk."""
    scaling = diags_array((flow.sum(axis=1) + 1e-100) ** -0.5)
    walk, n = scaling @ flow @ scaling, flow.shape[0]
    count = min(_N_MODES + 1, n)
    if n <= _MOST_DENSE:
        modes = scipy.linalg.eigh(walk.toarray(), subset_by_index=(n - count, n - 1))[1]
    else:
        start = np.cos(np.arange(n))
        modes = eigsh(walk.tocsc(), count, sigma=1 + 1e-9, v0=start, tol=1e-6, rng=0)[1]
    return np.argsort((scaling @ modes).T[:-1], axis=1, kind="stable")


def _crossing(links: coo_array, places: Indices) -> Floats:
    """The weight of the links that pass between each place in the order and the next."""
    start, end = places[links.row], places[links.col]
    return np.bincount(start, links.data * np.sign(end - start), len(places)).cumsum()[:-1].clip(1e-100)


def _leak(flow: coo_array, places: Indices) -> Floats:
    """Shi and Malik's normalised cut: the share of each side's flow that crosses, summed."""
    volume = np.bincount(places[flow.row], flow.data, len(places)) + 1e-100
    return _crossing(flow, places) * _over_both_sides(volume)


def _over_both_sides(amounts: NDArray[np.floating]) -> Floats:
    """For each place in the order, 1 / the amount before it + 1 / the amount after it."""
    return 1 / amounts.cumsum()[:-1] + 1 / amounts[::-1].cumsum()[-2::-1]


def _evidence(ties: Ties, places: Indices) -> Floats:
    """How surely each place lies lower than the highest on both sides of it."""
    flow, support, n_rows = _crossing(ties.flow, places), _crossing(ties.support, places), ties.support.sum()

    def below_those_before(flow: Floats, support: Floats) -> Floats:
        peak = np.maximum.accumulate(flow)
        rows = support[np.maximum.accumulate(np.where(flow == peak, np.arange(len(flow)), 0))]
        depth = np.minimum(flow / peak + _FLOOR, 1)
        deviance = rows * (depth - 1 - np.log(depth)).clip(0)
        # A long, thin cluster has many cross-sections, and so many chances of a low one.
        return np.sqrt(deviance) / np.log(np.e + n_rows / rows)

    return np.minimum(below_those_before(flow, support), below_those_before(flow[::-1], support[::-1])[::-1])


def _variance_explained(graph: UnitGraph, cut: Cut) -> float:
    sides = cut.nodes[cut.side], cut.nodes[~cut.side]
    first, second = (np.average(graph.points[side], 0, graph.masses[side]) for side in sides)
    return float(np.square(first - second).sum() / sum(1 / graph.masses[side].sum() for side in sides))
