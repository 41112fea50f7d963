"""The median of each feature among the rows of each label, for a table of any length."""

import numpy as np

from ..clustering.profiles import quantiles_by
from ..columns.chunked import Column, each
from ..engine.source import Source
from ..sampling import stratified
from ..types import Floats

_CELLS_AT_ONCE = 1 << 23
MOST_ROWS = 1 << 20  # of one label; the median of more is that of so many, drawn evenly


def medians_by_label(values: Source, labels: Column, n_labels: int) -> Floats:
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
        rising = np.argsort(wanted := np.concatenate(members), kind="stable")
        chosen, own = values.take(wanted[rising]), np.repeat(np.arange(len(batch)), list(map(len, members)))
        found = quantiles_by(chosen.all_rows(), own[rising], len(batch), chosen.weights, [0.5])
        medians[batch] = found[:-1, :, 0]
    return medians
