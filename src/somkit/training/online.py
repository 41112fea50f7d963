"""Kohonen's online algorithm: one row at a time, under a falling radius and learning rate."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..engine.learner import Learner
from ..engine.source import Source
from ..engine.threads import ahead
from ..sampling import stratified
from ..schedules import neighborhood_weights
from ..types import Floats
from .plan import History, Plan, Snapshot, record

Steps = NDArray[np.intp]

# The learning rate changes at each step. The radius, for which the neighbourhood has to be worked out
# anew, changes this many times at most.
_RADIUS_STAGES = 256
# A stream has no epochs of its own; a schedule that moves by epochs cuts it into this many.
_STREAM_EPOCHS = 100
# Of more rows than this, a short run shuffles only those that it will present.
_MOST_ROWS_TO_SHUFFLE = 1 << 22


class StepChunk(NamedTuple):
    """What `Learner.present` takes, and the radius of each stage."""

    rows: NDArray[np.floating]
    rates: Floats
    stages: Steps
    profiles: Floats
    radii: Floats


@dataclass(frozen=True)
class OnlineSchedule:
    """The schedule of a run of `n_steps`, with `epoch_steps` of them to an epoch."""

    plan: Plan
    n_steps: int
    epoch_steps: int
    conscience: tuple[float, float] | None = None  # DeSieno's B and C

    def learner(self, codebook: Floats, dtype: DTypeLike) -> Learner:
        plan = self.plan
        learner = Learner(codebook, plan.space, plan.grid, plan.extent, plan.repels, dtype)
        if self.conscience:
            learner.wake_conscience(np.full(len(codebook), 1 / len(codebook)), *self.conscience)
        return learner

    def at(self, steps: Steps) -> tuple[Floats, Steps, Floats]:
        """For consecutive `steps`: each one's learning rate and stage, and each stage's radius."""
        schedule, n_moments, moments = self.plan.schedule, self.n_steps, steps
        if schedule.per_epoch:
            n_moments, moments = -(-self.n_steps // self.epoch_steps), steps // self.epoch_steps
        n_stages = min(n_moments, _RADIUS_STAGES)
        stages = np.minimum(moments, n_moments - 1) * n_stages // n_moments
        radii = schedule.values(self.plan.radius, np.arange(stages[0], stages[-1] + 1), n_stages)
        return schedule.values(self.plan.learning_rate, moments, n_moments), stages - stages[0], radii

    def chunk(self, rows: Source, first_step: int) -> StepChunk:
        """All of `rows`, in their order."""
        rates, stages, radii = self.at(np.arange(first_step, first_step + rows.n_rows))
        distances = self.plan.grid.offset_distances[0]
        profiles = neighborhood_weights(self.plan.neighborhood, distances, radii[:, None])
        return StepChunk(rows.all_rows(), rates, stages, profiles, radii)


def train_online(
    source: Source,
    codebook: Floats,
    schedule: OnlineSchedule,
    rng: np.random.Generator,
    history: History,
    n_snapshots: int = 1,
) -> Iterator[Snapshot]:
    """Present the rows in a new random order on each pass; with weights, each as often as it weighs."""
    learner = schedule.learner(codebook, np.float32)
    n_steps, epoch_steps, size = schedule.n_steps, schedule.epoch_steps, _steps_per_call(codebook)

    def chunks() -> Iterator[StepChunk]:
        first_step = 0
        for order in _shuffled(source, n_steps, size, min(size, max(1, n_steps // n_snapshots)), rng):
            yield schedule.chunk(source.take(order), first_step)
            first_step += len(order)

    done, open_errors = 0, np.zeros(2)
    for rows, rates, stages, profiles, radii in ahead(chunks(), source.n_jobs if n_steps > size else 1):
        errors = np.append(learner.present(rows, rates, stages, profiles), np.nan)
        stops = np.arange(epoch_steps - done % epoch_steps, len(rows) + 1, epoch_steps)
        done += len(rows)
        if done == n_steps and n_steps % epoch_steps:
            stops = np.append(stops, len(rows))
        # The sum and the number of the distances in each epoch that ends here, and in the one left open.
        sums = np.add.reduceat([np.fmax(errors, 0), errors >= 0], [0, *stops], axis=1).T
        sums[0] += open_errors
        *closed, open_errors = sums
        for step, (error, count) in zip(stops - 1, closed, strict=True):
            record(history, radii[stages[step]], rates[step], error / count if count else np.nan)
        yield Snapshot(learner.codebook(), radii[-1], rates[-1], done / n_steps)


def continue_online(
    source: Source, codebook: Floats, plan: Plan, steps: range, rng: np.random.Generator, history: History
) -> tuple[Floats, Floats]:
    """Present the rows once, in their order, from step ``steps.start`` of a run of ``steps.stop``.

    Returns the codebook, and the distances that the last rows had from their winners as they came.
    """
    schedule = OnlineSchedule(plan, steps.stop, epoch_steps=-(-steps.stop // _STREAM_EPOCHS))
    # In float64, so that it does not matter where a stream is cut into chunks.
    learner = schedule.learner(codebook, np.float64)
    order, size = stratified(source.n_rows, source.n_rows, rng, source.weights), _steps_per_call(codebook)
    found = []
    for start in range(0, len(order), size):
        chunk = schedule.chunk(source.take(order[start : start + size]), steps.start + start)
        errors = learner.present(*chunk[:4])
        found.append(errors[errors >= 0])
    errors = np.concatenate(found)
    record(history, chunk.radii[-1], chunk.rates[-1], errors.mean() if len(errors) else np.nan)
    return learner.codebook(), errors


def _steps_per_call(codebook: Floats) -> int:
    """Few enough for Ctrl-C to get through, and for the rows to stay in the cache."""
    return max(64, min(1 << 14, (1 << 29) // codebook.size, (1 << 19) // codebook.shape[1]))


def _shuffled(
    source: Source, n_steps: int, batch: int, size: int, rng: np.random.Generator
) -> Iterator[Steps]:
    """Row numbers for `n_steps`, shuffled about `batch` at a time, and handed out `size` at a time."""
    if source.n_rows > max(2 * n_steps, _MOST_ROWS_TO_SHUFFLE):
        order = rng.permutation(stratified(source.n_rows, n_steps, rng, source.weights))
        yield from np.split(order, range(size, n_steps, size))
        return
    while n_steps > 0:
        n_passes = max(1, min(batch, n_steps) // source.n_rows)
        if source.weights is None:
            passes = np.tile(np.arange(source.n_rows), (n_passes, 1))
        else:
            passes = np.stack(
                [stratified(source.n_rows, source.n_rows, rng, source.weights) for _ in range(n_passes)]
            )
        order = rng.permuted(passes, axis=1, out=passes).ravel()[:n_steps]
        n_steps -= len(order)
        for start in range(0, len(order), size):
            yield order[start : start + size]
