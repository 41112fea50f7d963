"""Consecutive rows as a path over the map."""

from typing import cast

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize, to_rgba_array
from matplotlib.patheffects import withStroke
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from ..checks import whole_number
from ..data.dataset import Data, Labels
from ..estimators.model import AnyModel, map_of
from ..grid import Grid
from ..metrics.cells import column_of, u_matrix
from ..types import Floats, Indices
from .canvas import map_axes, plain
from .colors import INK, VALUES
from .painter import cells, grid_of

_MOST_STEPS = 10_000
_MOST_ARROWS = 200
_READABLE_STEPS, _MOST_PLAIN_STEPS = 40, 60
_GROUND_COLORS = LinearSegmentedColormap.from_list("ground", ["0.96", "0.6"])
_TIME_COLORS = ListedColormap(VALUES(np.linspace(0, 0.9, 256)))


def trajectory(
    model: AnyModel | Grid,
    X: Data | None = None,
    *,
    units: ArrayLike | None = None,
    times: Labels | None = None,
    rows: slice | None = None,
    smooth: int | None = None,
    ax: Axes | None = None,
    color: ColorType | None = None,
) -> Axes:
    """The path of consecutive rows over the map, from a ring to a square.

    It is drawn over whatever `ax` shows already, or else over a grey U-matrix. Dots grow with the time spent
    in a cell, rows with no winner are skipped, and on a wrapped map each step takes the short way round.

    Parameters
    ----------
    X : the rows, in order; or else give their winners as `units`
    times : a number or a date for each row, for the time scale; by default its number
    rows : the part to draw, such as ``slice(140, 220)``
    smooth : how many rows make one point of the path, by their mean position. By default it is 1, or
        what leaves 40 points of a path of over 60 steps.
    color : one colour, to tell several paths apart; by default it runs from dark to light with time
    """
    if (X is None) == (units is None):
        raise ValueError("Give either the rows or their units.")
    grid = grid_of(model)
    visited = np.ravel(cast(ArrayLike, units) if X is None else map_of(model).predict(X))
    if len(visited) and (visited.dtype.kind not in "iu" or visited.max() >= grid.n_units):
        raise ValueError(f"units must be whole numbers below {grid.n_units}.")
    when, name, are_dates = times_of(times, len(visited))
    visited, when = visited[rows or slice(None)], when[rows or slice(None)]
    visited, when = visited[visited >= 0].astype(np.intp), when[visited >= 0]
    if smooth is None:
        smooth = (
            -(-len(visited) // _READABLE_STEPS)
            if np.count_nonzero(np.diff(visited)) > _MOST_PLAIN_STEPS
            else 1
        )
    points = _mean_positions(grid, visited, whole_number("smooth", smooth, 1))
    arrivals = np.flatnonzero(np.diff(points, axis=0, prepend=np.nan).any(axis=1))
    if len(arrivals) > _MOST_STEPS:
        raise ValueError(
            f"The path has {len(arrivals):,} steps, past the limit of {_MOST_STEPS:,}. "
            "Draw part of the rows, or smooth more."
        )
    if ax is None or not ax.has_data():
        heights = None if isinstance(model, Grid) else u_matrix(model)
        ax = cells(grid, heights, ax=ax, title="Trajectory", cmap=_GROUND_COLORS, colorbar=False)
    ax = map_axes(grid, ax)
    if len(arrivals):
        scale = ScalarMappable(Normalize(when.min(), when.max()), _TIME_COLORS)
        colors = (
            scale.to_rgba(when[::smooth][arrivals])
            if color is None
            else to_rgba_array([color] * len(arrivals))
        )
        _draw_path(ax, grid, points[arrivals], np.diff(arrivals, append=len(points)), colors)
        if color is None and len(arrivals) > 1:
            bar = ax.figure.colorbar(
                scale, cax=ax.inset_axes((0.15, -0.12, 0.7, 0.025)), orientation="horizontal"
            )
            time_axis(bar.ax.xaxis, name + f" (a point for {smooth:,} rows)" * (smooth > 1), are_dates)
    return ax


def times_of(times: Labels | None, n_rows: int) -> tuple[Floats, str, bool]:
    """A number on an axis for each row, the name of that axis, and whether the numbers are dates."""
    if times is None:
        return np.arange(n_rows, dtype=np.float64), "row", False
    column = pd.Series(column_of(times, n_rows, "times")[:])
    name = str(getattr(times, "name", None) or "time")
    if column.dtype.kind == "m":
        column, name = column / pd.Timedelta(hours=1), f"{name} in hours"
    if are_dates := column.dtype.kind not in "fiu":
        stamps = pd.to_datetime(column, errors="coerce").dt.tz_localize(None)
        column = pd.Series(dates.date2num(stamps.to_numpy()))
    if column.isna().all():
        raise ValueError(f"{name!r} holds neither numbers nor dates, so it cannot be a time axis.")
    return column.astype(np.float64).interpolate(limit_direction="both").to_numpy(), name, are_dates


def time_axis(axis: Axis, name: str, are_dates: bool) -> None:
    axis.set_label_text(plain(name), fontsize="small")
    axis.set_tick_params(labelsize="small")
    if are_dates:
        axis.get_offset_text().set_fontsize("small")
        axis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=7))
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))


def _period(grid: Grid) -> Floats:
    return np.array([grid.shape[1], grid.shape[0] * grid.row_spacing])


def _mean_positions(grid: Grid, units: Indices, count: int) -> Floats:
    """The mean position of each `count` consecutive units; along a wrapped side, the circular mean."""
    points, starts, period = grid.positions[units], np.arange(0, len(units), count), _period(grid)
    if count == 1 or not len(units):
        return points
    turns = np.angle(np.add.reduceat(np.exp(2j * np.pi * points / period), starts)) / (2 * np.pi)
    means = np.add.reduceat(points, starts) / np.diff(starts, append=len(units))[:, None]
    return np.where(grid.joined, (turns * period + 0.25) % period - 0.25, means)


def _draw_path(ax: Axes, grid: Grid, points: Floats, stays: Indices, colors: Floats) -> None:
    steps, period = np.diff(points, axis=0), _period(grid)
    jumps = np.round(steps / period) * period * grid.joined
    steps, crosses = steps - jumps, jumps.any(axis=1)
    # A step over the edge is drawn twice: leaving on one side, and arriving on the other.
    starts = np.vstack([points[:-1], (points[1:] - steps)[crosses]])
    segments = list(np.stack([starts, starts + np.vstack([steps, steps[crosses]])], axis=1))
    width = 2 if len(points) <= _MOST_ARROWS else 0.7
    shades = np.concatenate([colors[:-1], colors[:-1][crosses]]).tolist()
    for line_colors, line_width in (("white", 1.8 * width), (shades, width)):
        path = LineCollection(segments, colors=line_colors, linewidths=line_width, capstyle="round", zorder=5)
        ax.add_collection(path, autolim=False)
    if 1 < len(points) <= _MOST_ARROWS:
        middle, heading = points[:-1] + steps / 2, steps / np.linalg.norm(steps, axis=1)[:, None]
        ax.quiver(
            *middle.T, *heading.T, color=colors[:-1].tolist(), angles="xy", units="inches", scale=9,
            scale_units="inches", pivot="mid", zorder=6, width=0.02, headwidth=5, headlength=5.5,
            headaxislength=5,
        )  # fmt: skip
    areas = width * (8 + 40 * (stays - 1) / max(int(stays.max()) - 1, 4))
    ax.scatter(
        points[:, 0], points[:, 1], s=areas, c=colors.tolist(), edgecolors="white", linewidths=0.6, zorder=7
    )
    halo = [withStroke(linewidth=3.5, foreground="white")]
    for (x, y), marker in ((points[0], "o"), (points[-1], "s")):
        ax.plot(x, y, marker, ms=13, mfc="none", mec=INK, mew=1.5, path_effects=halo, zorder=8)
