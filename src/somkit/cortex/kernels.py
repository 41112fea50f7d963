"""The equations of `Sheet` and `adapt`, compiled, for the thousands of stimuli that train a map."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.kernels.jit import inlined, kernel
from ..types import Floats, Indices, Singles
from .lateral import LateralSynapses

ZERO, ONE = np.float32(0), np.float32(1)
# A stimulus that wakes no neuron has a shortfall above 1. Counting it keeps the gain from shutting rows out.
_SHORTFALL_OF_SILENCE = 1.5


class Wiring(NamedTuple):
    """The lateral synapses as a stencil in which each neuron's are one run, from ``starts[neuron]``."""

    stencil: Singles
    starts: Indices
    steps: Floats  # the time step for each number of neurons awake
    losses: np.float32
    duration: float

    @classmethod
    def of(cls, lateral: LateralSynapses, losses: float, duration: float) -> Wiring:
        grid = lateral.grid
        n_rows, n_columns = grid.shape
        distances, table = grid.offset_distances
        # A copy of the offset table for each column, cut to the sheet's width; the row is a mere shift.
        copies = np.lib.stride_tricks.sliding_window_view(table, n_columns, axis=2).transpose(0, 2, 1, 3)
        row, column = grid.cells(np.arange(grid.n_units))
        corner = (row % 2 * grid.hexagonal, n_columns - 1 - column, n_rows - 1 - row, 0)
        return cls(
            lateral.weights(distances).astype(np.float32)[copies].ravel(),
            np.ravel_multi_index(corner, copies.shape),
            lateral.stable_step(np.arange(grid.n_units + 1), losses),
            np.float32(losses),
            duration,
        )


class Scratch(NamedTuple):
    """One number for each neuron, in each array."""

    drive: Singles
    activity: Singles
    current: Singles  # the drive plus the lateral input
    change: Singles
    changed: NDArray[np.uintp]

    @classmethod
    def of(cls, n_units: int) -> Scratch:
        drive, activity, current, change = np.zeros((4, n_units), np.float32)
        return cls(drive, activity, current, change, np.zeros(n_units + 4, np.uintp))


@inlined
def _spread(wiring: Wiring, scratch: Scratch) -> int:
    """Convolve the change of activity into the current. Silent and saturated neurons cost nothing."""
    current, change, changed = scratch.current, scratch.change, scratch.changed
    n_changed = 0
    for unit in range(len(change)):
        changed[n_changed] = unit
        n_changed += change[unit] != 0
    for first in range(0, n_changed, 4):
        # Four neurons to a pass over the sheet; those past the end of the list add zero.
        a, b, c, d = changed[first], changed[first + 1], changed[first + 2], changed[first + 3]
        by_a = change[a]
        by_b = change[b] if first + 1 < n_changed else ZERO
        by_c = change[c] if first + 2 < n_changed else ZERO
        by_d = change[d] if first + 3 < n_changed else ZERO
        from_a, from_b = wiring.stencil[wiring.starts[a] :], wiring.stencil[wiring.starts[b] :]
        from_c, from_d = wiring.stencil[wiring.starts[c] :], wiring.stencil[wiring.starts[d] :]
        for unit in range(len(current)):
            current[unit] += (
                by_a * from_a[unit] + by_b * from_b[unit] + by_c * from_c[unit] + by_d * from_d[unit]
            )
    return n_changed


@inlined
def _relax(wiring: Wiring, scratch: Scratch) -> None:
    """Run the sheet from rest, with the drive in ``scratch.current``."""
    activity, current, change = scratch.activity, scratch.current, scratch.change
    activity[:] = 0
    duration = wiring.duration
    while duration > 0:
        n_awake = 0
        for unit in range(len(activity)):
            n_awake += (activity[unit] > 0) | (current[unit] > 0)
        step = np.float32(min(wiring.steps[n_awake], duration))
        duration -= wiring.steps[n_awake]
        for unit in range(len(activity)):
            old = activity[unit]
            new = old + step * (current[unit] - wiring.losses * old)
            new = new if new > ZERO else ZERO
            new = new if new < ONE else ONE
            activity[unit], change[unit] = new, new - old
        if _spread(wiring, scratch) == 0:
            return


@kernel
def present(
    stimuli: Floats,
    synapses: Floats,
    gain: float,
    rate: float,
    wiring: Wiring,
    scratch: Scratch,
) -> float:
    """For each stimulus let a bubble form, and let the `synapses`, (n_units, n_inputs), learn under it.

    Returns how far the drive inside the bubbles was below 1, on average.
    """
    shortfall = 0.0
    for stimulus in stimuli:
        for unit in range(len(synapses)):
            match = 0.0
            for line in range(len(stimulus)):
                match += synapses[unit, line] * stimulus[line]
            scratch.drive[unit] = scratch.current[unit] = 1 + gain * (match - 1)
        _relax(wiring, scratch)
        total, driven = 0.0, 0.0
        for unit in range(len(synapses)):
            activity = scratch.activity[unit]
            if activity > 0:
                total += activity
                driven += activity * scratch.drive[unit]
                share = -math.expm1(-rate * activity)
                for line in range(len(stimulus)):
                    synapses[unit, line] += share * (stimulus[line] - synapses[unit, line])
        shortfall += 1 - driven / total if total > 0 else _SHORTFALL_OF_SILENCE
    return shortfall / len(stimuli)
