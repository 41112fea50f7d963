"""Finishing epochs, which lower both of a map's errors.

A narrower Gaussian lowers the quantization error but tears the map, and a wider one drags all six
neighbours after each row. Here a row pulls on one neighbour only, the one nearest to it, and the harder
the more closely a unit elsewhere on the map follows the winner.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..engine.search import Search, error_step
from ..engine.source import Block, Source
from ..engine.statistics import UnitSums, weighted_means
from ..grid import Grid
from ..types import Floats

FINISHING_RADIUS = 0.25
# Where the nearest unit that does not touch the winner ranks second, third, fourth, fifth, or further on.
_PULLS = 1.9 * np.exp(-np.arange(5))
# For each set of bits that says which of the four runners-up touch the winner, the first that does or not.
_BITS = np.arange(4, dtype=np.uint8)[:, None]
_TOUCHES = np.arange(16)[:, None] >> np.arange(5) & 1
_FIRST_NEAR, _FIRST_FAR = _TOUCHES.argmax(axis=1), _TOUCHES.argmin(axis=1)


def finish(
    search: Search, radius: float, rows: Source, pullers: Source, grid: Grid, has_missing: bool
) -> tuple[Floats, UnitSums]:
    """The codebook after `pullers` have pulled on a neighbour too, and the `rows` summed by winner."""
    codebook = search.codebook
    pulls = pullers.add_up(
        partial(_sum_pulls, search, grid, error_step(pullers), has_missing), search.row_cost
    )
    own = pulls.own if rows is pullers else search.accumulate(rows, has_missing)
    totals = grid.blur(own.totals, radius)
    totals += own.total_weight / (pulls.own.total_weight or 1) * pulls.neighbors.totals
    return search.space.normalize_units(weighted_means(totals, own.origin, codebook)), own


@dataclass
class _Pulls:
    """The rows summed by their winner, and by that winner's nearest neighbour."""

    own: UnitSums
    neighbors: UnitSums

    def __iadd__(self, other: _Pulls) -> _Pulls:
        self.own += other.own
        self.neighbors += other.neighbors
        return self


def _sum_pulls(search: Search, grid: Grid, measure_every: int, has_missing: bool, block: Block) -> _Pulls:
    block = search.normalized(block)
    units, own = search.rank_and_sum(block, len(_PULLS), measure_every, has_missing)
    ranked = np.ascontiguousarray(units.T)
    touches = grid.touching(ranked[0], ranked[1:]).view(np.uint8) << _BITS[: len(ranked) - 1]
    bits = np.bitwise_or.reduce(touches).astype(np.intp)
    nearest = units.take(np.arange(1, units.size, len(ranked)) + _FIRST_NEAR.take(bits))
    nearest[bits == 0] = -1
    pulls = _PULLS[_FIRST_FAR].take(bits)
    block = block._replace(weights=block.weights * pulls if len(block.weights) else pulls)
    return _Pulls(own, UnitSums.of(block, nearest, grid.n_units, search.origin, has_missing))
