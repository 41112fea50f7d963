"""Component planes: the map coloured by one feature, in the user's own units."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from numpy.typing import NDArray

from ..columns.dates import date_text, holds_dates
from ..columns.names import find, listed
from ..estimators.model import Model, map_of
from ..estimators.som import SOM
from ..grid import Grid
from ..metrics.likeness import similarity_order
from .canvas import FAINT, extent_of, new_figure, shortened
from .colors import INK, VALUES
from .lettering import scaled_text
from .painter import add_cluster_borders, add_thumbnail, cells

MAX_PLANES = 400
_SHEET_RATIO = 1.45
# As shares of a panel's width.
_MARGIN, _TITLE, _KEY = 0.09, 0.15, 0.19


def plane(model: Any, feature: str | int, *, ax: Axes | None = None) -> Axes:
    """One feature, by name or place, with a colour bar. A category ("sex=male") shows its share."""
    som = map_of(model)
    places = feature_places(som, [feature])
    names = [som.features_.feature_names[place] for place in places]
    if len(places) > 1:
        raise ValueError(f"{feature!r} has a plane for each category. Choose from {listed(names)}.")
    values = som.codebook_[:, places[0]]
    caption = "days since 1970" if holds_dates(som.features_, places[0], values) else None
    ax = cells(som, values, ax=ax, title=names[0], colorbar=caption or True)
    return add_cluster_borders(model, ax)


def planes(
    model: Any,
    features: Sequence[str | int] | None = None,
    *,
    order: Literal["given", "similarity"] = "given",
    ax: Axes | None = None,
) -> Axes:
    """A small map for each feature, or for the chosen ones, each over a key from its lowest to its highest.

    Features that look alike are related. ``order="similarity"`` puts those, and opposites, side by side.
    """
    parts = Model.of(model)
    som, grid, places = parts.som_, parts.som_.grid_, feature_places(parts.som_, features)
    if order not in ("given", "similarity"):
        raise ValueError(f"order must be 'given' or 'similarity', not {order!r}.")
    if not 0 < len(places) <= MAX_PLANES:
        raise ValueError(
            f"A picture holds 1 to {MAX_PLANES} planes, not {len(places):,}. Choose the features."
        )
    if order == "similarity":
        patterns = som.search_.codebook[:, places].T
        patterns = patterns / np.maximum(np.ptp(patterns, axis=1, keepdims=True), 1e-300)
        places = [places[rank] for rank in similarity_order(patterns, np.ones(grid.n_units, np.intp))]
    corner, (width, height), panel = _panel(grid)
    pitch = np.array([panel * (1 + _MARGIN), height + panel * (_TITLE + _KEY)])
    n_across = _columns(len(places), pitch, _SHEET_RATIO if ax is None else ax.bbox.width / ax.bbox.height)
    sheet = pitch * [n_across, -(-len(places) // n_across)]
    if ax is None:
        inches = np.clip(12 / n_across, 1.35, 3.2) / panel
        ax = new_figure(tuple((sheet + panel * _MARGIN) * inches)).add_axes((0, 0, 1, 1))
    edge = panel * _MARGIN
    ax.set(xlim=(-edge, sheet[0]), ylim=(sheet[1] + edge / 2, -edge / 2), aspect="equal", autoscale_on=False)
    ax.set_axis_off()
    groups = None if parts.clustering_ is None else parts.clustering_.unit_labels_
    codebook = som.codebook_
    for number, place in enumerate(places):
        left, top = pitch * divmod(number, n_across)[::-1]
        values, name = codebook[:, place], shortened(som.features_.feature_names[place], 26)
        size = panel * min(0.09, 1.65 / max(len(name), 1))
        scaled_text(ax, left + panel / 2, top + panel * _TITLE * 0.5, name, size, color=INK)
        origin = np.array([left + (panel - width) / 2, top + panel * _TITLE]) - corner
        add_thumbnail(ax, grid, VALUES(Normalize()(som.search_.codebook[:, place])), origin, groups)
        _add_key(
            ax,
            values,
            holds_dates(som.features_, place, values),
            (left, top + panel * _TITLE + height),
            panel,
        )
    return ax


def _panel(grid: Grid) -> tuple[NDArray[Any], NDArray[Any], float]:
    """The map's upper left corner, its size, and a width that also has room for its name."""
    low, high = extent_of(grid)
    return low, high - low, max(high[0] - low[0], 0.7 * (high[1] - low[1]))


def _columns(n_panels: int, pitch: NDArray[Any], ratio: float) -> int:
    """The number of panels in a row that makes them largest on a sheet of this width to height."""
    across = np.arange(1, n_panels + 1)
    return int(across[np.maximum(across * pitch[0] / ratio, -(-n_panels // across) * pitch[1]).argmin()])


def _add_key(ax: Axes, values: NDArray[Any], dated: bool, corner: tuple[float, float], panel: float) -> None:
    (left, top), low, high = corner, values.min(), values.max()
    ends = [date_text(low), date_text(high)] if dated else _ends(low, high)
    box = (left + 0.1 * panel, left + 0.9 * panel, top + 0.055 * panel, top + 0.025 * panel)
    ax.imshow(VALUES(np.linspace(0, high > low, 64))[None], extent=box, interpolation="nearest")
    for x, text, side in zip(box[:2], ends, ("left", "right"), strict=True):
        size = panel * min(0.07, 0.6 / len(text))
        scaled_text(ax, x, top + 0.105 * panel, text, size, color=FAINT, ha=side)


def _ends(low: float, high: float) -> list[str]:
    """Two numbers with enough digits to tell them apart, and few more."""
    largest = max(abs(low), abs(high))
    step = int(np.floor(np.log10(high - low if high - low > 1e-12 * largest else largest or 1))) - 1
    if largest >= 1e12 or 0 < largest < 1e-4:
        return [f"{end:.{max(int(np.log10(largest)) - step, 1)}e}" for end in (low, high)]
    return [f"{end:z,.{max(-step, 0)}f}" for end in (low, high)]


def feature_places(som: SOM, wanted: Sequence[str | int] | None) -> list[int]:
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
