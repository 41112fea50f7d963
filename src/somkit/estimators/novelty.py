"""How unusual a row is: the rank of its distance among the distances that new, normal rows have."""

import numpy as np
from numpy.typing import NDArray

from ..engine.search import Search
from ..engine.source import Source
from ..schedules import neighborhood_weights
from ..training import finish
from ..training.batch import smooth
from ..training.plan import Plan

Floats = NDArray[np.float64]

N_REFERENCE = 4096
_ROWS_PER_UNIT_WITHOUT_BIAS = 200


def left_out_distances(search: Search, source: Source, plan: Plan, radius: float, finished: bool) -> Floats:
    """For a sample of the training rows, the distance that each would have, had it not been trained on.

    A unit is a weighted mean. Without a row that has the share h of that weight, it lies 1 / (1 - h)
    times as far from the row.
    """
    sample = source.sample_by_weight(N_REFERENCE, np.random.default_rng(0))
    grid, n_rows = plan.grid, source.n_rows
    k = 1 if n_rows > _ROWS_PER_UNIT_WITHOUT_BIAS * grid.n_units else min(2, grid.n_units)
    units, distances = search.winners(sample, k)
    if not (usable := units[:, 0] >= 0).all():
        units, distances = units[usable], distances[usable]
    if k == 1 or not len(units):
        return distances[:, 0]
    pulls = np.ones(units.shape)
    apart = grid.distances(units[:, :1], units[:, 1:])
    pulls[:, 1:] = np.abs(neighborhood_weights(plan.neighborhood, apart, radius))
    hits = np.bincount(units[:, 0], minlength=grid.n_units)[:, None].astype(np.float64)
    weights = smooth(hits, plan, radius, sizes=True)[:, 0]
    if finished:
        pulls[:, 1] += finish.PULL
        weights = weights + finish.PULL * np.bincount(units[:, 1], minlength=grid.n_units)
    shares = pulls / np.maximum(weights[units] * n_rows / sample.n_rows, 1e-300)
    stretch = 1 / np.maximum(1 - shares, 1e-2)
    return np.minimum(*(distances * stretch ** (2 if plan.space.metric == "cosine" else 1)).T)


def scores(distances: Floats, reference: Floats) -> Floats:
    """The share of `reference` below each distance, joined smoothly, and rising towards 1 beyond it."""
    if not len(reference):
        raise ValueError("This map has seen no rows. Call calibrate_novelty with some normal ones first.")
    known, counts = np.unique(np.append(reference, 0), return_counts=True)
    ranks = (np.cumsum(counts) - counts) / (len(reference) + 1)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        beyond = 1 - (1 - ranks[-1]) * (known[-1] / distances) ** 4
    return np.where(distances <= known[-1], np.interp(distances, known, ranks), beyond)


def feature_shares(search: Search, source: Source) -> Floats:
    """Each feature's share of each row's distance from its winner; NaN for a row with none."""
    units, space = search.predict(source), search.space
    rows = space.normalize(source.block(0, source.n_rows).rows)
    gaps = np.nan_to_num(np.abs(rows - space.normalize_units(search.codebook)[units]) * space.scale)
    gaps /= np.maximum(gaps.max(axis=1, keepdims=True), 1e-300)
    parts = {"manhattan": gaps, "chebyshev": gaps == 1}.get(space.metric, gaps**2)
    return np.where(units[:, None] < 0, np.nan, parts / np.maximum(parts.sum(axis=1, keepdims=True), 1))
