"""Kohonen's online algorithm: one row at a time, under a falling radius and learning rate."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .. import progress
from ..engine.learner import Learner
from ..engine.source import Source
from ..schedules import neighborhood_weights
from .plan import Epoch, Plan

Floats = NDArray[np.float64]
Steps = NDArray[np.intp]

# The learning rate changes at each step. The radius, for which the neighbourhood has to be worked out
# anew, changes this many times at most.
_RADIUS_STAGES = 256
# A stream has no epochs of its own; a schedule that moves by epochs cuts it into this many.
_STREAM_EPOCHS = 100


@dataclass(frozen=True)
class Course:
    """The schedule of a run of `n_steps`, with `epoch_steps` of them to an epoch."""

    plan: Plan
    n_steps: int
    epoch_steps: int

    def at(self, steps: Steps) -> tuple[Floats, Steps, Floats]:
        """For consecutive `steps`: each one's learning rate and stage, and each stage's radius."""
        schedule, n_moments, moments = self.plan.schedule, self.n_steps, steps
        if schedule.per_epoch:
            n_moments, moments = -(-self.n_steps // self.epoch_steps), steps // self.epoch_steps
        n_stages = min(n_moments, _RADIUS_STAGES)
        stages = np.minimum(moments, n_moments - 1) * n_stages // n_moments
        radii = schedule.values(self.plan.radius, np.arange(stages[0], stages[-1] + 1), n_stages)
        return schedule.values(self.plan.learning_rate, moments, n_moments), stages - stages[0], radii

    def teach(self, learner: Learner, rows: Source, first_step: int) -> tuple[Floats, Floats, Floats]:
        """Present all of `rows`; returns each step's radius, learning rate and distance to the winner."""
        rates, stages, radii = self.at(np.arange(first_step, first_step + rows.n_rows))
        profiles = neighborhood_weights(
            self.plan.neighborhood, self.plan.grid.offset_distances[0], radii[:, None]
        )
        return radii[stages], rates, learner.present(rows.block(0, rows.n_rows).rows, rates, stages, profiles)


def train_online(
    source: Source, codebook: Floats, plan: Plan, n_steps: int, epoch_steps: int, rng: np.random.Generator
) -> Iterator[Epoch]:
    """Present the rows in a new random order on each pass; with weights, each as often as it weighs."""
    course = Course(plan, n_steps, epoch_steps)
    learner = Learner(codebook, plan.space, plan.grid, plan.extent, plan.repels, np.float32)
    done, open_errors = 0, np.zeros(2)
    for order in _shuffled(source, n_steps, _steps_per_call(codebook), rng):
        radii, rates, errors = course.teach(learner, source.take(order), done)
        stops = np.arange(epoch_steps - done % epoch_steps, len(order) + 1, epoch_steps)
        done += len(order)
        if done == n_steps and n_steps % epoch_steps:
            stops = np.append(stops, len(order))
        # Running sums of the distances and of their number, carried over from the epoch left open.
        running = np.cumsum([np.fmax(errors, 0), errors >= 0], axis=1) + open_errors[:, None]
        closed = np.diff(running[:, stops - 1], prepend=0)
        open_errors = running[:, -1] - closed.sum(axis=1)
        codebook = learner.codebook() if len(stops) else codebook
        for stop, (error, count) in zip(stops, closed.T.tolist(), strict=True):
            yield Epoch(codebook, radii[stop - 1], rates[stop - 1], error / count if count else np.nan)
        progress.report("Training", done, n_steps)


def continue_online(
    source: Source, codebook: Floats, plan: Plan, first_step: int, n_steps: int, rng: np.random.Generator
) -> Epoch:
    """Present the rows once, in their order, as the steps from `first_step` of a run of `n_steps`."""
    course = Course(plan, n_steps, epoch_steps=-(-n_steps // _STREAM_EPOCHS))
    # In float64, so that it does not matter where a stream is cut into chunks.
    learner = Learner(codebook, plan.space, plan.grid, plan.extent, plan.repels, np.float64)
    order, size = _by_weight(source, rng), _steps_per_call(codebook)
    total, count = 0.0, 0
    for start in range(0, len(order), size):
        radii, rates, errors = course.teach(
            learner, source.take(order[start : start + size]), first_step + start
        )
        total, count = total + np.fmax(errors, 0).sum(), count + int((errors >= 0).sum())
    return Epoch(learner.codebook(), radii[-1], rates[-1], total / count if count else np.nan)


def _steps_per_call(codebook: Floats) -> int:
    """Few enough for Ctrl-C to get through, and for the rows to stay in the cache."""
    return max(64, min(1 << 14, (1 << 29) // codebook.size, (1 << 19) // codebook.shape[1]))


def _by_weight(source: Source, rng: np.random.Generator) -> Steps:
    """As many rows as there are, each in proportion to its weight to within one (systematic sampling)."""
    if source.weights is None:
        return np.arange(source.n_rows)
    running = np.cumsum(source.weights)
    marks = (np.arange(source.n_rows) + rng.uniform(1e-9, 1 - 1e-9)) * (running[-1] / source.n_rows)
    return np.searchsorted(running, np.minimum(marks, running[-1]))


def _shuffled(source: Source, n_steps: int, size: int, rng: np.random.Generator) -> Iterator[Steps]:
    """Row numbers for `n_steps`, at most `size` at a time."""
    while n_steps > 0:
        n_passes = max(1, min(size, n_steps) // source.n_rows)
        if source.weights is None:
            passes = np.tile(np.arange(source.n_rows), (n_passes, 1))
        else:
            passes = np.stack([_by_weight(source, rng) for _ in range(n_passes)])
        order = rng.permuted(passes, axis=1, out=passes).ravel()[:n_steps]
        n_steps -= len(order)
        for start in range(0, len(order), size):
            yield order[start : start + size]
