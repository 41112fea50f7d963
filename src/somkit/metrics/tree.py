"""The minimum spanning tree of a map's units, laid out on a plane."""

from typing import NamedTuple

import numpy as np

from ..estimators.model import AnyModel, map_of
from ..estimators.som import SOM
from ..linalg import principal_axes
from ..types import Floats, Indices

_MOST_UNITS_TO_RELAX = 1000  # each step of that takes all pairs of units
_STEPS = 150
_SHORTEST_EDGE = 0.8  # of the mean, as drawn, so that close units do not hide each other


class SpanningTree(NamedTuple):
    """The shortest set of links that joins all units.

    Attributes
    ----------
    edges : (n_units - 1, 2) array of the units that each link joins
    lengths : the distance between those units
    positions : (n_units, 2) array of where to draw each unit; a link is about 1 long
    """

    edges: Indices
    lengths: Floats
    positions: Floats


def spanning_tree(model: AnyModel) -> SpanningTree:
    """The minimum spanning tree of the units, as FlowSOM shows a map (Van Gassen et al. 2015).

    A link is drawn as the root of its length, and distances on the plane follow those along the tree (Kamada
    and Kawai 1989). Past 1,000 units each branch simply gets a wedge of its own.
    """
    edges, lengths = _shortest_links(map_of(model))
    drawn = np.sqrt(lengths / lengths.mean()).clip(_SHORTEST_EDGE) if lengths.any() else np.ones(len(lengths))
    positions = _in_wedges(edges, drawn)
    if 2 < len(positions) <= _MOST_UNITS_TO_RELAX:
        positions = _relaxed(positions, _along_the_tree(edges, drawn))
    positions -= positions.mean(axis=0)
    return SpanningTree(edges, lengths, positions @ principal_axes(positions, 2)[1].T)  # the long side across


def _shortest_links(som: SOM) -> tuple[Indices, Floats]:
    """Prim's algorithm from unit 0, so each link joins a new unit, its second, to an earlier one.

    SciPy's needs all pairs of units in memory at once, and takes two equal units for unlinked.
    """
    codebook = som.search_.codebook
    outside, newest = np.arange(1, len(codebook)), 0
    nearest, partner = np.full(len(outside), np.inf), np.zeros(len(outside), np.intp)
    edges, lengths = np.empty((len(outside), 2), np.intp), np.empty(len(outside))
    for link in range(len(edges)):
        distances = som.space_.between(codebook[outside], codebook[np.full(len(outside), newest)])
        partner[distances < nearest] = newest
        place = (nearest := np.minimum(nearest, distances)).argmin()
        newest = outside[place]
        edges[link], lengths[link] = (partner[place], newest), nearest[place]
        outside, nearest, partner = (np.delete(array, place) for array in (outside, nearest, partner))
    return edges, lengths


def _in_wedges(edges: Indices, lengths: Floats) -> Floats:
    """Each branch gets an angle in proportion to its leaves, so no links cross."""
    n_leaves = np.ones(len(edges) + 1)
    n_leaves[edges[:, 0]] = 0
    for parent, child in edges[::-1]:
        n_leaves[parent] += n_leaves[child]
    widths, free = 2 * np.pi * n_leaves / n_leaves[0], np.zeros(len(n_leaves))
    points = np.zeros(len(n_leaves), complex)
    for (parent, child), length in zip(edges, lengths, strict=True):
        free[child] = free[parent]
        free[parent] += widths[child]
        points[child] = points[parent] + length * np.exp(1j * (free[child] + widths[child] / 2))
    return np.column_stack([points.real, points.imag])


def _along_the_tree(edges: Indices, lengths: Floats) -> Floats:
    apart = np.zeros((len(edges) + 1,) * 2)
    for (parent, child), length in zip(edges, lengths, strict=True):
        apart[child] = apart[:, child] = apart[parent] + length
        apart[child, child] = 0
    return apart


def _relaxed(positions: Floats, apart: Floats) -> Floats:
    """Stress majorization (Gansner, Koren and North 2005)."""
    from scipy.spatial.distance import cdist

    pulls = np.divide(1, apart, out=np.zeros_like(apart), where=apart > 0)
    inverse = np.linalg.inv(np.diag((pulls**2).sum(axis=1)) - pulls**2 + 1 / len(apart))
    for _ in range(_STEPS):
        ratios = pulls / np.maximum(cdist(positions, positions), 1e-9)
        positions = inverse @ (ratios.sum(axis=1)[:, None] * positions - ratios @ positions)
    return positions
