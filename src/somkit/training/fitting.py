"""From a map's parameters and its rows to a training run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import checks, progress
from ..columns import SCALES, Schema, column_weights, scale_factors
from ..columns.names import listed
from ..columns.schema import EncodedRows
from ..engine.kernels.exact import METRICS
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import Moments, measure
from ..estimators import inputs
from ..grid import Grid
from ..schedules import NEIGHBORHOODS, Schedule
from . import defaults, start
from .batch import train_batch
from .conscience import even_out
from .online import OnlineSchedule, train_online
from .plan import History, Plan, Snapshot
from .shortcuts import Epoch, Shortcuts, full_epochs

if TYPE_CHECKING:
    from ..estimators.som import SOM

Floats = NDArray[np.float64]

MAX_WEIGHTS = 500_000_000
_LARGEST_VALUE = 1e300  # sums of larger ones overflow


@dataclass(frozen=True)
class FitState:
    """An untrained map, and the rows to train it on."""

    features: Schema
    source: Source
    moments: Moments
    plan: Plan
    codebook: Floats


def set_out(som: "SOM", X: Any, sample_weight: Any, rng: np.random.Generator) -> FitState:
    """Learn the columns and their scaling, choose the grid, and place the units."""
    checks.one_of("algorithm", som.algorithm, ("batch", "online"))
    checks.one_of("metric", som.metric, METRICS)
    checks.one_of("scale", som.scale, SCALES)
    if isinstance(som.init, str):
        checks.one_of("init", som.init, ("pca", "sample", "uniform"))
    inputs.check_device(som.device)
    features, X = inputs.learn(X)
    weights = column_weights(features, som.feature_weights)
    source = _in_fastest_form(som, inputs.source_of(features, X, sample_weight, som.n_jobs))
    moments = measure(source)
    _refuse_columns(features, moments.weight == 0, "has no values. Leave it out")
    too_large = np.maximum(-moments.low, moments.high) > _LARGEST_VALUE
    _refuse_columns(features, too_large, f"has values beyond {_LARGEST_VALUE:g}. Use NaN for a missing value")
    extent = np.array([moments.low, moments.high])
    spread = moments.high - moments.low
    space = Space(
        som.metric, *scale_factors(features, som.scale, som.metric, weights, moments.deviation, spread)
    )
    grid, codebook = _place_units(som, source, space, moments.mean, extent, rng)
    return FitState(
        features, source, moments, plan_for(som, grid, space, extent), space.normalize_units(codebook)
    )


def _refuse_columns(features: Schema, faulty: NDArray[np.bool_], fault: str) -> None:
    if faulty.any():
        places = np.unique(features.owners[faulty]).tolist()
        raise ValueError(
            f"Column {listed([features.names[n] for n in places] if features.names else places)} {fault}."
        )


def _in_fastest_form(som: "SOM", source: Source) -> Source:
    """Hundreds of one-hot features are quicker to sum as sparse rows."""
    suits = som.algorithm == "batch" and som.device == "cpu" and som.metric in ("euclidean", "cosine")
    if suits and isinstance(source.matrix, EncodedRows) and (rows := source.matrix.as_sparse()) is not None:
        from ..engine.sparse import SparseMatrix, SparseSource

        return SparseSource(SparseMatrix(rows), source.weights, source.n_jobs, source.names)
    return source.ready_for_many_passes()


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


def finishes(som: "SOM", grid: Grid) -> bool:
    """Whether the run ends with `training.finish`, as it does only where the user has left it open."""
    untouched = checks.is_auto(som.radius) and checks.is_auto(som.n_epochs) and som.neighborhood == "gaussian"
    return untouched and som.algorithm == "batch" and grid.n_units > 2


def train(
    som: "SOM",
    outset: FitState,
    rng: np.random.Generator,
    history: History,
    n_snapshots: int = 1,
    checkpoint: Any = None,
) -> Iterator[Snapshot]:
    """A whole run, or what the file `checkpoint` says is left of it."""
    plan, saved = outset.plan, None
    rate = plan.learning_rate[0] if som.algorithm == "online" else np.nan
    last, first_phase, n_done = Snapshot(outset.codebook, plan.radius[0], rate, 0), 0, 0
    phases = _phases(som, outset, rng, history, n_snapshots)
    if checkpoint is not None:
        from .checkpoint import Checkpoint

        saved = Checkpoint(checkpoint, som, outset, rng, history)
        last, first_phase, n_done = saved.restore() or (last, 0, 0)
    yield last
    for number, phase in enumerate(phases[first_phase:], first_phase):
        for snapshot in phase(last.codebook, n_done=n_done) if n_done else phase(last.codebook):
            last, n_done = snapshot._replace(progress=(number + snapshot.progress) / len(phases)), n_done + 1
            # Online steps keep more than a codebook, so they are taken again from their start.
            if saved and np.isnan(last.learning_rate):
                saved.save(last, number, n_done)
            progress.report("Training", round(1000 * last.progress), 1000)
            yield last
        n_done = 0


def _phases(
    som: "SOM", outset: FitState, rng: np.random.Generator, history: History, n_snapshots: int
) -> list[Callable[..., Iterator[Snapshot]]]:
    """The main phase, and the last ones that the parameters call for."""
    source, plan, has_missing = outset.source, outset.plan, outset.moments.has_missing
    if som.device != "cpu":
        if som.algorithm == "online":
            raise ValueError("Online training takes one row at a time, so it needs device='cpu'.")
        source = inputs.on_device(source, som.device).ready_for_many_passes()
    strength = checks.conscience(som.conscience)
    n_epochs = None if checks.is_auto(som.n_epochs) else checks.whole_number("n_epochs", som.n_epochs, 0)
    phases: list[Callable[..., Iterator[Snapshot]]]
    if som.algorithm == "online":
        course = _online_course(plan, source.n_rows, n_epochs)
        phases = [
            partial(train_online, source, course=course, rng=rng, history=history, n_snapshots=n_snapshots)
        ]
    else:
        stages = _batch_stages(source, plan, n_epochs, finishes(som, plan.grid))
        phases = [
            partial(train_batch, stage, plan=plan, has_missing=has_missing, history=history)
            for stage in stages
        ]
    if strength:
        phases.append(partial(even_out, source, plan=plan, strength=strength, rng=rng, history=history))
    return phases


def _batch_stages(source: Source, plan: Plan, n_epochs: int | None, finishing: bool) -> list[list[Epoch]]:
    if n_epochs is not None:
        return [full_epochs(source, plan.radii(n_epochs))]
    shortcuts, radii = Shortcuts(source, plan), plan.radii(defaults.BATCH_EPOCHS)
    if finishing:
        return [shortcuts.sampled_epochs(radii, n_full=0), shortcuts.finishing_epochs()]
    if shortcuts.apply and plan.neighborhood == "gaussian":
        return [shortcuts.brief_run()]
    return [shortcuts.sampled_epochs(radii, n_full=2)]


def print_epochs(som: "SOM", history: History, first: int) -> int:
    """Print the epochs from `first` on if the map is verbose, and return how many there are."""
    radii, errors = history["radius"], history["quantization_error"]
    for epoch in range(first, len(radii) if som.verbose else 0):
        print(f"Epoch {epoch + 1}: radius {radii[epoch]:.3g}, quantization error {errors[epoch]:.4g}")
    return len(radii)


def plan_to_continue(som: "SOM", source: Source) -> Plan:
    """The plan for more rows on a fitted map, whose extent covers both."""
    moments = measure(source)
    low = np.minimum(moments.low, som.codebook_.min(axis=0))
    high = np.maximum(moments.high, som.codebook_.max(axis=0))
    return plan_for(som, som.grid_, som.space_, np.array([low, high]))


def _online_course(plan: Plan, n_rows: int, n_epochs: int | None) -> OnlineSchedule:
    if n_epochs is not None:
        return OnlineSchedule(plan, n_epochs * n_rows, n_rows)
    n_steps = (plan.schedule.steps_per_unit or defaults.ONLINE_STEPS_PER_UNIT) * plan.grid.n_units
    if plan.schedule.per_epoch:
        return OnlineSchedule(
            plan, max(-(-n_steps // n_rows), defaults.FEWEST_ONLINE_EPOCHS) * n_rows, n_rows
        )
    return OnlineSchedule(plan, n_steps, min(n_rows, -(-n_steps // defaults.FEWEST_ONLINE_EPOCHS)))
