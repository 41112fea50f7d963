"""The median of each feature among the rows of each label, for a table of any length."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..columns.chunked import Column, each
from ..engine.source import Source
from ..sampling import stratified

_CELLS_AT_ONCE = 1 << 23
MOST_ROWS = 1 << 20  # of one label; the median of more is that of so many, drawn evenly


def medians_by_label(values: Source, labels: Column, n_labels: int) -> NDArray[np.float64]:
    """(n_labels, n_features), with NaN where a label has no value. -1 is no label."""
    small = np.min_scalar_type(n_labels)  # NumPy sorts small integers in linear time
    codes = np.concatenate(list(each(lambda some: (some + 1).astype(small), labels)))
    if values.weights is not None:
        codes[values.weights == 0] = 0
    order, edges = np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=n_labels + 1))
    used, medians = np.flatnonzero(np.diff(edges)), np.full((n_labels, values.n_features), np.nan)
    batches = edges[used + 1] * values.n_features // _CELLS_AT_ONCE
    for batch in np.split(used, np.flatnonzero(np.diff(batches)) + 1) if len(used) else ():
        members = [order[edges[label] : edges[label + 1]] for label in batch]
        members = [rows[stratified(len(rows), MOST_ROWS)] for rows in members]
        wanted = np.concatenate(members)
        rising = np.sort(wanted)
        chosen = values.take(rising)
        cells, places = chosen.all_rows(), np.searchsorted(rising, wanted)
        for label, (start, stop) in zip(batch, pairwise(np.cumsum([0, *map(len, members)])), strict=True):
            own = places[start:stop]
            weights = None if chosen.weights is None else chosen.weights[own]
            medians[label] = _medians(np.array(cells.take(own, axis=0).T, order="C"), weights)
    return medians


def _medians(columns: NDArray[np.floating], weights: NDArray[np.float64] | None) -> NDArray[np.float64]:
    """A row of weight 2 counts as two rows. Sorting puts the missing cells last."""
    if weights is None:
        columns.sort(axis=1)
        n_present = np.count_nonzero(columns == columns, axis=1)
        middles = np.column_stack([(n_present - 1) // 2, n_present // 2])
    else:
        order = np.argsort(columns, axis=1)
        columns = np.take_along_axis(columns, order, 1)
        running = np.cumsum(weights[order] * (columns == columns), axis=1)
        half = running[:, -1:] / 2
        middles = np.column_stack([(running >= half).argmax(axis=1), (running > half).argmax(axis=1)])
    return np.take_along_axis(columns, middles, 1).mean(axis=1, dtype=np.float64)
