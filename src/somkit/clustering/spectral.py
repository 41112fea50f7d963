"""Spectral cuts, and the evidence of a valley at each.

A cluster's nodes are put in order from one end to the other, following its bends, by the slowest modes
of a random walk on it. The flow across each place in that order is the cluster's cross-section there.
One lump has one peak; a valley between two peaks, deeper than chance would make it, is a border.
"""

import numpy as np
import scipy.linalg
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import eigsh

from ..types import Floats, Indices
from .sample import MOST_UNITS

# Few samples of a single lump pass this; `benchmarks/clustering.py` counts them.
CLEAR_VALLEY = 0.8
# A valley counts as no deeper than this share of its peaks, since chance leaves empty gaps too.
_FLOOR = 0.01
N_OFFERS = 3  # of each kind of cut


def sweeps(flow: coo_array) -> Indices:
    """The nodes in order along each of the slowest modes of the walk."""
    scaling = diags_array((flow.sum(axis=1) + 1e-100) ** -0.5)
    walk, n = scaling @ flow @ scaling, flow.shape[0]
    count = min(N_OFFERS + 1, n)
    if n <= MOST_UNITS // 2:
        modes = scipy.linalg.eigh(walk.toarray(), subset_by_index=(n - count, n - 1))[1]
    else:
        modes = eigsh(walk.tocsc(), count, sigma=1 + 1e-9, v0=np.cos(np.arange(n)), tol=1e-6, rng=0)[1]
    return np.argsort((scaling @ modes).T[:-1], axis=1, kind="stable")


def leaks(flow: coo_array, places: Indices) -> Floats:
    """Shi and Malik's (2000) normalised cut at each place: the share of each side's flow that crosses."""
    volume = np.bincount(places[flow.row], flow.data, len(places)) + 1e-100
    return _crossing(flow, places) * over_both_sides(volume)


def over_both_sides(amounts: Floats) -> Floats:
    """For each place in the order, 1 / the amount before it + 1 / the amount after it."""
    return 1 / amounts.cumsum()[:-1] + 1 / amounts[::-1].cumsum()[-2::-1]


def valley_evidence(flow: coo_array, support: coo_array, places: Indices) -> Floats:
    """How surely each place lies lower than the highest on both sides of it."""
    section, rows, n_rows = _crossing(flow, places), _crossing(support, places), support.sum()

    def below_those_before(section: Floats, rows: Floats) -> Floats:
        peak = np.maximum.accumulate(section)
        rows = rows[np.maximum.accumulate(np.where(section == peak, np.arange(len(section)), 0))]
        depth = np.minimum(section / peak + _FLOOR, 1)
        deviance = rows * (depth - 1 - np.log(depth)).clip(0)
        # A long, thin cluster has many cross-sections, and so many chances of a low one.
        return np.sqrt(deviance) / np.log(np.e + n_rows / rows)

    return np.minimum(below_those_before(section, rows), below_those_before(section[::-1], rows[::-1])[::-1])


def _crossing(links: coo_array, places: Indices) -> Floats:
    """The weight of the links that pass between each place in the order and the next."""
    start, end = places[links.row], places[links.col]
    return np.bincount(start, links.data * np.sign(end - start), len(places)).cumsum()[:-1].clip(1e-100)
