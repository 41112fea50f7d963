"""A graph of nearest rows, summed by the units that they lie on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from ..engine.copies import distinct_rows
from ..engine.source import Source
from ..types import Floats, Indices
from .gaps import islands
from .rows import group_means
from .sample import MOST_UNITS, Sample, handful

# Few links a row see a narrow gap; many see a wide and shallow valley through the noise.
# These multiply log(rows), the growth at which one lump's links keep it in one piece (Brito et al. 1997).
_LINKS_PER_ROW = (1.7, 3.4, 7)


@dataclass(frozen=True)
class Affinity:
    """Links from each row to its nearest rows, summed by the nodes at their two ends.

    Attributes
    ----------
    flow : a link counts 1 / its length to a power from 1 to 2, so it is high in dense ground
    support : a row's links count 1 between them, so that sum is the number of rows that `flow` rests on
    """

    flow: csr_array
    support: csr_array

    def among(self, nodes: Indices) -> tuple[coo_array, coo_array]:
        return self.flow[nodes][:, nodes].tocoo(), self.support[nodes][:, nodes].tocoo()


class Graph:
    """A node is the rows of one unit or, where a gap runs through the unit, those on one side of it.

    Attributes
    ----------
    values, rows : the sample's rows, with the steps of rounded columns filled in
    near, lengths : each row's nearest rows, itself first, and how far they are
    nodes : each row's node
    islands : the nodes that are a few rows close together and far from all others
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, self.values, n = sample, _unrounded(sample), len(sample)
        self._counts = sorted({max(1, min(round(factor * np.log(n)), n // 4)) for factor in _LINKS_PER_ROW})
        self.rows = replace(sample.rows, source=Source(self.values, n_jobs=sample.rows.source.n_jobs))
        self.near, self.lengths = self.rows.nearest(self.values, min(self._counts[-1] + 1, n))
        names = islands(self.near, self.lengths, 1 / np.clip(self._doubling(self._counts[0]), 1e-9, 1))
        pieces = np.arange(n) if n <= MOST_UNITS else self._pieces(sample.units)
        firsts, copies = distinct_rows(sample.values)  # no rule can part copies
        self.nodes = np.unique(np.where(names < 0, pieces, -1 - names)[firsts], return_inverse=True)[1][
            copies
        ]
        self.islands = np.unique(self.nodes[firsts[names[firsts] >= 0]])
        self.n_rows, self.sizes, self.masses = (
            np.bincount(self.nodes, own) for own in (np.ones(n), sample.sizes, sample.weights)
        )
        self.points = group_means(sample.rows.as_points(self.values), self.nodes, sample.weights)

    @cached_property
    def distances(self) -> Floats:
        """Between each two nodes: their shortest link or, where they have none, from mean to mean."""
        distances, stop = cdist(self.points, self.points), self._counts[0] + 1
        np.minimum.at(
            distances, (self.nodes[:, None], self.nodes[self.near[:, :stop]]), self.lengths[:, :stop]
        )
        return np.minimum(distances, distances.T)

    @cached_property
    def scales(self) -> list[Affinity]:
        """The affinity for each number of links a row, fewest first."""
        # Faint ties along the spanning tree keep the graph in one piece, so that its modes are defined.
        tree = _spanning_tree(self.distances + 1e-6 * (self.distances.mean() or 1))
        tree.data = 1e-4 / (1 + tree.data / tree.data.mean())
        return [self._affinity(k, tree + tree.T) for k in self._counts]

    def leak(self, labels: Indices) -> float:
        """The normalised cut of the rows' clusters: the share of each one's shortest links that leave it."""
        leaving, weights = (
            (labels[self.near[:, 1 : self._counts[0] + 1]] != labels[:, None]),
            self.sample.weights,
        )
        return float(group_means(leaving.mean(axis=1), labels, weights).sum())

    def _pieces(self, units: Indices) -> Indices:
        """Rows of one unit belong together if they share a near row. A lone row joins its nearest."""
        ends = np.unique(units[:, None] * len(units) + self.near[:, :4], return_inverse=True)[1].reshape(
            -1, 4
        )
        links = coo_array((np.ones(ends.size), (ends[:, 0].repeat(4), ends.ravel())), (ends.max() + 1,) * 2)
        pieces = connected_components(links, directed=False)[1][ends[:, 0]]
        pieces = np.where(np.bincount(pieces)[pieces] == 1, pieces[self.near[:, 1]], pieces)
        # In many dimensions near rows seldom share a unit, so units fall apart with no gap, at a great cost.
        return pieces if len(np.unique(pieces)) <= 2 * MOST_UNITS else units

    def _middle(self, k: int) -> Floats:
        """No link counts as shorter than its row's middle one: rows that nearly coincide prove nothing."""
        return np.maximum(self.lengths[:, [(k + 1) // 2]], 1e-6 * self.lengths.mean() or 1)

    def _doubling(self, k: int) -> float:
        """One over the rows' own dimension, from how far twice the links reach."""
        return float(np.log2(np.maximum(self.lengths[:, [k]] / self._middle(k), 1)).mean())

    def _affinity(self, k: int, bridges: csr_array) -> Affinity:
        near, weights, doubling = self.near[:, 1 : k + 1], self.sample.weights, self._doubling(k)

        pairs = (self.nodes[:, None] * bridges.shape[0] + self.nodes[near]).ravel()

        def summed(values: Floats) -> csr_array:
            sums = np.bincount(pairs, values.ravel(), bridges.shape[0] ** 2).reshape(bridges.shape)
            one_way = csr_array(sums)
            return (one_way + one_way.T) / 2

        power = 1 / np.clip(doubling, 0.5, 1)  # along a thread, squares are too noisy
        strengths = np.maximum(self.lengths[:, 1 : k + 1], self._middle(k)) ** -power / k
        # A heavy row stands for more rows, whose links would be shorter too.
        heft = weights ** ((1 + (power - 1) * doubling) / 2)
        flow = summed(strengths * heft[:, None] * heft[near])
        return Affinity(flow + bridges * np.median(flow.data), summed(np.full(near.shape, 1 / k)))


def _spanning_tree(distances: Floats) -> csr_array:
    """Prim's algorithm. SciPy's sorts all the edges, which takes twenty times as long on a full graph."""
    parents, reach, is_out = (
        np.zeros(len(distances), np.intp),
        distances[0].copy(),
        np.ones(len(distances), bool),
    )
    node = 0
    for _ in distances:
        is_out[node], reach[node] = False, np.inf
        nearer = is_out & (distances[node] < reach)
        parents[nearer], reach[nearer] = node, distances[node, nearer]
        node = int(reach.argmin())
    children = np.arange(1, len(distances))
    return csr_array((distances[children, parents[1:]], (children, parents[1:])), distances.shape)


def _unrounded(sample: Sample) -> Floats:
    """The rows with the steps filled in that any column of counts or categories has.

    The step between two and three children is no valley, nor that between north and south, unless other
    columns part the same rows. A rounded value is spread over its steps, and a category towards the others.
    """
    values, rng = sample.values.copy(), np.random.default_rng(0)
    # Where the table only repeats a few rows, each of those is a cluster, so the steps stay.
    spread = 1 if len(distinct_rows(values)[0]) > handful(sample.sizes.sum()) else 0.01
    for feature in np.flatnonzero(np.isfinite(sample.steps)):
        own, step = values[:, feature], sample.steps[feature]
        # In a column that is nearly always the same, a step is so large that it would drown the others.
        if sample.one_hot[feature] or step > 3 * own.std():
            own += spread * (np.median(own) - own) * rng.triangular(0, 1, 1, len(own))
        else:
            own += spread * step * rng.triangular(-1, 0, 1, len(own))
    return values
