"""The plain vote: each unit answers for the rows that it has won."""

import numpy as np

from ..columns.chunked import Column, total
from ..engine.chunks import SourceChunks
from ..engine.search import Search
from ..engine.source import Source
from ..grid import Grid
from ..types import Floats
from .examples import NO_USABLE_ROW, Examples
from .sample import Targets


def unit_votes(
    search: Search, grid: Grid, source: Source, targets: Column, weights: Column, examples: Examples
) -> tuple[Floats, Floats]:
    """Each unit's class shares or mean targets over all rows, (n_units, n_outputs), and the whole table's.

    The surroundings on the map add less than one row to the vote. That breaks ties, keeps a unit of few
    rows from being certain, and answers for a unit that has won nothing.
    """
    n_units, n_classes, heaviest = grid.n_units, examples.n_classes, examples.own_weights.max()

    def count(chunk: Source, wanted: Targets, weight: Floats) -> Floats:
        """The weighted sums of each output, and the weights of the rows that have it."""
        units = search.predict(chunk)
        units, weight = units.clip(0), weight / heaviest * (units >= 0)
        if n_classes:
            sums = np.bincount(units * n_classes + wanted.clip(0), weight, n_units * n_classes)
            won = np.bincount(units, weight, n_units).repeat(n_classes)
            return np.reshape([sums, won], (2, n_units, n_classes))
        columns = np.vstack([np.nan_to_num(wanted.T), ~np.isnan(wanted.T)]) * weight
        return np.array(np.hsplit(np.column_stack([np.bincount(units, one, n_units) for one in columns]), 2))

    sums, won = total(count, SourceChunks(source), targets, weights, task="Counting votes")
    if not won.any(axis=0).all():
        raise ValueError(NO_USABLE_ROW)
    around = mean = sums.sum(axis=0) / won.sum(axis=0)
    one_row = np.quantile(examples.own_weights, 0.1, method="lower") / heaviest
    for radius in (max(grid.shape) / 4, 1.0):
        # Measured from the mean, a large offset costs no digits in the blur.
        near, weight = grid.blur(sums - mean * won, radius), grid.blur(won, radius).clip(0)
        around = (near + mean * weight + 0.1 * one_row * around) / (weight + 0.1 * one_row)
    answers = (sums + 0.5 * one_row * around) / (won + 0.5 * one_row)
    return answers.clip(0) if n_classes else answers, mean
