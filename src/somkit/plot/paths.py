"""Consecutive rows as a path over the map."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from ..estimators.model import map_of
from ..grid import Grid
from .canvas import map_axes
from .colors import INK, VALUES
from .painter import cells, grid_of

_MOST_STEPS = 10_000
_MOST_ARROWS = 200


def trajectory(
    model: Any, X: Any = None, *, units: ArrayLike | None = None, ax: Axes | None = None, color: Any = None
) -> Axes:
    """The path of consecutive rows over the map, from a ring to a square.

    It is drawn over whatever `ax` shows already. Dots grow with the time spent in a cell, rows with no
    winner are skipped, and on a wrapped map each step takes the short way round.

    Parameters
    ----------
    X : the rows, in order; or else give their winners as `units`
    color : one colour, to tell several paths apart; by default it runs from dark to light with time
    """
    if (X is None) == (units is None):
        raise ValueError("Give either the rows or their units.")
    grid = grid_of(model)
    visited = np.ravel(map_of(model).predict(X) if units is None else units)
    if len(visited) and (visited.dtype.kind not in "iu" or visited.max() >= grid.n_units):
        raise ValueError(f"units must be whole numbers below {grid.n_units}.")
    times = np.flatnonzero(visited >= 0)
    arrivals = np.flatnonzero(np.diff(visited[times], prepend=-1))
    if len(arrivals) > _MOST_STEPS:
        raise ValueError(
            f"The path has {len(arrivals):,} steps, past the limit of {_MOST_STEPS:,}. Draw part of the rows."
        )
    ax = map_axes(grid, ax) if ax is not None and ax.has_data() else cells(grid, ax=ax, title="Trajectory")
    if len(times):
        progress = times[arrivals] / max(len(visited) - 1, 1)
        colors = VALUES(0.9 * progress) if color is None else [color] * len(arrivals)
        _draw_path(ax, grid, visited[times[arrivals]], np.diff(arrivals, append=len(times)), np.array(colors))
    return ax


def _draw_path(ax: Axes, grid: Grid, stops: NDArray[np.intp], stays: NDArray[np.intp], colors: Any) -> None:
    points = grid.positions[stops]
    steps = np.diff(points, axis=0)
    period = np.array([grid.shape[1], grid.shape[0] * grid.row_spacing])
    jumps = np.round(steps / period) * period * [bool(grid.wrap), grid.wrap is True]
    steps, crosses = steps - jumps, jumps.any(axis=1)
    # A step over the edge is drawn twice: leaving on one side, and arriving on the other.
    starts = np.vstack([points[:-1], (points[1:] - steps)[crosses]])
    segments: Any = np.stack([starts, starts + np.vstack([steps, steps[crosses]])], axis=1)
    width = 2 if len(stops) <= _MOST_ARROWS else 0.7
    shades = np.concatenate([colors[:-1], colors[:-1][crosses]]).tolist()
    for line_colors, line_width in (("white", 1.8 * width), (shades, width)):
        path = LineCollection(segments, colors=line_colors, linewidths=line_width, capstyle="round", zorder=5)
        ax.add_collection(path, autolim=False)
    if 1 < len(stops) <= _MOST_ARROWS:
        middle, heading = points[:-1] + steps / 2, steps / np.linalg.norm(steps, axis=1)[:, None]
        head: dict[str, Any] = {"headwidth": 5, "headlength": 5.5, "headaxislength": 5, "width": 0.02}
        ax.quiver(
            *middle.T, *heading.T, color=colors[:-1].tolist(), angles="xy", units="inches", scale=9,
            scale_units="inches", pivot="mid", zorder=6, **head,
        )  # fmt: skip
    areas = width * (8 + 40 * (stays - 1) / max(stays.max() - 1, 4))
    ax.scatter(
        points[:, 0], points[:, 1], s=areas, c=colors.tolist(), edgecolors="white", linewidths=0.6, zorder=7
    )
    halo = [withStroke(linewidth=3.5, foreground="white")]
    for (x, y), marker in ((points[0], "o"), (points[-1], "s")):
        ax.plot(x, y, marker, ms=13, mfc="none", mec=INK, mew=1.5, path_effects=halo, zorder=8)
