"""Divides rows by variance: k-means, started on the means of the map's units and polished on the rows.

All starts run as one array, which is what makes it cheap to repeat on resamples.
"""

import numpy as np
from scipy.spatial.distance import cdist

from ..sampling import stratified
from .rows import Floats, Indices, group_means
from .sample import Sample, are_handfuls

_N_STARTS, _N_POLISHED = 30, 4
_MOST_ROUNDS = 100
_MOST_DISTANCES = 1 << 21


def k_means(sample: Sample, regions: Indices, n_clusters: int) -> tuple[Floats, Indices]:
    """The centres, and the region of each in rising order. A row goes to the nearest in its own region.

    A centre that only a handful of outliers would take goes to the other rows.
    """
    points, weights = sample.points, sample.weights.copy()
    cells = np.unique(sample.units * len(sample) + regions, return_inverse=True)[1]
    if cells.max() < 2 * n_clusters:
        cells = np.arange(len(sample))
    cell_regions = regions[np.unique(cells, return_index=True)[1]]
    for _ in range(n_clusters):
        masses = np.bincount(cells, weights)
        used = np.flatnonzero(masses)
        coarse = group_means(points, cells, weights)[used], masses[used], cell_regions[used]
        starts, homes = _seeds(*coarse, n_clusters)
        starts, errors, _ = lloyd(*coarse, starts, homes)
        # The order of near ties on the units can differ on the rows.
        best = np.unique(errors.astype(np.float32), return_index=True)[1][:_N_POLISHED]
        best = best[errors[best] <= 1.05 * errors.min()]
        _, errors, found = lloyd(points, weights, regions, starts[best], homes[best])
        labels, homes = found[errors.argmin()], homes[best[errors.argmin()]]
        few = are_handfuls(np.bincount(labels, weights > 0), np.bincount(labels, weights), n_clusters)
        outliers = few[labels] & (weights > 0) & np.isin(regions, regions[~few[labels]])
        centres = group_means(sample.values, labels, weights)
        if not outliers.any():
            break
        weights[outliers] = 0
    taken = np.unique(labels[sample.weights > 0])
    taken = taken[np.argsort(homes[taken], kind="stable")]
    return centres[taken], homes[taken]


def lloyd(
    points: Floats, weights: Floats, regions: Indices, centres: Floats, homes: Indices
) -> tuple[Floats, Floats, Indices]:
    """Lloyd's algorithm on each set of `centres`, which lie in the regions `homes`.

    Returns for each set its centres, its sum of squares and the points' labels.
    """
    centres, errors, labels = (
        centres.copy(),
        np.zeros(len(centres)),
        np.empty((len(centres), len(points)), np.intp),
    )
    columns = np.vstack([-2 * points.T, np.ones(len(points))])
    weighted, total = np.column_stack([points, np.ones(len(points))]) * weights[:, None], weights @ points**2
    barred = np.where(homes[:, :, None] == regions, 0, np.inf) if regions.any() else None
    running = np.arange(len(centres))
    for number in range(_MOST_ROUNDS):
        now = centres[running]
        scores = np.dstack([now, np.square(now).sum(axis=2)]) @ columns
        if barred is not None:
            scores += barred[running]
        least = scores.min(axis=1, keepdims=True)
        sums = (scores == least).astype(np.float64) @ weighted
        centres[running] = np.divide(sums[..., :-1], sums[..., -1:], out=now.copy(), where=sums[..., -1:] > 0)
        done = (centres[running] == now).all(axis=(1, 2)) | (number == _MOST_ROUNDS - 1)
        errors[running[done]] = (total.sum() + least[done, 0] @ weights).clip(0)
        labels[running[done]] = scores[done].argmin(axis=1)
        if not len(running := running[~done]):
            break
    return centres, errors, labels


def _seeds(points: Floats, weights: Floats, regions: Indices, n_clusters: int) -> tuple[Floats, Indices]:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007) for each start: the centres and their regions."""
    firsts = np.unique(regions, return_index=True)[1]
    kept = np.union1d(firsts, stratified(len(points), max(int(_MOST_DISTANCES**0.5), 2 * n_clusters)))
    points, weights, regions, rng = points[kept], weights[kept], regions[kept], np.random.default_rng(0)
    costs = np.where(regions[:, None] == regions, cdist(points, points, "sqeuclidean") * weights, np.inf)
    n_starts = np.clip(_MOST_DISTANCES // (n_clusters * len(points)), 1, _N_STARTS)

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
