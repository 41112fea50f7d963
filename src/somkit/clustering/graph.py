"""How strongly the rows tie the units of a map to one another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.spatial.distance import cdist

from ..engine.search import Search
from ..engine.source import Source
from .rows import Floats, Indices, Placed, Rows

_MOST_ROWS = 10_000
_MOST_NODES = 2000
# Few links a row see a narrow gap; many see a wide and shallow valley through the noise.
# These multiply log(rows), the growth at which one lump's links keep it in one piece.
_LINKS_PER_ROW = (1.7, 3.4, 7)
_ISLAND_GAP = 5
_SEALED = 0.995
_FEW_ROWS = 10
_FAINT = 1e-4


@dataclass(frozen=True)
class Ties:
    """Links from each row to its nearest rows, summed by the nodes at their two ends.

    Attributes
    ----------
    flow : a link counts 1 / its length to a power from 1 to 2, so it is high in dense ground
    support : a row's links count 1 between them, so that sum is the number of rows that `flow` rests on
    """

    flow: coo_array
    support: coo_array

    def among(self, nodes: Indices) -> "Ties":
        places = np.full(self.flow.shape[0], -1)
        places[nodes] = np.arange(len(nodes))

        def inside(links: coo_array) -> coo_array:
            start, end = places[links.row], places[links.col]
            kept = (start >= 0) & (end >= 0)
            return coo_array((links.data[kept], (start[kept], end[kept])), (len(nodes), len(nodes)))

        return Ties(inside(self.flow), inside(self.support))


@dataclass(frozen=True)
class UnitGraph:
    """A node is a unit that has rows, together with the empty units that are nearest to it.

    Attributes
    ----------
    points : each node's unit, scaled
    sizes, masses : the rows of each node, and their weight
    scales : the ties for each number of links a row, fewest first
    islands : for a node of a few rows that lie close together and far from all others, their name; else -1
    sample : the measured columns of the sampled rows, scaled
    sample_nodes, sample_weights : the node of each of those rows, and how much it counts
    """

    node_of_unit: Indices
    points: Floats
    sizes: Floats
    masses: Floats
    scales: list[Ties]
    islands: Indices
    sample: Floats
    sample_nodes: Indices
    sample_weights: Floats


def unit_graph(rows: Placed, one_hot: NDArray[np.bool_]) -> UnitGraph:
    """Tie the units together by a sample of the rows. Equal rows are one row with more weight."""
    codebook, space = rows.search.codebook, rows.search.space
    sample, weights = rows.drawn(_MOST_ROWS)
    values, firsts, places, repeats = np.unique(
        _unrounded(sample, one_hot), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    units, weights = sample.winners[firsts], np.bincount(places, weights) / repeats
    seats = np.sort(np.random.default_rng(0).permutation(np.unique(units))[:_MOST_NODES])
    node_of_unit = Search(codebook[seats], space).predict(Source(codebook)).clip(0)
    node_of_unit[seats] = np.arange(len(seats))
    points = sample.as_points(space.normalize_units(codebook[seats]))
    sizes, masses = (np.bincount(node_of_unit, own).astype(np.float64) for own in (rows.hits, rows.masses))
    nodes, measured = node_of_unit[units], sample.as_points(values)[:, ~one_hot]
    if len(seats) == 1:
        return UnitGraph(node_of_unit, points, sizes, masses, [], np.array([-1]), measured, nodes, weights)

    counts = sorted(
        {max(1, min(round(factor * np.log(len(values))), len(values) // 4)) for factor in _LINKS_PER_ROW}
    )
    near, lengths = Search(values, space).winners(Source(values, n_jobs=rows.source.n_jobs), counts[-1] + 1)
    lengths = np.sqrt(lengths) if space.metric == "cosine" else lengths * sample.zoom
    bridges = _bridges(points)
    scales = [
        _ties(nodes, repeats, weights, near[:, 1 : k + 1], lengths[:, 1 : k + 1], bridges) for k in counts
    ]
    islands = _islands(near[:, : counts[0] + 1], lengths[:, : counts[0] + 1], nodes, len(seats))
    # A cluster that has one node to itself has no cross-section either.
    alone = scales[0].support.diagonal() > _SEALED * scales[0].support.sum(axis=1)
    islands[alone] = len(values) + np.flatnonzero(alone)
    return UnitGraph(node_of_unit, points, sizes, masses, scales, islands, measured, nodes, weights)


def _unrounded(sample: Rows, one_hot: NDArray[np.bool_]) -> Floats:
    """The rows with the gaps filled in that any column of counts or categories has.

    The gap between two and three children is no valley, nor that between north and south, unless other
    columns part the same rows. A rounded value is spread over its steps, and a category towards the others.
    """
    values, rng = sample.all_completed(), np.random.default_rng(0)
    given = sample.search.space.normalize(sample.source.block(0, len(sample)).rows)
    # Where the table only repeats a few rows, each of those is a cluster, so the gaps stay.
    spread = 1 if len(np.unique(np.nan_to_num(given), axis=0)) > _FEW_ROWS else 0.01
    for feature, column in enumerate(given.T):
        if not len(steps := np.diff(np.unique(column[~np.isnan(column)]).astype(np.float64))):
            continue
        own = values[:, feature]
        # In a column that is nearly always the same, a step is so large that it would drown the others.
        if one_hot[feature] or steps.min() > 3 * own.std():
            usual = 0 if one_hot[feature] else np.median(own)
            own += spread * (usual - own) * rng.triangular(0, 1, 1, len(own))
        else:
            own += spread * steps.min() * rng.triangular(-1, 0, 1, len(own))
    return values


def _ties(
    nodes: Indices, repeats: Indices, weights: Floats, near: Indices, lengths: Floats, bridges: csr_array
) -> Ties:
    def summed(values: Floats) -> csr_array:
        ends = np.repeat(nodes, near.shape[1]), nodes[near].ravel()
        one_way = csr_array((values.ravel(), ends), bridges.shape)
        return (one_way + one_way.T) / 2

    k = near.shape[1]
    # No link counts as shorter than its row's middle one: two rows that nearly coincide prove nothing.
    shortest = np.maximum(lengths[:, [(k - 1) // 2]], 1e-6 * lengths.mean() or 1)
    # The rows' own dimension, from how far twice the links reach. Along a thread, squares are too noisy.
    doubling = np.log2(np.maximum(lengths[:, [-1]], shortest) / shortest).mean()
    power = 1 / np.clip(doubling, 0.5, 1)
    strengths = np.sqrt(repeats[:, None] * repeats[near]) / k / np.maximum(lengths, shortest) ** power
    # A heavy row stands for more rows, whose links would be shorter too.
    flow = summed(strengths * np.sqrt(weights[:, None] * weights[near]) ** (1 + (power - 1) * doubling))
    flow += bridges * (_FAINT * np.median(flow.data))
    return Ties(flow.tocoo(), summed(np.full(near.shape, 1 / k)).tocoo())


def _bridges(points: Floats) -> csr_array:
    """Faint ties along the shortest tree through the nodes (Prim's), to rank gaps that no link crosses."""
    gaps, n = cdist(points, points), len(points)
    parents, lengths, outside = np.zeros(n, np.intp), gaps[0].copy(), np.arange(n) > 0
    for _ in range(n - 1):
        node = np.where(outside, lengths, np.inf).argmin()
        outside[node] = False
        closer = outside & (gaps[node] < lengths)
        parents[closer], lengths[closer] = node, gaps[node, closer]
    strengths = 1 / (1 + lengths[1:] / (lengths.mean() or 1))
    tree = csr_array((strengths, (np.arange(1, n), parents[1:])), (n, n))
    return tree + tree.T


def _islands(near: Indices, lengths: Floats, nodes: Indices, n_nodes: int) -> Indices:
    """Groups of three rows or more that are too small to have a cross-section, but far from all the rest."""
    names = np.full(len(near), -1)
    for size in range(3, near.shape[1]):
        apart = lengths[:, size] > _ISLAND_GAP * np.maximum(lengths[:, size - 1], np.median(lengths[:, -1]))
        members = apart[near[:, :size]].all(axis=1)
        names[members] = near[members, :size].min(axis=1)
    islands, ashore = np.full(n_nodes, -1), names >= 0
    islands[nodes[ashore]] = names[ashore]
    return np.where(np.bincount(nodes, ashore, n_nodes) > np.bincount(nodes, ~ashore, n_nodes), islands, -1)
