"""A graph of nearest rows, summed by the units that they lie on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ..types import Floats, Indices
from .gaps import islands
from .neighbors import link_counts
from .rows import TINY, group_means
from .sample import MOST_UNITS, Subsample

_BRIDGE = 1e-4  # of the usual flow between two nodes
_SHORTEST = 1e-6  # of the usual length, which rows that coincide count as
_NEAR_ROWS = 4  # a row among them


@dataclass(frozen=True)
class Affinity:
    """Links from each row to its nearest rows, summed for each pair of nodes that has any.

    Attributes
    ----------
    ends : (2, n_pairs), with each pair once. A node is paired with itself too
    flow : a link counts 1 / its length to a power from 1 to 2, so it is high in dense ground
    support : a row's links count 1 between them, so that sum is the number of rows that `flow` rests on
    """

    n_nodes: int
    ends: Indices
    flow: Floats
    support: Floats

    def among(self, nodes: Indices) -> Affinity:
        numbers = np.full(self.n_nodes, -1)
        numbers[nodes] = np.arange(len(nodes))
        ends = numbers[self.ends]
        kept = np.flatnonzero(ends.min(axis=0) >= 0)
        return Affinity(len(nodes), ends.take(kept, axis=1), self.flow[kept], self.support[kept])

    @cached_property
    def volumes(self) -> Floats:
        """The flow at each node."""
        return np.bincount(self.ends.ravel(), np.tile(self.flow, 2), self.n_nodes) + TINY

    @cached_property
    def components(self) -> Indices:
        """The connected component of each node, by the links of rows alone."""
        return _components(self.ends[:, self.support > 0], self.n_nodes)


class Graph:
    """A node is the rows of one unit or, where a gap runs through the unit, those on one side of it.

    Attributes
    ----------
    points, near, lengths : the rows' `Neighbors`
    nodes : each row's node
    islands : the nodes that are a few rows close together and far from all others
    n_rows, sizes, masses, means : for each node its rows, those that they stand for, their weight and mean
    """

    def __init__(self, rows: Subsample) -> None:
        self.rows, self._counts, neighbors = (
            rows,
            link_counts(len(rows)),
            rows.sample.neighbors.among(rows.places),
        )
        self.points, self.near, self.lengths = neighbors.points, neighbors.near, neighbors.lengths
        names = islands(self.near, self.lengths, 1 / np.clip(self._doubling(self._counts[0]), TINY, 1))
        nodes = np.arange(len(rows)) if len(rows) <= MOST_UNITS else self._divided(rows.units)
        # No rule can part copies.
        _, firsts, copies = np.unique(rows.sample.copies[rows.places], return_index=True, return_inverse=True)
        nodes = np.where(names < 0, nodes, -1 - names)[firsts]
        self.nodes = np.unique(nodes, return_inverse=True)[1][copies]
        self.islands = np.unique(self.nodes[firsts[names[firsts] >= 0]])
        self.n_rows = np.bincount(self.nodes)
        self.sizes, self.masses = np.bincount(self.nodes, rows.sizes), np.bincount(self.nodes, rows.weights)
        self.means = group_means(self.points, self.nodes, rows.weights)

    def rows_of(self, nodes: Indices) -> Indices:
        inside = np.zeros(len(self.sizes), bool)
        inside[nodes] = True
        return np.flatnonzero(inside[self.nodes])

    @cached_property
    def distances(self) -> Floats:
        """Between each two nodes: their shortest link or, where they have none, from mean to mean."""
        distances, stop = cdist(self.means, self.means), self._counts[0] + 1
        pairs = self.nodes[:, None] * len(distances) + self.nodes[self.near[:, :stop]]
        np.minimum.at(distances.reshape(-1), pairs.ravel(), self.lengths[:, :stop].ravel())
        return np.minimum(distances, distances.T)

    @cached_property
    def nearest_pairs(self) -> Indices:
        """(2, n_pairs): the nodes of a row and of its nearest row, wherever they differ."""
        pairs = np.unique(self.nodes * len(self.sizes) + self.nodes[self.near[:, 1]])
        return np.array(np.divmod(pairs, len(self.sizes)))

    @cached_property
    def scales(self) -> list[Affinity]:
        """The affinity for each number of links a row, fewest first."""
        # Faint links along the spanning tree keep the graph connected, so that its modes are defined.
        bridges = np.array([_spanning_tree(self.distances), np.arange(len(self.sizes))])[:, 1:]
        lengths = self.distances[*bridges] + _SHORTEST * (self.distances.mean() or 1)
        strengths = _BRIDGE / (1 + lengths / lengths.mean())
        pairs = self._numbered(self.nodes[:, None], self.nodes[self.near[:, 1:]])
        return [
            self._affinity(pairs[:, :k].ravel(), self._numbered(*bridges), strengths) for k in self._counts
        ]

    def leak(self, labels: Indices) -> float:
        """The normalised cut of the rows' clusters: the share of each one's shortest links that leave it."""
        leaving = labels[self.near[:, 1 : self._counts[0] + 1]] != labels[:, None]
        return float(group_means(leaving.mean(axis=1), labels, self.rows.weights).sum())

    def _divided(self, units: Indices) -> Indices:
        """Rows of one unit belong together if they share a near row. A lone row joins its nearest."""
        near = self.near[:, :_NEAR_ROWS]
        ends = np.unique(units[:, None] * len(units) + near, return_inverse=True)[1].reshape(near.shape)
        links = np.array([ends[:, 0].repeat(near.shape[1]), ends.ravel()])
        nodes = _components(links, ends.max() + 1)[ends[:, 0]]
        nodes = np.where(np.bincount(nodes)[nodes] == 1, nodes[near[:, 1]], nodes)
        # In many dimensions near rows seldom share a unit, so units fall apart with no gap, at a great cost.
        return nodes if len(np.unique(nodes)) <= 2 * MOST_UNITS else units

    def _middle(self, k: int) -> Floats:
        """No link counts as shorter than its row's middle one: rows that nearly coincide prove nothing."""
        return np.maximum(self.lengths[:, [(k + 1) // 2]], _SHORTEST * self.lengths[:, -1].mean() or 1)

    def _doubling(self, k: int) -> float:
        """One over the rows' own dimension, from how far twice the links reach."""
        return float(np.log2(np.maximum(self.lengths[:, [k]] / self._middle(k), 1)).mean())

    def _numbered(self, first: Indices, second: Indices) -> Indices:
        """One number for each pair of nodes, in either order."""
        return np.minimum(first, second) * len(self.sizes) + np.maximum(first, second)

    def _affinity(self, pairs: Indices, bridges: Indices, strengths: Floats) -> Affinity:
        """`pairs` numbers the links of the first row, then of the second and so on."""
        n_nodes, k = len(self.sizes), len(pairs) // len(self.nodes)
        doubling = self._doubling(k)
        power = 1 / np.clip(doubling, 0.5, 1)  # along a thread, squares are too noisy
        # A heavy row stands for more rows, whose links would be shorter too.
        heft = self.rows.weights ** ((1 + (power - 1) * doubling) / 2)
        flows = np.maximum(self.lengths[:, 1 : k + 1], self._middle(k)) ** -power
        flows *= heft[:, None] * heft[self.near[:, 1 : k + 1]]
        flow = np.bincount(pairs, flows.ravel(), n_nodes**2).astype(np.float64, copy=False)
        counts = np.bincount(pairs, minlength=n_nodes**2)
        flow[bridges] += strengths * np.median(flow[counts > 0])
        used = np.flatnonzero(flow > 0)
        return Affinity(
            n_nodes, np.array(np.divmod(used, n_nodes)), flow[used] / (2 * k), counts[used] / (2 * k)
        )


def _components(ends: Indices, n_nodes: int) -> Indices:
    links = coo_array((np.ones(ends.shape[1]), ends), (n_nodes, n_nodes))
    return connected_components(links, directed=False)[1].astype(np.intp)


def _spanning_tree(distances: Floats) -> Indices:
    """Each node's parent, by Prim's algorithm. SciPy's sorts all edges, and is twenty times slower."""
    parents, reach = np.zeros(len(distances), np.intp), distances[0].copy()
    is_out, node = np.ones(len(distances), bool), 0
    for _ in distances:
        is_out[node], reach[node] = False, np.inf
        nearer = is_out & (distances[node] < reach)
        parents[nearer], reach[nearer] = node, distances[node][nearer]
        node = int(reach.argmin())
    return parents
