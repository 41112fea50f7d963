"""Which regions of a map have gained or lost rows by more than chance."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..estimators.som import SOM
from ..grid import Grid
from ..types import Floats, Indices

_FALSE_ALARMS = 0.005  # for each of two smoothings
_EDGE_SCORE = 1.5
_LEAST_CHANGE = 0.01
_LEAST_RATIO = 1.25


@dataclass(frozen=True)
class Region:
    """Touching cells whose share of the rows has changed by more than chance explains.

    Attributes
    ----------
    units : its units
    centre : the (row, column) where the change is clearest
    before, after : its share of the rows
    traits : what sets it apart on the map, such as ("high mass", "low depth")
    """

    units: Indices
    centre: tuple[int, int]
    before: float
    after: float
    traits: tuple[str, ...]

    def __str__(self) -> str:
        traits = f" ({', '.join(self.traits)})" if self.traits else ""
        way = "Up" if self.after > self.before else "Down"
        return (
            f"{way} from {self.before:.1%} to {self.after:.1%} of the rows around "
            f"row {self.centre[0]}, column {self.centre[1]}{traits}."
        )


@dataclass(frozen=True)
class Shares:
    """For each unit, the sum of its rows' shares of the whole weight, and that of their squares."""

    shares: Floats
    squares: Floats

    @classmethod
    def of(cls, weighted_hits: NDArray[np.number]) -> Self:
        sums, squares = weighted_hits.T
        if not (whole := float(sums.sum())):
            raise ValueError("No row has a usable value.")
        return cls(sums / whole, squares / whole**2)

    def in_runs(self, length: float) -> Self:
        """The same shares, from rows of which `length` consecutive ones tell as much as one."""
        return replace(self, squares=self.squares * min(length, self.n_rows))

    @property
    def n_rows(self) -> float:
        """The number of equal rows that would leave as much to chance: Kish's effective sample size."""
        return float(1 / self.squares.sum())

    def grain(self, grid: Grid, radius: float) -> Floats:
        """The share that one row stands for around each unit. It is larger where the heavy rows gather."""
        squares, shares = grid.blur(np.column_stack([self.squares, self.shares]), radius).T
        return np.maximum(squares / np.maximum(shares, 1e-12), 1 / self.n_rows)


def changed_regions(som: SOM, before: Shares, after: Shares) -> tuple[tuple[Region, ...], float]:
    """The regions, the largest change first, and the radius of a smoothing that evens out chance."""
    radius = _smoothing_radius(som.grid_, min(before.n_rows, after.n_rows))
    # A broad change in few rows stands out only under a wider smoothing.
    return _regions_at(som, before, after, radius) or _regions_at(som, before, after, 2 * radius), radius


def _smoothing_radius(grid: Grid, n_rows: float) -> float:
    """Wide enough to even out chance in single cells, the more so where they hold few rows."""
    if min(grid.shape) == 1:
        return max(1.0, grid.n_units / 40, 4 * grid.n_units / n_rows)
    return max(1.0, grid.n_units**0.5 / 20, (2 * grid.n_units / n_rows) ** 0.5)


def _regions_at(som: SOM, earlier: Shares, later: Shares, radius: float) -> tuple[Region, ...]:
    grid, sizes, before, after = som.grid_, (earlier.n_rows, later.n_rows), earlier.shares, later.shares
    pooled = (before * sizes[0] + after * sizes[1]) / sum(sizes)
    change, mass = grid.blur(np.column_stack([after - before, pooled]), radius).T
    # A Gaussian squared is a narrower Gaussian. The row added keeps a few stray ones from counting.
    spread = grid.blur(pooled[:, None], radius / 2**0.5)[:, 0] - mass**2 + 1 / sum(sizes)
    scores = change / np.sqrt(spread * (earlier.grain(grid, radius) + later.grain(grid, radius)))
    clear = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / max(grid.n_units / radius**2, 1))
    signs = np.sign(scores) * (
        (np.abs(scores) > _EDGE_SCORE) & (np.abs(change) > mass * (_LEAST_RATIO - 1) / 2)
    )
    labels, regions = grid.regions(signs), []
    for label in np.unique(labels[(np.abs(scores) > clear) & (signs != 0)]):
        units = np.flatnonzero(labels == label)
        old, new = float(before[units].sum()), float(after[units].sum())
        if (new - old) * signs[units[0]] >= _LEAST_CHANGE and max(old, new) >= _LEAST_RATIO * min(old, new):
            centre = divmod(int(units[np.abs(scores[units]).argmax()]), grid.shape[1])
            traits = _traits(som, before, units, (after if new > old else before)[units])
            regions.append(Region(units, centre, old, new, traits))
    return tuple(sorted(regions, key=lambda region: -abs(region.after - region.before)))


def _traits(som: SOM, shares: Floats, units: Indices, weights: Floats) -> tuple[str, ...]:
    """Up to three features in which these units lie at least half a deviation from the whole map."""
    if embedding := som.features_.embedding:
        return (f"like {embedding.nearest_medoid(np.average(som.search_.codebook[units], 0, weights))}",)
    features, offsets = som.features_, som.search_.codebook - shares @ som.search_.codebook
    deviations = np.sqrt(shares @ offsets**2)
    varies = (np.ptp(som.search_.codebook, axis=0) > 0) & (deviations > 0)
    scores = np.average(offsets[units], axis=0, weights=weights) / np.where(varies, deviations, np.inf)
    categorical = np.isin(features.owners, list(features.categories))
    sizes = np.where(categorical, scores, np.abs(scores))
    return tuple(
        ("" if categorical[place] else "high " if scores[place] > 0 else "low ")
        + features.feature_names[place]
        for place in np.argsort(-sizes, kind="stable")[:3]
        if sizes[place] >= 0.5
    )
