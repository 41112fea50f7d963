"""Lines: rows as a path over the map, and the map as a net over the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from ..engine.source import Source
from ..engine.statistics import measure
from ..estimators.parts import parts_of
from ..estimators.som import SOM
from ..grid import Grid
from ..training.start import principal_plane
from .canvas import chart_axes, map_axes, plain, set_title
from .colors import INK, VALUES, class_colors
from .components import feature_places
from .painter import cells, grid_of

Floats = NDArray[np.float64]

_MOST_POINTS = 5000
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
    visited = np.ravel(parts_of(model).som_.predict(X) if units is None else units)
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


def net(
    model: Any, X: Any = None, *, features: Sequence[str | int] | None = None, ax: Axes | None = None
) -> Axes:
    """The units, joined to their neighbours, over a sample of the rows. A twisted map crosses itself.

    `features` names the two to plot. Without it, a map of more than two is seen along its first two
    principal axes, in the scaled space.
    """
    som = parts_of(model).som_
    rows = np.empty((0, som.codebook_.shape[1]))
    if X is not None:
        sample = som.rows(X).sample(_MOST_POINTS, np.random.default_rng(0))
        rows = som.space_.normalize(sample.block(0, sample.n_rows).rows)
    units, points, names = _view(som, rows, features)
    ax = chart_axes(ax, (6, 5))
    area = np.clip(8000 / (len(points) + 1), 4, 14)
    ax.scatter(points[:, 0], points[:, 1], s=area, c=class_colors(5)[4:], lw=0, alpha=0.7)
    neighbors = som.grid_.neighbors
    unit, side = np.nonzero(neighbors > np.arange(len(units))[:, None])
    # One line with breaks draws far faster than a line for each link.
    links = np.stack([units[unit], units[neighbors[unit, side]], np.full((len(unit), 2), np.nan)], axis=1)
    width = np.clip(14 / len(units) ** 0.5, 0.12, 0.9)
    ax.plot(*links.reshape(-1, 2).T, color=INK, linewidth=width, rasterized=len(units) > _MOST_POINTS)
    if len(units) <= 1000:
        ax.scatter(units[:, 0], units[:, 1], s=9 * width, c=INK, lw=0, zorder=3)
    ax.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
    ax.spines[["top", "right"]].set_visible(False)
    set_title(ax, "The net over the data" if X is not None else "The net")
    return ax


def _view(som: SOM, rows: Floats, features: Sequence[str | int] | None) -> tuple[Floats, Floats, list[str]]:
    """The units and the rows in two coordinates, and the names of those."""
    units, names = som.space_.normalize_units(som.codebook_), som.features_.feature_names
    if features is None and len(names) == 1:
        return np.pad(units, ((0, 0), (0, 1))), np.pad(rows, ((0, 0), (0, 1))), [names[0], ""]
    if features is not None or len(names) == 2:
        places = feature_places(som, features)
        if len(places) != 2:
            raise ValueError(f"The net is drawn over two features, not {len(places)}.")
        return units[:, places], rows[:, places], [names[place] for place in places]
    source = Source(units)
    plane = principal_plane(source, som.space_, measure(source).mean)
    axes = plane.axes * som.space_.scale
    axes = axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300) * som.space_.scale
    gaps = np.isnan(rows)
    if gaps.any():
        winners = som.search_.predict(Source(rows))
        rows = np.where(gaps, units[winners], rows)[winners >= 0]
    return (
        (units - plane.mean) @ axes.T,
        (rows - plane.mean) @ axes.T,
        ["Principal axis 1", "Principal axis 2"],
    )
