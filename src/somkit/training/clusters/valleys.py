"""Cuts the graph of units where few rows lie between many."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh

from .graph import Floats, Indices, Ties, UnitGraph

Q = {"z": 1.6, "vec": 3, "weak": 0.5}
_MOST_DENSE = 300


@dataclass(frozen=True)
class Cut:
    nodes: Indices
    side: NDArray[np.bool_]
    evidence: float
    leak: float


def divide(graph: UnitGraph, n_clusters: int | None, min_size: int = 1) -> tuple[list[Indices], int]:
    """The nodes that each cut takes from their cluster, in order, and how many cuts lie in valleys."""
    parts: list[Indices] = []
    cuts = [_best_cut(graph, np.arange(len(graph.sizes)), min_size)]
    n_valleys = 0
    while len(parts) + 1 != n_clusters and (found := [cut for cut in cuts if cut]):
        cut = max(found, key=_rank)
        if cut.evidence < Q["z"] and n_clusters is None:
            break
        n_valleys += cut.evidence >= Q["z"] and n_valleys == len(parts)
        parts.append(cut.nodes[cut.side])
        cuts = [other for other in found if other is not cut]
        cuts += [_best_cut(graph, cut.nodes[side], min_size) for side in (cut.side, ~cut.side)]
    return parts, n_valleys


def labels_after(parts: list[Indices], n_nodes: int) -> Indices:
    labels = np.zeros(n_nodes, np.intp)
    for label, nodes in enumerate(parts, 1):
        labels[nodes] = label
    return labels


def _rank(cut: Cut) -> tuple[float, float]:
    return (cut.evidence >= Q["z"]) + (cut.evidence >= Q["z"] * Q["weak"]) * 1.0, -cut.leak


def _best_cut(graph: UnitGraph, nodes: Indices, min_size: int) -> Cut | None:
    if len(nodes) < 2:
        return None
    cuts = []
    scales = [whole.among(nodes) for whole in graph.scales]
    for ties in scales:
        for order in _sweeps(ties.flow):
            cuts.append(_cut_along(order, ties, nodes, graph.sizes[nodes], min_size, scales[0]))
    return max((cut for cut in cuts if cut), key=_rank, default=None)


def _sweeps(flow: csr_array) -> Indices:
    degrees = flow.sum(axis=1) + 1e-300
    scaling = diags_array(degrees**-0.5)
    walk, n = scaling @ flow @ scaling, len(degrees)
    count = min(int(Q["vec"]) + 1, n)
    if n <= _MOST_DENSE:
        vectors = scipy.linalg.eigh(walk.toarray(), subset_by_index=(n - count, n - 1))[1]
    else:
        vectors = eigsh(walk.tocsc(), count, sigma=1 + 1e-9, v0=np.cos(np.arange(n)), tol=1e-6)[1]
    return np.argsort((scaling @ vectors).T[:-1], axis=1, kind="stable")


def _crossing(weights: csr_array, order: Indices) -> Floats:
    places, links = np.argsort(order), weights.tocoo()
    start, end = places[links.row], places[links.col]
    return np.bincount(start, links.data * np.sign(end - start), len(order)).cumsum()[:-1].clip(1e-300)


def _cut_along(
    order: Indices, ties: Ties, nodes: Indices, sizes: Floats, min_size: int, fine: Ties
) -> Cut | None:
    flow, support = _crossing(ties.flow, order), _crossing(ties.support, order)

    def depth(flow: Floats, support: Floats) -> Floats:
        peak = np.maximum.accumulate(flow)
        at = np.maximum.accumulate(np.where(flow == peak, np.arange(len(flow)), 0))
        return np.sqrt(support[at]) * (1 - np.sqrt(flow / peak))

    evidence = np.minimum(depth(flow, support), depth(flow[::-1], support[::-1])[::-1])
    before = sizes[order].cumsum()[:-1]
    allowed = np.minimum(before, sizes.sum() - before) >= min_size
    if not allowed.any():
        return None
    volume = fine.flow.sum(axis=1)[order] + 1e-300
    leak = _crossing(fine.flow, order) * (1 / volume.cumsum()[:-1] + 1 / volume[::-1].cumsum()[-2::-1])
    for least in (Q["z"], Q["z"] * Q["weak"], -1):
        if (pool := allowed & (evidence >= least)).any():
            break
    place = int(np.where(pool, leak, np.inf).argmin())
    return Cut(nodes, np.argsort(order) > place, evidence[place], leak[place])
