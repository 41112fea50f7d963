"""The normal rows as a Gaussian mixture: a centre for each unit that wins some, and one covariance."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..engine.source import Block, Source, as_kernel_rows
from ..engine.space import Space
from ..engine.statistics import Moments, UnitSums, measure, weighted_means
from ..grid import Grid
from ..linalg import principal_axes
from ..types import Floats, Rows, Units
from .distance import MixtureDistance

# What may be added to the variance in every direction, in units of the mean variance.
RIDGES = np.array([1e-6, 1e-4, 1e-2, 0.1, 0.3, 1, 3])
MOST_FEATURES_TO_WHITEN = 256
MOST_FEATURES_FOR_SPREADS = 1024  # longer rows are often sparse
_MOST_SPREADS = 1 << 24
_RADIUS = 0.6
_ROWS_FROM_ALL_OVER = 3  # join each unit's own rows, so that a few of those do not set its spreads
_EVENNESS = 0.5  # how far all units' mean spreads are drawn together, so that a loose one does not hide all
_MOST_REMOTE = 4  # or a small, far group would use up all the alarms
_ROUNDING = 1e-6  # as a share of the range of the widest scaled column


@dataclass(frozen=True)
class Mixture:
    """What rows and their `units` on `grid` say about normal rows. A grid of one cell gives Hotelling's T².

    The rows' weights have the mean 1. `fallback` stands in for a feature that none of them has.
    The ridge draws the covariance towards the one that `prior` whitens, or else towards the identity.
    """

    source: Source
    units: Units
    grid: Grid
    space: Space
    fallback: Floats
    prior: Floats | None = None

    def take(self, rows: Units) -> Mixture:
        return replace(self, source=self.source.take(rows).ready_for_many_passes(), units=self.units[rows])

    def single(self) -> Mixture:
        """The same rows as one cloud."""
        return replace(self, units=np.zeros_like(self.units), grid=Grid((1, 1)))

    def distance(self, ridge: float) -> MixtureDistance:
        used, n_features = self._hits > 0, self.source.n_features
        is_large = n_features > MOST_FEATURES_FOR_SPREADS or self._centres.size > _MOST_SPREADS
        if is_large or not (self.space.has_kernel and self._extent):
            return MixtureDistance(self.space, self._centres[used])
        residuals, whitening = self._residuals, None
        if n_features <= MOST_FEATURES_TO_WHITEN:
            axes = self._covariance[1]
            whitening = self._after_prior(axes / np.sqrt(self._variances(ridge)) @ axes.T)
            residuals = np.where(np.isnan(residuals), np.nan, np.nan_to_num(residuals) @ whitening)
        spreads = None if self.grid.n_units == 1 else self._spreads(np.abs(residuals))[used]
        space = replace(self.space, scale=self.space.scale / self._extent)
        return MixtureDistance(space, self._centres[used], whitening=whitening, spreads=spreads)

    def log_likelihoods(self, rows: Rows, units: Units) -> Floats:
        """(len(RIDGES), len(rows)): the log density at other rows, up to a constant."""
        found = np.zeros((len(RIDGES), len(rows)))
        if not self._extent:
            return found
        (variances, axes), used = self._covariance, self._hits > 0
        rows = np.where(np.isnan(rows), self._centres[units.clip(0, self.grid.n_units - 1)], rows)
        origin = self._centres[used][0]
        turn = self._after_prior(axes) * (self.space.scale / self._extent)[:, None]
        points, centres = ((rows - origin) @ turn).clip(-1e100, 1e100), (self._centres[used] - origin) @ turn
        # Along an exact relation among the columns, ever less variance would seem ever better.
        live = (np.ptp(np.vstack([points, centres]), axis=0) > _ROUNDING) | (variances > _ROUNDING**2)
        for densities, ridge in zip(found, RIDGES, strict=True):
            deviations = np.sqrt(self._variances(ridge)[live])
            here, there = points[:, live] / deviations, centres[:, live] / deviations
            logs = here @ there.T + (np.log(self._hits[used]) - (there**2).sum(axis=1) / 2)
            peaks = logs.max(axis=1)
            densities += peaks + np.log(np.exp((logs - peaks[:, None]).clip(-50)).sum(axis=1))
            densities -= (here**2).sum(axis=1) / 2 + np.log(deviations).sum()
        return found

    @cached_property
    def moments(self) -> Moments:
        return measure(self.source)

    @cached_property
    def _weights(self) -> Floats:
        return np.ones(len(self.units)) if self.source.weights is None else self.source.weights

    @cached_property
    def _hits(self) -> Floats:
        return np.bincount(self.units, self._weights, self.grid.n_units)

    @cached_property
    def _mean(self) -> Floats:
        return np.where(self.moments.weight > 0, self.moments.mean, self.fallback)

    @cached_property
    def _centres(self) -> Floats:
        """The mean of each unit's rows and of one more, the mean of its neighbourhood."""
        mean, n_features = self._mean, len(self.fallback)
        add = partial(_sum_by_unit, self.units, self.grid.n_units, mean, self.moments.has_missing)
        totals = self.source.add_up(add).totals
        around = self.grid.blur(totals, _RADIUS)
        totals += around / np.maximum(around[:, n_features:].max(axis=1, keepdims=True), 1e-300)
        means = weighted_means(totals, mean, np.tile(mean, (self.grid.n_units, 1)))
        return self.space.normalize_units(means)

    @cached_property
    def _extent(self) -> float:
        """The range of the widest scaled column. In units of it no square overflows."""
        widest = float((np.fmax(self.moments.high - self.moments.low, 0) * self.space.scale).max())
        return float(widest > 0) if self.space.metric == "cosine" else widest

    @cached_property
    def _residuals(self) -> Floats:
        return (self.source.all_rows() - self._centres[self.units]) * (self.space.scale / self._extent)

    @cached_property
    def _covariance(self) -> tuple[Floats, Floats]:
        """The variances of the residuals along their principal axes, and those axes."""
        weighted = np.nan_to_num(self._residuals) * np.sqrt(self._weights)[:, None]
        weighted /= np.sqrt(np.maximum(self.moments.weight, 1e-300))
        weighted = weighted if self.prior is None else weighted @ self.prior
        variances, axes = principal_axes(weighted, weighted.shape[1])
        return variances, axes.T

    def _after_prior(self, matrix: Floats) -> Floats:
        return matrix if self.prior is None else self.prior @ matrix

    def _variances(self, ridge: float) -> Floats:
        variances = self._covariance[0]
        return variances + ridge * variances.mean() + _ROUNDING**2

    def _spreads(self, sizes: Floats) -> Floats:
        """The mean of `sizes` around each unit, drawn towards those of other features and other units."""
        zeros, block = np.zeros(self._centres.shape), Block(as_kernel_rows(sizes), self._weights, 0)
        totals = _sum_by_unit(self.units, self.grid.n_units, zeros[0], self.moments.has_missing, block).totals
        overall = totals.sum(axis=0) * (_ROWS_FROM_ALL_OVER / self._weights.sum())
        spreads = weighted_means(self.grid.blur(totals, _RADIUS) + overall, zeros[0], zeros)
        levels = (spreads @ self.space.shares + _ROUNDING)[:, None]
        return (spreads + levels) * (levels.mean() / levels) ** _EVENNESS / self._remoteness[:, None] ** 0.25

    @cached_property
    def _remoteness(self) -> Floats:
        """1 for a centre at the mean, and 2 for one as far out as a usual row.

        The residual alone would miss a row at the rim, as Q does without T² in a principal component model.
        """
        mean, scale = self._mean, self.space.scale / self._extent
        usual = np.nansum((self.moments.deviation * scale) ** 2) + _ROUNDING**2
        return np.minimum(1 + (((self._centres - mean) * scale) ** 2).sum(axis=1) / usual, _MOST_REMOTE)


def _sum_by_unit(units: Units, n_units: int, origin: Floats, has_missing: bool, block: Block) -> UnitSums:
    return UnitSums.of(block, units[block.span], n_units, origin, has_missing)
