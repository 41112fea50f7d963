"""The tables that the screens read: a row for each unit, and a panel of padding, which never wins."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...types import Floats, Singles
from .exact import MetricParams
from .jit import kernel
from .vector import PANEL

# The last two columns of a table: where a score starts, and the least that it can be.
BIAS, FLOOR = -2, -1
# The most steps that a quantized row or unit is long. Then no cell leaves int16, and no score int32.
RADIUS = 32000
# A missing cell takes its term out of the bias: half a unit's square, as HIGH * a + LOW * b.
HIGH, LOW = 1 << 14, 1 << 7


class Units(NamedTuple):
    """A codebook as the searches read it."""

    codebook: Floats
    params: MetricParams
    error: float  # the relative rounding error of a sum over the features in float32


class Table(NamedTuple):
    """Points in float32, or rounded to whole steps: scalar quantization, with two int16 to a word.

    A row of floats has -2 w, the bias |w|^2 and the floor. A row of integers has the words of -w, then
    (a, b) for each feature, the bias |w|^2 / 2 and the floor.
    """

    rows: NDArray[np.number]
    step: float = 0.0
    error: float = 0.0  # how many steps the rounding has moved a point at most


@kernel
def fill_floats(units: Floats, frame: Floats, table: Singles) -> float:
    """Write -2 w, the bias |w|^2 and the floor 0 for each unit w. Returns the greatest |w|^2.

    `frame` holds the origin and the scale.
    """
    n_units, n_features = units.shape
    longest = 0.0
    for unit in range(n_units):
        row, squares = table[unit], 0.0
        for feature in range(n_features):
            scaled = (units[unit, feature] - frame[0, feature]) * frame[1, feature]
            row[feature] = -2 * scaled
            squares += scaled * scaled
        row[BIAS], row[FLOOR], longest = squares, 0, max(longest, squares)
    return longest


@kernel
def fill_integers(floats: Singles, step: float, table: NDArray[np.int32], halves: NDArray[np.int16]) -> float:
    """Write a table of integers, of which `halves` is a view, from that of floats. Returns its error."""
    n_features, factor, worst = floats.shape[1] - 2, np.float32(0.5 / step), np.float32(0)
    for unit in range(len(floats) - PANEL):
        row, words, terms = floats[unit], halves[unit], table[unit, (n_features + 1) // 2 :]
        words[n_features] = 0  # pads an odd number of features
        squares, moved = np.int32(0), np.float32(0)
        for feature in range(n_features):
            steps = row[feature] * factor
            whole = np.int32(np.rint(steps))
            words[feature] = whole
            squares = np.int32(squares + whole * whole)
            moved += (steps - np.float32(whole)) ** 2
        for feature in range(n_features):
            term = np.int32(words[feature] * words[feature] // 2 + LOW // 2)
            terms[feature] = term // HIGH | term % HIGH // LOW << 16
        table[unit, BIAS], table[unit, FLOOR], worst = squares // 2, -(2**31), max(worst, moved)
    return np.sqrt(worst) * 1.01 + 0.02  # with the rounding of float32
