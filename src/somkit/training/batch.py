"""The batch map: sum the rows by winner, smooth the sums over the grid, and take their means."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..engine.search import Search
from ..engine.statistics import UnitSums, weighted_means
from ..schedules import SMALLEST_RADIUS, neighborhood_weights
from ..types import Floats
from .epochs import Epoch
from .finish import finish
from .plan import History, Plan, Snapshot, record


def train_batch(
    epochs: Sequence[Epoch],
    codebook: Floats,
    plan: Plan,
    has_missing: bool,
    history: History | None = None,
    n_done: int = 0,
    is_watched: bool = True,
) -> Iterator[Snapshot]:
    """Run the `epochs` after the first `n_done`. Those in a subspace yield only if the run `is_watched`."""
    subspace = None
    for number, epoch in enumerate(epochs[n_done:], n_done + 1):
        if epoch.subspace is not subspace:
            codebook = subspace.lift(codebook) if subspace else codebook
            subspace = epoch.subspace
            codebook = subspace.project(codebook) if subspace else codebook
        codebook, error = _run(
            epoch, codebook, subspace.plan if subspace else plan, has_missing and not subspace
        )
        if history is not None:
            record(history, epoch.radius, np.nan, subspace.whole_error(error) if subspace else error)
        if is_watched or not subspace or number == len(epochs):
            units = subspace.lift(codebook) if subspace else codebook
            yield Snapshot(units, epoch.radius, np.nan, number / len(epochs))


def _run(epoch: Epoch, codebook: Floats, plan: Plan, has_missing: bool) -> tuple[Floats, float]:
    """The codebook after an epoch, and the quantization error before it."""
    search = Search(codebook, plan.space, plan.grid)
    if epoch.pullers:
        moved, sums = finish(search, epoch.radius, epoch.rows, epoch.pullers, plan.grid, has_missing)
    else:
        sums = search.accumulate(epoch.rows, has_missing)
        moved = update(codebook, sums, plan, epoch.radius)
    if epoch.step != 1:
        moved = plan.confined(codebook + epoch.step * (moved - codebook))
    return moved, sums.mean_error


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
