"""The batch map: sum the rows by winner, smooth the sums over the grid, and take their means."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Source
from ..engine.statistics import UnitSums, weighted_means
from ..schedules import SMALLEST_RADIUS, neighborhood_weights
from .plan import History, Plan, Snapshot, record

Floats = NDArray[np.float64]

# A wide neighbourhood averages over many units, so few rows for each of them are enough.
_ROWS_PER_NEIGHBORHOOD = 40
_FEWEST_SAMPLED_ROWS = 4096
_LAST_FULL_EPOCHS = 2


def train_batch(
    source: Source,
    codebook: Floats,
    plan: Plan,
    radii: Floats,
    has_gaps: bool,
    shortcuts: np.random.Generator | None,
    history: History | None = None,
    n_full: int = _LAST_FULL_EPOCHS,
    n_done: int = 0,
) -> Iterator[Snapshot]:
    """One epoch for each of `radii`. With a generator for `shortcuts`, all but `n_full` see a sample."""
    source = replace(source, n_passes=len(radii))
    for number, radius in enumerate(radii[n_done:], n_done):
        rows = source
        if shortcuts is not None and number < len(radii) - n_full:
            rows = sample_for(source, plan, radius, shortcuts)
        sums = Search(codebook, plan.space).accumulate(rows, has_gaps)
        codebook = update(codebook, sums, plan, radius)
        if history is not None:
            record(history, radius, np.nan, sums.mean_error)
        yield Snapshot(codebook, radius, np.nan, (number + 1) / len(radii))


def sample_for(source: Source, plan: Plan, radius: float, rng: np.random.Generator) -> Source:
    """Enough rows for an epoch at this radius."""
    deviation = radius if plan.neighborhood == "gaussian" else radius / 2
    wanted = max(
        int(_ROWS_PER_NEIGHBORHOOD * plan.grid.n_units / max(deviation, 1) ** 2), _FEWEST_SAMPLED_ROWS
    )
    return source.sample_by_weight(wanted, rng) if 2 * wanted < source.n_rows else source


def smooth(values: Floats, plan: Plan, radius: float, sizes: bool = False) -> Floats:
    """Sum `values` over each unit's neighbourhood; with `sizes`, one that repels counts positively."""
    if plan.neighborhood == "gaussian":
        return plan.grid.blur(values, max(radius, SMALLEST_RADIUS))
    profile = partial(neighborhood_weights, plan.neighborhood, radius=radius)
    return plan.grid.convolve(values, (lambda distances: np.abs(profile(distances))) if sizes else profile)


def update(codebook: Floats, sums: UnitSums, plan: Plan, radius: float) -> Floats:
    """Move each unit to the mean of the rows in its neighbourhood; one with none there stays put."""
    n_features, totals = codebook.shape[1], sums.totals
    smoothed = smooth(totals, plan, radius)
    pulls, weights = smoothed[:, :n_features], smoothed[:, n_features:]
    if plan.repels:
        # The signed weights can sum to zero, so the step is divided by the sum of their sizes.
        sizes = smooth(totals[:, n_features:], plan, radius, sizes=True)
        pulls, weights = pulls + (sizes - weights) * (codebook - sums.origin), sizes
    rounding = 0.0 if plan.neighborhood == "gaussian" else 1e-11 * totals[:, n_features:].max()
    moved = weighted_means(pulls, weights, sums.origin, codebook, rounding)
    if plan.repels and plan.space.metric != "cosine":
        moved = moved.clip(*plan.extent)
    return plan.space.normalize_units(moved)
