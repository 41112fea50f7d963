"""Addable summaries of rows: their size does not depend on how many rows there are."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..types import Floats, Indices
from . import plain
from .kernels import sums as kernels
from .kernels.sums import Totals
from .source import Block, Source, refuse_infinity

_NUMPY_TERMS_A_CELL = 10


@dataclass
class UnitSums:
    """What each unit has won.

    Attributes
    ----------
    origin : the point that rows are measured from, so that large offsets cost no digits
    sums : (units, features + 1), the weighted sum of the rows and, last, their weight
    absent : (units, features), the weight of the missing cells; no rows where none can be missing
    error : the weighted sum of the distances that were measured, and their weight
    """

    origin: Floats
    sums: Floats
    absent: Floats
    error: Floats

    @classmethod
    def of(cls, block: Block, units: Indices, n_units: int, origin: Floats, has_missing: bool) -> UnitSums:
        """Sum a block's rows by `units`, each from -1 (no unit) to ``n_units - 1``."""
        sums = cls.zeros(n_units, origin, has_missing)
        rows: Any = block.rows
        if isinstance(rows, np.ndarray):
            backend = plain if plain.budget.allows(_NUMPY_TERMS_A_CELL * rows.size) else kernels
            backend.add_to_units(rows, np.ascontiguousarray(units, np.intp)[:, None], sums.totals_for(block))
        else:
            rows.add_to_units(block.weights, units, origin, sums.sums, sums.absent)
        return sums

    @classmethod
    def zeros(cls, n_units: int, origin: Floats, has_missing: bool) -> UnitSums:
        sums, absent = np.zeros((n_units, len(origin) + 1)), np.zeros((n_units * has_missing, len(origin)))
        return cls(origin, sums, absent, np.zeros(2))

    def totals_for(self, block: Block) -> Totals:
        """These sums as kernels add a block to them."""
        return Totals(block.weights, self.origin, self.sums, self.absent)

    def __iadd__(self, other: UnitSums) -> UnitSums:
        self.sums += other.sums
        self.absent += other.absent
        self.error += other.error
        return self

    @property
    def weights(self) -> Floats:
        """The weight behind each sum: (units, features) where cells can be missing, else (units, 1)."""
        return self.totals[:, len(self.origin) :]

    @property
    def totals(self) -> Floats:
        """The sums and, beside them, their `weights`: all that smoothing over the grid acts on."""
        if not len(self.absent):
            return self.sums
        won = self.sums[:, -1:]
        present = won - self.absent
        present *= present > 1e-12 * won
        return np.hstack([self.sums[:, :-1], present])

    def means(self, keep: Floats) -> Floats:
        """Each unit's mean row; a unit that has no weight keeps its value from `keep`."""
        return weighted_means(self.totals, self.origin, keep)

    @property
    def total_weight(self) -> float:
        return float(self.sums[:, -1].sum())

    def add_errors(self, distances: Floats, weights: Floats) -> None:
        """Count in the distances of some rows, NaN for those with no winner; empty `weights` mean 1."""
        if len(weights) or math.isnan(total := distances.sum()):
            counted = (weights if len(weights) else 1.0) * (distances >= 0)
            self.error += np.fmax(distances, 0) @ counted, counted.sum()
        else:
            self.error[0] += total
            self.error[1] += len(distances)

    @property
    def mean_error(self) -> float:
        total, weight = self.error.tolist()
        return total / weight if weight else np.nan


def weighted_means(totals: Floats, origin: Floats, keep: Floats, noise: float = 0.0) -> Floats:
    """The means that `UnitSums.totals` give, and `keep` where the weight is no more than `noise`."""
    n_units, n_features = keep.shape
    if (
        totals.shape not in ((n_units, n_features + 1), (n_units, 2 * n_features))
        or len(origin) != n_features
    ):
        raise ValueError("The sums do not fit the codebook.")
    weights = totals[:, n_features:]
    with np.errstate(all="ignore"):
        means = totals[:, :n_features] / weights
    means += origin
    if not weights.min() > noise:
        np.copyto(means, keep, where=~(weights > noise))
    return means


@dataclass(frozen=True)
class Moments:
    """Per feature, over the cells that are present and have weight."""

    weight: Floats
    mean: Floats
    deviation: Floats
    low: Floats
    high: Floats
    has_missing: bool


@dataclass
class _MomentSums:
    table: Floats
    has_missing: bool

    def __iadd__(self, other: _MomentSums) -> _MomentSums:
        self.table[:3] += other.table[:3]
        np.minimum(self.table[3], other.table[3], out=self.table[3])
        np.maximum(self.table[4], other.table[4], out=self.table[4])
        self.has_missing |= other.has_missing
        return self


def _sum_moments(origin: Floats, factor: Floats, block: Block) -> _MomentSums:
    table = np.repeat([[0], [0], [0], [np.inf], [-np.inf]], len(origin), axis=1)
    rows: Any = block.rows
    if not isinstance(rows, np.ndarray):
        return _MomentSums(table, rows.add_moments(block.weights, origin, factor, table))
    backend = plain if plain.budget.allows(_NUMPY_TERMS_A_CELL * rows.size) else kernels
    with np.errstate(all="ignore"):
        backend.add_moments(rows, block.weights, origin, factor, table)
    if not len(block.weights) and np.isfinite(table[3:]).all():
        return _MomentSums(table, bool((table[0] < len(block.rows)).any()))
    refuse_infinity(block.rows)
    return _MomentSums(table, bool(np.isnan(block.rows).any()))


def measure(source: Source) -> Moments:
    """The moments of each feature, in one pass unless an offset or a scale would cost it digits."""
    origin, factor = source.block(0, 1).rows[0].astype(np.float64), np.ones(source.n_features)
    origin[~np.isfinite(origin)] = 0
    for _ in range(2):
        with np.errstate(all="ignore"):
            sums = source.add_up(partial(_sum_moments, origin, factor))
            weight, first, second, low, high = sums.table
            shift = first / weight
            variance = second / weight - shift**2
            varies = high > low
            mean = np.where(varies, origin + shift / factor, low)
            deviation = np.where(varies, np.sqrt(np.maximum(variance, 0)) / factor, 0)
            if ((variance > np.maximum(1e-4 * shift**2, 1e-280)) & (variance < np.inf))[varies].all():
                break
            origin = np.clip(np.nan_to_num(mean), np.where(varies, low, 0), np.where(varies, high, 0))
            factor = 1 / np.where(varies, np.maximum(high / 2 - low / 2, 1e-300), 1)
    return Moments(weight, mean, deviation, low, high, sums.has_missing)
