"""The measurements behind a verdict, all but one pass of them made on a sample."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.source import Source
from ..engine.statistics import measure
from ..estimators.som import SOM
from .errors import Fit, explained_variance, topographic_error
from .tuning import resized

Floats = NDArray[np.float64]

_MOST_ROWS = 10_000
_FEWEST_ROWS = 1000
_MOST_CELLS = 1 << 20
_TRIAL_ROWS = 1500
_TRIAL_UNITS = 150
_TRIAL_EPOCHS = 10
_FURTHER_EPOCHS = 4
_FURTHER_RADII = (0.55, 0.8)
_PAIRS = 3000
_UNITS_TO_CHECK = 2000


class Evidence:
    """A map and a sample of rows. What needs a trial map is measured only when it is asked for."""

    def __init__(self, som: SOM, X: Any) -> None:
        self.som, self.source = som, som.rows(X)
        self.moments = measure(self.source)
        rng = np.random.default_rng(0)
        size = min(max(_MOST_CELLS // self.source.n_features, _FEWEST_ROWS), _MOST_ROWS)
        sample = self.source.sample_by_weight(size, rng)
        # Shuffled, so that any slice of them is a fair sample too.
        rows = rng.permutation(sample.all_rows())
        fit = Fit(som, Source(rows, n_jobs=sample.n_jobs))
        units, distances = fit.winners[:], fit.distances[:]
        usable = units >= 0
        self.is_sample = sample.n_rows < self.source.n_rows
        self.rows, self.units, self.distances = rows[usable], units[usable], distances[usable]
        self.n_rows = round(self.source.n_rows * usable.mean())
        if self.source.weights is not None and not self.is_sample:
            fit = Fit(som, self.source)  # rows drawn by weight would only come near the true figures
        self.quantization_error = fit.tally.quantization_error
        self.topographic_error = fit.tally.topographic_error
        self.explained_variance = fit.explained_variance
        self._pairs = rng.integers(len(self.rows), size=(2, min(_PAIRS, size)))

    @cached_property
    def order(self) -> float:
        """The correlation, over pairs of rows, between their distance in the data and on the grid."""
        return self._order(self.som, self.units)

    @cached_property
    def fresh_order(self) -> tuple[float, float]:
        """`order` and the topographic error of a small, freshly trained map of the same proportions."""
        grid = self.som.grid_
        shape = resized(grid, min(1, _TRIAL_UNITS / grid.n_units)).shape
        n_learned = min(_TRIAL_ROWS, 2 * len(self.rows) // 3)
        fit = Fit(self._trial(self._scaled[:n_learned], shape=shape), self._scaled)
        # The map under judgement may not have seen these rows, so neither has its yardstick.
        touching = fit.som.grid_.touching(fit.winners[n_learned:], fit.seconds[n_learned:])
        return self._order(fit.som, fit.winners[:]), float(1 - touching.mean())

    @cached_property
    def folded_share(self) -> float:
        """The topographic error of the rows' winners, taken as rows themselves. Noise does not raise it."""
        winners = Source(self.som.search_.codebook[self.units[:_UNITS_TO_CHECK]], n_jobs=self.source.n_jobs)
        return topographic_error(self.som, winners)

    def after_more_training(self, hold_out: bool) -> tuple[float, float]:
        """The explained variance before and after a few more epochs at a small radius."""
        learn, test = (self._scaled[::2], self._scaled[1::2]) if hold_out else (self._scaled,) * 2
        start = {"init": self._scale(self.som.search_.codebook), "shape": self.som.grid_.shape}
        last = float(np.clip([np.inf, *self.som.history_["radius"]][-1], *_FURTHER_RADII))
        before = self._trial(learn, **start, n_epochs=0)
        after = self._trial(learn, **start, radius=(1.5 * last, last), n_epochs=_FURTHER_EPOCHS)
        return explained_variance(before, test), explained_variance(after, test)

    def with_more_units(self, side: int) -> float:
        """The variance that a square map explains in rows that it has not seen."""
        trial = self._trial(self._scaled[::2][:_TRIAL_ROWS], shape=(side, side), wrap=False)
        return explained_variance(trial, self._scaled[1::2])

    @cached_property
    def _scaled(self) -> Floats:
        return self._scale(self.rows)

    def _scale(self, rows: NDArray[Any]) -> Floats:
        return rows * self.som.space_.scale

    def _trial(self, rows: Floats, **changes: Any) -> SOM:
        grid = self.som.grid_
        settings = {"topology": grid.topology, "wrap": grid.wrap, "n_epochs": _TRIAL_EPOCHS, **changes}
        # A column may have no value in these few rows, which a fit refuses.
        absent = np.isnan(rows).all(axis=0)
        rows = (
            np.where(absent, self._scale(self.som.search_.codebook.mean(axis=0)), rows)
            if absent.any()
            else rows
        )
        space, n_jobs = self.som.space_, self.som.n_jobs
        return SOM(metric=space.metric, scale=None, n_jobs=n_jobs, random_state=0, **settings).fit(rows)

    @cached_property
    def _pair_distances(self) -> Floats:
        filled = np.where(np.isnan(self.rows), self.som.search_.codebook[self.units], self.rows)
        return self.som.space_.between(*filled[self._pairs])

    def _order(self, som: SOM, units: NDArray[np.intp]) -> float:
        on_grid = som.grid_.distances(*units[self._pairs])
        if np.ptp(on_grid) == 0 or np.ptp(self._pair_distances) == 0:
            return np.nan
        # Ranks, so that a few far rows do not decide it.
        ranks = np.searchsorted(np.sort(self._pair_distances), self._pair_distances)
        return float(np.corrcoef(ranks, on_grid)[0, 1])
