"""Counts and means over all rows, from which the page works out any selection."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.source import Block, Source
from ..engine.statistics import UnitSums, measure
from ..features.encoding import EncodedRows, Features
from .columns import Column

Floats = NDArray[np.float64]
Units = NDArray[np.intp]


@dataclass(frozen=True)
class Split:
    """A way to share out the rows: each one's bucket, from 0 to ``n_buckets - 1``, or -1 for none."""

    buckets: Units
    n_buckets: int

    def count(self, codes: Units | int = 0, n_codes: int = 1) -> Units:
        """The rows of each bucket that have each code, shape (n_buckets, n_codes)."""
        pairs = (self.buckets + 1) * (n_codes + 1) + codes + 1
        counts = np.bincount(pairs, minlength=(self.n_buckets + 1) * (n_codes + 1))
        return counts.reshape(-1, n_codes + 1)[1:, 1:]


@dataclass(frozen=True)
class Tally:
    """A column in each bucket of several splits, one after the other. A category counts as 0 or 1.

    Attributes
    ----------
    present : (buckets,), the rows that have a value
    sums : (buckets, 1), of ``(value - mean) / deviation``; or (buckets, categories), of rows
    """

    present: Floats | Units
    sums: Floats | Units
    mean: float = 0.0
    deviation: float = 0.0

    def standardize(self, values: Floats) -> Floats:
        return (values - self.mean) / (self.deviation or 1)


def tally(columns: list[Column], splits: list[Split]) -> list[Tally]:
    """One tally for each column."""
    numeric = iter(_tally_numbers([column.values for column in columns if column.numeric], splits))
    return [next(numeric) if column.numeric else _tally_categories(column, splits) for column in columns]


def _tally_categories(column: Column, splits: list[Split]) -> Tally:
    counts = np.vstack([split.count(column.values, max(len(column.categories), 1)) for split in splits])
    return Tally(counts.sum(axis=1), counts)


def _tally_numbers(columns: list[Floats], splits: list[Split]) -> list[Tally]:
    if not columns:
        return []
    source = Source(EncodedRows(Features(len(columns)), columns))
    moments = measure(source)
    means = np.where(moments.weight > 0, moments.mean, 0)

    def add(split: Split, block: Block) -> UnitSums:
        buckets = split.buckets[block.start : block.start + len(block.rows)]
        return UnitSums.of(block, np.array(buckets, np.intp), max(split.n_buckets, 1), means, gaps=True)

    totals = [(source.total(partial(add, split)), split.n_buckets) for split in splits]
    present = np.vstack([total.weights[:n_buckets] for total, n_buckets in totals])
    sums = np.vstack([total.sums[:n_buckets] for total, n_buckets in totals])
    return [
        Tally(present[:, place], sums[:, [place]] / (deviation or 1), float(mean), float(deviation))
        for place, (mean, deviation) in enumerate(zip(means, moments.deviation, strict=True))
    ]
