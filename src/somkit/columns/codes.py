"""Numbers that stand for a missing value, such as -999, told by their spelling and their distance."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Mask

# As survey and instrument manuals have them: runs of nines, 97 and 98 beside 99, 888, round negative
# numbers, the ends of 16-bit and 32-bit integers, and the fill values of climate files.
_SPELLING = re.compile(
    r"-?(9+[789](\.9+)?|9\.99+|8{3,}|7{3,})|-[789]|-[1-9]00+|-?3276[78]|65535|-?214748364[78]"
)
_HUGE = 1e20
_FEWEST_OF_A_MEASUREMENT = 10  # different values; fewer may be a list of prices or of sizes
_FEWEST_TO_RECUR = 3
_WIDTHS_FOR_ANY_VALUE = 10


class Suspect(NamedTuple):
    """A value that lies apart from the rest of its column, which runs from `low` to `high`."""

    value: float
    is_clear: bool  # whether it cannot be a measurement
    low: float
    high: float


def look_like_codes(values: NDArray[np.floating]) -> Mask:
    """Which of these different values are spelt as codes are."""
    values = np.nan_to_num(values, posinf=0, neginf=0).clip(-_HUGE, _HUGE)
    sizes = np.abs(values)
    alike = sizes >= _HUGE
    is_short = np.abs(values - np.round(values, 2)) <= 1e-7 * sizes  # as float32 holds 99.99
    for place in np.flatnonzero((sizes >= 7) & ~alike & is_short):
        alike[place] = bool(_SPELLING.fullmatch(f"{values[place]:.2f}".rstrip("0").rstrip(".")))
    return alike


def suspects(column: Floats) -> list[Suspect]:
    """The values at the ends of a column that lie farther from the rest than the rest is wide.

    Zero is never one, as it is the commonest true spike. A negative code in a column that is otherwise
    never negative need not lie that far.
    """
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    ends = np.unique(np.r_[:3, -3:0] % len(values)) if len(values) > 2 else np.empty(0, np.intp)
    spelt = ends[look_like_codes(values[ends])]
    if np.abs(np.delete(values, spelt)).max(initial=0) > _HUGE**0.5:  # the column's unit is just tiny
        spelt = spelt[:0]
    found = [
        one
        for place in map(int, spelt)
        if (one := _spelt_as_code(values[place], counts[place], np.delete(values, spelt)))
    ]
    rest = values[~np.isin(values, [one.value for one in found])]
    for value, others in (
        ((rest[0], rest[1:]), (rest[-1], rest[:-1])) if len(rest) > _FEWEST_OF_A_MEASUREMENT else ()
    ):
        recurs = counts[values.searchsorted(value)] >= _FEWEST_TO_RECUR
        if value and recurs and _widths_away(value, others) > _WIDTHS_FOR_ANY_VALUE:
            found.append(Suspect(float(value), False, others[0], others[-1]))
    return found


def _spelt_as_code(value: float, count: int, rest: Floats) -> Suspect | None:
    if len(rest) < 2:
        return None
    widths, is_long = _widths_away(value, rest), abs(value) >= 99
    has_wrong_sign = is_long and value < 0 <= rest[0]
    if not (has_wrong_sign or widths > 1):
        return None
    is_scale = bool((np.diff(rest) == 1).all())  # such as answers from 1 to 5
    is_dense = is_scale or len(rest) >= _FEWEST_OF_A_MEASUREMENT
    if count == 1 and not (is_long and is_dense and widths > _WIDTHS_FOR_ANY_VALUE):
        return None  # a long tail may end anywhere
    return Suspect(
        float(value), has_wrong_sign or (is_dense and (value < 0 or widths > 2)), rest[0], rest[-1]
    )


def _widths_away(value: float, rest: Floats) -> float:
    return float(max(rest[0] - value, value - rest[-1]) / (rest[-1] - rest[0]))
