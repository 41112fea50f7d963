"""Each row's nearest rows, which are searched for once and serve every resample."""

from dataclasses import dataclass

import numpy as np

from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..types import Floats, Indices, Mask

# Few links a row see a narrow gap; many see a wide and shallow valley through the noise.
# These multiply log(rows), the growth at which one lump's links keep it connected (Brito et al. 1997).
_LINKS_PER_ROW = (1.7, 3.4, 7)
RESAMPLED_SHARE = 0.8


@dataclass(frozen=True)
class Neighbors:
    """For each of the `points`, those that are `near`, itself first, and the `lengths` to them."""

    points: Floats
    near: Indices
    lengths: Floats

    @classmethod
    def of(cls, points: Floats, n_jobs: int | None) -> Neighbors:
        """With enough to spare for those that a resample leaves out."""
        k = min(int(link_counts(len(points))[-1] / RESAMPLED_SHARE) + 1, len(points))
        search = Search(points, Space.unscaled(points.shape[1]))
        return cls(points, *search.winners(Source(points, n_jobs=n_jobs), k))

    def among(self, places: Indices) -> Neighbors:
        """Those of the rows at these rising places. A row that has too few left repeats its last."""
        numbers = np.full(len(self.points), -1)
        numbers[places] = np.arange(len(places))
        near, ranks = (
            numbers[self.near[places]],
            np.arange(min(link_counts(len(places))[-1] + 1, len(places))),
        )
        sizes = np.count_nonzero(near >= 0, axis=1)[:, None]
        cells = np.flatnonzero(near >= 0)[sizes.cumsum(axis=0) - sizes + np.minimum(ranks, sizes - 1)]
        return Neighbors(self.points[places], near.take(cells), self.lengths[places].take(cells))


def link_counts(n_rows: int) -> list[int]:
    """To how many of its nearest rows a row is linked, at each scale from the finest."""
    return sorted({max(1, min(round(factor * np.log(n_rows)), n_rows // 4)) for factor in _LINKS_PER_ROW})


def unrounded(values: Floats, steps: Floats, one_hot: Mask) -> Floats:
    """How far to move each cell to fill in the `steps` that any column of counts or categories has.

    The step between two and three children is no valley, nor that between north and south, unless other
    columns part the same rows. A rounded value is spread over its steps, and a category towards the others.
    """
    moves, rng = np.zeros(values.shape[::-1]), np.random.default_rng(0)
    for feature in np.flatnonzero(np.isfinite(steps)):
        own, step = values[:, feature].copy(), steps[feature]
        # In a column that is nearly always the same, a step is so large that it would drown the others.
        if one_hot[feature] or step > 3 * own.std():
            moves[feature] = (np.median(own) - own) * rng.triangular(0, 1, 1, len(own))
        else:
            moves[feature] = step * rng.triangular(-1, 0, 1, len(own))
    return moves.T
