"""The rows of a table at their places on the earth."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..checks import one_of
from ..columns.chunked import part, sampled_places
from ..columns.frames import Frame
from ..columns.places import coordinate_pair
from ..data import adapters, scans
from ..data.arrays import place_of
from ..estimators.model import Model
from ..metrics.cells import column_of
from .canvas import FAINT, add_legend, chart_axes, plain, set_title
from .colors import INK, class_colors, place_colors
from .earth import coastlines, degrees_text, stretch_at
from .painter import add_cluster_borders, cells

_MOST_SITES = 100_000
_MOST_IN_A_LEGEND = 48


def sites(
    model: Any,
    X: Any,
    east: Any = None,
    north: Any = None,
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
    is_files = adapters.adapter_name(X) == "scans"
    if east is None or north is None:
        is_frame = hasattr(X, "columns") and not is_files
        east, north = site_columns((is_frame and Frame.of(X).names) or list(whole.schema.left_out))
    data = scans.read(X, whole.schema, None, None, [east, north]) if is_files else whole.som_.dataset(X)
    chosen = sampled_places(len(data), _MOST_SITES)
    given = [_column(X, data.columns, one, len(data)) for one in (east, north)]
    x, y = (np.asarray(part(column, chosen), np.float64) for column in given)
    if by == "cluster" and whole.clustering_:
        codes, palette = (
            whole.clustering_.predict(data.take(chosen)),
            class_colors(whole.clustering_.n_clusters_),
        )
    else:
        codes, palette = whole.som_.predict(data.take(chosen)), place_colors(whole.som_.grid_)
    if not len(shown := np.flatnonzero((codes >= 0) & np.isfinite(x + y))):
        raise ValueError("No row has both coordinates and a usable value.")
    shown = np.random.default_rng(0).permutation(shown)  # so that no part of the table covers the rest
    ax, area = chart_axes(ax, (7.5, 6)), np.clip(40_000 / len(shown), 1.5, 45)
    ax.scatter(x[shown], y[shown], area, palette[codes[shown]], linewidths=0, rasterized=len(shown) > 5000)
    _frame(ax, [str(column.name or "") for column in given])
    if by == "place":
        key = ax.inset_axes((1.03, 0.35, 0.3, 0.3))
        key.set_axis_off()
        add_cluster_borders(model, cells(model, palette, ax=key)).set_title("The map", size="small")
    elif len(palette) <= _MOST_IN_A_LEGEND:
        add_legend(ax, range(len(palette)), palette, "cluster")
    sample = f" ({len(chosen):,} of {len(data):,})" if len(chosen) < len(data) else ""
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


def _column(X: Any, aside: Any, given: Any, n_rows: int) -> Any:
    if not isinstance(given, str):
        return column_of(given, n_rows, "coordinates")
    if given in aside:
        return aside[given]
    table = Frame.of(X)
    return column_of(table.numbers(place_of(given, table.names)), n_rows, "coordinates").rename(given)


def _frame(ax: Axes, names: list[str]) -> None:
    """True proportions and, for degrees, any coasts."""
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    in_degrees = bool((pair := coordinate_pair(names)) and pair.degrees and np.abs(ax.get_ylim()).max() < 100)
    ax.set_aspect(stretch_at((low[1] + high[1]) / 2) if in_degrees else 1)
    ax.tick_params(labelsize="small", colors=FAINT)
    ax.spines[:].set_color(FAINT)
    ax.xaxis.set_major_locator(MaxNLocator(5))
    if not in_degrees:
        ax.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
        return
    ax.plot(*coastlines(low, high).T, color=INK, linewidth=0.5, scalex=False, scaley=False)
    for side, axis in enumerate((ax.xaxis, ax.yaxis)):
        axis.set_major_formatter(FuncFormatter(lambda value, _, side=side: degrees_text(value, side)))
