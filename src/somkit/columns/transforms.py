"""Invertible changes to numeric columns, made before they are scaled. A missing cell stays missing."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..types import Floats
from .logicle import DECADES, inverse_logicle, logicle

Values = NDArray[Any]  # floats, with a column for each of the transform's columns
Numbers = tuple[float, ...]  # one for each of those columns

LARGEST_TRANSFORMED = 20  # the arcsinh of a value some 200 million times its cofactor
_MEDIAN_SIZE = 0.6745  # of standard normal values
_CELLS_IN_CACHE = 1 << 16
_RANK_KNOTS = 257


@dataclass(frozen=True)
class Transform(ABC):
    """A change to the columns at the places `columns`."""

    KIND: ClassVar[str]
    JOINT: ClassVar[bool] = False  # whether a cell's result depends on the other cells of its row

    columns: tuple[int, ...]

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        """The transform that suits a sample of these columns. A ValueError says why none does."""
        return cls(columns)

    @abstractmethod
    def forward(self, values: Values) -> Values: ...

    @abstractmethod
    def inverse(self, values: Values) -> Values: ...

    @property
    def label(self) -> str:
        """Its name as a user would ask for it."""
        return self.KIND

    def only(self, places: Collection[int]) -> Self:
        """The same change to those of its columns that are at these places."""
        stays = [number for number, place in enumerate(self.columns) if place in places]
        by_column: dict[str, Any] = {
            name: tuple(values[number] for number in stays)
            for name, values in vars(self).items()
            if isinstance(values, tuple)
        }
        return replace(self, **by_column)

    def axis(self, place: int) -> Transform:
        """The change to one column alone that stretches an axis as this stretches the column."""
        return self.only([place])

    def to_state(self) -> dict[str, Any]:
        return {"kind": self.KIND, **asdict(self)}

    @staticmethod
    def from_state(state: dict[str, Any]) -> Transform:
        return KINDS[state["kind"]](**{name: value for name, value in state.items() if name != "kind"})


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
        if values.dtype != np.float32 or values.ndim != 2:
            return np.arcsinh((values - centres) / cofactors)
        return _quick_arcsinh(values, centres, cofactors)

    def inverse(self, values: Values) -> Values:
        return np.sinh(values) * self.cofactors + self.centres


@dataclass(frozen=True)
class NoiseArcsinh(Arcsinh):
    """The arcsinh for compensated fluorescence, with each channel's noise as its cofactor.

    The noise is the deviation of the unstained cells, which the negative values show. Any smaller cofactor
    would split those cells into two humps, and a larger one hides dim populations.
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
        _refuse_negative(sample)
        floors = _half_the_least(sample)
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


@dataclass(frozen=True)
class Hellinger(Transform):
    """The square root of each cell's share of its row, for species counts (Legendre and Gallagher, 2001).

    The row's total is lost, so the inverse gives a row with the usual `total`.
    """

    KIND, JOINT = "hellinger", True
    total: float

    @classmethod
    def learn(cls, columns: tuple[int, ...], sample: Values) -> Self:
        _refuse_negative(sample)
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
        _refuse_negative(sample)
        return cls(columns, tuple(_half_the_least(sample).tolist()), _usual_total(sample))

    def forward(self, values: Values) -> Values:
        logs = np.log(np.where(values <= 0, np.array(self.floors, values.dtype), values))
        n_present = np.maximum((~np.isnan(logs)).sum(axis=1, keepdims=True), 1)
        return logs - np.nansum(logs, axis=1, keepdims=True) / n_present

    def inverse(self, values: Values) -> Values:
        return _shares(np.exp(values)) * self.total

    def axis(self, place: int) -> Transform:
        return Log((place,), (0.0,), self.only([place]).floors)


KINDS: dict[str, type[Transform]] = {
    kind.KIND: kind
    for kind in (
        Log,
        Arcsinh,
        NoiseArcsinh,
        Logicle,
        SquareRoot,
        Rank,
        Hellinger,
        CentredLogRatio,
        Tails,
        Presence,
    )
}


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


def stretched(values: Values, axis: Sequence[Transform]) -> Floats:
    """One column's values, of any shape, after the transforms that `Schema.axis_of` gives."""
    column = np.asarray(values, np.float64).reshape(-1, 1)
    for transform in axis:
        column = transform.forward(column)
    return column.reshape(np.shape(values))


def _refuse_negative(sample: Values) -> None:
    if (sample < 0).any():
        raise ValueError(f"it has negative values, such as {np.nanmin(sample):g}. arcsinh takes any sign")


def _half_the_least(sample: Values) -> Floats:
    least = np.where(sample > 0, sample, np.inf).min(axis=0).astype(np.float64)
    return np.where(least < np.inf, least / 2, 1.0)


def _usual_total(sample: Values) -> float:
    return float(np.median(np.nansum(sample, axis=1))) or 1.0


def _shares(values: Values) -> Values:
    totals = np.nansum(values, axis=1, keepdims=True)
    return values / np.where(totals > 0, totals, 1)
