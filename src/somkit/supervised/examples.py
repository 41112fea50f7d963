"""The rows that a predictor learns from."""

from dataclasses import dataclass

import numpy as np

from ..columns.chunked import Column, chunks, total
from ..engine.source import Source
from ..types import Floats
from .sample import Targets

MOST_ROWS = 1 << 18
NO_USABLE_ROW = "No row has both a target and a usable value."


@dataclass(frozen=True)
class Examples:
    """Rows that have a target and some weight: all of them, or a sample of a long table.

    Attributes
    ----------
    targets : each row's class, counted from 0, or where `n_classes` is 0 its row of numbers
    weights : in a sample, each row also has the weight of those that it stands for
    own_weights : the weights that the rows had in the table
    """

    source: Source
    targets: Targets
    weights: Floats
    n_classes: int
    own_weights: Floats


def gather(source: Source, targets: Column, weights: Column, n_classes: int) -> Examples:
    """Choose rows by their targets and weights alone; a row without a target weighs 0. None is read yet."""
    rng, is_long = np.random.default_rng(0), len(weights) > MOST_ROWS
    odds = (
        _odds(targets, weights, n_classes)
        if is_long and total(np.count_nonzero, weights) > MOST_ROWS
        else None
    )
    drawn = []
    for first, wanted, weight in chunks(targets, weights):
        chances = np.sign(weight) if odds is None else np.fmin(weight * odds[wanted if n_classes else 0], 1)
        some = np.flatnonzero(rng.random(len(weight)) < chances)
        drawn.append((first + some, wanted[some], weight[some], chances[some]))
    rows, wanted, own, chances = map(np.concatenate, zip(*drawn, strict=True))
    return Examples(source.take(rows), wanted, own / own.max() / chances, n_classes, own)


def class_totals(classes: Column, weights: Column, n_classes: int) -> Floats:
    """The weight of each class."""
    sums = total(lambda codes, weight: np.bincount(codes.clip(0), weight, n_classes), classes, weights)
    return sums.astype(np.float64, copy=False)


def _odds(targets: Column, weights: Column, n_classes: int) -> Floats:
    """By class, a row's chance for each unit of its weight.

    Half of the places are shared out equally between the classes, so that a rare class is kept whole.
    """
    totals = class_totals(targets, weights, n_classes) if n_classes else np.array([total(np.sum, weights)])
    return MOST_ROWS / 2 * (1 / totals.sum() + 1 / np.where(totals, totals, 1) / np.count_nonzero(totals))
