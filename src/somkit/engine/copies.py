"""Rows that are copies of one another."""

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Indices


def distinct_rows(rows: NDArray[np.floating]) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, in the table's order, and which of those each row is.

    Missing cells are equal to each other. ``np.bincount(places, weights)`` weighs the distinct rows.
    """
    plain = np.ascontiguousarray(np.where(np.isnan(rows), np.nan, rows + 0.0))  # one NaN, and no -0.0
    whole_rows = plain.view(f"V{plain.itemsize * plain.shape[1]}").ravel()
    _, firsts, places = np.unique(whole_rows, return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return firsts[order], np.argsort(order)[places]


def merge_copies(rows: NDArray[np.floating], weights: Floats) -> tuple[Indices, Floats]:
    """The rows to keep and their weights, so that the copies of a row count as one heavier row.

    Where the columns have so few values that most rows would have a copy by chance alone, as in a short
    questionnaire, each copy is an observation of its own, and all stay.
    """
    firsts, places = distinct_rows(rows)
    expected = float(len(rows))
    for column in rows.T if len(firsts) < len(rows) else ():
        expected *= ((np.unique(column, return_counts=True)[1] / len(rows)) ** 2).sum()
        if expected < 1:
            return firsts, np.bincount(places, weights).astype(np.float64)
    return np.arange(len(rows)), weights
