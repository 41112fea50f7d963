"""Single passes over a codebook that prepare it for the search. NumPy would take several each."""

from typing import Any

import numpy as np

from .jit import kernel
from .screen import FLOOR, LENGTH, TAG, TAGS
from .vector import fmax, fmin


@kernel
def find_extent(points: Any, extent: Any) -> None:
    """Widen `extent`, the least and greatest value of each feature."""
    lows, highs = extent[0], extent[1]
    for point in points:
        for feature in range(len(point)):
            lows[feature] = fmin(point[feature], lows[feature])
            highs[feature] = fmax(point[feature], highs[feature])


@kernel
def find_reach(low: Any, high: Any, origin: Any, scale: Any) -> float:
    """The longest scaled way from the origin to an end; if there is none, from zero to the origin."""
    reach = size = 0.0
    for feature in range(len(scale)):
        way = max(high[feature] - origin[feature], origin[feature] - low[feature])
        reach = max(reach, way * scale[feature] if way < np.inf else way)
        size = max(size, abs(origin[feature]) * scale[feature])
    return reach if reach else size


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
