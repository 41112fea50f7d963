"""How alike the pictures of a map's columns are, given in scaled units and with a weight a cell."""

import numpy as np

from ..sampling import stratified
from ..types import Floats, Units

_MOST_TO_ORDER_EXACTLY = 300
_MOST_CELLS_TO_COMPARE = 2500


def correlations(first: Floats, second: Floats, weights: Units) -> Floats:
    """The weighted correlation of each row of `first` with each of `second`; 0 for a constant one."""

    def unit_length(rows: Floats) -> Floats:
        centred = (rows - np.average(rows, axis=1, weights=weights)[:, None]) * np.sqrt(weights)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return centred / np.where(lengths > 1e-9, lengths, np.inf)

    return unit_length(first) @ unit_length(second).T


def similarity_order(patterns: Floats, weights: Units) -> Units:
    """An order of planes, one a row, in which those that vary together, or oppositely, are neighbours."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    if len(patterns) < 3:
        return np.arange(len(patterns))
    cells = np.flatnonzero(weights)
    cells = cells[stratified(len(cells), _MOST_CELLS_TO_COMPARE)]
    unlike = 1 - np.abs(correlations(patterns[:, cells], patterns[:, cells], weights[cells]))
    distances = squareform(unlike.clip(0), checks=False)
    tree = hierarchy.linkage(distances, "average", optimal_ordering=len(patterns) <= _MOST_TO_ORDER_EXACTLY)
    return hierarchy.leaves_list(tree)
