"""How strongly the rows tie the units of a map to one another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree

from ...engine.search import Search
from ...engine.source import Source
from .rows import Rows

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

MOST_ROWS = 10_000
_MOST_NODES = 2000
_FAINT = 1e-4
P: dict = {"k": lambda n: [10, int(n**0.5 / 1.5)], "pow": 1, "floor": 2}


@dataclass(frozen=True)
class Ties:
    """Links from each row to its nearest rows, summed by the nodes at their two ends.

    Attributes
    ----------
    flow : each link counts 1 / its length, so the sum over a border measures the density along it
    support : each row's links count 1 between them, so that sum is about the rows it rests on
    """

    flow: csr_array
    support: csr_array

    def among(self, nodes: Indices) -> "Ties":
        return Ties(self.flow[nodes][:, nodes], self.support[nodes][:, nodes])


@dataclass(frozen=True)
class UnitGraph:
    """A node is a unit that has rows, together with the units without any that are nearest to it."""

    node_of_unit: Indices
    points: Floats
    sizes: Floats
    scales: list[Ties]


def unit_graph(table: Rows) -> UnitGraph:
    """Tie the units together by a sample of the rows."""
    rng, search, source, winners = np.random.default_rng(0), table.search, table.source, table.winners
    sample = table.take(table.sample(MOST_ROWS))
    units, rows = sample.winners, sample.all_completed()
    rows, firsts, repeats = np.unique(rows, axis=0, return_index=True, return_counts=True)
    seats = np.sort(rng.permutation(np.unique(units[firsts]))[:_MOST_NODES])
    points = search.codebook[seats]
    node_of_unit = Search(points, search.space).predict(Source(search.codebook)).clip(0)
    node_of_unit[seats] = np.arange(len(seats))
    sizes = np.bincount(node_of_unit[winners], minlength=len(seats)).astype(np.float64)
    if len(seats) == 1:
        return UnitGraph(node_of_unit, points, sizes, [])
    counts = sorted({max(1, min(max(k, 10), len(rows) // 4)) for k in P["k"](len(rows))})
    near, lengths = Search(rows, search.space).winners(Source(rows, n_jobs=source.n_jobs), counts[-1] + 1)
    if search.space.metric == "cosine":
        lengths = np.sqrt(lengths)
    nodes = node_of_unit[units[firsts]]
    bridges = _bridges(Search(points, search.space))
    scales = [_ties(nodes, repeats, near[:, 1 : k + 1], lengths[:, 1 : k + 1], bridges) for k in counts]
    return UnitGraph(node_of_unit, points, sizes, scales)


def _ties(nodes: Indices, repeats: Indices, near: Indices, lengths: Floats, bridges: csr_array) -> Ties:
    def summed(values: Floats) -> csr_array:
        ends = np.repeat(nodes, near.shape[1]), nodes[near].ravel()
        one_way = csr_array((values.ravel(), ends), bridges.shape)
        return (one_way + one_way.T) / 2

    k = near.shape[1]
    floor = np.maximum(lengths[:, [k // P["floor"]]], 1e-6 * lengths.mean() + 1e-300)
    weights = np.sqrt(repeats[:, None] * repeats[near]) / k
    flow = summed(weights / np.maximum(lengths, floor) ** P["pow"])
    return Ties(flow + bridges * (_FAINT * np.median(flow.data)), summed(np.full(near.shape, 1 / k)))


def _bridges(search: Search) -> csr_array:
    """Faint ties along the shortest tree through the nodes, which rank the gaps that no link crosses."""
    from scipy.spatial.distance import pdist, squareform

    points = search.space.normalize_units(search.codebook) * search.space.scale
    gaps = pdist(points)
    tree = csr_array(minimum_spanning_tree(csr_array(squareform(gaps / (gaps.mean() or 1) + 1e-3))))
    tree.data = (tree.data.min() / tree.data) ** 1
    return tree + tree.T
