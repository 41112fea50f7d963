"""The batch map: sum the rows by winner, smooth the sums over the grid, and take their means."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.statistics import UnitSums, weighted_means
from ..schedules import SMALLEST_RADIUS, neighborhood_weights
from .finish import finish
from .plan import History, Plan, Snapshot, record
from .shortcuts import Epoch

Floats = NDArray[np.float64]


def train_batch(
    epochs: Sequence[Epoch],
    codebook: Floats,
    plan: Plan,
    has_missing: bool,
    history: History | None = None,
    n_done: int = 0,
) -> Iterator[Snapshot]:
    """Run the `epochs` after the first `n_done`."""
    for number, (radius, rows, pullers) in enumerate(epochs[n_done:], n_done):
        search = Search(codebook, plan.space, plan.grid)
        if pullers:
            codebook, sums = finish(search, radius, rows, pullers, plan.grid, has_missing)
        else:
            sums = search.accumulate(rows, has_missing)
            codebook = update(codebook, sums, plan, radius)
        if history is not None:
            record(history, radius, np.nan, sums.mean_error)
        yield Snapshot(codebook, radius, np.nan, (number + 1) / len(epochs))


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
    if plan.repels:
        # The signed weights can sum to zero, so the step is divided by the sum of their sizes.
        sizes = smooth(totals[:, n_features:], plan, radius, sizes=True)
        smoothed[:, :n_features] += (sizes - smoothed[:, n_features:]) * (codebook - sums.origin)
        smoothed[:, n_features:] = sizes
    rounding = 0.0 if plan.neighborhood == "gaussian" else 1e-11 * totals[:, n_features:].max()
    moved = weighted_means(smoothed, sums.origin, codebook, rounding)
    if plan.repels and plan.space.metric != "cosine":
        moved = moved.clip(*plan.extent)
    return plan.space.normalize_units(moved)
