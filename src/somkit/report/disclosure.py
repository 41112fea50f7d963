"""Statistical disclosure control: which sums over rows may be published.

A sum must cover 5 rows or more (the threshold rule), and its two largest rows must not make up over 85% of
it (the (n, k) dominance rule). A sum that fails is withheld. So that it cannot be had by subtraction from a
total, it is published only as part of a larger sum that passes (secondary suppression).

The sums of a column that get published never overlap, and a union of safe sums is safe. So whatever a
reader adds or subtracts is safe too.
"""

from dataclasses import dataclass

import numpy as np

from ..columns.chunked import chunks, part
from ..engine.kernels.jit import kernel
from ..sampling import stratified
from ..types import Floats, Indices, Numbers
from .columns import Codes, Values

FEWEST_ROWS = 5
DOMINANCE = 0.85

# What `suppress` says of a pool. A higher number names a set of pools that share one published sum.
SHOWN, UNPUBLISHED = 0, 1

# A far outlier needs hundreds of pools to hide among. Giving up the total costs the reader less.
_MOST_SECONDARY = 8
_ROWS_FOR_ORIGINS = 10_000


@dataclass(frozen=True)
class Contributions:
    """What the rows of each pool add to a column's sums, measured in one or more ways.

    Attributes
    ----------
    present : (pools,), the rows that have a value
    totals : (pools, ways)
    largest : (pools, ways, 2), the two largest rows' parts of `totals`
    origins : for a column of numbers, what each way measures from
    """

    present: Floats
    totals: Floats
    largest: Floats
    origins: Floats

    @classmethod
    def of_counts(cls, counts: Numbers) -> Contributions:
        """Each category is a column of 0 and 1, so one or two rows of it dominate their count."""
        largest = np.stack([counts >= 1, counts >= 2], axis=-1).astype(float)
        return cls(counts.sum(axis=1).astype(float), counts.astype(float), largest, np.empty(0))

    @classmethod
    def of_numbers(cls, values: Values, pools: Codes, n_pools: int) -> Contributions:
        """Distances from the median, the commonest value and zero: what a reader assumes of other rows."""
        sample = np.asarray(part(values, stratified(len(values), _ROWS_FOR_ORIGINS)), np.float64)
        known = sample[~np.isnan(sample)] if not np.isnan(sample).all() else np.zeros(1)
        distinct, repeats = np.unique(known, return_counts=True)
        median = np.median(known)
        origins = np.array([median, distinct[repeats.argmax()] if repeats.max() > 1 else median, 0])
        found = cls(np.zeros(n_pools), np.zeros((n_pools, 3)), np.zeros((n_pools, 3, 2)), origins)
        for _, some, theirs in chunks(values, pools):
            some, theirs = np.array(some, np.float64), np.array(theirs, np.intp)
            _add_rows(some, theirs, origins, found.present, found.totals, found.largest)
        return found

    def union(self, pools: Indices) -> Contributions:
        """These pools as a single one."""
        parts = np.hstack([np.zeros(self.largest.shape[1:]), *self.largest[pools]])
        present, totals = self.present[pools].sum(keepdims=True), self.totals[pools].sum(axis=0)
        return Contributions(present, totals[None], np.sort(parts)[None, :, -2:], self.origins)

    def each_with(self, pools: Indices, other: Contributions) -> Contributions:
        """Each of these pools, joined with the single pool of `other`."""
        parts = np.concatenate(np.broadcast_arrays(self.largest[pools], other.largest), axis=-1)
        present, totals = self.present[pools] + other.present, self.totals[pools] + other.totals
        return Contributions(present, totals, np.sort(parts)[..., -2:], self.origins)

    def risks(self) -> Floats:
        """How far each pool is from passing both rules; 0 if it passes."""
        two = self.largest.sum(axis=-1)
        excess = np.maximum(two - DOMINANCE * self.totals, 0) / np.where(two > 0, two, 1)
        lacking = np.where(self.present > 0, np.maximum(1 - self.present / FEWEST_ROWS, 0), 0)
        return excess.sum(axis=1) + lacking

    def hides_deviation(self, mean: float, deviation: float) -> bool:
        """Whether two rows dominate the column's squares, so that its standard deviation would bare them."""
        whole = self.union(np.arange(len(self.present)))
        squares = whole.present[0] * (deviation**2 + (mean - self.origins[0]) ** 2)
        return bool((whole.largest[0, 0] ** 2).sum() > DOMINANCE * squares)


@kernel
def _add_rows(
    values: Floats, pools: Indices, origins: Floats, present: Floats, totals: Floats, largest: Floats
) -> None:
    for row in range(len(values)):
        pool = pools[row]
        if pool < 0 or np.isnan(values[row]):
            continue
        present[pool] += 1
        for way in range(len(origins)):
            size = abs(values[row] - origins[way])
            totals[pool, way] += size
            if size > largest[pool, way, 0]:
                largest[pool, way, 0] = min(size, largest[pool, way, 1])
                largest[pool, way, 1] = max(size, largest[pool, way, 1])


def suppress(rows: Contributions, clusters: Indices) -> Indices:
    """For each pool, `SHOWN`, `UNPUBLISHED`, or the number of the set of pools that it is summed with.

    The failing pools of a cluster form a set, which keeps the cluster's total known. Sets that cannot be
    made safe within their clusters form one more, which keeps the total of all rows known.
    """
    verdicts = np.where(rows.risks() > 0, UNPUBLISHED, SHOWN)
    for cluster in np.unique(clusters[verdicts == UNPUBLISHED]):
        inside = clusters == cluster
        spare = np.flatnonzero(inside & (verdicts == SHOWN))
        verdicts[_covered(rows, np.flatnonzero(inside & (verdicts != SHOWN)), spare)] = verdicts.max() + 1
    if len(left := np.flatnonzero(verdicts == UNPUBLISHED)):
        # Each cluster that lends a pool loses its total, so ask those that have lost it, then the smallest.
        costs = np.where(np.isin(clusters, clusters[left]), 0, np.bincount(clusters, rows.present)[clusters])
        for cost in np.unique(costs):
            if len(covered := _covered(rows, left, np.flatnonzero((costs <= cost) & (verdicts == SHOWN)))):
                verdicts[covered] = verdicts.max() + 1
                break
    return verdicts


def _covered(rows: Contributions, failing: Indices, spare: Indices) -> Indices:
    """The failing pools with the few spare ones that make their sum safe; nothing if that cannot be done."""
    for _ in range(_MOST_SECONDARY + 1):
        together = rows.union(failing)
        if not together.risks()[0]:
            return failing
        if not len(spare):
            break
        best = np.lexsort([rows.present[spare], rows.each_with(spare, together).risks()])[0]
        failing, spare = np.append(failing, spare[best]), np.delete(spare, best)
    return failing[:0]
