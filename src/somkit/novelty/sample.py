"""The rows that novelty learns from."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..engine.source import Source
from ..sampling import stratified
from ..types import Floats, Indices, Mask
from .detector import Detector
from .history import N_BLOCKS, WINDOWS_IN_A_BLOCK
from .mixture import MOST_FEATURES_FOR_SPREADS

_CELLS, _FEWEST_ROWS, _MOST_ROWS = 1 << 19, 2048, 16_384
_MOST_DENSE_CELLS = 1 << 24


class Blame(NamedTuple):
    """Each column's mean share of the novelty, and each feature's mean offset, or 0 if its sign varies."""

    shares: Floats
    offsets: Floats


@dataclass(frozen=True)
class NoveltySample:
    """Some of a table's `n_rows` rows with their `weights`, and the `numbers` that they have there."""

    source: Source
    weights: Floats
    numbers: Indices
    n_rows: int

    @classmethod
    def of(cls, source: Source, window: int) -> Self:
        """A copy, so the table may change or go. It is all of a short table, and in runs under a `window`."""
        n_rows, n_features = source.n_rows, source.n_features
        stays_sparse = n_features > MOST_FEATURES_FOR_SPREADS and window == 1 and is_sparse(source)
        wanted = min(max(_CELLS // n_features, _FEWEST_ROWS), _MOST_ROWS)
        if not stays_sparse:
            wanted = min(wanted, max(_MOST_DENSE_CELLS // n_features, _FEWEST_ROWS // 8))
        run = max(wanted // N_BLOCKS, 2 * WINDOWS_IN_A_BLOCK * window)
        if n_rows <= (2 * wanted if window == 1 else 2 * run * N_BLOCKS):
            numbers = np.arange(n_rows)
        elif window > 1:
            numbers = (np.arange(N_BLOCKS)[:, None] * n_rows // N_BLOCKS + np.arange(run)).ravel()
        else:
            numbers = stratified(n_rows, wanted, weights=source.weights)
            source = replace(source, weights=None)
        weights = np.ones(len(numbers)) if source.weights is None else source.weights[numbers]
        if stays_sparse:
            return cls(source.take(numbers), weights, numbers, n_rows)
        rows = source.all_rows().copy() if len(numbers) == n_rows else source.take(numbers).all_rows()
        return cls(Source(rows, n_jobs=source.n_jobs), weights, numbers, n_rows)

    def unbroken(self, n_before: int) -> Mask:
        """Which rows have the `n_before` rows that they follow in the table just before them here."""
        earlier = np.append(np.full(n_before, -self.n_rows - n_before), self.numbers)[: len(self.numbers)]
        return self.numbers - earlier == n_before

    def alarms(self, detector: Detector) -> tuple[float, float]:
        """The share of these rows that are unusual, and how many independent rows they are worth."""
        weights = self.weights * self.unbroken(detector.memory)
        if not weights.any():
            return 0.0, 1.0
        n_rows = weights.sum() ** 2 / (weights @ weights) / detector.correlation_time
        return float(np.average(detector.alarms(self.source), weights=weights)), max(float(n_rows), 1.0)

    def blame(self, detector: Detector, owners: Indices) -> Blame:
        """What makes the unusual rows among these so."""
        weights = self.weights * detector.alarms(self.source) * self.unbroken(detector.memory)
        weights, distance = weights / (weights.sum() or 1), detector.of_rows
        shares = weights @ np.nan_to_num(detector.column_shares(self.source, owners))
        offsets = np.zeros(len(owners))
        if distance.whitening is not None and distance.space.metric != "cosine":
            each = np.nan_to_num(distance.offsets(self.source.all_rows()))
            offsets = np.where(np.abs(weights @ np.sign(each)) > 0.8, weights @ each, 0)
        return Blame(shares, offsets)


def is_sparse(source: Source) -> bool:
    from ..engine.sparse import SparseSource

    return isinstance(source, SparseSource)
