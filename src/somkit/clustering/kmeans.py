"""Divides rows by variance: k-means, started on the means of the map's units and polished on the rows.

All starts run as one array, which is what makes it cheap to repeat on resamples.
"""

import numpy as np
from scipy.spatial.distance import cdist

from ..sampling import stratified
from ..types import Floats, Indices
from .rows import group_means
from .sample import MOST_CELLS, NEGLIGIBLE_GAIN, Subsample, are_handfuls

_N_STARTS, _N_POLISHED = 20, 3


def k_means(rows: Subsample, regions: Indices, n_clusters: int) -> tuple[Floats, Indices]:
    """The centres, and the region of each in rising order. A row goes to the nearest in its own region.

    A centre that only a handful of outliers would take goes to the other rows.
    """
    points, weights = rows.sample.leading[rows.places], rows.weights.copy()
    cells = np.unique(rows.units * len(rows) + regions, return_inverse=True)[1]
    if cells.max() < 2 * n_clusters:
        cells = np.arange(len(rows))
    cell_regions = regions[np.unique(cells, return_index=True)[1]]
    for _ in range(n_clusters):
        masses = np.bincount(cells, weights)
        used = np.flatnonzero(masses)
        coarse = group_means(points, cells, weights)[used], masses[used], cell_regions[used]
        starts, homes = _seeds(*coarse, n_clusters)
        starts, errors = lloyd(*coarse, starts, homes)
        # The order of near ties on the units can differ on the rows.
        best = np.unique(errors.astype(np.float32), return_index=True)[1][:_N_POLISHED]
        found, errors = lloyd(points, weights, regions, starts[best], homes[best])
        homes = homes[best[errors.argmin()]]
        labels = nearest(points, regions, found[errors.argmin()], homes)
        few = are_handfuls(np.bincount(labels, weights > 0), np.bincount(labels, weights), n_clusters)
        outliers = few[labels] & (weights > 0) & np.isin(regions, regions[~few[labels]])
        centres = rows.means(rows.sample.values, labels, weights)
        if not outliers.any():
            break
        weights[outliers] = 0
    taken = np.flatnonzero(np.bincount(labels))
    taken = taken[np.argsort(homes[taken], kind="stable")]
    return centres[taken], homes[taken]


def nearest(points: Floats, regions: Indices, centres: Floats, homes: Indices) -> Indices:
    """For each point the nearest of the centres that lie in its region."""
    scores = np.square(centres).sum(axis=1) - points @ (2 * centres.T)
    return (np.where(regions[:, None] == homes, scores, np.inf) if homes.any() else scores).argmin(axis=1)


def lloyd(
    points: Floats, weights: Floats, regions: Indices, centres: Floats, homes: Indices
) -> tuple[Floats, Floats]:
    """Lloyd's algorithm on each set of `centres`, which lie in the regions `homes`.

    Returns for each set its centres and its sum of squares.
    """
    # Measured from the mean of its region, a point loses nothing that matters in single precision.
    origins = np.zeros((max(regions.max(), homes.max()) + 1, points.shape[1]))
    origins[: regions.max() + 1] = group_means(points, regions, weights)
    columns = np.ones((points.shape[1] + 1, len(points)), np.float32)
    columns[:-1] = (points - origins[regions]).T
    weighted, centres = (columns * weights.astype(np.float32)).T, centres - origins[homes]
    total = np.einsum("ij,ji->", columns[:-1], weighted[:, :-1], dtype=np.float64)
    barred = np.where(homes[:, :, None] == regions, 0, np.float32(np.inf)) if origins[1:].size else None
    errors, running = np.full(len(centres), np.inf), np.arange(len(centres))
    while len(running):
        now = centres[running]
        factors = np.concatenate([-2 * now, np.square(now).sum(axis=2, keepdims=True)], axis=2)
        scores = (factors.astype(np.float32).reshape(-1, len(columns)) @ columns).reshape(*now.shape[:2], -1)
        if barred is not None:
            scores += barred[running]
        least = scores.min(axis=1, keepdims=True)
        sums = (np.equal(scores, least, out=scores).reshape(-1, len(points)) @ weighted).reshape(
            factors.shape
        )
        centres[running] = np.divide(sums[..., :-1], sums[..., -1:], out=now, where=sums[..., -1:] > 0)
        before, errors[running] = errors[running], (total + least[:, 0] @ weights).clip(0)
        running = running[errors[running] < (1 - NEGLIGIBLE_GAIN) * before]
    return centres + origins[homes], errors


def _seeds(points: Floats, weights: Floats, regions: Indices, n_clusters: int) -> tuple[Floats, Indices]:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007) for each start: the centres and their regions."""
    firsts = np.unique(regions, return_index=True)[1]
    kept = np.union1d(firsts, stratified(len(points), max(int(MOST_CELLS**0.5), 2 * n_clusters)))
    points, weights, regions, rng = points[kept], weights[kept], regions[kept], np.random.default_rng(0)
    costs = np.where(regions[:, None] == regions, cdist(points, points, "sqeuclidean") * weights, np.inf)
    n_starts = np.clip(MOST_CELLS // (n_clusters * len(points)), 1, _N_STARTS)

    def draw(chances: Floats, count: int) -> Indices:
        marks = rng.random((n_starts, count, 1)) * (running := chances.cumsum(axis=-1))[..., -1:]
        return (running < marks).sum(axis=2)

    seeds = [draw(weights * (regions == region), 1)[:, 0] for region in range(len(firsts))]
    left = costs[seeds].min(axis=0)
    while len(seeds) < n_clusters:
        trials = draw(left[:, None], 2 + int(np.log(n_clusters)))
        seeds.append(
            trials[np.arange(n_starts), np.minimum(left[:, None], costs[trials]).sum(axis=2).argmin(axis=1)]
        )
        left = np.minimum(left, costs[seeds[-1]])
    return points[np.transpose(seeds)], regions[np.transpose(seeds)]
