"""Spectral cuts, and the evidence of a valley at each.

A cluster's nodes are put in order from one end to the other, following its bends, by the slowest modes
of a random walk on it. The flow across each place in that order is the cluster's cross-section there.
One lump has one peak; a valley between two peaks, deeper than chance would make it, is a border.
"""

import numpy as np
import scipy.linalg
from scipy.linalg.blas import dtrsv
from scipy.sparse.linalg import LinearOperator, eigsh

from ..types import Floats, Indices
from .affinity import Affinity
from .rows import TINY

# Few samples of a single lump pass this; `benchmarks/clustering.py` counts them.
CLEAR_VALLEY = 0.8
# A valley counts as no deeper than this share of its peaks, since chance leaves empty gaps too.
_FLOOR = 0.01
N_OFFERS = 3  # of each kind of cut
_FEWEST_NODES_FOR_LANCZOS = 200  # a full solution is quicker for fewer


def sweeps(links: Affinity) -> Indices:
    """The nodes in order along each of the slowest modes of the walk."""
    n, scaling, count = links.n_nodes, links.volumes**-0.5, min(N_OFFERS + 1, links.n_nodes)
    laplacian = np.eye(n)  # its upper triangle, which is the lower one to LAPACK
    laplacian[*links.ends] -= links.flow * scaling[links.ends].prod(axis=0) * (1 + np.equal(*links.ends))
    if n < _FEWEST_NODES_FOR_LANCZOS:
        modes = scipy.linalg.eigh(laplacian.T, subset_by_index=(0, count - 1), check_finite=False)[1]
    else:
        laplacian.flat[:: n + 1] += 1e-9
        factor = scipy.linalg.cholesky(laplacian.T, lower=True, overwrite_a=True, check_finite=False)
        inverse = LinearOperator(
            (n, n), lambda x: dtrsv(factor, dtrsv(factor, x, lower=1), lower=1, trans=1), dtype=float
        )
        modes = eigsh(inverse, count, v0=np.cos(np.arange(n)), tol=1e-4, rng=0)[1][:, ::-1]
    return np.argsort(scaling * modes.T[:0:-1], axis=1, kind="stable")


def leaks(links: Affinity, order: Indices) -> Floats:
    """Shi and Malik's (2000) normalised cut at each place: the share of each side's flow that crosses."""
    return _crossing(links, order, links.flow)[0] * over_both_sides(links.volumes[order])


def over_both_sides(amounts: Floats) -> Floats:
    """For each place in the order, 1 / the amount before it + 1 / the amount after it."""
    return 1 / amounts.cumsum()[:-1] + 1 / amounts[::-1].cumsum()[-2::-1]


def valley_evidence(links: Affinity, order: Indices) -> Floats:
    """How surely each place lies lower than the highest on both sides of it."""
    (section, rows), n_rows = _crossing(links, order, links.flow, links.support), 2 * links.support.sum()

    def below_those_before(section: Floats, rows: Floats) -> Floats:
        peak = np.maximum.accumulate(section)
        rows = rows[np.maximum.accumulate(np.where(section == peak, np.arange(len(section)), 0))]
        depth = np.minimum(section / peak + _FLOOR, 1)
        deviance = rows * (depth - 1 - np.log(depth)).clip(0)
        # A long, thin cluster has many cross-sections, and so many chances of a low one.
        return np.sqrt(deviance) / np.log(np.e + n_rows / rows)

    return np.minimum(below_those_before(section, rows), below_those_before(section[::-1], rows[::-1])[::-1])


def _crossing(links: Affinity, order: Indices, *amounts: Floats) -> list[Floats]:
    """How much of each amount passes between each place in the order and the next."""
    places = np.argsort(order)[links.ends]
    start, stop = np.minimum(*places), np.maximum(*places)
    changes = (np.bincount(start, own, len(order)) - np.bincount(stop, own, len(order)) for own in amounts)
    return [np.maximum(change.cumsum()[:-1], TINY) for change in changes]
