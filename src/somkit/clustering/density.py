"""Cuts the graph in two, again and again, where few rows lie between many."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import pdist

from ..linalg import distance_factors, terms_of
from ..sampling import stratified
from ..types import Floats, Indices, Mask
from .affinity import Graph
from .gaps import CLEAR_GAP, are_apart, gap_evidence, widest_gaps
from .mixture import two_components
from .rows import TINY, group_means
from .sample import ROWS_FOR_A_MEDIAN, are_handfuls, handful
from .spectral import CLEAR_VALLEY, N_OFFERS, leaks, over_both_sides, sweeps, valley_evidence

# Whether a link or none reaches a small fringe is luck, so this many more rows count as crossing any cut.
_UNSEEN_ROWS = 0.5
_MOST_LEAK_OF_DEEP = 0.02
_LEAST_OF_WIDEST = 0.25  # of the variance of the widest cut so far, which a mixture must explain
_NO_EVIDENCE = 0.1  # what counts as evidence where there is none, so that narrow places are still ranked
_ROWS_OF_A_SIDE = 1000  # by which a gap is judged


class Kind(IntEnum):
    """What a cut rests on. All but the first are natural borders."""

    NARROWEST = 0
    OUTLIERS = 1
    MIXTURE = 2
    BORDER = 3


@dataclass(frozen=True)
class Cut:
    """A division of some `nodes`, ranked by kind and then by cost. Next to no link crosses a deep one."""

    graph: Graph = field(repr=False)
    nodes: Indices
    side: Mask
    kind: Kind = Kind.BORDER
    cost: float = 0
    is_deep: bool = False

    @property
    def rank(self) -> tuple[Kind, float]:
        return self.kind, -self.cost

    @property
    def sides(self) -> tuple[Indices, Indices]:
        return self.nodes[self.side], self.nodes[~self.side]

    @cached_property
    def variance(self) -> float:
        """The sum of squares that lies between the two sides."""
        masses = self.graph.masses[self.nodes]
        first, second = masses @ self.side, masses @ ~self.side
        step = np.where(self.side, masses / first, -masses / second) @ self.graph.means[self.nodes]
        return float(step @ step / (1 / first + 1 / second))

    @cached_property
    def is_step(self) -> bool:
        """Whether the sides differ mostly in that one has a fixed value, such as 0 or a detection limit."""
        rows = self.graph.rows
        places = (rows.places[self.graph.rows_of(side)] for side in self.sides)
        first, second = (rows.sample.points[own[stratified(len(own), ROWS_FOR_A_MEDIAN)]] for own in places)
        tied = [
            (own == usual).mean(axis=0) - (other == usual).mean(axis=0)
            for own, other in ((first, second), (second, first))
            for usual in [np.median(own, axis=0)]
        ]
        return bool(np.square(first.mean(axis=0) - second.mean(axis=0)) @ (np.max(tied, axis=0) - 0.5) > 0)


class Divider:
    """Remembers the best cut of each cluster that it has met."""

    def __init__(self, graph: Graph, min_size: int) -> None:
        self.graph, self.min_size = graph, min_size
        self._found: dict[tuple[object, bytes], Cut | None] = {}

    def cuts(self, allowed: Callable[[Cut], bool], mixtures: bool = True) -> Iterator[Cut]:
        """Each cut in turn, the best first. A cluster stays whole unless its best cut is `allowed`."""
        waiting, widest = list[Cut](), 0.0
        clusters: tuple[Indices, ...] = (np.arange(len(self.graph.sizes)),)
        while True:
            for nodes in clusters:
                best = self._once(_best, nodes)
                if best and mixtures and best.kind != Kind.BORDER and (other := self._once(_mixture, nodes)):
                    # With enough rows most clusters have components, which matter little beside the others.
                    best = other if other.variance >= _LEAST_OF_WIDEST * widest else best
                if best and allowed(best):
                    waiting.append(best)
            if not waiting:
                return
            waiting.sort(key=lambda cut: cut.rank)
            yield (cut := waiting.pop())
            clusters, widest = cut.sides, max(widest, cut.variance)

    def _once(self, find: Callable[[Graph, Indices, int], Cut | None], nodes: Indices) -> Cut | None:
        if (key := (find, nodes.tobytes())) not in self._found:
            self._found[key] = find(self.graph, nodes, self.min_size)
        return self._found[key]


def labels_after(graph: Graph, cuts: list[Cut]) -> Indices:
    """The cluster of each row of the sample."""
    labels = np.zeros(len(graph.sizes), np.intp)
    for label, cut in enumerate(cuts, 1):
        labels[cut.nodes[cut.side]] = label
    return labels[graph.nodes]


def _best(graph: Graph, nodes: Indices, min_size: int) -> Cut | None:
    if len(nodes) < 2:
        return None
    if (cut := _between_components(graph, nodes)) and _is_large_enough(cut, min_size):
        return cut
    best = max(_offers(graph, nodes, min_size), key=lambda cut: cut.rank, default=None)
    if best and best.kind == Kind.NARROWEST and np.isfinite(best.cost):
        sides = [graph.rows.sample.smooth[graph.rows.places[graph.rows_of(side)]] for side in best.sides]
        if min(map(len, sides)) > 2 and are_apart(*sides):
            return replace(best, kind=Kind.BORDER, cost=best.cost * best.variance, is_deep=True)
    return best


def _between_components(graph: Graph, nodes: Indices) -> Cut | None:
    """Where not even the longest links join all the nodes, the last of Ward's joins of their components.

    Links cannot rank such borders, since none crosses any. They come before all others, the widest first.
    """
    components = np.unique(graph.scales[-1].components[nodes], return_inverse=True)[1]
    if not components.any() or np.bincount(components, graph.n_rows[nodes]).min() <= handful(
        len(graph.nodes)
    ):
        return None
    tree = linkage(pdist(group_means(graph.means[nodes], components, graph.masses[nodes])), "ward")
    cut = Cut(graph, nodes, np.isin(components, to_tree(tree).left.pre_order()), is_deep=True)
    return replace(cut, cost=-cut.variance)


def _offers(graph: Graph, nodes: Indices, min_size: int) -> Iterator[Cut]:
    """The best cut along each spectral sweep, and those at the widest gaps and around islands."""
    sizes, masses, n_rows = graph.sizes[nodes], graph.masses[nodes], graph.n_rows[nodes]
    scales, gaps = [affinity.among(nodes) for affinity in graph.scales], dict[bytes, float]()
    # An order of the nodes, the evidence of a valley at each place in it, and where it may be cut.
    orders: list[tuple[Indices, Floats, Mask | bool]] = [
        (order, valley_evidence(links, order), True) for links in scales for order in sweeps(links)
    ]
    islands = [nodes == island for island in np.intersect1d(nodes, graph.islands)]
    for side in islands + widest_gaps(graph.distances[nodes][:, nodes], n_rows, N_OFFERS):
        orders.append((np.argsort(side), np.zeros(len(nodes) - 1), np.diff(np.sort(side))))
    for order, valleys, places in orders:
        before, leak = sizes[order].cumsum(), leaks(scales[0], order)
        allowed = places & (np.minimum(before, before[-1] - before)[:-1] > min_size - 0.5)
        crossing = leak + _UNSEEN_ROWS * masses.sum() / n_rows.sum() * over_both_sides(masses[order])
        place = np.lexsort((crossing / (valleys + _NO_EVIDENCE) ** 2, valleys < CLEAR_VALLEY, ~allowed))[0]
        if not allowed[place]:
            continue
        side = np.argsort(order) > place
        if (key := (side ^ side[0]).tobytes()) not in gaps:
            gaps[key] = _gap(graph, nodes[side], nodes[~side])
        gap = gaps[key]
        evidence = max(valleys[place], CLEAR_VALLEY * gap**0.5)
        cost = crossing[place] / (max(gap, 1) * (evidence + _NO_EVIDENCE)) ** 2
        is_deep = gap >= 1 or leak[place] < _MOST_LEAK_OF_DEEP
        yield _judged(Cut(graph, nodes, side, Kind.BORDER, cost, is_deep), evidence >= CLEAR_VALLEY)


def _judged(cut: Cut, is_clear: bool) -> Cut:
    """The cut as the kind that it is, given whether the evidence of a border `is_clear`."""
    graph = cut.graph
    lesser = min(cut.sides, key=lambda side: graph.masses[side].sum())
    n_rows, masses = (
        np.array([own.sum() - (part := own[lesser].sum()), part]) for own in (graph.n_rows, graph.masses)
    )
    are_outliers = are_handfuls(n_rows, masses, 2)[1]
    if is_clear and n_rows[1] > 2:
        return replace(cut, kind=Kind.OUTLIERS) if are_outliers else cut
    # With no border to go by, wide clusters are cut first.
    cost = np.inf if are_outliers else cut.cost / (cut.variance + TINY)
    return Cut(graph, cut.nodes, cut.side, Kind.NARROWEST, cost)


def _gap(graph: Graph, first: Indices, second: Indices) -> float:
    """The evidence of empty ground between two sets of nodes, where 1 is clear."""
    signs = np.zeros(len(graph.sizes), np.int8)
    signs[first], signs[second] = 1, -1
    if (np.multiply(*signs[graph.nearest_pairs]) < 0).any():
        return 0.0
    left, right = _facing(graph, first, second), _facing(graph, second, first)
    here, there = (graph.points[rows] - graph.points[left[0]] for rows in (left, right))
    squares = terms_of(here) @ distance_factors(there).T
    near, far = (
        np.sqrt(squares.min(axis).clip(0)) - graph.lengths[rows, 1] for axis, rows in ((1, left), (0, right))
    )
    links = graph.scales[0]
    is_linked = links.support[np.multiply(*signs[links.ends]) < 0].any()
    is_island = any(len(side) == 1 and side[0] in graph.islands for side in (first, second))
    evidence = gap_evidence(near, far, graph.n_rows[signs != 0].sum())
    return max(evidence / CLEAR_GAP, is_island or not is_linked)


def _facing(graph: Graph, nodes: Indices, others: Indices) -> Indices:
    """The rows of those of the `nodes` that lie nearest to the `others`."""
    if graph.n_rows[nodes].sum() > _ROWS_OF_A_SIDE:
        nodes = nodes[np.argsort(graph.distances[others].min(axis=0)[nodes])]
        nodes = nodes[: np.searchsorted(graph.n_rows[nodes].cumsum(), _ROWS_OF_A_SIDE) + 1]
    rows = graph.rows_of(nodes)
    return rows[stratified(len(rows), 2 * _ROWS_OF_A_SIDE)]


def _mixture(graph: Graph, nodes: Indices, min_size: int) -> Cut | None:
    """The border between two round groups, if the cluster is two such groups."""
    rows, sample = graph.rows_of(nodes), graph.rows.sample
    points = sample.smooth[np.ix_(graph.rows.places[rows], sample.measured)]
    if (mixture := two_components(points, graph.rows.weights[rows])) is None:
        return None
    side = np.bincount(graph.nodes[rows], mixture.log_odds)[nodes] > 0
    cut = Cut(graph, nodes, side, Kind.MIXTURE, -mixture.gain)
    return cut if _is_large_enough(cut, min_size) else None


def _is_large_enough(cut: Cut, min_size: int) -> bool:
    return all(cut.graph.sizes[side].sum() >= min_size - 0.5 for side in cut.sides)
