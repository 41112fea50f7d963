"""Each unit's weights as a small picture in its cell."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap
from numpy.typing import ArrayLike

from ..estimators.model import AnyModel, map_of
from ..estimators.som import SOM
from ..grid import Grid
from ..types import Floats, Indices, Singles
from .canvas import add_legend, map_axes, set_title
from .colors import N_CLASS_COLORS, class_colors
from .painter import add_shapes, cells, grid_of, per_unit

_MOST_GLYPHS_A_SIDE = 30
_MOST_TILES_A_SIDE = 40
_MOST_MOSAIC_PIXELS_A_SIDE = 2400
_WIDTH, _HEIGHT = 0.74, 0.56


def lines(model: AnyModel, *, ax: Axes | None = None) -> Axes:
    """Each unit's features as a curve, for spectra and time series."""
    som = map_of(model)
    ax, centres, heights, size = _glyph_cells(som, ax)
    heights = np.repeat(heights, 2, axis=1) if heights.shape[1] == 1 else heights
    x = centres[:, :1] + size * _WIDTH * np.linspace(-0.5, 0.5, heights.shape[1])
    y = centres[:, 1:] + size * _HEIGHT * (0.5 - heights)
    curves = list(np.stack([x, y], axis=-1))
    ax.add_collection(LineCollection(curves, colors=class_colors(1), linewidths=0.9), autolim=False)
    return ax


def bars(model: AnyModel, *, ax: Axes | None = None) -> Axes:
    """Each unit's features as bars, with a colour for each of up to sixteen features."""
    som = map_of(model)
    ax, centres, heights, size = _glyph_cells(som, ax)
    n_features = heights.shape[1]
    x = _WIDTH * ((np.arange(n_features)[:, None] + [0, 0, 1, 1]) / n_features - 0.5)
    # The lowest value keeps a sliver, so that it does not look absent.
    y = _HEIGHT * (0.5 - (0.04 + 0.96 * heights[:, :, None]) * [0, 1, 1, 0])
    named = n_features <= N_CLASS_COLORS
    n_shapes = n_features if named else 1  # bars of one colour are one outline
    outlines = size * np.stack(np.broadcast_arrays(x, y), axis=-1).reshape(len(centres) * n_shapes, -1, 2)
    colors = class_colors(n_shapes)
    add_shapes(ax, outlines, np.repeat(centres, n_shapes, axis=0), facecolors=colors, linewidths=0)
    if named:
        add_legend(ax, som.features_.feature_names, colors)
    return ax


def tiles(
    model: AnyModel | Grid,
    tile_shape: tuple[int, ...] | None = None,
    *,
    codebook: ArrayLike | None = None,
    ax: Axes | None = None,
    cmap: str | Colormap = "gray",
    vmin: float | None = None,
    vmax: float | None = None,
) -> Axes:
    """Each unit as a small image.

    Parameters
    ----------
    model : a fitted model, or a Grid together with `codebook`
    tile_shape : (height, width), or (height, width, 3) for colour; by default a square
    codebook : weights to show in place of the map's own, a row for each unit
    vmin, vmax : the darkest and the brightest value; by default the extremes of the codebook
    """
    grid = grid_of(model)
    weights = map_of(model).codebook_ if codebook is None else per_unit(grid, codebook, "weights")
    shape = _tile_shape(weights[0].size, tile_shape)
    low, high = weights.min() if vmin is None else vmin, weights.max() if vmax is None else vmax
    images = ((weights - low) / ((high - low) or 1)).clip(0, 1).reshape(grid.n_units, *shape)
    ax = map_axes(grid, ax)
    step = _step(grid, min(_MOST_MOSAIC_PIXELS_A_SIDE // (max(shape[:2]) + 1), _MOST_TILES_A_SIDE))
    mosaic, extent = _mosaic(grid, images.astype(np.float32), step)
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    ax.imshow(mosaic, cmap=cmap, vmin=0, vmax=1, extent=extent, interpolation="auto")
    ax.set(**limits)
    set_title(ax, _title(step))
    return ax


def _tile_shape(n_features: int, given: tuple[int, ...] | None) -> tuple[int, ...]:
    if given is None:
        for channels in ((), (3,)):
            side = round((n_features / np.prod(channels)) ** 0.5)
            if side * side * np.prod(channels) == n_features:
                return (side, side, *channels)
        raise ValueError(
            f"{n_features} features are not a square image. Give the height and width of a tile."
        )
    if len(given) < 2 or tuple(given[2:]) not in ((), (1,), (3,)) or np.prod(given) != n_features:
        raise ValueError(f"{n_features} features are not a grey or RGB image of shape {tuple(given)}.")
    return tuple(given if tuple(given[2:]) == (3,) else given[:2])


def _mosaic(grid: Grid, images: Singles, step: int) -> tuple[Singles, tuple[float, float, float, float]]:
    """All tiles in one image, laid like bricks on a hexagonal grid, and where it lies on the plane."""
    units = _shown_units(grid, step)
    height, width = images.shape[1:3]
    zoom = max(1, min(48, _MOST_MOSAIC_PIXELS_A_SIDE // max(units.shape)) // max(height, width))
    height, width = height * zoom, width * zoom
    pitch = max(height, width) + max(1, max(height, width) // 16)
    across = 2 * round(pitch / grid.row_spacing / 2 + 0.01)
    shift = across // 2 if grid.hexagonal and len(units) > 1 else 0
    mosaic = np.full((len(units), pitch, units.shape[1] * across + shift, *images.shape[3:]), np.nan, "f4")
    top, left = (pitch - height) // 2, (across - width) // 2
    for row, row_units in enumerate(units):
        slots = np.full((pitch, len(row_units), across, *images.shape[3:]), np.nan, "f4")
        enlarged = images[row_units].repeat(zoom, axis=1).repeat(zoom, axis=2)
        slots[top : top + height, :, left : left + width] = enlarged.swapaxes(0, 1)
        start = shift * (row % 2)
        mosaic[row, :, start : start + len(row_units) * across] = slots.reshape(pitch, -1, *images.shape[3:])
    mosaic = mosaic.reshape(-1, *mosaic.shape[2:])
    if mosaic.ndim == 3:
        mosaic = np.dstack([np.nan_to_num(mosaic, nan=1), ~np.isnan(mosaic[..., 0])])
    right = grid.positions[:, 0].max() + 0.5
    return mosaic, (-0.5, right, (grid.shape[0] - 0.5) * grid.row_spacing, -0.5 * grid.row_spacing)


def _glyph_cells(som: SOM, ax: Axes | None) -> tuple[Axes, Floats, Floats, int]:
    """Hollow cells; the centres of the glyphs, their heights from 0 to 1, and their width in cells."""
    grid, weights = som.grid_, som.codebook_
    step = _step(grid, _MOST_GLYPHS_A_SIDE)
    ax = cells(grid, ax=ax) if step == 1 else map_axes(grid, ax)
    # Unscaled features share a unit, so their curve keeps its shape; others each fill the height.
    as_given = som.scale == "auto" and (som.features_.embedding or not som.space_.has_kernel)
    is_pooled = [layer.pooled for layer in som.features_.layers.values()] == [True]
    axis = None if som.scale is None or is_pooled or (as_given and len(som.features_.layers) < 2) else 0
    spread = np.ptp(weights, axis=axis)
    heights = np.where(spread > 0, (weights - weights.min(axis=axis)) / np.where(spread > 0, spread, 1), 0.5)
    set_title(ax, _title(step))
    units = _shown_units(grid, step).ravel()
    return ax, grid.positions[units], heights[units], step


def _step(grid: Grid, most_a_side: int) -> int:
    return -(-max(grid.shape) // max(most_a_side, 1))


def _shown_units(grid: Grid, step: int) -> Indices:
    first_row, first_column = ((side - 1) % step // 2 for side in grid.shape)
    return np.arange(grid.n_units).reshape(grid.shape)[first_row::step, first_column::step]


def _title(step: int) -> str:
    return "Codebook" if step == 1 else f"Codebook (one unit in {step} each way)"
