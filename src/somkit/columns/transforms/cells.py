"""The other changes to each cell on its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .base import Numbers, Transform, Values, half_the_least, refuse_negative

_RANK_KNOTS = 257


@dataclass(frozen=True)
class Log(Transform):
    """log(x + shift). The shift is 0, or half the least positive value in a column that has zeros.

    A new value that has no logarithm counts as that half, its column's `floor`.
    """

    KIND = "log"
    shifts: Numbers
    floors: Numbers

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        refuse_negative(sample)
        floors = half_the_least(sample)
        return cls(columns, tuple((floors * (sample == 0).any(axis=0)).tolist()), tuple(floors.tolist()))

    def forward(self, values: Values) -> Values:
        shifts, floors = np.array([self.shifts, self.floors], values.dtype)
        shifted = values + shifts
        return np.log(np.where(shifted <= 0, floors, shifted))

    def inverse(self, values: Values) -> Values:
        return np.maximum(np.exp(values) - self.shifts, 0)


@dataclass(frozen=True)
class SquareRoot(Transform):
    """The square root of a value's size, with its sign. It evens out the variance of counts."""

    KIND = "sqrt"

    def forward(self, values: Values) -> Values:
        return np.copysign(np.sqrt(np.abs(values)), values)

    def inverse(self, values: Values) -> Values:
        return values * np.abs(values)


@dataclass(frozen=True)
class Presence(Transform):
    """1 for any value above 0, as in a table of which species occur where."""

    KIND = "presence"

    def forward(self, values: Values) -> Values:
        return np.where((values > 0) & (values < np.inf), 1, values)

    def inverse(self, values: Values) -> Values:
        return values

    def axis(self, place: int) -> Transform:
        return SquareRoot((place,))


@dataclass(frozen=True)
class Rank(Transform):
    """The share of the training values below a value, from 0 to 1. Equal values take their middle rank."""

    KIND = "rank"
    knots: tuple[Numbers, ...]  # rising values of each column
    ranks: tuple[Numbers, ...]

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        knots, ranks = [], []
        for column in sample.T:
            values = np.sort(column[np.isfinite(column)]) if np.isfinite(column).any() else np.zeros(1)
            some = np.unique(values[np.linspace(0, len(values) - 1, _RANK_KNOTS).round().astype(int)])
            middles = (values.searchsorted(some) + values.searchsorted(some, "right")) / (2 * len(values))
            knots.append(tuple(some.tolist()))
            ranks.append(tuple(middles.tolist()))
        return cls(columns, tuple(knots), tuple(ranks))

    def forward(self, values: Values) -> Values:
        ranks = np.transpose(list(map(np.interp, values.T, self.knots, self.ranks, strict=True)))
        return np.where(np.isfinite(values), ranks, values)

    def inverse(self, values: Values) -> Values:
        return np.transpose(list(map(np.interp, values.T, self.ranks, self.knots, strict=True)))


@dataclass(frozen=True)
class Tails(Transform):
    """A soft winsorizing: values between the fences stay, and the distance beyond one gets an arcsinh."""

    KIND = "tails"
    lows: Numbers
    highs: Numbers
    cofactors: Numbers

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        """The fences lie as far outside the middle 90% of the values as those are wide."""
        low, high = np.nanquantile(sample, [0.05, 0.95], axis=0)
        width = np.where(high > low, high - low, 1)
        return cls(columns, *(tuple(some.tolist()) for some in (low - width, high + width, width / 6)))

    def forward(self, values: Values) -> Values:
        return self._beyond(np.arcsinh, values)

    def inverse(self, values: Values) -> Values:
        return self._beyond(np.sinh, values)

    def _beyond(self, function: np.ufunc, values: Values) -> Values:
        lows, highs, cofactors = np.array([self.lows, self.highs, self.cofactors], values.dtype)
        inside = np.clip(values, lows, highs)
        return inside + function((values - inside) / cofactors) * cofactors
