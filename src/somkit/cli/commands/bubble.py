"""somkit bubble"""

from ...workflow.map_options import Topology, Wrap, parse_shape
from ...workflow.outputs import check_outputs
from ..options import Json, Output
from ..progress import progress_bar
from ..terminal import Fields, print_note, print_result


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
    from ... import Grid, plot
    from ...cortex.lifetime import form_and_fade
    from ...plot.gif import check_film

    check_outputs([output], inputs=[])
    check_film(output)
    sides = parse_shape(shape)
    grid = Grid((20, 20) if isinstance(sides, str) else sides, topology, wrap)
    with progress_bar():
        life = form_and_fade(grid, width, excitation, inhibition, fatigue, noise, seed)
        plot.animate_bubble(life.sheet, life.runs, output)
    fields: Fields = [("Bubbles", 0)]
    if life.sizes:
        fields = [
            ("Bubbles", f"{len(life.sizes)}, the largest of size {life.sizes[0]:,}"),
            ("Lasted", "at least " * life.still_active + f"{life.lasted:.0f} time units after the stimulus"),
        ]
    else:
        print_note("No bubble formed. Raise --excitation, or lower --inhibition.")
    facts = {
        "output": output,
        "bubbles": life.sizes,
        "lasted": life.lasted,
        "still_active": life.still_active,
    }
    print_result(json, facts, fields)
