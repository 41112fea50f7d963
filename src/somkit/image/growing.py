"""A chain of units that grows where the error is, and gives up the units that it needs least.

A map of fixed size crowds its units into dense regions and strands some between clusters. For the least
squared error it is better to insert them one by one, as in Fritzke's growing maps and breathing k-means.
"""

import math
from typing import NamedTuple

import numpy as np

from ..engine.kernels.jit import inlined, kernel
from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import UnitSums
from ..types import Floats, Indices, Rows

_OVERSHOOT = 1.7
# Each breath adds this share of the units, and takes as many away again.
_BREATHS = 0.5, 0.25, 0.1


class Chain(NamedTuple):
    """A codebook at the means of the rows that its units have won."""

    codebook: Floats
    winners: Indices
    won: Floats


def grow(source: Source, n_units: int) -> Floats:
    """A codebook of at most `n_units` units for a weighted source that is small enough for many passes."""
    chain = refine(source, np.zeros((1, source.n_features)), 1)
    while (n_before := len(chain.codebook)) < n_units:
        chain = refine(source, _split(source, chain, min(n_before * 2 // 3 + 1, n_units - n_before)), 1)
        if len(chain.codebook) == n_before:
            return chain.codebook
    breaths = []
    for share in _BREATHS:
        chain = refine(source, _split(source, chain, math.ceil(share * n_units)), 3)
        chain = refine(source, _merge(chain, n_units), 4)
        breaths.append(chain)
    # The rows' squared lengths are the same for all, so the least error has the longest means.
    return max(breaths, key=lambda chain: chain.won @ (chain.codebook**2).sum(axis=1)).codebook


def refine(source: Source, codebook: Floats, n_epochs: int) -> Chain:
    """Batch epochs at radius zero. All but the last overshoot the means, which about halves their number."""
    space, origin = Space.unscaled(source.n_features), np.zeros(source.n_features)
    rows = source.block(0, source.n_rows)
    for left in reversed(range(n_epochs)):
        winners = Search(codebook, space).predict(source)
        sums = UnitSums.of(rows, winners, len(codebook), origin, has_missing=False)
        means = sums.means(keep=codebook)
        codebook = codebook + _OVERSHOOT * (means - codebook) if left else means
    return Chain(codebook, winners, sums.weights[:, 0])


def _split(source: Source, chain: Chain, n_more: int) -> Floats:
    """Split the units whose rows spread most along one axis. The halves stay neighbours in the chain."""
    rows, weights = source.block(0, source.n_rows)[:2]
    scatter = np.zeros((len(chain.codebook), source.n_features, source.n_features))
    _add_scatter(rows, weights, chain.winners, chain.codebook, scatter)
    spreads, axes = np.linalg.eigh(scatter)
    chosen = np.argsort(-spreads[:, -1], kind="stable")[:n_more]
    chosen = chosen[spreads[chosen, -1] > 1e-6]
    shifts = 0.8 * axes[chosen, :, -1] * np.sqrt(spreads[chosen, -1:] / chain.won[chosen, None])
    moved = chain.codebook.copy()
    moved[chosen] += shifts
    return np.insert(moved, chosen, chain.codebook[chosen] - shifts, axis=0)


def _merge(chain: Chain, n_units: int) -> Floats:
    """Join units two at a time, always those whose joining adds the least error (Ward's rule)."""
    codebook, won = chain.codebook.copy(), chain.won + 1e-9
    _join(codebook, won, len(codebook) - n_units, np.empty(len(won), np.intp), np.empty(len(won)))
    return codebook[won > 0]


@kernel
def _join(codebook: Floats, won: Floats, n_joins: int, partners: Indices, costs: Floats) -> None:
    """A unit that has been joined to another is left with no weight."""
    kept = lost = -1
    for _ in range(n_joins):
        cheapest = -1
        for unit in range(len(won)):
            if won[unit] == 0:
                continue
            # A join brings no third unit nearer, so only those who chose one of the two choose again.
            if kept < 0 or unit == kept or partners[unit] == kept or partners[unit] == lost:
                _choose_partner(codebook, won, unit, partners, costs)
            if cheapest < 0 or costs[unit] < costs[cheapest]:
                cheapest = unit
        kept, lost = cheapest, partners[cheapest]
        share = won[lost] / (won[kept] + won[lost])
        for feature in range(codebook.shape[1]):
            codebook[kept, feature] += share * (codebook[lost, feature] - codebook[kept, feature])
        won[kept], won[lost] = won[kept] + won[lost], 0


@inlined
def _choose_partner(codebook: Floats, won: Floats, unit: int, partners: Indices, costs: Floats) -> None:
    costs[unit] = np.inf
    for other in range(len(won)):
        distance = 0.0
        for feature in range(codebook.shape[1]):
            distance += (codebook[unit, feature] - codebook[other, feature]) ** 2
        cost = distance * won[unit] * won[other] / (won[unit] + won[other])
        if cost < costs[unit] and other != unit and won[other] > 0:
            partners[unit], costs[unit] = other, cost


@kernel
def _add_scatter(rows: Rows, weights: Floats, winners: Indices, codebook: Floats, scatter: Floats) -> None:
    for row in range(len(rows)):
        unit = np.uintp(winners[row])
        for first in range(rows.shape[1]):
            residual = weights[row] * (rows[row, first] - codebook[unit, first])
            for second in range(first + 1):
                scatter[unit, first, second] += residual * (rows[row, second] - codebook[unit, second])
