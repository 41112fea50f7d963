"""The life of a bubble, as `somkit bubble` shows it: it forms, outlasts its stimulus and shrinks."""

from typing import NamedTuple

from ..grid import Grid
from .checks import number
from .sheet import Recording, Sheet

_MOST_NEURONS = 100_000
_STIMULUS_TIME = 20
_LONGEST_MEMORY = 500


class Lifetime(NamedTuple):
    """The `sizes` of the bubbles that formed and, if any did, how long they `lasted` after the stimulus."""

    sheet: Sheet
    runs: list[Recording]
    sizes: list[int]
    lasted: float | None
    still_active: bool


def form_and_fade(
    grid: Grid,
    width: float | None,
    excitation: float,
    inhibition: float,
    fatigue: float,
    noise: float,
    seed: int,
) -> Lifetime:
    """Stimulate a `Sheet`, and then leave it alone, while its losses rise by `fatigue` in a unit of time."""
    number("--fatigue", fatigue, most=1)
    if grid.n_units > _MOST_NEURONS:
        raise ValueError(f"{grid.n_units:,} neurons are past this command's limit of {_MOST_NEURONS:,}.")
    sheet = Sheet(
        grid,
        width="auto" if width is None else width,
        excitation=excitation,
        inhibition=inhibition,
        losses=lambda time: 1 + fatigue * max(time - _STIMULUS_TIME, 0),
        dt=0.1,
    )
    stimulus = sheet.bump(noise=noise, random_state=seed)
    # The bubble forms and contracts in moments, so those are recorded in slow motion.
    runs = [sheet.run(stimulus, 2, n_frames=20), sheet.run(stimulus, _STIMULUS_TIME - 2, n_frames=9)]
    sizes = [len(neurons) for neurons in sheet.bubbles()]
    runs.append(sheet.run(0, 5, n_frames=10))
    while sheet.activity.max() > 0.01 and sheet.time < _STIMULUS_TIME + _LONGEST_MEMORY:
        runs.append(sheet.run(0, 25, n_frames=4))
    if not sizes:
        return Lifetime(sheet, runs, sizes, None, False)
    last = max(
        t for run in runs for t, state in zip(run.times, run.activity, strict=True) if state.max() > 0.5
    )
    return Lifetime(sheet, runs, sizes, last - _STIMULUS_TIME, bool(last == runs[-1].times[-1]))
