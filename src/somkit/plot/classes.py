"""Plots of categories on the map: labels, pies and clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from ..data.dataset import Data, Labels
from ..estimators.model import AnyModel, Model, map_of
from ..grid import Grid
from ..metrics.cells import as_texts, label_counts, winners_of
from ..types import Floats, Indices
from .canvas import add_legend, chart_axes, frame_of, map_axes, numbered, plain, set_title, shortened
from .colors import INK, N_CLASS_COLORS, class_colors, ink_on, paler
from .lettering import write, write_in_cells
from .painter import add_cluster_borders, add_shapes, borders, cells, grid_of, is_dense, per_unit

_MOST_CLASSES = 48
_LONGEST_NAME_IN_A_CELL = 3
_MOST_PIES_A_SIDE = 40
_NAMES_IN_A_CELL = 3
_INCHES_FOR_NAMES = 0.7
_MOST_NAMED_REGIONS = 150
_OTHERS = (0.8, 0.8, 0.8, 1.0)


def labels(
    model: AnyModel, X: Data, labels: Labels, *, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """The commonest label of each cell, paler where its rows disagree.

    Where most rows have a label of their own, such as a country's name, they are written in the cells.

    Parameters
    ----------
    labels : one for each row of `X`
    name : the title; by default the name of `labels`
    """
    grid, name = grid_of(model), name_of(labels, name)
    classes, units, codes, counts = label_counts(winners_of(model, X), labels)
    order = np.lexsort((-counts, units))
    pair_units, pair_codes, counts = units[order], codes[order], counts[order]
    used, firsts = np.unique(pair_units, return_index=True)
    are_names = len(classes) > min(max(0.8 * counts.sum(), 5), _MOST_CLASSES)
    if are_names and not is_dense(grid):
        ax = _write_names(grid, used, np.split(classes[pair_codes], firsts[1:]), ax)
    else:
        commonest, shares = np.full(grid.n_units, -1), np.ones(grid.n_units)
        commonest[used], shares[used] = pair_codes[firsts], counts[firsts] / np.add.reduceat(counts, firsts)
        ax = paint_classes(grid, classes, commonest, np.maximum(shares, 0.3), ax)
    set_title(ax, name or "Labels")
    return add_cluster_borders(model, ax)


def medoids(model: AnyModel, *, ax: Axes | None = None) -> Axes:
    """The name of the training row that stands for each unit, under the precomputed and dtw metrics."""
    som = map_of(model)
    if som.features_.embedding is None:
        raise ValueError("Only a map of the precomputed or dtw metric has medoids.")
    ax = _write_names(som.grid_, np.arange(som.grid_.n_units), [[name] for name in som.medoid_names_], ax)
    set_title(ax, "The row that stands for each cell")
    return add_cluster_borders(model, ax)


def pies(
    model: AnyModel, X: Data, labels: Labels, *, name: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mix of labels in each cell, as a pie that grows with its rows.

    Past sixteen classes the rarest share one grey. Past 40 cells a side, each pie pools a block of cells.

    Parameters
    ----------
    labels : one for each row of `X`
    name : the title; by default the name of `labels`
    """
    grid, name = grid_of(model), name_of(labels, name)
    classes, units, codes, sizes = label_counts(winners_of(model, X), labels)
    codes, names, colors = few_classes(codes, sizes, as_texts(classes))
    step, last = -(-max(grid.shape) // _MOST_PIES_A_SIDE), np.array(grid.shape) - 1
    row, column = np.minimum(np.column_stack(grid.cells(units)) // step * step + step // 2, last).T
    used, places = np.unique(row * grid.shape[1] + column, return_inverse=True)
    counts = np.zeros((len(used), len(names)), np.intp)
    np.add.at(counts, (places, codes), sizes)
    ax = cells(grid, ax=ax) if step == 1 else map_axes(grid, ax)
    totals = counts.sum(axis=1)
    pie, code, outlines = wedges(counts, 0.44 * np.maximum(np.sqrt(totals / totals.max()), 0.35))
    add_shapes(ax, outlines * step, grid.positions[used[pie]], facecolors=colors[code], linewidths=0)
    add_legend(ax, names, colors)
    set_title(ax, (name or "Labels") + (f" (a pie for {step} x {step} cells)" if step > 1 else ""))
    return add_cluster_borders(model, ax)


def wedges(counts: Indices, radii: Floats) -> tuple[Indices, Indices, Floats]:
    """For each count above zero its pie, its class and its outline. A pie is a row of `counts`."""
    pie, code = np.nonzero(counts)
    ends, widths = (some[pie, code] / counts.sum(axis=1)[pie] for some in (counts.cumsum(axis=1), counts))
    return pie, code, wedge_outlines(ends - widths, ends, radii[pie])


def wedge_outlines(starts: Floats, ends: Floats, radii: Floats) -> Floats:
    """The corners of wedges between these shares of a turn, clockwise from the top. The centre is first."""
    angles = 2 * np.pi * np.linspace(starts, ends, 33, axis=1)
    arcs = radii[:, None, None] * np.stack([np.sin(angles), -np.cos(angles)], -1)
    return np.pad(arcs, ((0, 0), (1, 0), (0, 0)))


def few_classes(codes: Indices, sizes: Indices, names: list[str]) -> tuple[Indices, list[str], Floats]:
    """The codes, names and colours of the classes. Past sixteen, the rarest become one grey class."""
    colors = class_colors(min(len(names), N_CLASS_COLORS))
    if len(names) > N_CLASS_COLORS:
        kept = np.sort(np.argsort(-np.bincount(codes, sizes), kind="stable")[: N_CLASS_COLORS - 1])
        codes = np.where(np.isin(codes, kept), np.searchsorted(kept, codes), len(kept))
        names, colors[-1] = [*(names[code] for code in kept), f"{len(names) - len(kept):,} others"], _OTHERS
    return codes, names, colors


def clusters(model: AnyModel | Grid, groups: ArrayLike | None = None, *, ax: Axes | None = None) -> Axes:
    """The model's clusters, or any `groups` with one for each unit, as outlined and named regions."""
    grid, titles = grid_of(model), []
    if groups is None:
        if isinstance(model, Grid) or (clustering := Model.of(model).clustering_) is None:
            raise ValueError("This model has no clusters. Train it with some, or give a group for each unit.")
        groups, titles = clustering.unit_labels_, numbered(clustering.cluster_names_)
    given = per_unit(grid, groups, "groups")
    codes, names = pd.factorize(
        np.where(given < 0, np.nan, given) if given.dtype.kind == "i" else given, sort=True
    )
    if titles:  # a cluster keeps its colour even if it has the most rows on no unit
        codes, names = given, np.arange(len(titles))
    colors = np.vstack([paler(class_colors(len(names)), 0.75), np.full(4, np.nan)])
    ax = borders(grid, codes, ax=cells(grid, colors[codes], ax=ax, title="Clusters"))
    _name_regions(ax, grid, codes, as_texts(names))
    if 0 < len(titles) <= N_CLASS_COLORS:
        add_legend(ax, titles, colors[:-1], longest=48)
    return ax


def paint_classes(
    grid: Grid, classes: np.ndarray, codes: Indices, strength: ArrayLike, ax: Axes | None
) -> Axes:
    """A colour for each unit's class, where -1 is none, with the names in a legend and on the map."""
    names, palette = as_texts(classes), class_colors(len(classes))
    colors = paler(np.vstack([palette, np.full(4, np.nan)])[codes], strength)
    ax, used = cells(grid, colors, ax=ax), np.flatnonzero(codes >= 0)
    if max(map(len, names)) <= _LONGEST_NAME_IN_A_CELL and max(grid.shape) <= _MOST_PIES_A_SIDE:
        write_in_cells(ax, grid, used, [names[code] for code in codes[used]], ink_on(colors[used]))
    elif len(names) > N_CLASS_COLORS // 2:
        _name_regions(ax, grid, codes, names)
    if len(names) <= _MOST_CLASSES:
        add_legend(ax, names, palette)
    return ax


def name_of(values: Labels, name: str | None) -> str | None:
    own = getattr(values, "name", None)
    return name or (None if own is None else str(own))


def _write_names(
    grid: Grid, units: Indices, names: Sequence[np.ndarray | list[str]], ax: Axes | None
) -> Axes:
    colors = np.full((grid.n_units, 4), np.nan)
    colors[units] = paler(class_colors(5)[4], 0.35)
    texts = []
    for own in names:
        shown = as_texts(own[: _NAMES_IN_A_CELL - (len(own) > _NAMES_IN_A_CELL)])
        more = [f"+{len(own) - len(shown)}"] if len(own) > len(shown) else []
        texts.append("\n".join([*(shortened(text, 10) for text in shown), *more]))
    width, height = frame_of(grid)[1] * _INCHES_FOR_NAMES + 1
    ax = cells(grid, colors, ax=chart_axes(ax, (width, height)))
    write_in_cells(ax, grid, units, texts, [INK] * len(texts), smallest=0)
    return ax


def _name_regions(ax: Axes, grid: Grid, codes: Indices, names: list[str]) -> None:
    """Write each name once, in the middle of its largest connected region."""
    regions, halo = grid.regions(codes), [withStroke(linewidth=2.5, foreground="white")]
    size = "medium" if len(names) <= N_CLASS_COLORS else "x-small"
    for code, name in enumerate(names if len(names) <= _MOST_NAMED_REGIONS else []):
        if len(own := regions[codes == code]):
            spots = grid.positions[regions == np.bincount(own).argmax()]
            x, y = spots[np.linalg.norm(spots - spots.mean(axis=0), axis=1).argmin()]
            write(ax, x, y, plain(name, 16), INK, size).set(path_effects=halo, zorder=4)
