"""Finishing epochs, which lower both of a map's errors.

A narrower Gaussian lowers the quantization error but tears the map, and a wider one drags all six
neighbours after each row. Here a row pulls on one neighbour only, the one nearest to it, and harder
where a unit elsewhere on the map has got ahead of that neighbour.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search, error_step
from ..engine.source import Block, Source
from ..engine.statistics import UnitSums, weighted_means
from ..grid import Grid
from .shortcuts import FINISHING_RADIUS

Floats = NDArray[np.float64]

PULL = 0.3
_EXTRA_PULL_WHEN_OVERTAKEN = 1.5
_N_CANDIDATES = 5
# A full step overshoots: rows then swap between being overtaken and not.
_STEP = 0.7


def finish(
    search: Search, radius: float, rows: Source, pullers: Source, grid: Grid, has_missing: bool
) -> tuple[Floats, UnitSums]:
    """The codebook after `pullers` have pulled on a neighbour too, and the `rows` summed by winner."""
    codebook = search.codebook
    pulls = pullers.add_up(partial(_sum_pulls, search, grid, error_step(pullers), has_missing), codebook.size)
    own = pulls.own if rows is pullers else search.accumulate(rows, has_missing)
    totals = grid.blur(own.totals, radius)
    strength = radius / FINISHING_RADIUS * own.total_weight / (pulls.own.total_weight or 1)
    totals += strength * pulls.neighbors.totals
    moved = weighted_means(totals, own.origin, codebook)
    moved -= codebook
    moved *= _STEP
    moved += codebook
    return search.space.normalize_units(moved), own


@dataclass
class _Pulls:
    """The rows summed by their winner, and by that winner's nearest neighbour."""

    own: UnitSums
    neighbors: UnitSums

    def __iadd__(self, other: "_Pulls") -> "_Pulls":
        self.own += other.own
        self.neighbors += other.neighbors
        return self


def _sum_pulls(search: Search, grid: Grid, measure_every: int, has_missing: bool, block: Block) -> _Pulls:
    block = search.normalized(block)
    units, own = search.rank_and_sum(block, _N_CANDIDATES, measure_every, has_missing)
    winners, nearest, pulls = units[:, 0], units[:, 1].copy(), np.full(len(units), PULL)
    overtaken = np.flatnonzero(~grid.touching(winners, nearest))
    pulls[overtaken] += _EXTRA_PULL_WHEN_OVERTAKEN
    nearest[overtaken], ranked = -1, units[overtaken]
    for candidates in ranked.T[:1:-1]:
        touches = grid.touching(ranked[:, 0], candidates)
        nearest[overtaken[touches]] = candidates[touches]
    block = block._replace(weights=block.weights * pulls if len(block.weights) else pulls)
    return _Pulls(own, UnitSums.of(block, nearest, grid.n_units, search.origin, has_missing))
