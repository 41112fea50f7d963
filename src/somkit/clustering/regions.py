"""Makes each cluster one piece on the map."""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from ..engine.search import Search
from ..grid import Grid

Labels = NDArray[np.intp]

# What a corridor pays for a unit that has no rows, so that it takes the short way.
_STEP = 1e-3
_MOST_CORRIDORS = 100


def in_one_piece(labels: Labels, hits: NDArray[np.float64], grid: Grid, search: Search) -> Labels:
    """Relabel units, with as few rows on them as it can, until every cluster is connected.

    A map that folds can show one cluster in two places. The lesser piece is joined to the main one by a
    corridor where that moves fewer rows than giving it up to its neighbours would. `hits` may be weighted.
    """
    units, sides = np.nonzero(grid.neighbors >= 0)
    edges = units, grid.neighbors[units, sides]
    pieces, stray = _pieces(labels, hits, grid)
    wanted, tried = labels, np.zeros(len(labels), bool)
    for _ in range(_MOST_CORRIDORS):
        at_stake = np.bincount(pieces, hits * (stray & ~tried & (labels == wanted)))
        if not at_stake.any():
            break
        piece = pieces == at_stake.argmax()
        tried |= piece
        label = labels[piece][0]
        tolls = np.where(labels == label, 0, hits * (labels == wanted)) + _STEP
        joined = labels.copy()
        joined[_corridor(piece, (labels == label) & ~stray, tolls, edges)] = label
        new_pieces, new_stray = _pieces(joined, hits, grid)
        kept = (joined == wanted) & ~new_stray
        if hits[kept].sum() > hits[(labels == wanted) & ~stray].sum() and np.isin(wanted, joined[kept]).all():
            labels, pieces, stray = joined, new_pieces, new_stray
    return _flood(np.where(stray, -1, labels), edges, search)


def _pieces(labels: Labels, hits: NDArray[np.float64], grid: Grid) -> tuple[Labels, NDArray[np.bool_]]:
    """The piece that each unit lies in, and whether another piece of its cluster has more rows."""
    pieces = grid.pieces(labels)
    order = np.argsort(-np.bincount(pieces, hits + _STEP)[pieces], kind="stable")
    main = pieces[order[np.unique(labels[order], return_index=True)[1]]]
    return pieces, ~np.isin(pieces, main)


def _corridor(
    start: NDArray[np.bool_],
    goal: NDArray[np.bool_],
    tolls: NDArray[np.float64],
    edges: tuple[Labels, Labels],
) -> list[int]:
    """The cheapest chain of units between two sets of them."""
    roads = csr_array((tolls[edges[1]], edges), (len(tolls),) * 2)
    costs, previous, _ = dijkstra(
        roads, indices=np.flatnonzero(start), min_only=True, return_predecessors=True
    )
    path = [int(np.where(goal, costs, np.inf).argmin())]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return path


def _flood(labels: Labels, edges: tuple[Labels, Labels], search: Search) -> Labels:
    """Grow the clusters into the units labelled -1, by the shortest step in the data's space first."""
    inward = labels[edges[1]] < 0
    sources, targets = edges[0][inward], edges[1][inward]
    lengths = search.space.between(search.codebook[sources], search.codebook[targets])
    steps: dict[int, list[tuple[float, int, int]]] = {}
    for step in zip(lengths.tolist(), sources.tolist(), targets.tolist(), strict=True):
        steps.setdefault(step[1], []).append(step)
    front = sorted(step for source, own in steps.items() if labels[source] >= 0 for step in own)
    while front:
        _, source, target = heapq.heappop(front)
        if labels[target] < 0:
            labels[target] = labels[source]
            for step in steps.get(target, ()):
                heapq.heappush(front, step)
    return labels
