"""The rows of a table at their places on the earth."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..checks import one_of
from ..columns.chunked import Column, part
from ..columns.frames import Frame
from ..columns.places import coordinate_pair
from ..data import adapters, scans
from ..data.arrays import place_of
from ..data.dataset import Data, Dataset, Labels
from ..estimators.model import AnyModel, Model
from ..metrics.cells import column_of
from ..sampling import stratified
from ..types import Indices
from .canvas import FAINT, add_legend, chart_axes, numbered, plain, set_title
from .colors import INK, N_CLASS_COLORS, class_colors, place_colors
from .earth import aspect_at, coastlines, degrees_text
from .painter import add_cluster_borders, cells

_MOST_SITES, _MOST_PIXELS = 100_000, 500_000


def sites(
    model: AnyModel,
    X: Data,
    east: Labels | None = None,
    north: Labels | None = None,
    *,
    by: Literal["cluster", "place"] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows at their coordinates, coloured by cluster or by their place on the map.

    Parameters
    ----------
    east, north : each row's coordinates, or the names of those columns of `X`
        By default the columns that are named as longitude and latitude, or as easting and northing.
    by : "cluster", the default where the model has clusters, or "place", which adds the map as a key
    """
    whole = Model.of(model)
    one_of("by", by := by or ("cluster" if whole.clustering_ else "place"), ("cluster", "place"))
    if by == "cluster" and whole.clustering_ is None:
        raise ValueError("This model has no clusters. Train it with some, or colour by place.")
    data, names, columns = _with_coordinates(whole, X, east, north)
    is_raster = data.samples is not None and len(data.samples.shape) == 2 and min(data.samples.shape) > 1
    chosen = (
        _thinned(data.samples.shape) if data.samples and is_raster else stratified(len(data), _MOST_SITES)
    )
    x, y = (np.asarray(part(column, chosen.ravel()), np.float64) for column in columns)
    clustering = whole.clustering_ if by == "cluster" else None
    codes = (clustering or whole.som_).predict(data.take(chosen.ravel()))
    palette = class_colors(clustering.n_clusters_) if clustering else place_colors(whole.som_.grid_)
    if not len(shown := np.flatnonzero((codes >= 0) & np.isfinite(x + y))):
        raise ValueError("No row has both coordinates and a usable value.")
    ax = chart_axes(ax, (7.5, 6))
    if is_raster and np.isfinite(x + y).all():
        colors = np.vstack([to_rgba_array(palette), np.zeros(4)])[codes].reshape(*chosen.shape, 4)
        ax.pcolormesh(x.reshape(chosen.shape), y.reshape(chosen.shape), colors, rasterized=True)
        has_no_georeference = names[1] in ("y", "line") and y[0] < y[-1]
        ax.yaxis.set_inverted(bool(has_no_georeference))
    else:
        shown = np.random.default_rng(0).permutation(shown)  # so that no part of the table covers the rest
        area = np.clip(40_000 / len(shown), 1.5, 45)
        ax.scatter(
            x[shown], y[shown], area, palette[codes[shown]], linewidths=0, rasterized=len(shown) > 5000
        )
    _frame(ax, names)
    if by == "place":
        key = ax.inset_axes((1.03, 0.35, 0.3, 0.3))
        key.set_axis_off()
        add_cluster_borders(model, cells(model, palette, ax=key)).set_title("The map", size="small")
    elif clustering and len(palette) <= N_CLASS_COLORS:
        add_legend(ax, numbered(clustering.cluster_names_), palette, longest=36)
    sample = f" ({chosen.size:,} of {len(data):,})" if chosen.size < len(data) else ""
    set_title(ax, ("Sites by cluster" if by == "cluster" else "Sites by their place on the map") + sample)
    return ax


def site_columns(names: list[str]) -> tuple[str, str]:
    """The east and the north coordinate among these columns."""
    if (pair := coordinate_pair(names)) is None:
        raise ValueError(
            "No columns are named as longitude and latitude, or easting and northing. "
            "Name the two, as in --features x,y or east='x', north='y'."
        )
    return names[pair.east], names[pair.north]


def _with_coordinates(
    model: Model, X: Data, east: Labels | None, north: Labels | None
) -> tuple[Dataset, list[str], list[Column]]:
    """The rows, and the names and the values of their two coordinates."""
    given, table = [east, north], None
    if adapters.adapter_name(X) == "scans":
        given = list(site_columns(list(model.schema.left_out))) if east is None or north is None else given
        data = scans.read(X, model.schema, None, None, [one for one in given if isinstance(one, str)])
    elif (samples := (data := model.som_.dataset(X)).samples) and samples.beside is not None:
        table = Frame.of(samples.frame())
    elif samples and east is None:
        line, pixel = np.indices(samples.shape).reshape(2, -1)
        return data, ["pixel", "line"], [pixel, line]
    elif hasattr(X, "columns") and not isinstance(X, Dataset):
        table = Frame.of(X)
    if any(one is None for one in given):
        given = list(site_columns((table and table.names) or []))

    def column(one: Labels | None) -> Column:
        if not isinstance(one, str):
            return column_of(one, len(data), "coordinates")
        if one in data.columns:
            return data.columns[one]
        if table is None:
            raise ValueError(f"The column {one!r} is asked for by name, but X has no column names.")
        return table.numbers(place_of(one, table.names))

    names = [one if isinstance(one, str) else str(getattr(one, "name", None) or "") for one in given]
    return data, names, list(map(column, given))


def _thinned(shape: tuple[int, ...]) -> Indices:
    """The numbers of every so many pixels of every so many lines."""
    step = int((shape[0] * shape[1] / _MOST_PIXELS) ** 0.5) + 1
    return np.arange(0, shape[0], step)[:, None] * shape[1] + np.arange(0, shape[1], step)


def _frame(ax: Axes, names: list[str]) -> None:
    """True proportions and, for degrees, any coasts."""
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    in_degrees = bool((pair := coordinate_pair(names)) and pair.degrees and np.abs(ax.get_ylim()).max() < 100)
    ax.set_aspect(aspect_at((low[1] + high[1]) / 2) if in_degrees else 1)
    ax.tick_params(labelsize="small", colors=FAINT)
    ax.spines[:].set_color(FAINT)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    if not in_degrees:
        ax.ticklabel_format(style="plain", useOffset=False)
        ax.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
        return
    ax.plot(*coastlines(low, high).T, color=INK, linewidth=0.5, scalex=False, scaley=False)
    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        axis.set_major_formatter(FuncFormatter(lambda value, _, side=side: degrees_text(value, side)))
