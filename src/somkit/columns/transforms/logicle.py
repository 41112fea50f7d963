"""The logicle scale (Parks, Roederer and Moore 2006), interpolated between values that FlowUtils gives.

FlowUtils searches for a root, which is too slow for every cell.
"""

from functools import lru_cache
from types import ModuleType

import numpy as np

from ...extras import needing
from ...types import Rows

DECADES = 4.5
# Against arcsinh(x / width) the scale is nearly straight, and ends so: 64 chords a step come within 1e-5.
_STEPS, _KNOTS_A_STEP = 24, 64
_CELLS_AT_ONCE = 1 << 16


def _library() -> ModuleType:
    with needing("fcs", "The logicle transform"):
        from flowutils import transforms
    return transforms


@lru_cache(8)
def _chords(tops: tuple[float, ...], widths: tuple[float, ...], dtype: np.dtype) -> list[Rows]:
    """For each column its unit of x; and for each of its chords, the height at 0 and the slope."""
    knots = np.arange(-_STEPS * _KNOTS_A_STEP, _STEPS * _KNOTS_A_STEP + 1) / _KNOTS_A_STEP
    units = np.multiply(tops, 10 ** (np.array(widths) - DECADES))
    heights = DECADES * np.array(
        [
            _library().logicle(unit * np.sinh(knots), None, top, DECADES, width)
            for unit, top, width in zip(units, tops, widths, strict=True)
        ]
    )
    slopes = np.diff(heights) * _KNOTS_A_STEP
    return [array.astype(dtype) for array in (units, heights[:, :-1] - slopes * knots[:-1], slopes)]


def logicle(values: Rows, tops: tuple[float, ...], widths: tuple[float, ...]) -> Rows:
    """Each column in decades: 0 lies at its width, and its top at `DECADES`."""
    units, heights, slopes = _chords(tops, widths, values.dtype)
    n_chords, result = slopes.shape[1], np.empty(values.shape, values.dtype)
    firsts, step = (n_chords * np.arange(len(tops))).astype(np.int32), _CELLS_AT_ONCE // len(tops) + 1
    for start in range(0, len(values), step):
        near = np.arcsinh(values[start : start + step] / units, order="C")
        with np.errstate(invalid="ignore"):  # NaN takes any chord, and stays NaN
            places = ((near + _STEPS) * _KNOTS_A_STEP).clip(0, n_chords - 1).astype(np.int32) + firsts
        near *= slopes.take(places, mode="clip")
        np.add(near, heights.take(places, mode="clip"), out=result[start : start + step])
    return result


def inverse_logicle(values: Rows, tops: tuple[float, ...], widths: tuple[float, ...]) -> Rows:
    """From decades back to the values as measured."""
    columns = zip(np.array(values.T, np.float64) / DECADES, tops, widths, strict=True)
    return np.transpose(
        [_library().logicle_inverse(column, None, top, DECADES, width) for column, top, width in columns]
    )
