"""Cuts the graph in two, again and again, where few rows lie between many."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from ..types import Floats, Indices, Mask
from .affinity import Graph
from .gaps import CLEAR_GAP, are_apart, gap_evidence, widest_gaps
from .mixture import two_components
from .sample import are_handfuls
from .spectral import CLEAR_VALLEY, leaks, over_both_sides, sweeps, valley_evidence

# Whether a link or none reaches a small fringe is luck, so this many more rows count as crossing any cut.
_UNSEEN_ROWS = 0.5
_MOST_LEAK_OF_DEEP = 0.02
_LEAST_OF_WIDEST = 0.25


class Kind(IntEnum):
    """What a cut rests on. All but the first are natural borders."""

    NARROWEST = 0
    OUTLIERS = 1
    MIXTURE = 2
    BORDER = 3


@dataclass(frozen=True)
class Cut:
    """A division of `nodes`, ranked by kind and then by cost.

    Next to no link crosses a deep one. The sides of a step differ mostly in that one has a fixed value,
    such as 0 or a limit of detection.
    """

    nodes: Indices
    side: Mask
    kind: Kind
    cost: float
    is_deep: bool = False
    is_step: bool = False

    @property
    def rank(self) -> tuple[Kind, float]:
        return self.kind, -self.cost


class Divider:
    """Remembers the best cut of each cluster that it has met."""

    def __init__(self, graph: Graph, min_size: int) -> None:
        self.graph, self.min_size = graph, min_size
        self._found: dict[tuple[object, bytes], Cut | None] = {}

    def cuts(self, allowed: Callable[[Cut], bool], mixtures: bool = True) -> Iterator[Cut]:
        """Each cut in turn, the best first. A cluster stays whole unless its best cut is `allowed`."""
        graph, waiting, widest = self.graph, list[Cut](), 0.0
        clusters = [np.arange(len(graph.sizes))]
        while True:
            for nodes in clusters:
                best = self._once(_best, nodes)
                if best and mixtures and best.kind != Kind.BORDER and (other := self._once(_mixture, nodes)):
                    # With enough rows most clusters have components, which matter little beside the others.
                    best = other if _variance(graph, other) >= _LEAST_OF_WIDEST * widest else best
                if best and allowed(best):
                    waiting.append(best)
            if not waiting:
                return
            waiting.sort(key=lambda cut: cut.rank)
            yield (cut := waiting.pop())
            clusters, widest = [cut.nodes[cut.side], cut.nodes[~cut.side]], max(widest, _variance(graph, cut))

    def _once(self, find: Callable[[Graph, Indices, int], Cut | None], nodes: Indices) -> Cut | None:
        if (key := (find, nodes.tobytes())) not in self._found:
            cut = find(self.graph, nodes, self.min_size)
            self._found[key] = cut and replace(cut, is_step=_is_step(self.graph, cut))
        return self._found[key]


def labels_after(graph: Graph, cuts: list[Cut]) -> Indices:
    """The cluster of each row of the sample."""
    labels = np.zeros(len(graph.sizes), np.intp)
    for label, cut in enumerate(cuts, 1):
        labels[cut.nodes[cut.side]] = label
    return labels[graph.nodes]


def _best(graph: Graph, nodes: Indices, min_size: int) -> Cut | None:
    best = max(_offers(graph, nodes, min_size), key=lambda cut: cut.rank, default=None)
    if best and best.kind == Kind.NARROWEST and np.isfinite(best.cost):
        sides = [graph.values[np.isin(graph.nodes, nodes[own])] for own in (best.side, ~best.side)]
        if min(map(len, sides)) > 2 and are_apart(*sides):
            return replace(best, kind=Kind.BORDER, cost=best.cost * _variance(graph, best), is_deep=True)
    return best


def _offers(graph: Graph, nodes: Indices, min_size: int) -> list[Cut]:
    """The best cut along each spectral sweep, and those at the widest gaps and around islands."""
    if len(nodes) < 2:
        return []
    sizes, masses, n_rows = graph.sizes[nodes], graph.masses[nodes], graph.n_rows[nodes]
    scales, gaps, cuts = [affinity.among(nodes) for affinity in graph.scales], dict[bytes, float](), []

    def offer(order: Indices, valleys: Floats, allowed: Mask | bool = True) -> None:
        before, leak = sizes[order].cumsum()[:-1], leaks(scales[0][0], np.argsort(order))
        allowed &= np.minimum(before, sizes.sum() - before) > min_size - 0.5
        unseen = _UNSEEN_ROWS * masses.sum() / n_rows.sum() * over_both_sides(masses[order])
        place = np.lexsort(((leak + unseen) / (valleys + 0.1) ** 2, valleys < CLEAR_VALLEY, ~allowed))[0]
        if not allowed[place]:
            return
        side = np.argsort(order) > place
        if (key := (side ^ side[0]).tobytes()) not in gaps:
            gaps[key] = _gap(graph, nodes[side], nodes[~side])
        gap = gaps[key]
        evidence = max(valleys[place], CLEAR_VALLEY * gap**0.5)
        cost = (leak[place] + unseen[place]) / (max(gap, 1) * (evidence + 0.1)) ** 2
        cut = Cut(nodes, side, Kind.BORDER, cost, gap >= 1 or leak[place] < _MOST_LEAK_OF_DEEP)
        cuts.append(_judged(graph, cut, evidence >= CLEAR_VALLEY))

    for flow, support in scales:
        for order in sweeps(flow):
            offer(order, valley_evidence(flow, support, np.argsort(order)))
    islands = [nodes == island for island in np.intersect1d(nodes, graph.islands)]
    for side in islands + widest_gaps(graph.distances[np.ix_(nodes, nodes)], n_rows):
        offer(np.argsort(side), np.zeros(len(nodes) - 1), np.diff(np.sort(side)))
    return cuts


def _judged(graph: Graph, cut: Cut, is_clear: bool) -> Cut:
    lesser = min(cut.nodes[cut.side], cut.nodes[~cut.side], key=lambda side: graph.masses[side].sum())
    inside = np.isin(np.arange(len(graph.masses)), lesser)
    n_rows, masses = np.bincount(inside, graph.n_rows), np.bincount(inside, graph.masses)
    are_outliers = are_handfuls(n_rows, masses, 2)[1]
    if is_clear and n_rows[1] > 2:
        return replace(cut, kind=Kind.OUTLIERS) if are_outliers else cut
    # With no border to go by, wide clusters are cut first.
    cost = np.inf if are_outliers else cut.cost / (_variance(graph, cut) + 1e-100)
    return Cut(cut.nodes, cut.side, Kind.NARROWEST, cost)


def _gap(graph: Graph, first: Indices, second: Indices) -> float:
    """The evidence of empty ground between two sets of nodes, where 1 is clear."""
    left, right = np.isin(graph.nodes, first), np.isin(graph.nodes, second)
    if right[graph.near[left, 1]].any() or left[graph.near[right, 1]].any():
        return 0.0
    margins = (
        graph.rows.take(np.flatnonzero(own)).nearest(graph.values[other])[1][:, 0] - graph.lengths[own, 1]
        for own, other in ((left, right), (right, left))
    )
    is_island = any(len(side) == 1 and side[0] in graph.islands for side in (first, second))
    return max(
        gap_evidence(*margins) / CLEAR_GAP, is_island or not graph.scales[0].support[first][:, second].nnz
    )


def _is_step(graph: Graph, cut: Cut) -> bool:
    first, second = (
        graph.sample.points[np.isin(graph.nodes, cut.nodes[own])] for own in (cut.side, ~cut.side)
    )
    tied = [
        (own == usual).mean(axis=0) - (other == usual).mean(axis=0)
        for own, other, usual in ((first, second, np.median(first, 0)), (second, first, np.median(second, 0)))
    ]
    return bool(np.square(first.mean(axis=0) - second.mean(axis=0)) @ (np.max(tied, axis=0) - 0.5) > 0)


def _mixture(graph: Graph, nodes: Indices, min_size: int) -> Cut | None:
    """The border between two round groups, if the cluster is two such groups."""
    sample, inside = graph.sample, np.isin(graph.nodes, nodes)
    points = sample.rows.as_points(graph.values[inside])[:, ~sample.one_hot]
    if (mixture := two_components(points, sample.weights[inside])) is None:
        return None
    side, sizes = np.bincount(graph.nodes[inside], mixture.log_odds)[nodes] > 0, graph.sizes[nodes]
    is_allowed = min(sizes[side].sum(), sizes[~side].sum()) >= min_size - 0.5
    return Cut(nodes, side, Kind.MIXTURE, -mixture.gain) if is_allowed else None


def _variance(graph: Graph, cut: Cut) -> float:
    """The sum of squares that lies between the two sides."""
    sides = cut.nodes[cut.side], cut.nodes[~cut.side]
    first, second = (np.average(graph.points[side], 0, graph.masses[side]) for side in sides)
    return float(np.square(first - second).sum() / sum(1 / graph.masses[side].sum() for side in sides))
