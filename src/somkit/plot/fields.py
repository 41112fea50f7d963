"""The units of a map of fields, as a panel of geographic maps."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from ..columns.names import listed
from ..data.dataset import Data
from ..data.field_layout import described
from ..estimators.model import AnyModel, map_of
from ..estimators.som import SOM
from ..metrics import hits, patterns
from ..metrics.fields import Field
from ..metrics.remembered import remembered_hits
from ..types import Floats
from .axis import Limits
from .canvas import FAINT, add_color_bar, chart_axes, plain, set_title
from .colors import CHANGES, INK, VALUES
from .earth import aspect_at, coastlines, degrees_text
from .lettering import scaled_text

if TYPE_CHECKING:
    from xarray import DataArray

MOST_MAPS = 400
_GAP, _CAPTION = 0.05, 0.13  # as shares of a map's width
_FLATTEST, _TALLEST = 0.3, 1.4
_MASKED = "#d9d9d9"


def fields(
    model: AnyModel,
    X: Data | None = None,
    values: Field | None = None,
    *,
    variable: str | None = None,
    anomalies: bool = False,
    cmap: str | Colormap | None = None,
    limits: Limits | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each unit as a geographic map under its number and frequency, all with one colour bar.

    Masked cells are grey. Coastlines are drawn where cartopy is installed.

    Parameters
    ----------
    X : the samples whose frequencies to show; by default those of `somkit.train`, if it made the model
    values : what to show in place of the units: the result of `metrics.composites`, or a part of
        `metrics.patterns` such as one level. Of any further dimension the first is shown.
    variable : one of several; by default the first
    anomalies : whether to subtract the mean over the units, each weighted by its frequency
    cmap, limits : a matplotlib colormap, and the values at the ends of the colour bar
    """
    som = map_of(model)
    grid, counts = som.grid_, remembered_hits(som) if X is None else hits(som, X)
    if grid.n_units > MOST_MAPS:
        raise ValueError(
            f"A picture holds up to {MOST_MAPS} maps, not {grid.n_units:,}. Train a smaller map."
        )
    array = _one_variable(patterns(som) if values is None else values, variable)
    if array.shape[:2] != grid.shape or array.ndim < 3:
        raise ValueError(f"The values must be {grid.shape[0]} rows x {grid.shape[1]} columns x a grid.")
    sheet = _Sheet(array)
    maps = np.array(sheet.array.values, np.float64).reshape(grid.n_units, *sheet.array.shape[2:])
    shares = None if counts is None else counts.ravel() / (counts.sum() or 1)
    if anomalies:
        maps -= np.ma.filled(np.ma.average(np.ma.masked_invalid(maps), axis=0, weights=shares), np.nan)
    colors = _colors(maps, cmap, limits)
    pitch = np.array([1 + _GAP, sheet.height + _CAPTION])
    size = pitch * grid.shape[::-1] - [_GAP, 0]
    inches = min(np.clip(10 / size[0], 0.8, 3.6), max(9 / size[1], 0.8))
    ax = chart_axes(ax, (size[0] * inches + 1.6, size[1] * inches + 0.7))
    corners = np.column_stack(grid.cells(np.arange(grid.n_units)))[:, ::-1] * pitch * [1, -1]
    for unit, corner in enumerate(corners):
        sheet.draw(ax, corner, maps[unit], colors)
        caption = f"unit {unit}" + ("" if shares is None else f": {shares[unit]:.1%}")
        scaled_text(
            ax, corner[0], corner[1] + sheet.height + 0.015, caption, 0.07, color=INK, ha="left", va="bottom"
        )
    ax.set(
        xlim=(-0.01, size[0] + 0.01),
        ylim=(pitch[1] - size[1] - 0.01, pitch[1]),
        aspect="equal",
        frame_on=False,
    )
    sheet.label(ax, np.unique(corners[:, 0]), np.unique(corners[:, 1]), has_room=inches > 1.4)
    units = array.attrs.get("units")
    add_color_bar(
        ax, colors, (units or "") if not anomalies else f"anomaly ({units})" if units else "anomaly"
    )
    set_title(ax, _name_of(array) + sheet.chosen + (", less its mean" if anomalies else ""))
    return ax


def has_panel(som: SOM) -> bool:
    """Whether `fields` can draw this map."""
    field = som.features_.gridded
    return (
        bool(field and any(one.dims for one in field.variables.values())) and som.grid_.n_units <= MOST_MAPS
    )


def _name_of(array: DataArray) -> str:
    return str(array.attrs.get("long_name") or array.name)


def _one_variable(data: Field, name: str | None) -> DataArray:
    if not hasattr(data, "dims"):
        raise TypeError("The values must be a DataArray or a Dataset, as metrics.composites gives.")
    variables = data.data_vars if hasattr(data, "data_vars") else {data.name: data}
    known = cast("Mapping[Hashable, DataArray]", variables)
    if name is not None and name not in known:
        raise ValueError(f"There is no variable {name!r}, only {listed(list(known))}.")
    return known[name] if name is not None else max(known.values(), key=lambda array: array.ndim > 2)


def _colors(maps: Floats, cmap: str | Colormap | None, limits: Limits | None) -> ScalarMappable:
    """Values well on both sides of 0 are anomalies, whose colours diverge from it."""
    if not len(known := maps[np.isfinite(maps)]):
        raise ValueError("There is no value to show.")
    low, high = float(known.min()), float(known.max())
    diverges = min(-low, high) > 0.1 * (reach := max(-low, high))
    own = (-reach, reach) if diverges else (low, high)
    low, high = (usual if given is None else given for usual, given in zip(own, limits or own, strict=True))
    return ScalarMappable(Normalize(low, high), cmap or (CHANGES if diverges else VALUES))


class _Sheet:
    """Where the cells of one map lie within a frame of width 1."""

    def __init__(self, array: DataArray) -> None:
        of_units, dims = (tuple(map(str, some)) for some in (array.dims[:2], array.dims[2:]))
        north, east = described({"": array}, of_units).latitude_and_longitude(dims)
        self.on_earth = north is not None and east is not None
        if not self.on_earth:
            north, east = (None, *dims)[-2:]
        shown = {dim for name in (north, east) if name for dim in array[name].dims}
        others = [dim for dim in dims if dim not in shown]
        self.chosen = "".join(f" at {dim} = {array[dim].values[0]}" for dim in others)
        self.array = array = array.isel(dict.fromkeys(others, 0))
        first = array.variable[0, 0]
        self.names = east, north
        x, y = (
            np.zeros(first.shape) if name is None else _numbers(array[name], first.sizes)
            for name in self.names
        )
        if self.on_earth:
            x = _unbroken(x)
        # Rotated and projected grids have no parallels or meridians for axes.
        self.has_coasts = self.on_earth and "grid_" not in array[north].attrs.get("standard_name", "")
        self.is_mesh = not self.on_earth or (
            first.ndim == 2 and min(first.shape) > 1 and np.isfinite(x + y).all()
        )
        if self.is_mesh:
            x, y = _corners(np.atleast_2d(x)), _corners(np.atleast_2d(y))
            y = y if np.ptp(y) else y + np.linspace(0, 1, len(y))[:, None]  # a single line of cells
        self.low = np.array([np.nanmin(x), np.nanmin(y)])
        self.extent = np.array([np.nanmax(x), np.nanmax(y)]) - self.low
        if not self.is_mesh:
            margin = 0.05 * self.extent.max() or 1
            self.low, self.extent = self.low - margin, self.extent + 2 * margin
        ratio = (
            self.extent[1] / self.extent[0] * aspect_at(self.low[1] + self.extent[1] / 2)
            if self.on_earth
            else 0.7
        )
        self.height = float(np.clip(ratio, _FLATTEST, _TALLEST))
        self.points = self._placed(np.stack([x, y], axis=-1))
        self.coast = (
            self._placed(coastlines(self.low, self.low + self.extent))
            if self.has_coasts
            else np.empty((0, 2))
        )

    def _placed(self, points: Floats) -> Floats:
        return (points - self.low) / self.extent * [1, self.height]

    def draw(self, ax: Axes, corner: Floats, values: Floats, colors: ScalarMappable) -> None:
        x, y = np.moveaxis(self.points + corner, -1, 0)
        frame = Rectangle(
            tuple(corner), 1, self.height, facecolor="none", edgecolor=FAINT, linewidth=0.5, zorder=3
        )
        ax.add_artist(frame)
        norm, cmap = cast(Normalize, colors.norm), colors.get_cmap().with_extremes(bad=_MASKED)
        if self.is_mesh:
            ax.pcolormesh(x, y, np.atleast_2d(values), norm=norm, cmap=cmap, rasterized=True)
        else:
            area = np.clip(2000 / values.size, 1, 40)
            ax.scatter(x, y, area, values.ravel(), norm=norm, cmap=cmap, linewidths=0, rasterized=True)
        if len(self.coast):
            ax.plot(*(self.coast + corner).T, color=INK, linewidth=0.5)

    def label(self, ax: Axes, lefts: Floats, bottoms: Floats, has_room: bool) -> None:
        """Coordinates along the left and the lower edge of the panel."""
        ax.tick_params(length=2, labelsize="x-small", colors=FAINT)
        for side, (axis, starts) in enumerate([(ax.xaxis, lefts), (ax.yaxis, bottoms)]):
            low, extent, name = self.low[side], self.extent[side], self.names[side]
            # They keep off the corners, where those of two maps would meet.
            ends = low + 0.04 * extent, low + 0.96 * extent
            ticks = MaxNLocator(4, steps=[1, 2, 3, 6, 10], min_n_ticks=2).tick_values(*ends)
            shares = (ticks - low) / extent
            inside = (ticks >= ends[0]) & (ticks <= ends[1]) & has_room & (name is not None)
            texts = [degrees_text(tick, side) if self.on_earth else f"{tick:g}" for tick in ticks[inside]]
            axis.set_ticks(
                (starts[:, None] + shares[inside] * (1, self.height)[side]).ravel(), texts * len(starts)
            )
            axis.set_label_text("" if self.on_earth else plain(name or ""), size="small", color=FAINT)


def _numbers(coordinate: DataArray, sizes: Mapping[Hashable, int]) -> Floats:
    """A coordinate in every cell; the place along its dimension where it holds no numbers."""
    own = coordinate.variable.to_base_variable()
    own = own if own.dtype.kind in "fiu" else own.copy(data=np.arange(own.size).reshape(own.shape))
    return own.set_dims(dict(sizes)).values.astype(np.float64)


def _unbroken(longitudes: Floats) -> Floats:
    """Without a jump where the grid crosses the meridian at which the numbers start again."""
    if longitudes.ndim == 1 or not np.isfinite(longitudes).all():
        return longitudes
    return np.unwrap(np.unwrap(longitudes, period=360, axis=1), period=360, axis=0)


def _corners(centres: Floats) -> Floats:
    """The corners of cells, half-way between their centres."""
    for _ in range(2):
        wider = np.pad(centres, ((1, 1), (0, 0)), "reflect", reflect_type="odd")
        centres = ((wider[1:] + wider[:-1]) / 2).T
    return centres
