"""A colour axis in a column's own units, spaced as the map sees that column."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from matplotlib.colors import FuncNorm, Normalize

from ..columns.transforms import Arcsinh, Log, Transform, stretched
from ..types import Floats

Limits = tuple[float | None, float | None]

_FAR_CELLS = 50  # one cell in so many may be cut off at each end


@dataclass(frozen=True)
class ColorAxis:
    """Runs from `low` to `high`, evenly after the `transforms`. `cut` says at which ends cells lie beyond."""

    transforms: Sequence[Transform]
    low: float
    high: float
    cut: tuple[bool, bool] = (False, False)

    @classmethod
    def over(
        cls, values: Floats, transforms: Sequence[Transform], limits: Limits | None, log: bool | None
    ) -> ColorAxis:
        """The axis for these cells. `log` replaces the column's own transforms by a logarithm or by none."""
        low, high = limits or (None, None)
        if log is not None:
            shown = np.r_[values, [end for end in (low, high) if end is not None]][:, None]
            transforms = [(Log if shown.min() >= 0 else Arcsinh).learn((0,), shown)] if log else []
        whole, ordered = cls(transforms, values.min(), values.max()), np.sort(values)
        ends = ordered[_without_far_cells(whole._forward(ordered))]
        low, high = ends[0] if low is None else low, ends[1] if high is None else high
        if limits and not low < high:
            raise ValueError(f"The limits must rise, but they run from {low:g} to {high:g}.")
        return cls(transforms, low, high, (bool(low > whole.low), bool(high < whole.high)))

    def _forward(self, values: Floats) -> Floats:
        return stretched(values, self.transforms)

    def _inverse(self, values: Floats) -> Floats:
        column: np.ndarray = np.array(values, np.float64).reshape(-1, 1)
        for transform in reversed(self.transforms):
            column = transform.inverse(column)
        return column.reshape(np.shape(values))

    @cached_property
    def norm(self) -> Normalize:
        if not self.transforms or self.low == self.high:
            return Normalize(self.low, self.high)
        return FuncNorm((self._forward, self._inverse), self.low, self.high)

    def round_value(self, place: float, slack: float = 0.02) -> float:
        """The shortest number that lies within `slack` of a place on the axis, which runs from 0 to 1."""
        start, end = self._forward(np.array([self.low, self.high]))
        wanted = start + place * (end - start)
        exact = float(self._inverse(wanted))
        rounded = np.array([0, *(float(f"{exact:.{digits}g}") for digits in range(1, 18))])
        reach = slack * (end - start or abs(wanted))
        return float(rounded[np.argmax(np.r_[np.abs(self._forward(rounded[:-1]) - wanted) <= reach, True])])


def _without_far_cells(ordered: Floats) -> list[int]:
    """Where a scale ends: short of the last few cells, if they would more than double its reach."""
    middle, cut = ordered[len(ordered) // 2], len(ordered) // _FAR_CELLS
    return [
        inner if 0 < 2 * abs(ordered[inner] - middle) < abs(ordered[last] - middle) else last
        for last, inner in ((0, cut), (-1, -1 - cut))
    ]


def number_text(value: float) -> str:
    if abs(value) >= 1e9:
        return np.format_float_scientific(value, trim="-")
    return f"{value:z,.15g}" if abs(value) >= 10_000 else f"{value:z.15g}"  # a year has no comma
