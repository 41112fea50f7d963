"""Scales that are linear near 0 and logarithmic far from it, on both sides."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .base import Numbers, Transform, Values
from .logicle import DECADES, inverse_logicle, logicle

LARGEST_TRANSFORMED = 20  # the arcsinh of a value some 200 million times its cofactor
_MEDIAN_SIZE = 0.6745  # of standard normal values
_CELLS_IN_CACHE = 1 << 16


@dataclass(frozen=True)
class Arcsinh(Transform):
    """arcsinh((x - centre) / cofactor): linear near the centre, logarithmic far from it on both sides."""

    KIND = "arcsinh"
    cofactors: Numbers
    centres: Numbers

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        """The cofactor is the median size of the values that are not 0, so the unit does not matter."""
        sizes = [np.abs(values[np.abs(values) > 0]) for values in sample.T]
        cofactors = tuple(float(np.median(some)) if len(some) else 1.0 for some in sizes)
        return cls(columns, cofactors, (0.0,) * len(columns))

    @classmethod
    def with_cofactor(cls, columns: tuple[int, ...], cofactor: float) -> Self:
        return cls(columns, (float(cofactor),) * len(columns), (0.0,) * len(columns))

    @property
    def label(self) -> str:
        is_plain = len(set(self.cofactors)) == 1 and not any(self.centres)
        return f"{self.KIND}:{self.cofactors[0]:g}" if is_plain else self.KIND

    def forward(self, values: Values) -> Values:
        centres, cofactors = np.array([self.centres, self.cofactors], values.dtype)
        if values.ndim != 2:
            return np.arcsinh((values - centres) / cofactors)
        return _quick_arcsinh(values, centres, cofactors)

    def inverse(self, values: Values) -> Values:
        return np.sinh(values) * self.cofactors + self.centres


@dataclass(frozen=True)
class NoiseArcsinh(Arcsinh):
    """The arcsinh for compensated fluorescence, with each channel's noise as its cofactor.

    The noise is the deviation of the unstained cells, which the negative values show. Any smaller cofactor
    would split those cells into two peaks, and a larger one hides dim populations.
    """

    KIND = "arcsinh:noise"

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        """A channel with few negative values takes the others' median; failing that, 150 in 262,144."""
        top = np.max(sample, where=np.isfinite(sample), initial=0) or 1.0
        lows = [-values[values < 0] for values in sample.T]
        noise = {
            n: np.median(low) / _MEDIAN_SIZE for n, low in enumerate(lows) if len(low) > len(sample) / 100
        }
        usual = np.median(list(noise.values())) if noise else top * 150 / 2**18
        cofactors = tuple(float(max(noise.get(n, usual), top / 2**18)) for n in range(len(columns)))
        return cls(columns, cofactors, (0.0,) * len(columns))

    @property
    def label(self) -> str:
        return self.KIND


@dataclass(frozen=True)
class Logicle(Transform):
    """Cytometry's scale for compensated fluorescence (Parks, Roederer and Moore 2006), 4.5 decades long.

    It is linear for `widths` decades on both sides of 0, and logarithmic from there up to `tops`.
    """

    KIND = "logicle"
    tops: Numbers
    widths: Numbers

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        """As in that paper, the linear part reaches the fifth percentile of a column's negative values."""
        top = 2 ** np.ceil(np.log2(np.max(sample, where=np.isfinite(sample), initial=1)))
        lows = [np.quantile(-values[values < 0], 0.95) if (values < 0).any() else 0 for values in sample.T]
        with np.errstate(divide="ignore"):
            widths = np.clip((DECADES + np.log10(np.divide(lows, top))) / 2, 0.5, DECADES / 2)
        return cls(columns, (float(top),) * len(columns), tuple(widths.tolist()))

    def forward(self, values: Values) -> Values:
        return logicle(values, self.tops, self.widths)

    def inverse(self, values: Values) -> Values:
        return inverse_logicle(values, self.tops, self.widths)


def _quick_arcsinh(values: Values, centres: Values, cofactors: Values) -> Values:
    """By the logarithm, which NumPy does with vectors on any processor, and arcsinh only with AVX-512."""
    result = np.empty_like(values)
    for start in range(0, len(values), step := _CELLS_IN_CACHE // values.shape[1] + 1):
        x = values[start : start + step] - centres
        size = np.abs(np.divide(x, cofactors, out=x))
        if np.fmax.reduce(size, axis=None) > 1e12:  # its cube would overflow
            np.arcsinh(x, out=result[start : start + step])
            continue
        squares = size * size
        found = np.log(np.sqrt(squares + 1) + size)
        # Near 0 that has few digits left, and these two bounds have them all.
        np.minimum(np.maximum(found, size * (1 - squares * (1 / 6)), out=found), size, out=found)
        np.copysign(found, x, out=result[start : start + step])
    return result
