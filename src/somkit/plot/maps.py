"""Plots with one number in each cell. Where the model has clusters, their borders are drawn on top."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LogNorm, Normalize
from numpy.typing import ArrayLike

from .. import checks, metrics
from ..data.dataset import Data, Labels, Weights
from ..estimators.model import AnyModel, Model, map_of
from ..metrics.cells import column_of, side_distances
from ..metrics.remembered import remembered_hits
from ..types import Floats
from . import classes
from .canvas import add_color_bar, map_axes, set_title
from .colors import CHANGES, COUNTS, DISTANCES, INK, VALUES, ink_on
from .lettering import write_in_cells
from .painter import add_cluster_borders, add_shapes, borders, cells, grid_of, is_dense

_DISTANCE = "distance to neighbours"
_SKEW_FOR_LOGARITHM = 10


def u_matrix(model: AnyModel, *, expanded: bool = False, ax: Axes | None = None) -> Axes:
    """How far each unit lies from its neighbours: light valleys are groups, dark ridges part them.

    This is the U-matrix of Ultsch and Siemon (1990). `expanded` puts a cell between each two units for the
    distance between those two.
    """
    if not expanded:
        return _paint(model, metrics.u_matrix(model), ax, "U-matrix", cmap=DISTANCES, colorbar=_DISTANCE)
    grid, (centres, heights) = grid_of(model), _expanded(model)
    ax = map_axes(grid, ax)
    painted = add_shapes(ax, grid.outline[None] / 2, centres, linewidths=0, antialiased=False)
    painted.set(array=heights, cmap=DISTANCES)
    if not is_dense(grid):
        dot = grid.outline[None] / 12
        add_shapes(ax, dot, grid.positions, facecolors="white", edgecolors=INK, linewidths=0.3)
    add_color_bar(ax, painted, _DISTANCE)
    set_title(ax, "U-matrix, expanded")
    return add_cluster_borders(model, ax)


def _expanded(model: AnyModel) -> tuple[Floats, Floats]:
    """The centres and heights of half-size cells: on the units, on the sides, and on squares' corners."""
    som = map_of(model)
    grid, sides = som.grid_, side_distances(som)
    middles = (grid.outline + np.roll(grid.outline, -1, axis=0)) / 2
    # The first half of the sides face right and down, so each is met once.
    unit, side = np.nonzero(grid.neighbors[:, : len(middles) // 2] >= 0)
    centres = [grid.positions, grid.positions[unit] + middles[side]]
    heights = [metrics.u_matrix(som).ravel(), sides[unit, side]]
    if not grid.hexagonal:
        corner = np.flatnonzero((grid.neighbors[:, :2] >= 0).all(axis=1))
        right, below = grid.neighbors[corner, :2].T
        centres.append(grid.positions[corner] + 0.5)
        heights.append(np.mean([*sides[corner, :2].T, sides[right, 1], sides[below, 0]], axis=0))
    return np.vstack(centres), np.concatenate(heights)


def p_matrix(model: AnyModel, X: Data, *, ax: Axes | None = None) -> Axes:
    """The density of the data around each unit; see `metrics.p_matrix`."""
    return _paint(model, metrics.p_matrix(model, X), ax, "P-matrix", cmap=COUNTS, colorbar="rows nearby")


def u_star_matrix(model: AnyModel, X: Data, *, ax: Axes | None = None) -> Axes:
    """The U-matrix, flattened where the data are dense; see `metrics.u_star_matrix`."""
    heights = metrics.u_star_matrix(model, X)
    return _paint(
        model, heights, ax, "U*-matrix", cmap=DISTANCES, colorbar="distance, weighted by sparseness"
    )


def hits(model: AnyModel, X: Data | None = None, *, ax: Axes | None = None) -> Axes:
    """How many rows each cell holds; an empty one is hollow. Without `X`, the remembered counts."""
    counts = remembered_hits(model) if X is None else metrics.hits(model, X)
    if counts is None:
        raise ValueError("This map does not remember its hits. Give it the rows.")
    used, most = np.flatnonzero(counts), max(int(counts.max()), 2)
    skewed = len(used) and most > _SKEW_FOR_LOGARITHM * np.median(counts.flat[used])
    norm = LogNorm(int(counts.flat[used].min()), most) if skewed else Normalize(1, most)
    shown = np.where(counts, counts, np.nan)
    ax = cells(model, shown, ax=ax, cmap=COUNTS, norm=norm, colorbar="rows", title="Hits")
    inks = ink_on(ax.collections[-1].to_rgba(counts.flat[used]))
    write_in_cells(ax, grid_of(model), used, list(map(str, counts.flat[used])), inks)
    return add_cluster_borders(model, ax)


def variable(
    model: AnyModel, X: Data, values: Labels, *, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """Any column, trained on or not: its mean in each cell or, for categories, the commonest one.

    Parameters
    ----------
    values : one for each row of `X`
    name : the title; by default the name of `values`
    """
    name = classes.name_of(values, name)
    column = column_of(values, len(values), "values")  # type: ignore[arg-type]
    if not pd.api.types.is_numeric_dtype(column.dtype):
        return classes.labels(model, X, column, name=name, ax=ax)
    return _paint(
        model, metrics.cell_means(model, X, column), ax, name or "Mean", colorbar="mean of the cell's rows"
    )


def predictions(model: AnyModel, *, target: str | None = None, ax: Axes | None = None) -> Axes:
    """What a classifier or a regressor answers at each unit; of several targets, the first or `target`."""
    whole = Model.of(model)
    if whole.predictor_ is None:
        raise ValueError("This model predicts nothing. Train it with a label or a target.")
    roles = whole.schema.roles
    title = f"Predicted {roles.get('label') or roles.get('target') or ''}".strip()
    if whole.regressor:
        targets = whole.regressor.targets_
        checks.one_of("target", name := target or targets[0], targets)
        values = whole.regressor.unit_values_.reshape(-1, len(targets))[:, targets.index(name)]
        return _paint(model, values, ax, title if len(targets) == 1 else f"Predicted {name}")
    names = whole.predictor_.classes_
    ax = classes.paint_classes(
        grid_of(model), names, pd.Index(names).get_indexer(whole.predictor_.unit_labels_), 1, ax
    )
    set_title(ax, title)
    return add_cluster_borders(model, ax)


def drift(
    model: AnyModel,
    X: Data,
    reference: Data | None = None,
    *,
    sample_weight: Weights | None = None,
    reference_weight: Weights | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Where the rows `X` are denser (red) or sparser (blue) than before; see `metrics.drift`.

    The changes are smoothed over neighbouring cells. Regions that have changed beyond chance are outlined.

    Parameters
    ----------
    reference : the earlier rows; by default the training rows, if the model remembers their hits
    sample_weight, reference_weight : how much each row of `X` and of `reference` counts
    """
    grid, found = grid_of(model), metrics.drift(model, X, reference, sample_weight, reference_weight)
    columns = np.column_stack([found.change.ravel() * grid.n_units, np.ones(grid.n_units)])
    change, weight = grid.blur(columns, found.radius).T
    change *= 100 / weight
    # Without a floor, mere noise would fill the scale.
    reach = max(np.abs(change).max(), 100)
    title = "Drift" if found.drifted else "Drift: none beyond chance"
    key = "change, in % of an average cell's rows"
    ax = cells(grid, change, ax=ax, cmap=CHANGES, vmin=-reach, vmax=reach, colorbar=key, title=title)
    groups = np.zeros(grid.n_units)
    for number, region in enumerate(found.regions, 1):
        groups[region.units] = number
    return borders(grid, groups, ax=ax)


def _paint(
    model: AnyModel,
    values: ArrayLike,
    ax: Axes | None,
    title: str,
    cmap: Colormap = VALUES,
    colorbar: bool | str = True,
) -> Axes:
    return add_cluster_borders(model, cells(model, values, ax=ax, title=title, cmap=cmap, colorbar=colorbar))
