"""Changes to a set of columns that are the parts of a whole."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .base import Numbers, Transform, Values, half_the_least, refuse_negative
from .cells import Log, SquareRoot


@dataclass(frozen=True)
class Hellinger(Transform):
    """The square root of each cell's share of its row, for species counts (Legendre and Gallagher, 2001).

    The row's total is lost, so the inverse gives a row with the usual `total`.
    """

    KIND, JOINT = "hellinger", True
    total: float

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        refuse_negative(sample)
        return cls(columns, _usual_total(sample))

    def forward(self, values: Values) -> Values:
        return np.sqrt(_shares(np.maximum(values, 0)))

    def inverse(self, values: Values) -> Values:
        return _shares(np.maximum(values, 0) ** 2) * self.total

    def axis(self, place: int) -> Transform:
        return SquareRoot((place,))


@dataclass(frozen=True)
class CentredLogRatio(Transform):
    """The log of each cell over the geometric mean of its row, for compositions (Aitchison, 1982).

    A zero counts as its column's `floor`, half the least positive value. The inverse is as for `Hellinger`.
    """

    KIND, JOINT = "clr", True
    floors: Numbers
    total: float

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        refuse_negative(sample)
        return cls(columns, tuple(half_the_least(sample).tolist()), _usual_total(sample))

    def forward(self, values: Values) -> Values:
        logs = np.log(np.where(values <= 0, np.array(self.floors, values.dtype), values))
        n_present = np.maximum((~np.isnan(logs)).sum(axis=1, keepdims=True), 1)
        return logs - np.nansum(logs, axis=1, keepdims=True) / n_present

    def inverse(self, values: Values) -> Values:
        return _shares(np.exp(values)) * self.total

    def axis(self, place: int) -> Transform:
        return Log((place,), (0.0,), self.only([place]).floors)


def _usual_total(sample: Values) -> float:
    return float(np.median(np.nansum(sample, axis=1))) or 1.0


def _shares(values: Values) -> Values:
    totals = np.nansum(values, axis=1, keepdims=True)
    return values / np.where(totals > 0, totals, 1)
