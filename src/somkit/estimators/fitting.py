"""From a map's parameters and its rows to a training run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import progress
from ..engine.kernels.exact import METRICS
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import Moments, measure
from ..features import SCALES, Features, column_weights, scale_factors
from ..features.names import listed
from ..grid import Grid
from ..schedules import NEIGHBORHOODS, Schedule
from ..training import start
from ..training.batch import train_batch
from ..training.online import train_online
from ..training.plan import Epoch, Plan
from . import checks, defaults

if TYPE_CHECKING:
    from .som import SOM

Floats = NDArray[np.float64]

MAX_WEIGHTS = 500_000_000


@dataclass(frozen=True)
class Outset:
    """An untrained map, and the rows to train it on."""

    features: Features
    source: Source
    moments: Moments
    plan: Plan
    codebook: Floats


def source_of(features: Features, X: Any, sample_weight: Any = None, n_jobs: Any = None) -> Source:
    matrix = features.encode(X)
    weights = checks.sample_weights(sample_weight, matrix.shape[0])
    return Source(matrix, weights, checks.job_count(n_jobs), features.names and features.feature_names)


def set_out(som: "SOM", X: Any, sample_weight: Any, rng: np.random.Generator) -> Outset:
    """Learn the columns and their scaling, choose the grid, and place the units."""
    checks.one_of("algorithm", som.algorithm, ("batch", "online"))
    checks.one_of("metric", som.metric, METRICS)
    checks.one_of("scale", som.scale, SCALES)
    if isinstance(som.init, str):
        checks.one_of("init", som.init, ("pca", "sample", "uniform"))
    features = Features.learn(X)
    weights = column_weights(features, som.feature_weights)
    source = source_of(features, X, sample_weight, som.n_jobs).ready_for_many_passes()
    moments = measure(source)
    if len(empty := np.unique(features.owners[moments.weight == 0])):
        names: list[Any] = [features.names[place] if features.names else int(place) for place in empty]
        raise ValueError(f"Column {listed(names)} has no values. Leave it out.")
    extent = np.array([moments.low, moments.high])
    spread = moments.high - moments.low
    space = Space(
        som.metric, *scale_factors(features, som.scale, som.metric, weights, moments.deviation, spread)
    )
    grid, codebook = _place_units(som, source, space, moments.mean, extent, rng)
    return Outset(
        features, source, moments, plan_for(som, grid, space, extent), space.normalize_units(codebook)
    )


def _place_units(
    som: "SOM", source: Source, space: Space, mean: Floats, extent: Floats, rng: np.random.Generator
) -> tuple[Grid, Floats]:
    init, shape = som.init if isinstance(som.init, str) else "given", som.shape
    if init == "given" and checks.is_auto(shape):
        if np.ndim(som.init) != 3:
            raise ValueError(
                "With an array as init, give shape too, or the array as (rows, columns, n_features)."
            )
        shape = np.shape(som.init)[:2]
    if init == "pca" or checks.is_auto(shape):
        plane = start.principal_plane(source, space, mean)
    if checks.is_auto(shape):
        shape = defaults.shape(defaults.count_rows(source), plane.deviations, som.topology, som.wrap)
    grid = Grid(shape, som.topology, som.wrap)
    if grid.n_units * source.n_features > MAX_WEIGHTS:
        raise ValueError(
            f"{grid.n_units:,} units of {source.n_features:,} features are past the limit of "
            f"{MAX_WEIGHTS:,} weights. Choose a smaller shape."
        )
    if init == "pca":
        return grid, plane.codebook(grid)
    if init == "sample":
        return grid, start.sampled_rows(source, grid.n_units, mean, rng)
    if init == "uniform":
        return grid, start.uniform_values(extent, grid.n_units, rng)
    codebook = checks.given_codebook(som.init, grid.shape, "init")
    if codebook.shape[1] != source.n_features:
        raise ValueError(f"init has {codebook.shape[1]} features, but the rows have {source.n_features}.")
    return grid, codebook


def plan_for(som: "SOM", grid: Grid, space: Space, extent: Floats) -> Plan:
    checks.one_of("neighborhood", som.neighborhood, NEIGHBORHOODS)
    schedule = som.decay if isinstance(som.decay, Schedule) else Schedule(som.decay)
    ordered = isinstance(som.init, str) and som.init == "pca"
    radius = checks.ends(
        "radius", som.radius, defaults.radius(grid, som.neighborhood, ordered), 1e9, schedule
    )
    rate = checks.ends("learning_rate", som.learning_rate, defaults.LEARNING_RATE, 1, schedule)
    return Plan(grid, space, som.neighborhood, schedule, radius, rate, extent)


def train(som: "SOM", outset: Outset, rng: np.random.Generator) -> Iterator[Epoch]:
    """The epochs of a whole run, one by one."""
    source, plan, auto = outset.source, outset.plan, checks.is_auto(som.n_epochs)
    n_epochs = defaults.BATCH_EPOCHS if auto else checks.whole_number("n_epochs", som.n_epochs, 0)
    if som.algorithm == "online":
        n_steps = n_epochs * source.n_rows
        if auto:
            n_steps = (plan.schedule.steps_per_unit or defaults.ONLINE_STEPS_PER_UNIT) * plan.grid.n_units
        # A run shorter than ten passes still gets ten epochs, for its schedule and its history.
        epoch_steps = min(source.n_rows, -(-n_steps // 10)) if auto else source.n_rows
        yield from train_online(source, outset.codebook, plan, n_steps, epoch_steps, rng)
        return
    radii = plan.schedule.values(plan.radius, np.arange(n_epochs), n_epochs)
    epochs = train_batch(source, outset.codebook, plan, radii, outset.moments.has_gaps, rng if auto else None)
    for number, epoch in enumerate(epochs):
        progress.report("Training", number + 1, n_epochs)
        yield epoch
