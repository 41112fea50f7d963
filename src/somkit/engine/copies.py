"""Rows that are copies of one another."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]


def distinct_rows(rows: NDArray[np.floating]) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, in the table's order, and which of those each row is.

    Missing cells are equal to each other. ``np.bincount(places, weights)`` weighs the distinct rows.
    """
    plain = np.ascontiguousarray(np.where(np.isnan(rows), np.nan, rows + 0.0))  # one NaN, and no -0.0
    whole_rows = plain.view(f"V{plain.itemsize * plain.shape[1]}").ravel()
    _, firsts, places = np.unique(whole_rows, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[places]
