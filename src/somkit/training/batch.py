"""The batch map: sum the rows by winner, smooth the sums over the grid, and take their means."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Source
from ..engine.statistics import UnitSums, weighted_means
from ..schedules import SMALLEST_RADIUS, neighborhood_weights
from .plan import Epoch, Plan

Floats = NDArray[np.float64]

# A wide neighbourhood averages over many units, so few rows for each of them are enough.
_ROWS_PER_NEIGHBORHOOD = 100
_FEWEST_SAMPLED_ROWS = 4096
_LAST_FULL_EPOCHS = 2


def train_batch(
    source: Source,
    codebook: Floats,
    plan: Plan,
    radii: Floats,
    has_gaps: bool,
    shortcuts: np.random.Generator | None,
) -> Iterator[Epoch]:
    """One epoch for each of `radii`. With a generator for `shortcuts`, early epochs see a sample."""
    for number, radius in enumerate(radii):
        rows = source
        if shortcuts is not None and number < len(radii) - _LAST_FULL_EPOCHS:
            wanted = _ROWS_PER_NEIGHBORHOOD * plan.grid.n_units / max(_reach(plan, radius), 1) ** 2
            wanted = max(int(wanted), _FEWEST_SAMPLED_ROWS)
            rows = source.sample(wanted, shortcuts) if 2 * wanted < source.n_rows else source
        sums = Search(codebook, plan.space).accumulate(rows, has_gaps)
        codebook = update(codebook, sums, plan, radius)
        yield Epoch(codebook, radius, np.nan, sums.mean_error)


def _reach(plan: Plan, radius: float) -> float:
    """The standard deviation of the neighbourhood, roughly."""
    return radius if plan.neighborhood == "gaussian" else radius / 2


def update(codebook: Floats, sums: UnitSums, plan: Plan, radius: float) -> Floats:
    """Move each unit to the mean of the rows in its neighbourhood; one with none there stays put."""
    n_features = codebook.shape[1]
    totals = np.hstack([sums.sums[:, :-1], sums.weights]) if len(sums.absent) else sums.sums
    if plan.neighborhood == "gaussian":
        smooth = plan.grid.blur(totals, max(radius, SMALLEST_RADIUS))
        rounding = 0.0
    else:
        profile = partial(neighborhood_weights, plan.neighborhood, radius=radius)
        smooth = plan.grid.convolve(totals, profile)
        rounding = 1e-11 * totals[:, n_features:].max()
    pulls, weights = smooth[:, :n_features], smooth[:, n_features:]
    if plan.repels:
        # The signed weights can sum to zero, so the step is divided by the sum of their sizes.
        sizes = plan.grid.convolve(totals[:, n_features:], lambda distances: np.abs(profile(distances)))
        pulls, weights = pulls + (sizes - weights) * (codebook - sums.origin), sizes
    moved = weighted_means(pulls, weights, sums.origin, codebook, rounding)
    if plan.repels and plan.space.metric != "cosine":
        moved = moved.clip(*plan.extent)
    return plan.space.normalize_units(moved)
