"""Choosing a map's size and final radius on rows that it has not seen."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from .. import checks, progress
from ..columns.chunked import part
from ..data import adapters
from ..estimators.som import SOM
from ..grid import Grid
from ..training import fitting
from .errors import both_errors

_FEWEST_ROWS = 20
_FEWEST_ROWS_A_UNIT = 2
_MOST_ROWS = 60_000
_FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_SIZES = (0.25, 0.5, 1, 2)
_RADII = (0.7, 1, 1.5, 2.2)
_AS_GOOD = 0.01


class Trial(NamedTuple):
    """One candidate and its errors on held-out rows; a lower `cost` is better."""

    shape: tuple[int, int]
    radius: Any
    quantization_error: float
    topographic_error: float
    cost: float


@dataclass(frozen=True)
class Tuning:
    """What `tune` chose.

    Attributes
    ----------
    som : an unfitted copy of the map with the chosen `parameters`
    best : its trial
    trials : all of them, the cheapest first
    """

    som: SOM
    best: Trial
    trials: tuple[Trial, ...]

    @property
    def parameters(self) -> dict[str, Any]:
        return {"shape": self.best.shape, "radius": self.best.radius}


def tune(som: SOM, X: Any, sample_weight: ArrayLike | None = None, *, order_weight: float = 1.0) -> Tuning:
    """Try sizes and final radii, whichever `som` leaves at "auto", and choose by held-out rows.

    The cost is ``log(quantization error) + order_weight * topographic error``: by default one point of
    topographic error weighs as much as 1% of quantization error. Of the candidates within 0.01 of the
    lowest cost, the smallest wins. ``tune(SOM(), X).som.fit(X)`` then trains it on all the rows.
    """
    if not isinstance(som, SOM):
        raise TypeError(f"tune takes a SOM and then the rows, not this {type(som).__name__}.")
    if not 0 <= order_weight < np.inf:
        raise ValueError(f"order_weight must be a number of at least 0, not {order_weight!r}.")
    if not (checks.is_auto(som.shape) or checks.is_auto(som.radius)):
        raise ValueError("Both the shape and the radius are given, so nothing is left to tune.")
    if not isinstance(som.init, str):
        raise ValueError("A map that starts from a given codebook cannot be tuned.")
    rng = checks.generator(som.random_state)
    state = fitting.set_out(som.training_parameters, adapters.read(X, weights=sample_weight), rng)
    source = state.source
    if source.weights is not None and not source.weights.all():
        source = source.take(np.flatnonzero(source.weights))
    sample = source.sample(_MOST_ROWS, rng)
    rows = sample.all_rows()
    order = rng.permutation(np.flatnonzero(~np.isnan(state.plan.space.normalize(rows)).all(axis=1)))
    rows, weights = rows[order], part(sample.weights, order)
    if len(rows) < _FEWEST_ROWS:
        raise ValueError(f"Tuning needs at least {_FEWEST_ROWS} usable rows, but there are {len(rows)}.")
    base = clone(som).set_params(
        scale=None, transforms=None, feature_weights=None, layers=None, verbose=False
    )
    # All candidates and folds are measured in one space.
    base.set_params(metric=state.space, random_state=int(rng.integers(2**31)))
    candidates, trials = _candidates(som, state), []
    for done, (shape, radius) in enumerate(candidates):
        with progress.reporting(None):
            loose, torn = _held_out_errors(clone(base).set_params(shape=shape, radius=radius), rows, weights)
        cost = float(np.log(max(loose, 1e-300)) + order_weight * torn)
        trials.append(Trial(shape, radius, loose, torn, cost))
        progress.report("Tuning", done + 1, len(candidates))
    trials.sort(key=lambda trial: trial.cost)
    as_good = [trial for trial in trials if trial.cost <= trials[0].cost + _AS_GOOD]
    best = min(as_good, key=lambda trial: trial.shape[0] * trial.shape[1])
    return Tuning(clone(som).set_params(shape=best.shape, radius=best.radius), best, tuple(trials))


def _candidates(som: SOM, state: fitting.FitState) -> list[tuple[tuple[int, int], Any]]:
    plan, candidates = state.plan, []
    sizes = _SIZES if checks.is_auto(som.shape) else (1,)
    for grid in dict.fromkeys(resized(plan.grid, size) for size in sizes):
        if grid != plan.grid and not 9 <= grid.n_units <= state.source.n_rows / _FEWEST_ROWS_A_UNIT:
            continue
        start, end = fitting.plan_for(som.training_parameters, grid, plan.space, plan.extent).radius
        ends = [round(end * factor, 2) for factor in _RADII] if checks.is_auto(som.radius) else []
        radii = [som.radius, *((max(round(start, 2), end), end) for end in ends)]
        candidates += [(grid.shape, radius) for radius in radii]
    return candidates


def resized(grid: Grid, factor: float) -> Grid:
    """A grid of the same proportions with about `factor` times the units."""
    n_rows = max(1, round(grid.shape[0] * factor**0.5)) if grid.shape[0] > 1 else 1
    n_rows = max(1, round(grid.shape[0] * factor)) if grid.shape[1] == 1 else n_rows
    n_rows += n_rows % 2 if grid.wrap is True and grid.hexagonal else 0
    return Grid((n_rows, max(1, round(grid.n_units * factor / n_rows))), grid.topology, grid.wrap)


def _held_out_errors(som: SOM, rows: Any, weights: Any) -> tuple[float, float]:
    """The mean errors over as many folds as it takes to hold out enough rows."""
    errors, n_folds = [], min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(rows)))
    for fold in range(n_folds):
        held = np.arange(len(rows)) % _FOLDS == fold
        unlearned = np.isnan(rows[~held]).all(axis=0)
        som.fit(np.where(unlearned, 0, rows[~held]), sample_weight=part(weights, ~held))
        fit = both_errors(som, np.where(unlearned, np.nan, rows[held]), part(weights, held))
        errors.append((fit.quantization_error, fit.topographic_error))
    loose, torn = np.mean(errors, axis=0)
    return float(loose), float(torn)
