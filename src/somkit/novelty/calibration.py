"""Learning what is normal from a map's training rows, and how far new, normal rows will lie from it.

Those distances come from cross-validation. Copies of a row are held out together, and rows that follow
each other in time are held out in blocks (Burman, Chow and Nolan 1994).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from ..columns import Schema
from ..engine.copies import merge_copies
from ..engine.search import Search
from ..engine.source import Source, as_kernel_rows
from ..engine.threads import serial_blas
from ..grid import Grid
from ..sampling import stratified
from ..types import Floats, Indices
from . import history
from .detector import UNUSUAL, Detector
from .distance import MixtureDistance
from .mixture import MOST_FEATURES_FOR_SPREADS, MOST_FEATURES_TO_WHITEN, RIDGES, Mixture
from .sample import NoveltySample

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

    sample: NoveltySample
    search: Search
    grid: Grid
    window: int
    scaled: Schema | None = None

    def __post_init__(self) -> None:
        self._refuse_too_few(self.sample.n_rows)

    def _refuse_too_few(self, n_rows: int) -> None:
        if self.window > 1 and n_rows < (fewest := 2 * _FOLDS * self.window):
            raise ValueError(f"A window of {self.window} needs at least {fewest} rows to learn from.")

    @cached_property
    def detector(self) -> Detector:
        with serial_blas():
            kept, weights, units = self._distinct()
            if not len(kept):
                raise ValueError("No row has a usable value.")
            self._refuse_too_few(len(kept))
            if len(kept) < 2:
                return Detector(MixtureDistance(self.search.space, self.search.codebook), np.zeros(1))
            whole = self._mixture(self.sample.source.take(kept), weights / weights.mean(), units)
            serial = self.window > 1 or self._follow_each_other(whole)
            folds = history.folds(len(kept), _FOLDS, serial, self.window)
            learned, lengths = _cross_validated(whole, self._without_each(whole, folds), folds)
            time = history.correlation_time(self.grid.positions[units], self.sample.n_rows) if serial else 1.0
            detector = Detector(learned[0], window=self.window, correlation_time=time)
            if self.window == 1:
                return replace(detector, normal=_reference(lengths, weights))
            of_means, shifts = self._of_means(kept, whole, learned, folds)
        detector = replace(detector, of_means=of_means)
        weights = weights * self.sample.unbroken(detector.memory)[kept]
        detector = _balanced(detector, detector.smoothed(lengths), detector.smoothed(shifts), weights)
        return replace(detector, normal=_with_full_tail(detector.normal, len(kept) / (2 * self.window)))

    def _of_means(
        self, kept: Indices, rows: Mixture, learned: list[MixtureDistance], folds: list[Indices]
    ) -> tuple[MixtureDistance, Floats]:
        """The same for the means of windows. Few are independent, so they lean on the rows' covariance."""
        full = np.flatnonzero(self.sample.unbroken(self.window - 1)[kept])
        means = history.moving_mean(self.sample.source.all_rows(), self.window)[kept[full]]
        source = Source(means, n_jobs=rows.source.n_jobs)
        whole = self._mixture(
            source, np.asarray(rows.source.weights)[full], self.search.predict(source).clip(0)
        )
        folds = [np.flatnonzero(np.isin(full, held)) for held in folds]
        whole, *mixtures = (
            replace(
                whole.take(np.delete(np.arange(len(full)), held)), space=start.space, prior=start.whitening
            )
            for start, held in zip(learned, [full[:0], *folds], strict=True)
        )
        learned, lengths = _cross_validated(whole, mixtures, folds)
        shifts = np.full(len(kept), np.nan)
        shifts[full] = lengths
        return learned[0], shifts

    def _distinct(self) -> tuple[Indices, Floats, Indices]:
        """The places, weights and winners of the usable rows. Without a window, copies are one row."""
        source, weights = self.sample.source, self.sample.weights
        units, distances = self.search.winners(source, min(2, self.grid.n_units))
        kept = np.flatnonzero((units[:, 0] >= 0) & (weights > 0))
        if self.window > 1 or not len(kept):
            return kept, weights[kept], units[kept, 0]
        # Long rows are told apart by their distances from their two nearest units.
        marks = distances if source.n_features > MOST_FEATURES_FOR_SPREADS else source.all_rows()
        firsts, weights = merge_copies(marks[kept], weights[kept])
        return kept[firsts], weights, units[kept[firsts], 0]

    def _mixture(self, source: Source, weights: Floats, units: Indices) -> Mixture:
        source, space = replace(source, weights=weights), self.search.space
        if type(source) is Source:
            source = replace(source, matrix=as_kernel_rows(space.normalize(source.all_rows())))
        return Mixture(source, units, self.grid, space, self.search.units.mean(axis=0))

    def _follow_each_other(self, whole: Mixture) -> bool:
        is_dense = type(whole.source) is Source
        return is_dense and history.follow_each_other(whole.source.all_rows(), whole.units, self.search)

    def _without_each(self, whole: Mixture, folds: list[Indices]) -> list[Mixture]:
        """The mixture of the other rows, for each fold, under the scaling that those would get.

        A row that holds much of a column's variance has shrunk that column to suit itself. A new row cannot.
        """
        space, weights, mixtures = whole.space, np.asarray(whole.source.weights), []
        before, is_rare = whole.moments.deviation, weights <= _COMMON * np.median(weights)
        learned = (before > 0) & (space.metric != "cosine") & (self.scaled is not None)
        fixed = np.zeros_like(learned)
        if schema := self.scaled:  # the features of a categorical column have one scale between them
            owners = schema.owners
            learned &= ~np.isin(owners, list(schema.categories))
            fixed = np.isin(owners, [one.column for one in schema.decisions if one.rule in _FIXED_SCALE])
        for held in folds:
            rest = whole.take(np.delete(np.arange(len(weights)), held[is_rare[held]]))
            after = rest.moments.deviation
            scale = np.divide(space.scale * before, after, out=np.sign(space.scale), where=after > 0)
            scale = np.where(learned & ~(fixed & (after > 0)), scale, space.scale)
            mixtures.append(replace(rest, space=replace(space, scale=scale)))
        return mixtures


def _cross_validated(
    whole: Mixture, mixtures: list[Mixture], folds: list[Indices]
) -> tuple[list[MixtureDistance], Floats]:
    """The distance from all rows and those without each fold, and each row's length while it is held out."""
    ridge, lengths = 1.0, np.empty(whole.source.n_rows)
    if whole.source.n_features <= MOST_FEATURES_TO_WHITEN and whole.space.has_kernel:
        whole, mixtures, ridge = _likeliest(whole, mixtures, folds)
    learned = [mixture.distance(ridge) for mixture in (whole, *mixtures)]
    for distance, held in zip(learned[1:], folds, strict=True):
        lengths[held] = Detector(distance).distances(whole.source.take(held))
    return learned, lengths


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
    sample = NoveltySample.of(source, detector.window)
    if detector.window == 1:
        return replace(detector, normal=_reference(detector.distances(sample.source), sample.weights))
    with serial_blas():
        charts = detector.charts(sample.source.all_rows())
    return _balanced(detector, *charts, sample.weights * sample.unbroken(detector.memory))


def _balanced(detector: Detector, noise: Floats, shift: Floats, weights: Floats) -> Detector:
    """`detector`, with the same share of these heights above the line in either chart."""
    limits = [np.quantile(_reference(chart, weights), UNUSUAL) for chart in (noise, shift)]
    detector = replace(detector, balance=float(limits[0] / limits[1]) if all(limits) else 1.0)
    return replace(detector, normal=_reference(detector.higher(noise, shift), weights))


def _with_full_tail(normal: Floats, n_independent: float) -> Floats:
    """Sorted distances, each at least the prediction limit of its rank for a lognormal distribution.

    Windows overlap, so that few are independent, and the highest of those falls short of the 99% point.
    """
    middle, high = np.quantile(normal, [0.5, 0.9])
    if not middle:
        return normal
    ranks = (np.arange(len(normal)) + 0.5) / len(normal)
    limits = stdtrit(n_independent - 1, ranks) * np.sqrt(1 + 1 / n_independent) / ndtri(0.9)
    return np.maximum(normal, middle * (high / middle) ** limits)


def _reference(distances: Floats, weights: Floats) -> Floats:
    """At most `N_REFERENCE` sorted distances of equal weight that stand for these."""
    if not len(usable := np.flatnonzero(np.isfinite(distances) & (weights > 0))):
        raise ValueError("No row has a usable value, or none has all the earlier rows that the window needs.")
    order = usable[np.argsort(distances[usable])]
    count, running = min(len(order), N_REFERENCE), np.cumsum(weights[order])
    return distances[order][np.searchsorted(running, (np.arange(count) + 0.5) / count * running[-1])]
