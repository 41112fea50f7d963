"""Learning what is normal from a map's training rows, and how far new, normal rows will lie from it.

Those distances come from cross-validation. Copies of a row are held out together, and rows that follow
each other in time are held out in blocks (Burman, Chow and Nolan 1994).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..columns import Schema
from ..engine.copies import merge_copies
from ..engine.search import Search
from ..engine.source import Source, as_kernel_rows
from ..engine.statistics import measure
from ..engine.threads import serial_blas
from ..grid import Grid
from ..sampling import stratified
from . import history
from .detector import Detector
from .mixture import MOST_FEATURES_TO_WHITEN, RIDGES, Mixture
from .sample import Sample

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

N_REFERENCE = 4096
_FOLDS = 5
_ROWS_TO_COMPARE = 100  # of each fold
_FIXED_SCALE = "wild", "rare", "noise"
_COMMON = 10  # times the median weight: such a row will come again, so it is never held out


@dataclass(frozen=True)
class Calibration:
    """A detector still to be learned. It costs a copy of some rows, until `detector` is asked for.

    `scaled` is the schema of the columns, if their scale was learned from these rows.
    """

    sample: Sample
    search: Search
    grid: Grid
    window: int
    scaled: Schema | None = None

    @cached_property
    def detector(self) -> Detector:
        with serial_blas():
            kept, weights, units = self._distinct()
            if not len(kept):
                raise ValueError("No row has a usable value.")
            if len(kept) < 2:
                return Detector(self.search.space, self.search.codebook, np.zeros(1))
            whole = self._mixture(kept, weights / weights.mean(), units)
            serial = self.window > 1 or self._follow_each_other(whole)
            folds = history.folds(len(kept), _FOLDS, serial, self.window)
            mixtures, ridge = self._without_each(whole, folds), 1.0
            if whole.source.n_features <= MOST_FEATURES_TO_WHITEN and whole.space.has_kernel:
                whole, mixtures, ridge = _likeliest(whole, mixtures, folds)
            distances = np.empty(len(kept))
            for mixture, held in zip(mixtures, folds, strict=True):
                distances[held] = mixture.detector(ridge).distances(whole.source.take(held))
            detector = replace(whole.detector(ridge), window=self.window)
        if (unbroken := self.sample.unbroken(detector.memory)[kept]).any():
            distances = np.where(unbroken, detector.smoothed(distances), np.nan)
        time = history.correlation_time(self.grid.positions[units], self.sample.n_rows) if serial else 1.0
        return replace(detector, normal=_reference(distances, weights), correlation_time=time)

    def _distinct(self) -> tuple[Indices, Floats, Indices]:
        """The places, weights and winners of the usable rows. Without a window, copies are one row."""
        source, weights = self.sample.source, self.sample.weights
        units, distances = self.search.winners(source, min(2, self.grid.n_units))
        kept = np.flatnonzero((units[:, 0] >= 0) & (weights > 0))
        if self.window > 1 or not len(kept):
            return kept, weights[kept], units[kept, 0]
        # Sparse rows are told apart by their distances from their two nearest units.
        marks = source.all_rows() if type(source) is Source else distances
        firsts, weights = merge_copies(marks[kept], weights[kept])
        return kept[firsts], weights, units[kept[firsts], 0]

    def _mixture(self, kept: Indices, weights: Floats, units: Indices) -> Mixture:
        source, space, fallback = self.sample.source, self.search.space, self.search.units.mean(axis=0)
        if self.window > 1:
            rows = history.with_history(source.all_rows(), self.window)
            rows[~self.sample.unbroken(self.window - 1), source.n_features :] = np.nan
            source, space = replace(source, matrix=rows), history.space_with_history(space)
            fallback = np.tile(fallback, 2)
        source = replace(source.take(kept), weights=weights)
        if type(source) is Source:
            source = replace(source, matrix=as_kernel_rows(space.normalize(source.all_rows())))
        return Mixture(source, units, self.grid, space, fallback)

    def _follow_each_other(self, whole: Mixture) -> bool:
        if type(whole.source) is not Source:
            return False
        rows = whole.source.all_rows()
        return history.follow_each_other(rows, (rows - self.search.units[whole.units]) * whole.space.scale)

    def _without_each(self, whole: Mixture, folds: list[Indices]) -> list[Mixture]:
        """The mixture of the other rows, for each fold, under the scaling that those would get.

        A row that holds much of a column's variance has shrunk that column to suit itself. A new row cannot.
        """
        space, weights, mixtures = whole.space, np.asarray(whole.source.weights), []
        before, is_rare = measure(whole.source).deviation, weights <= _COMMON * np.median(weights)
        learned = (before > 0) & (space.metric != "cosine") & (self.scaled is not None)
        fixed = np.zeros_like(learned)
        if schema := self.scaled:  # the features of a categorical column have one scale between them
            owners = np.resize(schema.owners, len(before))
            learned &= ~np.isin(owners, list(schema.categories))
            fixed = np.isin(owners, [one.column for one in schema.decisions if one.rule in _FIXED_SCALE])
        for held in folds:
            rest = np.delete(np.arange(len(weights)), held[is_rare[held]])
            source = whole.source.take(rest).ready_for_many_passes()
            after = measure(source).deviation
            scale = np.divide(space.scale * before, after, out=np.sign(space.scale), where=after > 0)
            own = replace(space, scale=np.where(learned & ~(fixed & (after > 0)), scale, space.scale))
            mixtures.append(replace(whole, source=source, units=whole.units[rest], space=own))
        return mixtures


def _likeliest(
    whole: Mixture, mixtures: list[Mixture], folds: list[Indices]
) -> tuple[Mixture, list[Mixture], float]:
    """The mixtures or single clouds in their place, and the ridge, by the likelihood of held-out rows.

    Where the rows are one cloud, or too few to show more, the units only add noise.
    """
    few = [held[stratified(len(held), _ROWS_TO_COMPARE)] for held in folds]
    rows = whole.source.all_rows()

    def best(candidates: list[Mixture]) -> tuple[Floats, float]:
        pairs = zip(candidates, few, strict=True)
        found = np.hstack([each.log_likelihoods(rows[held], whole.units[held]) for each, held in pairs])
        return found[place := found.mean(axis=1).argmax()], RIDGES[place]

    singles = [mixture.single() for mixture in mixtures]
    (by_units, ridge), (by_cloud, single_ridge) = best(mixtures), best(singles)
    # By the majority of the rows, since a few wild ones would decide a sum.
    if np.median(by_cloud - by_units) > 0:
        return whole.single(), singles, single_ridge
    return whole, mixtures, ridge


def recalibrated(detector: Detector, source: Source) -> Detector:
    """`detector`, ranking among these rows, which it was not learned from."""
    sample = Sample.of(source, detector.window)
    distances = np.where(sample.unbroken(detector.memory), detector.distances(sample.source), np.nan)
    return replace(detector, normal=_reference(distances, sample.weights))


def _reference(distances: Floats, weights: Floats) -> Floats:
    """At most `N_REFERENCE` sorted distances of equal weight that stand for these."""
    if not len(usable := np.flatnonzero(np.isfinite(distances) & (weights > 0))):
        raise ValueError("No row has a usable value, or none has all the earlier rows that the window needs.")
    order = usable[np.argsort(distances[usable])]
    count, running = min(len(order), N_REFERENCE), np.cumsum(weights[order])
    return distances[order][np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])]
