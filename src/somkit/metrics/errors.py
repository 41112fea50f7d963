"""The two standard errors of a map. Rows with no usable value are left out of both."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..estimators.som import SOM


def quantization_error(som: SOM, X: Any, sample_weight: ArrayLike | None = None) -> float:
    """The mean distance from a row to its winner, in the scaled space."""
    return -som.score(X, sample_weight=sample_weight)


def topographic_error(som: SOM, X: Any, sample_weight: ArrayLike | None = None) -> float:
    """The share of rows whose two nearest units do not touch (6 do on hexagons, 8 on rectangles)."""
    source = som.rows(X, sample_weight)
    units, _ = som.search_.winners(source, min(2, som.grid_.n_units))
    apart = ~som.grid_.touching(units[:, 0], units[:, -1])
    return source.mean_of(np.where(units[:, 0] < 0, np.nan, apart))
