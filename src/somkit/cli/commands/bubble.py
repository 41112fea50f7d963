"""somkit bubble"""

from typing import Any

from ...workflow.map_options import Topology, Wrap, parse_shape
from ...workflow.outputs import check_outputs
from ..options import Json, Output
from ..progress import progress_bar
from ..terminal import print_fields, print_json, print_note

_MOST_NEURONS = 100_000
_STIMULUS_TIME = 20
_LONGEST_MEMORY = 500


def bubble(
    *,
    output: Output,
    shape: str = "20x20",
    topology: Topology = "rectangular",
    wrap: Wrap = "none",
    width: float | None = None,
    excitation: float = 5.0,
    inhibition: float = 0.5,
    fatigue: float = 0.005,
    noise: float = 0.1,
    seed: int = 0,
    json: Json = False,
) -> None:
    """Animate a bubble of neural activity as it forms, outlasts its stimulus and shrinks.

    Parameters
    ----------
    output
        The animation to write, such as bubble.gif.
    shape
        Rows x columns of neurons; 1x100 is a line.
    topology
        The arrangement of the neurons.
    wrap
        Join opposite edges: all four (torus) or left and right (cylinder).
    width
        The distance at which the Mexican hat turns from exciting to inhibiting; by default a fifth of
        the sheet.
    excitation
        The strength of the hat.
    inhibition
        How strongly each neuron inhibits all others. At 0 many bubbles can form.
    fatigue
        How fast the neurons' losses rise once the stimulus is off. At 0 the bubble stays.
    noise
        The standard deviation of the noise in the stimulus, whose height is 1.
    seed
        The same seed gives the same noise.
    """
    check_outputs([output], inputs=[])
    from ... import Grid, cortex, plot
    from ...cortex.checks import number
    from ...plot.animation_film import check_film

    check_film(output)
    number("--fatigue", fatigue, most=1)
    sides = parse_shape(shape)
    grid = Grid((20, 20) if isinstance(sides, str) else sides, topology, wrap)
    if grid.n_units > _MOST_NEURONS:
        raise ValueError(f"{grid.n_units:,} neurons are past this command's limit of {_MOST_NEURONS:,}.")
    sheet = cortex.Sheet(
        grid,
        width="auto" if width is None else width,
        excitation=excitation,
        inhibition=inhibition,
        losses=lambda time: 1 + fatigue * max(time - _STIMULUS_TIME, 0),
        dt=0.1,
    )
    stimulus = sheet.bump(noise=noise, random_state=seed)
    with progress_bar():
        # The bubble forms and contracts in moments, so those are shown in slow motion.
        runs = [sheet.run(stimulus, 2, n_frames=20), sheet.run(stimulus, _STIMULUS_TIME - 2, n_frames=9)]
        formed = [len(neurons) for neurons in sheet.bubbles()]
        runs.append(sheet.run(0, 5, n_frames=10))
        while sheet.activity.max() > 0.01 and sheet.time < _STIMULUS_TIME + _LONGEST_MEMORY:
            runs.append(sheet.run(0, 25, n_frames=4))
        plot.animate_bubble(sheet, runs, output)
    _print_findings(formed, runs, output, json)


def _print_findings(sizes: list[int], runs: list[Any], output: Output, json: bool) -> None:
    times = [t for run in runs for t, state in zip(run.times, run.activity, strict=True) if state.max() > 0.5]
    lasted = times[-1] - _STIMULUS_TIME if sizes else None
    still_active = bool(sizes and times[-1] == runs[-1].times[-1])
    if not sizes:
        print_note("No bubble formed. Raise --excitation, or lower --inhibition.")
    if json:
        print_json({"output": str(output), "bubbles": sizes, "lasted": lasted, "still_active": still_active})
    elif sizes:
        count = f"{len(sizes)}, the largest of size {sizes[0]:,}"
        duration = "at least " * still_active + f"{lasted:.0f} time units after the stimulus"
        print_fields([("Bubbles", count), ("Lasted", duration), ("Saved", output)])
    else:
        print_fields([("Bubbles", 0), ("Saved", output)])
