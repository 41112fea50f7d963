"""Single passes over a codebook that prepare it for the search. NumPy would take several each."""

from typing import Any

import numpy as np

from .jit import inlined, kernel
from .screen import FLOOR, LENGTH, TAG, TAGS
from .tile import PIECE
from .vector import fmax, fmin


@kernel
def place_origin(points: Any, few: Any, beyond: Any, scale: Any, extent: Any, origin: Any) -> float:
    """Put the `origin` amid the points, at the median of a `few`, which far ones cannot drag away.

    Returns the longest scaled way from there to a point or a row of `beyond`; if there is none, from zero
    to the origin. `few` and `extent`, (2, features), are overwritten.
    """
    for last in range(1, len(few)):
        for place in range(last, 0, -1):
            lower, upper = few[place - 1], few[place]
            for feature in range(len(scale)):
                a, b = lower[feature], upper[feature]
                lower[feature], upper[feature] = fmin(a, b), fmax(a, b)
    lows, highs = extent[0], extent[1]
    for feature in range(len(scale)):
        lows[feature] = highs[feature] = origin[feature] = few[len(few) // 2, feature]
    widen(lows, highs, points)
    # In long rows the search skips cells that lie at the origin, and those are zeros if any.
    for feature in range(len(scale) if len(scale) > PIECE else 0):
        if abs(lows[feature] / 2 + highs[feature] / 2) <= 1.1 * (highs[feature] / 2 - lows[feature] / 2):
            origin[feature] = 0
    widen(lows, highs, beyond)
    reach = size = 0.0
    for feature in range(len(scale)):
        way = max(highs[feature] - origin[feature], origin[feature] - lows[feature])
        reach = max(reach, way * scale[feature] if way < np.inf else way)
        size = max(size, abs(origin[feature]) * scale[feature])
    return reach if reach else size


@inlined
def widen(lows: Any, highs: Any, points: Any) -> None:
    """Make the least and greatest value of each feature cover the points, whose gaps do not count."""
    for point in points:
        for feature in range(len(point)):
            lows[feature] = fmin(point[feature], lows[feature])
            highs[feature] = fmax(point[feature], highs[feature])


@kernel
def narrow_frame(frame: Any, narrow: Any) -> bool:
    """Round an origin and a scale to float32. If that does no harm, say so, and move the origin there."""
    for feature in range(frame.shape[1]):
        origin, scale = frame[0, feature], abs(frame[1, feature])
        narrow[0, feature], narrow[1, feature] = origin, frame[1, feature]
        in_range = max(abs(origin), scale) < 1e30 and not 0 < scale <= 1e-30
        if not (in_range and abs(narrow[0, feature] - origin) * scale < 0.1):
            return False
    for feature in range(frame.shape[1]):
        frame[0, feature] = narrow[0, feature]
    return True


@kernel
def fill_table(points: Any, frame: Any, table: Any) -> None:
    """Write the table of `screen.Points`, with the origin and the scale in `frame`."""
    n_points, n_features = points.shape
    for number in range(n_points):
        row, length = table[number], 0.0
        for feature in range(n_features):
            scaled = (points[number, feature] - frame[0, feature]) * frame[1, feature]
            row[feature] = -2 * scaled
            length += scaled * scaled
        row[n_features + LENGTH], row[n_features + FLOOR], row[n_features + TAGS] = length, 0, TAG + number
    row = table[n_points]
    for feature in range(n_features):
        row[feature] = 0
    row[n_features + LENGTH], row[n_features + FLOOR], row[n_features + TAGS] = np.inf, np.inf, 2 * TAG
