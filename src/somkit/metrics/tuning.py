"""Choosing a map's size and final radius on rows that it has not seen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from .. import checks, progress
from ..columns.chunked import part
from ..data import adapters
from ..data.dataset import Data, Weights
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import measure
from ..estimators.som import SOM
from ..training import fitting
from ..training.parameters import Ends
from ..types import State
from .distances import plain
from .errors import both_errors
from .trials import errors_of, trial_map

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
    radius: Ends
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
    def parameters(self) -> dict[str, object]:
        return {"shape": self.best.shape, "radius": self.best.radius}


def tune(som: SOM, X: Data, sample_weight: Weights | None = None, *, order_weight: float = 1.0) -> Tuning:
    """Try sizes and final radii, whichever `som` leaves at "auto", and choose by held-out rows.

    The cost is ``log(quantization error) + order_weight * topographic error``: by default one point of
    topographic error weighs as much as 1% of quantization error. Of the candidates within 0.01 of the
    lowest cost, the smallest wins. ``tune(SOM(), X).som.fit(X)`` then trains it on all the rows.

    Parameters
    ----------
    som : an unfitted map, whose other parameters all candidates share
    order_weight : raise it for a smoother map, or lower it for a closer fit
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
    sample = plain(source.sample(_MOST_ROWS, rng))
    is_usable = ~np.isnan(state.plan.space.normalize(sample.all_rows())).all(axis=1)
    if (n_rows := is_usable.sum()) < _FEWEST_ROWS:
        raise ValueError(f"Tuning needs at least {_FEWEST_ROWS} usable rows, but there are {n_rows}.")
    sample = plain(sample.take(rng.permutation(np.flatnonzero(is_usable))))
    settings = som.get_params() | {"random_state": int(rng.integers(2**31))}
    candidates, trials = _candidates(som, state), []
    for done, (shape, radius) in enumerate(candidates):
        with progress.reporting(None):
            loose, torn = _held_out_errors(state.space, sample, settings | {"shape": shape, "radius": radius})
        cost = float(np.log(max(loose, 1e-300)) + order_weight * torn)
        trials.append(Trial(shape, radius, loose, torn, cost))
        progress.report("Tuning", done + 1, len(candidates))
    trials.sort(key=lambda trial: trial.cost)
    as_good = [trial for trial in trials if trial.cost <= trials[0].cost + _AS_GOOD]
    best = min(as_good, key=lambda trial: trial.shape[0] * trial.shape[1])
    return Tuning(clone(som).set_params(shape=best.shape, radius=best.radius), best, tuple(trials))


def _candidates(som: SOM, state: fitting.FitState) -> list[tuple[tuple[int, int], Ends]]:
    plan, candidates = state.plan, []
    sizes = _SIZES if checks.is_auto(som.shape) else (1,)
    for grid in dict.fromkeys(plan.grid.resized(size) for size in sizes):
        if grid != plan.grid and not 9 <= grid.n_units <= state.source.n_rows / _FEWEST_ROWS_A_UNIT:
            continue
        start, end = fitting.plan_for(som.training_parameters, grid, plan.space, plan.extent).radius
        ends = [round(end * factor, 2) for factor in _RADII] if checks.is_auto(som.radius) else []
        radii = [som.radius, *((max(round(start, 2), end), end) for end in ends)]
        candidates += [(grid.shape, radius) for radius in radii]
    return candidates


def _held_out_errors(space: Space, sample: Source, parameters: State) -> list[float]:
    """The quantization and the topographic error, over as many folds as it takes to hold out enough rows."""
    rows, weights, errors = sample.all_rows(), sample.weights, errors_of(sample, space)
    found, usual = [], np.nan_to_num(measure(sample).mean)
    for fold in range(min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(rows)))):
        held = np.arange(len(rows)) % _FOLDS == fold
        som = trial_map(space, rows[~held], part(weights, ~held), usual, part(errors, ~held), **parameters)
        fit = both_errors(som, som.dataset(rows[held], errors=part(errors, held)), part(weights, held))
        found.append((fit.quantization_error, fit.topographic_error))
    return np.mean(found, axis=0).tolist()
