"""The last epochs of a default map, which lower both of its errors.

A narrower Gaussian lowers the quantization error but tears the map, and a wider one drags all six
neighbours after each row. Here a row pulls on one neighbour only, the one nearest to it, and harder
where a unit elsewhere on the map has got ahead of that neighbour.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search, error_step
from ..engine.source import Block
from ..engine.statistics import UnitSums, weighted_means
from ..grid import Grid
from .plan import History, Plan, Snapshot, record
from .shortcuts import Shortcuts

Floats = NDArray[np.float64]

N_EPOCHS = 8
RADIUS = 0.35
PULL = 0.3
_EXTRA_PULL_WHEN_OVERTAKEN = 1.5
_N_CANDIDATES = 5
# A full step overshoots: rows then swap between being overtaken and not.
_STEP = 0.7


def finish(
    shortcuts: Shortcuts, codebook: Floats, plan: Plan, has_gaps: bool, history: History, n_done: int = 0
) -> Iterator[Snapshot]:
    """Take a map that batch training has ordered through `N_EPOCHS` more; the last sees every row."""
    sample = replace(shortcuts.pool, n_passes=N_EPOCHS)
    for number in range(n_done, N_EPOCHS):
        search = Search(codebook, plan.space)
        pulls = sample.add_up(
            partial(_sum_pulls, search, plan.grid, error_step(sample), has_gaps), codebook.size
        )
        own, neighbors = pulls.own, pulls.neighbors.totals
        if number == N_EPOCHS - 1 and shortcuts.pool is not shortcuts.source:
            own = search.accumulate(shortcuts.source, has_gaps)
            neighbors = neighbors * own.total_weight / (pulls.own.total_weight or 1)
        totals = plan.grid.blur(own.totals, RADIUS) + neighbors
        target = weighted_means(totals, own.origin, codebook)
        codebook = plan.space.normalize_units(codebook + _STEP * (target - codebook))
        record(history, RADIUS, np.nan, own.mean_error)
        yield Snapshot(codebook, RADIUS, np.nan, (number + 1) / N_EPOCHS)


@dataclass
class _Pulls:
    """The rows summed by their winner, and by that winner's nearest neighbour."""

    own: UnitSums
    neighbors: UnitSums

    def __iadd__(self, other: "_Pulls") -> "_Pulls":
        self.own += other.own
        self.neighbors += other.neighbors
        return self


def _sum_pulls(search: Search, grid: Grid, measure_every: int, has_gaps: bool, block: Block) -> _Pulls:
    block = search.normalized(block)
    units, own = search.rank_and_sum(block, _N_CANDIDATES, measure_every, has_gaps)
    nearest = np.full(len(units), -1)
    for candidates in units.T[:0:-1]:
        touches = grid.touching(units[:, 0], candidates)
        nearest += touches * (candidates - nearest)  # `np.where` would branch, and guess wrong
    pulls = PULL + _EXTRA_PULL_WHEN_OVERTAKEN * ~touches
    block = block._replace(weights=block.weights * pulls if len(block.weights) else pulls)
    return _Pulls(own, UnitSums.of(block, nearest, grid.n_units, search.origin, has_gaps))
