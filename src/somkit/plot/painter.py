"""The one painter of cells, and the marks that go on them. All plots of a map are made from these."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap, Normalize
from matplotlib.image import AxesImage
from matplotlib.patheffects import withStroke
from matplotlib.transforms import AffineDeltaTransform
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from ..estimators.model import AnyModel, Model, map_of
from ..grid import Grid
from ..types import Floats, Indices, Mask, Numbers
from .canvas import add_color_bar, extent_of, map_axes, set_title
from .colors import EMPTY_EDGE, INK, VALUES

# Past this side length gaps between cells would only make a moire.
_LONGEST_SIDE_WITH_GAPS = 40
_LONGEST_THUMBNAIL_SIDE = 48
_MOST_VECTOR_CELLS = 5000


def grid_of(model: AnyModel | Grid) -> Grid:
    return model if isinstance(model, Grid) else map_of(model).grid_


def is_dense(grid: Grid) -> bool:
    return max(grid.shape) > _LONGEST_SIDE_WITH_GAPS


def per_unit(grid: Grid, values: ArrayLike, name: str = "values") -> np.ndarray:
    """Values given as (n_units, ...) or (rows, columns, ...), as (n_units, ...)."""
    array = np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.asarray(values)
    if array.shape[:2] == grid.shape:
        return array.reshape(grid.n_units, *array.shape[2:])
    if array.shape[:1] != (grid.n_units,):
        raise ValueError(
            f"The {name} have shape {array.shape}, but this map needs {grid.shape} or ({grid.n_units},)."
        )
    return array


def cells(
    model: AnyModel | Grid,
    values: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
    cmap: str | Colormap | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    norm: Normalize | None = None,
    sizes: ArrayLike | None = None,
    colorbar: bool | str = True,
    title: str | None = None,
) -> Axes:
    """Paint each cell of a map, as a true hexagon or a square, with row 0 at the top.

    The painted cells are ``ax.collections[-1]``, in the order of the units; an animation can call
    its ``set_array``.

    Parameters
    ----------
    model : a fitted model or a Grid
    values : a number, or an RGB or RGBA colour, for each unit; (n_units, ...) or (rows, columns, ...)
        A cell with NaN is left hollow, as all are without `values`.
    cmap, vmin, vmax, norm : as in matplotlib
    sizes : the share of each cell's area to fill, from 0 to 1
    colorbar : whether to add one for numbers, or its label
    """
    grid = grid_of(model)
    given = np.full(grid.n_units, np.nan) if values is None else per_unit(grid, values)
    if given.dtype.kind not in "fiub" or given.shape[1:] not in ((), (3,), (4,)):
        raise ValueError("Give one number, or one RGB or RGBA colour, for each unit.")
    ax = map_axes(grid, ax)
    empty = ~np.isfinite(given.reshape(grid.n_units, -1)).all(axis=1)
    shrink = None if sizes is None else np.sqrt(per_unit(grid, sizes, "sizes").astype(float).clip(0, 1))
    hollow = empty if shrink is None else np.ones(grid.n_units, bool)
    if hollow.any():
        width = min(0.7, 18 / max(grid.shape))
        _add_cells(ax, grid, hollow, None, facecolors="none", edgecolors=EMPTY_EDGE, linewidths=width)
    painted = _add_cells(ax, grid, slice(None), shrink, edgecolors="none", linewidths=0)
    if given.ndim == 2:
        opaque = np.column_stack([given, np.ones(grid.n_units)])[:, :4]
        painted.set_facecolor(np.where(empty[:, None], 0, opaque))  # type: ignore[arg-type]
    else:
        painted.set(array=np.ma.masked_invalid(given.astype(float)), cmap=cmap or VALUES, norm=norm)
        painted.set_clim(vmin, vmax)
        if colorbar and not empty.all():
            whole = bool((given[~empty] % 1 == 0).all())
            add_color_bar(ax, painted, colorbar if isinstance(colorbar, str) else "", whole)
    if title is not None:
        set_title(ax, title)
    return ax


def _add_cells(
    ax: Axes, grid: Grid, units: Mask | slice, shrink: Floats | None, **style: Any
) -> PolyCollection:
    outline = grid.outline * (1 if is_dense(grid) else 0.95)
    return add_shapes(
        ax,
        outline[None] if shrink is None else outline * shrink[:, None, None],
        grid.positions[units],
        # Smoothed edges would let the background show between cells that touch.
        antialiased=not is_dense(grid) or shrink is not None or style["linewidths"] > 0,
        **style,
    )


def add_shapes(ax: Axes, outlines: Floats, centres: Floats, **style: Any) -> PolyCollection:
    """Polygons around `centres`. One outline that serves them all is stored once, which is much faster."""
    shapes = PolyCollection(
        outlines,  # type: ignore[arg-type]
        offsets=centres,
        offset_transform=AffineDeltaTransform(ax.transData),  # type: ignore[arg-type]
        rasterized=len(centres) > _MOST_VECTOR_CELLS,
        snap=False,
        **style,
    )
    ax.add_collection(shapes, autolim=False)
    return shapes


def borders(
    model: AnyModel | Grid, groups: ArrayLike, *, ax: Axes | None = None, color: ColorType = INK, **style: Any
) -> Axes:
    """Draw a line along each side that two cells of different `groups` share, over any plot of the map.

    Parameters
    ----------
    groups : a number or a name for each unit; (n_units,) or (rows, columns)
    color, style : as for a matplotlib line
    """
    grid = grid_of(model)
    group = per_unit(grid, groups, "groups")
    ax = cells(grid) if ax is None else map_axes(grid, ax)
    style.setdefault("linewidth", np.clip(40 / max(grid.shape), 0.8, 1.6))
    _add_borders(ax, grid, group, np.zeros(2), color=color, **style)
    return ax


def add_cluster_borders(model: AnyModel, ax: Axes) -> Axes:
    """The borders of the model's clusters, if it has any, edged in white to show on dark cells."""
    if (clustering := Model.of(model).clustering_) is not None:
        edged = [withStroke(linewidth=np.clip(80 / max(grid_of(model).shape), 1.6, 3), foreground="white")]
        borders(model, clustering.unit_labels_, ax=ax, path_effects=edged)
    return ax


def _add_borders(ax: Axes, grid: Grid, groups: np.ndarray, origin: Floats, **style: Any) -> None:
    unit, side = np.nonzero((grid.neighbors >= 0) & (groups[grid.neighbors] != groups[:, None]))
    # One line with breaks draws far faster than a line for each side.
    corners = np.stack([grid.outline, np.roll(grid.outline, -1, axis=0), grid.outline * np.nan], axis=1)
    x, y = (origin + grid.positions[unit, None] + corners[side]).reshape(-1, 2).T
    ax.plot(x, y, solid_capstyle="round", zorder=3, scalex=False, scaley=False, **style)


def is_fine(grid: Grid) -> bool:
    """Whether a cell of a small map is a pixel or two, so that its shape cannot be seen."""
    return max(grid.shape) > _LONGEST_THUMBNAIL_SIDE


def add_pixels(ax: Axes, grid: Grid, values: Numbers, origin: Floats | float = 0, **style: Any) -> AxesImage:
    """The cells as an image, with a value or a colour for each unit."""
    (left, top), (right, bottom) = origin + np.array(extent_of(grid))
    pixels = values.reshape(*grid.shape, *values.shape[1:])
    return ax.imshow(pixels, extent=(left, right, bottom, top), interpolation="nearest", **style)


def add_thumbnail(ax: Axes, grid: Grid, colors: Floats, origin: Floats, groups: Indices | None) -> None:
    """One of many small maps on the same axes, moved by `origin`, with the borders of `groups` if given."""
    if not is_fine(grid):
        style = {"edgecolors": "face", "linewidths": 0.6, "antialiased": True}
        add_shapes(ax, grid.outline[None], grid.positions + origin, facecolors=colors, **style)
    else:
        add_pixels(ax, grid, (255 * colors).astype(np.uint8), origin)
    if groups is not None:
        width = min(0.6, 10 / max(grid.shape))
        _add_borders(ax, grid, groups, origin, color="white", linewidth=width, alpha=0.8)
