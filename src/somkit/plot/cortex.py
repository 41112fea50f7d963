"""Pictures of the biological model: the lateral synapses, and the activity of a sheet."""

from collections.abc import Callable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from ..cortex import Sheet
from ..types import Floats
from .canvas import FAINT, chart_axes, set_title
from .colors import DISTANCES, INK, class_colors
from .painter import add_pixels, cells, is_fine

BLUE, RED = class_colors(6)[[0, 5]]


def lateral_synapses(sheet: Sheet, *, ax: Axes | None = None) -> Axes:
    """The synapse from a neuron to each other one along a line through it: the Mexican hat."""
    reach = int(3 * sheet.lateral.width) + 1
    offsets = np.arange(-reach, reach + 1)
    weights = sheet.lateral.weights(np.abs(offsets))
    ax = chart_axes(ax, (6, 3.2))
    for chosen, color, name in ((weights > 0, RED, "excites"), (weights < 0, BLUE, "inhibits")):
        ax.bar(offsets[chosen], weights[chosen], color=color, label=name)
    ax.axhline(0, color=INK, linewidth=0.6)
    ax.set(xlabel="distance on the grid", ylabel="synapse L")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, fontsize="small", loc="upper right")
    set_title(ax, "Lateral synapses")
    return ax


def activity(
    sheet: Sheet, values: ArrayLike | None = None, *, ax: Axes | None = None, colorbar: bool = True
) -> Axes:
    """A sheet's activity, or other `values` such as a recorded state: a curve for a line, else cells."""
    shown = np.ravel(sheet.activity if values is None else values)
    if len(shown) != sheet.grid.n_units:
        raise ValueError(f"There are {len(shown)} values, but the sheet has {sheet.grid.n_units} neurons.")
    if is_line(sheet):
        ax = chart_axes(ax, (6, 3))
        ax.plot(shown, color=RED, linewidth=2, label="activity", marker="." if len(shown) < 30 else "")
        ax.set(xlabel="neuron", ylim=(min(shown.min(), 0) - 0.05, max(shown.max(), 1) + 0.05))
        ax.spines[["top", "right"]].set_visible(False)
    else:
        ax = cells(sheet.grid, shown, ax=ax, cmap=DISTANCES, vmin=0, vmax=1, colorbar=colorbar)
    set_title(ax, f"Activity at t = {sheet.time:g}" if values is None else "Activity")
    return ax


def is_line(sheet: Sheet) -> bool:
    return min(sheet.grid.shape) == 1


def stimulus_and_activity(
    sheet: Sheet, stimuli: Floats, figure: Figure, slots: GridSpec
) -> tuple[list[Artist], Callable[[Floats, Floats], None]]:
    """Panels in two `slots` of a grid: the artists that change, and a function that gives them new values."""
    if is_line(sheet):
        ax = activity(sheet, np.zeros(sheet.shape), ax=figure.add_subplot(slots[:2]))
        lines = [*ax.plot(stimuli[0].ravel(), color=FAINT, linewidth=1, label="stimulus"), ax.lines[0]]
        ax.set_ylim(min(stimuli.min(), 0) - 0.05, max(stimuli.max(), 1) + 0.2)
        ax.legend(frameon=False, fontsize="small", loc="upper center", ncols=2)

        def show_lines(stimulus: Floats, state: Floats) -> None:
            lines[0].set_ydata(stimulus.ravel())
            lines[1].set_ydata(state.ravel())

        return list(lines), show_lines
    axes = [activity(sheet, ax=figure.add_subplot(slots[place]), colorbar=place == 1) for place in (0, 1)]
    set_title(axes[0], "Stimulus")
    set_title(axes[1], "Activity")
    painted = [_as_pixels(ax, sheet) if is_fine(sheet.grid) else ax.collections[-1] for ax in axes]

    def show(*states: Floats) -> None:
        for artist, state in zip(painted, states, strict=True):
            artist.set_array(state if is_fine(sheet.grid) else state.ravel())

    return list(painted), show


def _as_pixels(ax: Axes, sheet: Sheet) -> AxesImage:
    """An image in place of the painted cells, which would take most of the time of each frame."""
    painted = ax.collections[-1]
    painted.set_visible(False)
    return add_pixels(ax, sheet.grid, sheet.activity.ravel(), cmap=painted.cmap, norm=painted.norm)
