"""The map as a net over its rows."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from .. import metrics
from ..data.dataset import Data
from ..engine.source import Source
from ..engine.statistics import measure
from ..estimators.model import AnyModel, map_of
from ..estimators.som import SOM
from ..grid import Grid
from ..training.start import principal_plane
from ..types import Floats
from .canvas import FAINT, chart_axes, plain, set_title
from .colors import INK, class_colors, ink_on, place_colors
from .components import Features, feature_places

_MOST_POINTS = 5000
_MOST_NUMBERED = 64


def net(
    model: AnyModel, X: Data | None = None, *, features: Features | None = None, ax: Axes | None = None
) -> Axes:
    """The units, joined to their neighbours, over a sample of the rows. A twisted map crosses itself.

    `features` names the two to plot. Without it, a map of more than two is seen along its first two
    principal axes, in the scaled space.
    """
    som = map_of(model)
    rows = np.empty((0, som.search_.codebook.shape[1]))
    if X is not None:
        sample = som.rows(X).sample(_MOST_POINTS)
        rows = som.space_.normalize(sample.all_rows())
    project, names = projection(som, features)
    units = som.space_.normalize_units(som.search_.codebook)
    if features is None and units.shape[1] > 2 and (missing := np.isnan(rows)).any():
        winners = som.search_.predict(Source(rows))
        rows = np.where(missing, units[winners], rows)[winners >= 0]
    units, points = project(units), project(rows)
    ax = chart_axes(ax, (6, 5))
    area = np.clip(8000 / (len(points) + 1), 4, 14)
    ax.scatter(points[:, 0], points[:, 1], s=area, c=class_colors(5)[4:], lw=0, alpha=0.7)
    width = np.clip(14 / len(units) ** 0.5, 0.12, 0.9)
    ax.plot(*links(som.grid_, units), color=INK, linewidth=width, rasterized=len(units) > _MOST_POINTS)
    if len(units) <= 1000:
        ax.scatter(units[:, 0], units[:, 1], s=9 * width, c=INK, lw=0, zorder=3)
    ax.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
    ax.spines[["top", "right"]].set_visible(False)
    set_title(ax, "The net over the data" if X is not None else "The net")
    return ax


def sammon(model: AnyModel, *, ax: Axes | None = None) -> Axes:
    """The net with its units as far apart as they truly are. A flat net, with no folds, is a good map.

    The projection is that of Sammon (1969); see `metrics.sammon`.
    """
    grid, (points, stress) = map_of(model).grid_, metrics.sammon(model)
    ax, are_few = chart_axes(ax, (6, 5)), grid.n_units <= _MOST_NUMBERED
    ax.plot(*links(grid, points), color=FAINT, linewidth=np.clip(14 / len(points) ** 0.5, 0.2, 1))
    colors = place_colors(grid)
    (x, y), area = points.T, 230 if are_few else np.clip(6000 / len(points), 4, 40)
    ax.scatter(x, y, area, colors, lw=0, zorder=3)
    for unit, ink in enumerate(ink_on(colors) if are_few else ()):
        ax.text(x[unit], y[unit], str(unit), color=ink, size="x-small", ha="center", va="center_baseline")
    ax.set_aspect("equal", "datalim")
    ax.yaxis.set_inverted(True)  # row 0 is at the top, as on the map
    ax.set_axis_off()
    set_title(ax, f"Sammon projection (stress {stress:.3f})")
    return ax


def links(grid: Grid, points: Floats) -> Floats:
    """The x and the y of one line with breaks, which draws far faster than a line for each link."""
    unit, side = np.nonzero(grid.neighbors > np.arange(grid.n_units)[:, None])
    ends = [points[unit], points[grid.neighbors[unit, side]], np.full((len(unit), 2), np.nan)]
    return np.stack(ends, axis=1).reshape(-1, 2).T


def projection(som: SOM, features: Features | None) -> tuple[Callable[[Floats], Floats], list[str]]:
    """A function from units or rows to two coordinates, and the names of those."""
    if features is not None:
        som.features_.require_columns("A net over chosen features")
    names = som.features_.axes.feature_names
    if features is None and len(names) == 1:
        return lambda rows: np.pad(rows, ((0, 0), (0, 1))), [names[0], ""]
    if features is not None or len(names) == 2:
        places = feature_places(som, features)
        if len(places) != 2:
            raise ValueError(f"The net is drawn over two features, not {len(places)}.")
        return lambda rows: rows[:, places], [names[place] for place in places]
    source = Source(som.space_.normalize_units(som.search_.codebook))
    plane = principal_plane(source, som.space_, measure(source).mean)
    axes = plane.axes * som.space_.scale
    axes = axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-300) * som.space_.scale
    return lambda rows: (rows - plane.mean) @ axes.T, ["Principal axis 1", "Principal axis 2"]
