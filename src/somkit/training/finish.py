"""The last epochs of a default map, which lower both of its errors.

A narrower Gaussian lowers the quantization error but tears the map, and a wider one drags all six
neighbours after each row. Here a row pulls on one neighbour only, the one nearest to it, and harder
where a unit elsewhere on the map has got ahead of that neighbour.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Finder, Search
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
    source: Source, codebook: Floats, plan: Plan, has_gaps: bool, rng: np.random.Generator, history: History
) -> Iterator[Snapshot]:
    """Take a map that batch training has ordered through `N_EPOCHS` more; the last sees every row."""
    n_features = codebook.shape[1]
    for number in range(N_EPOCHS):
        search, sample = Search(codebook, plan.space), sample_for(source, plan, 1.0, rng)
        own = search.accumulate(source if number == N_EPOCHS - 1 else sample, has_gaps)
        add_up = partial(
            _sum_by_nearest_neighbor, search.finder(sample), plan, own.origin, bool(len(own.absent))
        )
        neighbors = sample.total(add_up, codebook.size)
        share = own.sums[:, -1].sum() / (neighbors.error[1] or 1)
        totals = plan.grid.blur(own.totals, RADIUS) + share * neighbors.totals
        target = weighted_means(totals[:, :n_features], totals[:, n_features:], own.origin, codebook)
        codebook = plan.space.normalize_units(codebook + _STEP * (target - codebook))
        record(history, RADIUS, np.nan, own.mean_error)
        yield Snapshot(codebook, RADIUS, np.nan, (number + 1) / N_EPOCHS)


def _sum_by_nearest_neighbor(
    find: Finder, plan: Plan, origin: Floats, has_gaps: bool, block: Block
) -> UnitSums:
    rows = plan.space.normalize(block.rows)
    units, _ = find(rows, min(_N_CANDIDATES, plan.grid.n_units))
    touches = plan.grid.touching(units[:, :1], units[:, 1:])
    rank = touches.argmax(axis=1)
    nearest = np.where(touches.any(axis=1), units[np.arange(len(units)), rank + 1], -1)
    weights = (block.weights if len(block.weights) else 1.0) * (units[:, 0] >= 0)
    pulls = weights * (PULL + _EXTRA_PULL_WHEN_OVERTAKEN * (rank > 0))
    sums = UnitSums.of(Block(rows, pulls, block.start), nearest, plan.grid.n_units, origin, has_gaps)
    sums.error[1] = weights.sum()
    return sums
