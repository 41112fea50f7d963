"""Counts and means over all rows, from which the page works out any selection."""

from dataclasses import dataclass

import numpy as np

from ..columns.chunked import counts, part, total
from ..columns.encoding import EncodedRows
from ..columns.schema import Schema
from ..engine.source import Block, Source
from ..engine.statistics import UnitSums, measure
from ..sampling import stratified
from ..types import Floats, Units
from .columns import Codes, Column, Values
from .packing import Payload, coarse

_SAMPLED_ROWS = 250_000


@dataclass(frozen=True)
class Split:
    """A way to share out the rows: each one's bucket, from 0 to ``n_buckets - 1``, or -1 for none."""

    buckets: Codes
    n_buckets: int

    def sizes(self) -> Units:
        return counts(self.buckets, self.n_buckets)

    def count(self, codes: Codes, n_codes: int) -> Units:
        """The rows of each bucket that have each code, shape (n_buckets, n_codes)."""

        def add(buckets: Units, some: Units) -> Units:
            pairs = (buckets + 1) * (n_codes + 1) + some + 1
            return np.bincount(pairs, minlength=(self.n_buckets + 1) * (n_codes + 1))

        return total(add, self.buckets, codes).reshape(-1, n_codes + 1)[1:, 1:]


@dataclass(frozen=True)
class Tally:
    """A column in each bucket of several splits, one after the other. A category counts as 0 or 1.

    Attributes
    ----------
    present : (buckets,), the rows that have a value
    sums : (buckets, 1), of ``(value - mean) / deviation``; or (buckets, categories), of rows
    n_missing : the rows without a value, in a bucket or not; None if that is withheld
    deviation_known : False if `deviation` is only the unit of `sums`, and the true one is withheld
    withheld : in a report without rows, what `disclosure.suppress` says of each bucket
    modes : in a report without rows, each bucket's commonest category, or -1
    """

    present: Floats | Units
    sums: Floats | Units
    n_missing: int | None
    mean: float = 0.0
    deviation: float = 0.0
    deviation_known: bool = True
    withheld: Units | None = None
    modes: Units | None = None

    def standardize(self, values: Floats) -> Floats:
        return (values - self.mean) / (self.deviation or 1)


def tally(columns: list[Column], splits: list[Split], n_jobs: int | None) -> list[Tally]:
    """One tally for each column."""
    numeric = iter(_tally_numbers([column.values for column in columns if column.numeric], splits, n_jobs))
    return [next(numeric) if column.numeric else _tally_categories(column, splits) for column in columns]


def transformed_sums(column: Column, summed: Tally, splits: list[Split]) -> Payload:
    """Each bucket's standardized sum of a column as the map sees it. They only size bars, so a sample serves.

    In a bucket that the sample misses, the mean stands for the rows.
    """
    rows = stratified(len(column.values), _SAMPLED_ROWS)
    values = column.transformed(part(column.values, rows))
    rows, values = rows[~np.isnan(values)], values[~np.isnan(values)]
    mean, deviation = (float(values.mean()), float(values.std()) or 1.0) if len(values) else (0.0, 1.0)
    buckets = [(split.buckets[rows] + 1, split.n_buckets + 1) for split in splits]
    sums, sizes = (
        np.concatenate([np.bincount(own, weights, length)[1:] for own, length in buckets])
        for weights in (values, None)
    )
    means = sums / np.maximum(sizes, 1)
    if (missed := (sizes == 0) & (summed.present > 0)).any():
        steps = summed.sums[missed, 0] / summed.present[missed]
        means[missed] = column.transformed(summed.mean + steps * (summed.deviation or 1))
    standardized = (means - mean) / deviation * summed.present
    return {"mean": mean, "deviation": deviation, "sums": coarse(standardized, n_bits=4)}


def _tally_categories(column: Column, splits: list[Split]) -> Tally:
    sizes = np.vstack([split.count(column.values, max(len(column.categories), 1)) for split in splits])
    return Tally(sizes.sum(axis=1), sizes, column.n_missing())


def _tally_numbers(columns: list[Values], splits: list[Split], n_jobs: int | None) -> list[Tally]:
    if not columns:
        return []
    source = Source(EncodedRows(Schema(len(columns)), columns), n_jobs=n_jobs)  # type: ignore[arg-type]
    moments = measure(source)
    means = np.where(moments.weight > 0, moments.mean, 0)

    def add(block: Block) -> Floats:
        here, parts = block.span, []
        for split in splits:
            buckets = np.array(split.buckets[here], np.intp)
            summed = UnitSums.of(block, buckets, max(split.n_buckets, 1), means, has_missing=True)
            parts.append(np.hstack([summed.weights, summed.sums[:, :-1]])[: split.n_buckets])
        return np.vstack(parts)

    present, sums = np.hsplit(source.total(add, task="Summing up"), 2)
    missing = (source.n_rows - moments.weight).astype(int).tolist()
    return [
        Tally(present[:, at], sums[:, [at]] / (deviation or 1), missing[at], float(mean), float(deviation))
        for at, (mean, deviation) in enumerate(zip(means, moments.deviation, strict=True))
    ]
