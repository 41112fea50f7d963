"""The rows that a predictor learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns.chunked import each, total
from ..engine.chunks import SourceChunks
from ..engine.search import Search
from ..engine.source import Source

Floats = NDArray[np.float64]

MOST_ROWS = 1 << 18


@dataclass(frozen=True)
class Examples:
    """Rows that have a target, a winner and some weight: all of them, or a sample of a long table.

    Attributes
    ----------
    targets : numbers where `n_classes` is 0, and otherwise each row's class, counted from 0
    weights : in a sample, each row also has the weight of those that it stands for
    own_weights : the weights that the rows had in the table
    sums : for each unit, over all rows, the weighted sum of the targets (a column a class), then the weight
    """

    source: Source
    targets: NDArray[np.float64] | NDArray[np.intp]
    weights: Floats
    n_classes: int
    own_weights: Floats
    sums: Floats

    def mean(self) -> Floats:
        """Each class's share of the weight, or the mean target."""
        return self.sums[:, :-1].sum(axis=0) / self.sums[:, -1].sum()


def gather(search: Search, source: Source, targets: Any, weights: Any, n_classes: int) -> Examples:
    """One pass over the rows. `targets` and `weights` are columns; a row without a target weighs 0."""
    n_units, rng, heaviest = len(search.codebook), np.random.default_rng(0), max(each(np.max, weights))
    odds = _odds(targets, weights, n_classes) if total(np.count_nonzero, weights) > MOST_ROWS else None
    sums = np.zeros((n_units, max(n_classes, 1) + 1))

    def draw(stretch: Source, wanted: Any, weight: Floats) -> tuple[NDArray[Any], ...]:
        units = search.predict(stretch)
        rows = np.flatnonzero((units >= 0) & (weight > 0))
        units, wanted, weight = units[rows], wanted[rows], weight[rows]
        chances = (
            np.ones(len(rows)) if odds is None else np.fmin(weight * odds[wanted if n_classes else 0], 1)
        )
        weight /= heaviest
        sums[:, -1] += np.bincount(units, weight, n_units)
        cells, amounts = (units * n_classes + wanted, weight) if n_classes else (units, weight * wanted)
        sums[:, :-1] += np.bincount(cells, amounts, sums[:, :-1].size).reshape(n_units, -1)
        drawn = np.flatnonzero(rng.random(len(rows)) < chances)
        rows += stretch.first_row - source.first_row
        return tuple(values[drawn] for values in (rows, wanted, weight, chances))

    parts = each(draw, SourceChunks(source), targets, weights, task="Counting votes")
    rows, wanted, own, chances = map(np.concatenate, zip(*parts, strict=True))
    if not len(rows):
        raise ValueError("No row has both a target and a usable value.")
    return Examples(source.take(rows), wanted, own / chances, n_classes, own, sums)


def class_totals(classes: Any, weights: Any, n_classes: int) -> Floats:
    """The weight of each class."""
    return total(lambda codes, weight: np.bincount(codes.clip(0), weight, n_classes), classes, weights)


def _odds(targets: Any, weights: Any, n_classes: int) -> Floats:
    """By class, a row's chance for each unit of its weight.

    Half of the places are shared out equally between the classes, so that a rare class is kept whole.
    """
    totals = class_totals(targets, weights, n_classes) if n_classes else np.array([total(np.sum, weights)])
    return MOST_ROWS / 2 * (1 / totals.sum() + 1 / np.where(totals, totals, 1) / np.count_nonzero(totals))
