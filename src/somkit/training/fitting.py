"""From a map's parameters and its rows to a training run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import checks, progress
from ..columns import SCALES, Schema, column_weights
from ..columns.embedding import embeds
from ..columns.layers import with_layers
from ..columns.names import listed
from ..data.dataset import Dataset
from ..data.errors import in_usual_errors, with_errors
from ..data.torch import check_device, on_device
from ..engine.copies import counted_once
from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import Moments, measure
from ..grid import Grid
from ..schedules import NEIGHBORHOODS, Schedule
from ..types import FilePath, Floats, Mask
from . import defaults, start
from .batch import train_batch
from .checkpoint import Checkpoint
from .conscience import even_out
from .epochs import AutomaticEpochs, Epoch, full_epochs
from .online import OnlineSchedule, train_online
from .parameters import Parameters
from .plan import History, Plan, Snapshot
from .preparing import prepared
from .relational import embedded
from .spaces import as_metrics_read, space_for

MAX_WEIGHTS = 500_000_000
_LARGEST_VALUE = 1e300  # sums of larger ones overflow


@dataclass(frozen=True)
class FitState:
    """An untrained map, and the rows to train it on."""

    data: Dataset
    source: Source
    moments: Moments
    plan: Plan
    codebook: Floats
    space: Space  # that of the trained map

    def finished(self, codebook: Floats) -> Search:
        """The trained map's search, from the last codebook of the run."""
        units = codebook if self.space is self.plan.space else self.space.normalize_units(codebook)
        return Search(units, self.space, self.plan.grid)

    @property
    def schema(self) -> Schema:
        return self.data.schema


def set_out(parameters: Parameters, data: Dataset, rng: np.random.Generator) -> FitState:
    """Learn the columns and their scaling, choose the grid, and place the units."""
    checks.one_of("algorithm", parameters.algorithm, ("batch", "online"))
    checks.one_of("scale", parameters.scale, SCALES)
    if isinstance(parameters.init, str):
        checks.one_of("init", parameters.init, ("pca", "sample", "uniform"))
    check_device(parameters.device)
    if embeds(parameters.metric):
        data, parameters = embedded(data, parameters)
    data = data.under(as_metrics_read(with_layers(data.schema, parameters.layers), parameters.metric))
    weights = column_weights(data.schema, parameters.feature_weights)
    schema, source, moments = prepared(data, parameters, partial(_in_fastest_form, parameters))
    _refuse_columns(schema, moments.weight == 0, "has no values. Leave it out")
    too_large = np.maximum(-moments.low, moments.high) > _LARGEST_VALUE
    _refuse_columns(schema, too_large, f"has values beyond {_LARGEST_VALUE:g}. Use NaN for a missing value")
    extent = np.array([moments.low, moments.high])
    space = space_for(parameters, schema, weights, source, moments)
    data = data.under(schema)
    if data.errors is not None:
        if (parameters.algorithm, parameters.device) != ("batch", "cpu") or parameters.conscience:
            raise ValueError("Measurement errors need batch training on the CPU, with no conscience.")
        space = in_usual_errors(data, space, parameters.feature_weights)
        source = with_errors(source, data, space, parameters.feature_weights).ready_for_many_passes()
        moments = replace(moments, has_missing=True)  # each cell has a weight of its own
    grid, codebook = _place_units(parameters, schema, source, space, moments.mean, extent, rng)
    plan = plan_for(parameters, grid, space.for_training, extent)
    return FitState(data, source, moments, plan, plan.space.normalize_units(codebook), space)


def _refuse_columns(schema: Schema, faulty: Mask, fault: str) -> None:
    if faulty.any():
        places = np.unique(schema.owners[faulty]).tolist()
        raise ValueError(
            f"Column {listed([schema.names[n] for n in places] if schema.names else places)} {fault}."
        )


def _in_fastest_form(parameters: Parameters, data: Dataset) -> Source:
    suits_sparse = (parameters.algorithm, parameters.device) == ("batch", "cpu")
    suits_sparse &= data.errors is None and parameters.metric in ("euclidean", "cosine")
    if suits_sparse and (rows := data.sparse_source(parameters.n_jobs)):
        return rows
    return data.for_many_passes().source(parameters.n_jobs).ready_for_many_passes()


def _place_units(
    parameters: Parameters,
    schema: Schema,
    source: Source,
    space: Space,
    mean: Floats,
    extent: Floats,
    rng: np.random.Generator,
) -> tuple[Grid, Floats]:
    init, shape = parameters.init if isinstance(parameters.init, str) else "given", parameters.shape
    if init == "given" and checks.is_auto(shape):
        if np.ndim(parameters.init) != 3:
            raise ValueError(
                "With an array as init, give shape too, or the array as (rows, columns, n_features)."
            )
        shape = np.shape(parameters.init)[:2]
    if schema.channels and checks.is_auto(shape):
        shape = defaults.CYTOMETRY_SHAPE
    if init == "pca" or checks.is_auto(shape):
        plane = start.principal_plane(source, space, mean)
    if checks.is_auto(shape):
        n_rows = defaults.count_rows(source)
        n_rows = min(n_rows, defaults.MOST_FIELDS_COUNTED) if schema.gridded else n_rows
        shape = defaults.shape(n_rows, plane.deviations, parameters.topology, parameters.wrap)
    grid = Grid(shape, parameters.topology, parameters.wrap)  # type: ignore[arg-type]  # it checks the shape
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
    codebook = checks.given_codebook(parameters.init, grid.shape, "init")
    if codebook.shape[1] != source.n_features:
        raise ValueError(f"init has {codebook.shape[1]} features, but the rows have {source.n_features}.")
    return grid, schema.transformed(codebook)


def plan_for(parameters: Parameters, grid: Grid, space: Space, extent: Floats) -> Plan:
    checks.one_of("neighborhood", parameters.neighborhood, NEIGHBORHOODS)
    schedule = parameters.decay if isinstance(parameters.decay, Schedule) else Schedule(parameters.decay)
    ordered = isinstance(parameters.init, str) and parameters.init == "pca"
    radius = checks.ends(
        "radius", parameters.radius, defaults.radius(grid, parameters.neighborhood, ordered), 1e9, schedule
    )
    rate = checks.ends("learning_rate", parameters.learning_rate, defaults.LEARNING_RATE, 1, schedule)
    return Plan(grid, space, parameters.neighborhood, schedule, radius, rate, extent)


def finishes(parameters: Parameters, grid: Grid) -> bool:
    """Whether the run ends with `training.finish`, as it does only where the user has left it open."""
    untouched = (
        checks.is_auto(parameters.radius)
        and checks.is_auto(parameters.n_epochs)
        and parameters.neighborhood == "gaussian"
    )
    return untouched and parameters.algorithm == "batch" and grid.n_units > 2


def train(
    parameters: Parameters,
    state: FitState,
    rng: np.random.Generator,
    history: History,
    n_snapshots: int = 1,
    checkpoint: FilePath | None = None,
) -> Iterator[Snapshot]:
    """A whole run, or what the file `checkpoint` says is left of it."""
    plan, saved = state.plan, None
    rate = plan.learning_rate[0] if parameters.algorithm == "online" else np.nan
    last, first_phase, n_done = Snapshot(state.codebook, plan.radius[0], rate, 0), 0, 0
    phases = _phases(parameters, state, rng, history, n_snapshots if checkpoint is None else 2)
    if checkpoint is not None:
        saved = Checkpoint(checkpoint, parameters, state.schema, state.source, state.moments, rng, history)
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
    parameters: Parameters, state: FitState, rng: np.random.Generator, history: History, n_snapshots: int
) -> list[Callable[..., Iterator[Snapshot]]]:
    """The main phase, and the last ones that the parameters call for."""
    source, plan, has_missing = state.source, state.plan, state.moments.has_missing
    if parameters.device != "cpu":
        if parameters.algorithm == "online":
            raise ValueError("Online training takes one row at a time, so it needs device='cpu'.")
        source = on_device(source, parameters.device).ready_for_many_passes()
    strength = checks.conscience(parameters.conscience)
    n_epochs = (
        None
        if checks.is_auto(parameters.n_epochs)
        else checks.whole_number("n_epochs", parameters.n_epochs, 0)
    )
    phases: list[Callable[..., Iterator[Snapshot]]]
    if parameters.algorithm == "online":
        schedule = _online_schedule(plan, source.n_rows, n_epochs)
        phases = [
            partial(
                train_online, source, schedule=schedule, rng=rng, history=history, n_snapshots=n_snapshots
            )
        ]
    else:
        stages = _batch_stages(parameters, source, plan, n_epochs)
        phases = [
            partial(
                train_batch,
                stage,
                plan=plan,
                has_missing=has_missing,
                history=history,
                is_watched=n_snapshots > 1,
            )
            for stage in stages
        ]
    if strength:
        phases.append(partial(even_out, source, plan=plan, strength=strength, rng=rng, history=history))
    return phases


def _batch_stages(
    parameters: Parameters, source: Source, plan: Plan, n_epochs: int | None
) -> list[list[Epoch]]:
    if n_epochs is not None:
        return [full_epochs(counted_once(source) if n_epochs > 1 else source, plan.radii(n_epochs))]
    epochs = AutomaticEpochs(source, plan, partial(on_device, name=parameters.device))
    if finishes(parameters, plan.grid):
        return [epochs.ordering(is_all=False), epochs.finishing()]
    return [epochs.ordering(is_all=True)]


def plan_to_continue(parameters: Parameters, grid: Grid, search: Search, source: Source) -> Plan:
    """The plan for more rows on a fitted map, whose extent covers both."""
    search.space.require_kernel("Online training")
    moments = measure(source)
    low = np.minimum(moments.low, search.codebook.min(axis=0))
    high = np.maximum(moments.high, search.codebook.max(axis=0))
    return plan_for(parameters, grid, search.space, np.array([low, high]))


def _online_schedule(plan: Plan, n_rows: int, n_epochs: int | None) -> OnlineSchedule:
    if n_epochs is not None:
        return OnlineSchedule(plan, n_epochs * n_rows, n_rows)
    n_steps = (plan.schedule.steps_per_unit or defaults.ONLINE_STEPS_PER_UNIT) * plan.grid.n_units
    if plan.schedule.per_epoch:
        return OnlineSchedule(
            plan, max(-(-n_steps // n_rows), defaults.FEWEST_ONLINE_EPOCHS) * n_rows, n_rows
        )
    return OnlineSchedule(plan, n_steps, min(n_rows, -(-n_steps // defaults.FEWEST_ONLINE_EPOCHS)))
