"""One number for each cell of the map, as a (rows, columns) array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..estimators.som import SOM


def hits(som: SOM, X: Any) -> NDArray[np.intp]:
    """How many rows each unit wins."""
    units = som.predict(X)
    return np.bincount(units + 1, minlength=som.grid_.n_units + 1)[1:].reshape(som.grid_.shape)


def side_distances(som: SOM) -> NDArray[np.float64]:
    """The distance from each unit to each of ``grid_.neighbors``; NaN where there is none."""
    codebook, neighbors = som.codebook_, som.grid_.neighbors
    distances = np.column_stack([som.space_.between(codebook, codebook[side]) for side in neighbors.T])
    return np.where(neighbors < 0, np.nan, distances)


def u_matrix(som: SOM) -> NDArray[np.float64]:
    """The mean distance from each unit to those that share a side with it, in the scaled space."""
    totals = np.nansum(side_distances(som), axis=1)
    return (totals / np.maximum((som.grid_.neighbors >= 0).sum(axis=1), 1)).reshape(som.grid_.shape)
