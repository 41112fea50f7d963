"""The last epochs of a default map, which lower both of its errors.

A narrower Gaussian lowers the quantization error but tears the map, and a wider one drags all six
neighbours after each row. Here a row pulls on one neighbour only, the one nearest to it, and harder
where a unit elsewhere on the map has got ahead of that neighbour.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Block, Source
from ..engine.statistics import UnitSums, weighted_means
from .batch import sample_for
from .plan import History, Plan, Snapshot, record

Floats = NDArray[np.float64]

N_EPOCHS = 8
RADIUS = 0.35
PULL = 0.3
_EXTRA_PULL_WHEN_OVERTAKEN = 1.5
_N_CANDIDATES = 5
# A full step overshoots: rows then swap between being overtaken and not.
_STEP = 0.7


def finish(
    source: Source,
    codebook: Floats,
    plan: Plan,
    has_gaps: bool,
    rng: np.random.Generator,
    history: History,
    n_done: int = 0,
) -> Iterator[Snapshot]:
    """Take a map that batch training has ordered through `N_EPOCHS` more; the last sees every row."""
    n_features = codebook.shape[1]
    for number in range(n_done, N_EPOCHS):
        search, sample = Search(codebook, plan.space), sample_for(source, plan, 1.0, rng)
        add_up = partial(_sum_pulls, search, plan, has_gaps)
        pulls = sample.add_up(add_up, codebook.size)
        own, neighbors = pulls.own, pulls.neighbors.totals
        if number == N_EPOCHS - 1 and sample is not source:
            own = search.accumulate(source, has_gaps)
            neighbors = neighbors * own.total_weight / (pulls.own.total_weight or 1)
        totals = plan.grid.blur(own.totals, RADIUS) + neighbors
        target = weighted_means(totals[:, :n_features], totals[:, n_features:], own.origin, codebook)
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


def _sum_pulls(search: Search, plan: Plan, has_gaps: bool, block: Block) -> _Pulls:
    block, grid, origin = search.normalized(block), plan.grid, search.origin
    units, distances = search.find(block, min(_N_CANDIDATES, grid.n_units))
    touches = grid.touching(units[:, :1], units[:, 1:])
    rank = touches.argmax(axis=1)
    nearest = np.where(touches.any(axis=1), units[np.arange(len(units)), rank + 1], -1)
    own = UnitSums.of(block, units[:, 0].copy(), grid.n_units, origin, has_gaps)
    own.add_errors(distances[:, 0], block.weights)
    pulls = (block.weights if len(block.weights) else 1.0) * (PULL + _EXTRA_PULL_WHEN_OVERTAKEN * (rank > 0))
    return _Pulls(own, UnitSums.of(block._replace(weights=pulls), nearest, grid.n_units, origin, has_gaps))
