"""Neurons in time: one alone, and a sheet of them in which a bubble of activity forms."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import checks, progress
from ..engine import threads
from ..grid import Grid
from ..types import Floats, Indices, Seed
from .checks import finite, number
from .lateral import LateralSynapses

Stimulus = ArrayLike | Callable[[float], ArrayLike]
Losses = float | Callable[[float], float]

MAX_STEPS = 10_000_000
MAX_RECORDED = 250_000_000


class Recording(NamedTuple):
    """A run: `times` has shape (n,); `activity` and `stimulus` have a state for each of them."""

    times: Floats
    activity: Floats
    stimulus: Floats


class Sheet:
    """Neurons on a grid: d eta/dt = I - lambda eta + L eta, with eta held between 0 and 1.

    Parameters
    ----------
    shape : a number of neurons in a line, (rows, columns) of a rectangular sheet, or any Grid
    width : float or "auto"
        Where the Mexican hat changes sign, in grid steps. "auto" is a fifth of a sheet's longer side,
        or 8% of a line, and at least 2.
    excitation, inhibition : float
        See `LateralSynapses`.
    losses : float or a function of the time
        lambda, the share of its activity that a neuron loses in a unit of time.
    dt : float
        The time step. It is cut into shorter ones for as long as it would be unstable.

    Attributes
    ----------
    activity : eta, of shape (n,) for a line and (rows, columns) otherwise; it may be set
    time : float
    grid : Grid
    lateral : LateralSynapses
    """

    def __init__(
        self,
        shape: int | tuple[int, int] | Grid,
        *,
        width: float | str = "auto",
        excitation: float = 5.0,
        inhibition: float = 0.5,
        losses: Losses = 1.0,
        dt: float = 0.05,
    ) -> None:
        self.shape: tuple[int, ...]
        if isinstance(shape, int | np.integer):
            self.grid, self.shape = Grid((1, shape), "rectangular"), (int(shape),)
        else:
            self.grid = shape if isinstance(shape, Grid) else Grid(shape, "rectangular")
            self.shape = self.grid.shape
        usual = max(2.0, max(self.grid.shape) * (0.08 if min(self.grid.shape) == 1 else 0.2))
        reach = usual if checks.is_auto(width) else number("width", width)
        self.lateral = LateralSynapses(self.grid, reach, excitation, inhibition)
        self.losses = losses if callable(losses) else number("losses", losses)
        self.dt = number("dt", dt, above=0)
        self.reset()

    def reset(self) -> None:
        """Silence every neuron, and set the time to 0."""
        self.activity, self.time = np.zeros(self.shape), 0.0

    def bump(
        self,
        center: int | tuple[int, int] | None = None,
        width: float | None = None,
        *,
        noise: float = 0.0,
        random_state: Seed = None,
    ) -> Floats:
        """A Gaussian stimulus of height 1, with Gaussian `noise` of that standard deviation added.

        `center` is a neuron's number or its (row, column); by default the middle. `width` is the
        standard deviation in grid steps; by default a quarter of the longer side.
        """
        grid = self.grid
        cell = (grid.shape[0] // 2, grid.shape[1] // 2) if center is None else center
        cell = divmod(cell, grid.shape[1]) if isinstance(cell, int | np.integer) else cell
        if np.shape(cell) != (2,) or not all(at in range(n) for at, n in zip(cell, grid.shape, strict=True)):
            raise ValueError(f"center {center!r} is not a neuron of a sheet of shape {self.shape}.")
        spread = max(grid.shape) / 4 if width is None else number("width", width, above=0)
        distances = grid.distances(int(cell[0] * grid.shape[1] + cell[1]), np.arange(grid.n_units))
        jitter = checks.generator(random_state).normal(0, number("noise", noise), grid.n_units)
        return (np.exp(-0.5 * (distances / spread) ** 2) + jitter).reshape(self.shape)

    def step(self, stimulus: Stimulus = 0.0) -> Floats:
        """Advance by `dt` under the input current `stimulus`, as in `run`, and return the activity."""
        with threads.serial_blas():  # its threads take longer to wake than a step takes
            self._advance(self._current(stimulus), self.dt)
        return self.activity

    def run(self, stimulus: Stimulus, duration: float, *, n_frames: int = 200) -> Recording:
        """Advance by `duration`, and record the start and up to `n_frames` evenly spaced later states.

        `stimulus` is I: one number, one for each neuron, or a function of the time that gives either.
        """
        steps = number("duration", duration, above=0) / self.dt
        if steps > MAX_STEPS:
            raise ValueError(f"{steps:,.0f} time steps are past the limit of {MAX_STEPS:,}. Raise dt.")
        n_steps = max(1, math.ceil(round(steps, 6)))
        n_frames = min(checks.whole_number("n_frames", n_frames, 1), n_steps)
        if 2 * n_frames * self.grid.n_units > MAX_RECORDED:
            raise ValueError(f"The recording is past the limit of {MAX_RECORDED:,} values. Lower n_frames.")
        marks = np.arange(n_frames + 1) * n_steps // n_frames
        activity, currents = np.empty((2, n_frames + 1, *self.shape))
        recording = Recording(self.time + duration * marks / n_steps, activity, currents)
        with threads.serial_blas():
            for frame, n_between in enumerate(np.diff(marks, prepend=0)):
                for _ in range(n_between):
                    self._advance(self._current(stimulus), duration / n_steps)
                activity[frame] = self._per_neuron("activity", self.activity).reshape(self.shape)
                currents[frame] = self._current(stimulus).reshape(self.shape)
                progress.report("Simulating", frame, n_frames)
        return recording

    def bubbles(self, threshold: float = 0.5) -> list[Indices]:
        """The neurons of each connected group that is more active than `threshold`, the largest first."""
        active = self._per_neuron("activity", self.activity) > threshold
        groups = self.grid.regions(active)[active]
        order = np.argsort(groups, kind="stable")
        members = np.split(np.flatnonzero(active)[order], np.flatnonzero(np.diff(groups[order])) + 1)
        return sorted(filter(len, members), key=len, reverse=True)

    def _advance(self, stimulus: Floats, interval: float) -> None:
        activity, left = self._per_neuron("activity", self.activity), interval
        losses = number("losses", self.losses(self.time) if callable(self.losses) else self.losses)
        while left > 1e-9 * interval:
            current = stimulus + self.lateral.input(activity)
            safe = float(self.lateral.stable_step(np.count_nonzero((activity > 0) | (current > 0)), losses))
            step = left / max(1, math.ceil(left / safe - 1e-9))
            activity = np.clip(activity + step * (current - losses * activity), 0, 1)
            left -= step
        # Rounded, so that a stimulus that ends at t = 20 does not get a step more or less by accident.
        self.activity, self.time = activity.reshape(self.shape), float(f"{self.time + interval:.13g}")

    def _current(self, stimulus: Stimulus) -> Floats:
        return self._per_neuron("The stimulus", stimulus(self.time) if callable(stimulus) else stimulus)

    def _per_neuron(self, name: str, values: ArrayLike) -> Floats:
        array, n_units = finite(name, values), self.grid.n_units
        if array.shape not in ((), (n_units,), self.grid.shape):
            raise ValueError(f"{name} has shape {array.shape}, but the neurons have {self.shape}.")
        return array.ravel() if array.ndim else np.full(n_units, array)


class Neuron(Sheet):
    """A neuron alone: d eta/dt = I - lambda eta. Its activity is a single number from 0 to 1.

    Under a constant current it approaches I / lambda, and without one it fades in about 1 / lambda.
    `losses` is lambda and `dt` the time step, as in `Sheet`.
    """

    def __init__(self, *, losses: Losses = 1.0, dt: float = 0.01) -> None:
        super().__init__(1, excitation=0, inhibition=0, losses=losses, dt=dt)
        self.shape = ()
        self.reset()
