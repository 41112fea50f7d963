"""Component planes: the map coloured by one feature, in the user's own units."""

from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.ticker import FuncFormatter

from ..columns.dates import date_text, holds_dates
from ..columns.names import find, listed
from ..estimators.model import AnyModel, Model, map_of
from ..estimators.som import SOM
from ..grid import Grid
from ..metrics.likeness import similarity_order
from ..types import Floats
from .axis import ColorAxis, Limits, number_text
from .canvas import FAINT, add_color_bar, extent_of, new_figure, shortened
from .colors import INK, VALUES
from .lettering import scaled_text, width_in_ems
from .painter import add_cluster_borders, add_thumbnail, cells

type Features = Sequence[str | int]  # by name, or by place in the codebook

MAX_PLANES = 400
_SHEET_RATIO = 1.45
# As shares of a panel's width.
_MARGIN, _TITLE, _KEY = 0.09, 0.19, 0.17
_LETTERS_IN_A_LINE = 20
_MOST_CATEGORIES = 6
_TICKS = np.linspace(0.04, 0.96, 6)


def plane(
    model: AnyModel,
    feature: str | int,
    *,
    cmap: str | Colormap = VALUES,
    limits: Limits | None = None,
    log: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One feature, by name or place, in its own units. A category ("sex=male") shows its share.

    Parameters
    ----------
    cmap : a matplotlib colormap, or its name
    limits : the values at the ends of the colour bar; by default a few far cells are cut off
    log : whether the colours follow the logarithm; by default they follow the column's transform
    """
    som = map_of(model)
    places = feature_places(som, [feature])
    names = [som.features_.feature_names[place] for place in places]
    if len(places) > 1:
        raise ValueError(f"{feature!r} has a plane for each category. Choose from {listed(names)}.")
    values = som.codebook_[:, places[0]]
    axis = _axis(som, places[0], values, limits, log)
    ax = cells(som, values, ax=ax, cmap=_colormap(cmap), norm=axis.norm, title=names[0], colorbar=False)
    caption = "days since 1970" if holds_dates(som.features_, places[0], values) else ""
    extend = ("neither", "min", "max", "both")[axis.cut[0] + 2 * axis.cut[1]]
    bar = add_color_bar(ax, ax.collections[-1], caption, extend=extend)
    if axis.transforms:
        bar.set_ticks([axis.round_value(place, 0.04) for place in _TICKS])
        bar.formatter = FuncFormatter(lambda value, _: number_text(value))
    return add_cluster_borders(model, ax)


def _axis(som: SOM, feature: int, values: Floats, limits: Limits | None, log: bool | None) -> ColorAxis:
    return ColorAxis.over(values, som.features_.axis_of(som.features_.owners[feature]), limits, log)


def _colormap(cmap: str | Colormap) -> Colormap:
    if isinstance(cmap, str) and cmap not in colormaps:
        raise ValueError(f"{cmap!r} is none of matplotlib's colormaps, such as viridis, cividis or RdBu_r.")
    return colormaps.get_cmap(cmap)


def planes(
    model: AnyModel,
    features: Features | None = None,
    *,
    order: Literal["given", "similarity"] = "given",
    cmap: str | Colormap = VALUES,
    limits: Limits | Mapping[str, Limits] | None = None,
    log: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A small map for each feature, or for the chosen ones, each over a key in its own units.

    Unless it is chosen, a column of more than six categories shows only the three most widespread.
    Features that look alike are related.

    Parameters
    ----------
    features : names or places; by default all
    order : "similarity" puts features that look alike, and opposites, side by side
    cmap, limits, log : as in `plane`; `limits` may also be given by feature
    """
    whole = Model.of(model)
    som, grid = whole.som_, whole.som_.grid_
    places = _usual_features(som) if features is None else feature_places(som, features)
    if order not in ("given", "similarity"):
        raise ValueError(f"order must be 'given' or 'similarity', not {order!r}.")
    if not 0 < len(places) <= MAX_PLANES:
        raise ValueError(
            f"A picture holds 1 to {MAX_PLANES} planes, not {len(places):,}. Choose the features."
        )
    if order == "similarity":
        patterns = (som.codebook_ if som.features_.embedding else som.search_.codebook)[:, places].T
        patterns = patterns / np.maximum(np.ptp(patterns, axis=1, keepdims=True), 1e-300)
        places = [places[rank] for rank in similarity_order(patterns, np.ones(grid.n_units, np.intp))]
    by_name = limits if isinstance(limits, Mapping) else {}
    ends = {place: pair for name, pair in by_name.items() for place in feature_places(som, [name])}
    corner, (width, height), panel = _panel(grid)
    pitch, colors = plane_pitch(grid), _colormap(cmap)
    n_across = _columns(len(places), pitch, _SHEET_RATIO if ax is None else ax.bbox.width / ax.bbox.height)
    sheet = pitch * [n_across, -(-len(places) // n_across)]
    if ax is None:
        inches = np.clip(12 / n_across, 1.35, 3.2) / panel
        ax = new_figure(tuple((sheet + panel * _MARGIN) * inches)).add_axes((0, 0, 1, 1))
    edge = panel * _MARGIN
    ax.set(xlim=(-edge, sheet[0]), ylim=(sheet[1] + edge / 2, -edge / 2), aspect="equal", autoscale_on=False)
    ax.set_axis_off()
    groups = None if whole.clustering_ is None else whole.clustering_.unit_labels_
    codebook = som.codebook_
    for number, place in enumerate(places):
        left, top = pitch * divmod(number, n_across)[::-1]
        values = codebook[:, place]
        axis = _axis(som, place, values, ends.get(place) if isinstance(limits, Mapping) else limits, log)
        _add_name(ax, som.features_.feature_names[place], (left, top), panel)
        origin = np.array([left + (panel - width) / 2, top + panel * _TITLE]) - corner
        add_thumbnail(ax, grid, colors(axis.norm(values)), origin, groups)
        below = (left, top + panel * _TITLE + height)
        _add_key(ax, axis, colors, holds_dates(som.features_, place, values), below, panel)
    return ax


def _usual_features(som: SOM) -> list[int]:
    shares, shown = som.search_.codebook.mean(axis=0), np.ones(len(som.features_.owners), bool)
    for place, categories in som.features_.categories.items():
        if len(categories) > _MOST_CATEGORIES:
            span = som.features_.span(place)
            shown[span][np.argsort(-shares[span], kind="stable")[_MOST_CATEGORIES // 2 :]] = False
    return np.flatnonzero(shown).tolist()


def plane_pitch(grid: Grid) -> Floats:
    """The width and height, in cells, that a plane takes on a sheet with its name and its key."""
    _, (_, height), panel = _panel(grid)
    return np.array([panel * (1 + _MARGIN), height + panel * (_TITLE + _KEY)])


def _panel(grid: Grid) -> tuple[Floats, Floats, float]:
    """The map's upper left corner, its size, and a width that also has room for its name."""
    low, high = extent_of(grid)
    return low, high - low, max(high[0] - low[0], 0.7 * (high[1] - low[1]))


def _columns(n_panels: int, pitch: Floats, ratio: float) -> int:
    """The number of panels in a row that makes them largest on a sheet of this width to height."""
    across = np.arange(1, n_panels + 1)
    return int(across[np.maximum(across * pitch[0] / ratio, -(-n_panels // across) * pitch[1]).argmin()])


def _add_name(ax: Axes, name: str, corner: tuple[float, float], panel: float) -> None:
    """A long name takes two lines, broken after an underscore or at a space."""
    name = shortened(name, 2 * _LETTERS_IN_A_LINE)
    width = max(_LETTERS_IN_A_LINE, len(name) // 2 + 1)
    first = (wrap(name.replace("_", "_ "), width) or [""])[0].replace("_ ", "_")
    is_long = len(name) > _LETTERS_IN_A_LINE
    lines = [first, name[len(first) :].strip()] if is_long else [name]
    size = panel * min(0.07 if is_long else 0.09, 0.96 / max(*map(width_in_ems, lines), 1))
    x, y = corner[0] + panel / 2, corner[1] + panel * (_TITLE - 0.01)
    scaled_text(ax, x, y, "\n".join(lines), size, color=INK, va="bottom", linespacing=1)


def _add_key(
    ax: Axes, axis: ColorAxis, colors: Colormap, dated: bool, corner: tuple[float, float], panel: float
) -> None:
    """The ends of the axis and, where the column is transformed, its middle."""
    left, top = corner
    box = (left + 0.05 * panel, left + 0.95 * panel, top + 0.055 * panel, top + 0.025 * panel)
    ax.imshow(colors(np.linspace(0, axis.high > axis.low, 64))[None], extent=box, interpolation="nearest")
    marks = {0.0: ("\N{LESS-THAN OR EQUAL TO}" * axis.cut[0], "left"), 0.5: ("", "center")}
    marks[1.0] = ("\N{GREATER-THAN OR EQUAL TO}" * axis.cut[1], "right")
    if dated or not axis.transforms:
        del marks[0.5]
    for place, (sign, side) in marks.items():
        text = sign + (
            date_text(axis.round_value(place, 0)) if dated else number_text(axis.round_value(place))
        )
        size = panel * min(0.07, 1.3 / len(marks) / len(text))
        scaled_text(ax, box[0] + place * 0.9 * panel, top + 0.105 * panel, text, size, color=FAINT, ha=side)


def most_varied(som: SOM, count: int) -> list[int]:
    """The places of the features that vary most over the map, as it scales them, from the first on."""
    spreads = som.search_.codebook.std(axis=0) * som.space_.scale
    return np.argsort(-spreads, kind="stable")[:count].tolist()


def feature_places(som: SOM, wanted: Features | None) -> list[int]:
    """Places in the codebook, from places or names. A categorical column stands for all its categories."""
    features = som.features_
    names = features.feature_names
    if wanted is None:
        return list(range(len(names)))
    spans = {
        name: range(len(names))[features.span(place)] for place, name in enumerate(features.column_names)
    }
    spans = {name: range(place, place + 1) for place, name in enumerate(names)} | spans
    places: list[int] = []
    for name in [wanted] if isinstance(wanted, str) else wanted:
        if isinstance(name, int | np.integer) and 0 <= name < len(names):
            places.append(int(name))
        elif len(found := find([str(name)], list(spans))[0]) == 1:
            places.extend(list(spans.values())[found[0]])
        else:
            raise ValueError(f"The map has no feature {name!r}. It has {listed(names)}.")
    return places
