"""Two features against each other, with the clusters over them: the plot that cytometrists gate on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from ..estimators.model import Model
from .axis import ColorAxis, number_text
from .canvas import add_legend, chart_axes, plain
from .colors import INK, class_colors
from .components import feature_places
from .segments import numbered

_MOST_POINTS = 20_000
_SAME_SPOT = 0.05  # of an axis
_CUT_OFF = 0.0005  # of the rows at each end of an axis


def scatter(
    model: Any, X: Any, features: Sequence[str | int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """A sample of the rows over two features, in the colours of their clusters, each numbered at its median.

    The axes are in the columns' own units, stretched as the map sees them. `features` are by default the two
    that vary most over the map.
    """
    whole = Model.of(model)
    som, schema, clustering = whole.som_, whole.schema, whole.clustering_
    spread = som.search_.codebook.std(axis=0) * som.space_.scale
    places = feature_places(som, features) if features else np.argsort(-spread)[:2].tolist()
    if len(places) != 2:
        raise ValueError(f"A scatter plot takes two features, not {len(places)}.")
    data = som.dataset(X)
    data = data.take(np.random.default_rng(0).permutation(len(data))[:_MOST_POINTS])
    values = np.array(data.values().all_rows()[:, places], np.float64)
    labels = clustering.predict(data) if clustering else np.zeros(len(data), np.intp)
    known = ~np.isnan(values).any(axis=1) & (labels >= 0)
    if not known.any():
        raise ValueError("No row has a value in both features.")
    ax, points, labels = chart_axes(ax, (8, 5.5) if clustering else (6, 5.5)), values[known], labels[known]
    for column, place, side in zip(points.T, places, "xy", strict=True):
        ends = np.quantile(column, [_CUT_OFF, 1 - _CUT_OFF], method="nearest")
        axis = ColorAxis(schema.axis_of(schema.owners[place]), *ends)
        column[:] = axis.norm(column)
        ticks = np.unique([axis.round_value(at, 0.05) for at in np.linspace(0.05, 0.95, 6)])
        getattr(ax, f"{side}axis").set_ticks(axis.norm(ticks), list(map(number_text, ticks)))
        ax.set(**{f"{side}label": plain(schema.feature_names[place]), f"{side}lim": (-0.03, 1.03)})
    colors = class_colors(clustering.n_clusters_ if clustering else 1)
    area = np.clip(20_000 / len(points), 2, 16)
    ax.scatter(points[:, 0], points[:, 1], s=area, c=colors[labels], lw=0, alpha=0.7, rasterized=True)
    ax.spines[["top", "right"]].set_visible(False)
    if clustering:
        halo = [withStroke(linewidth=3, foreground="white")]
        spots: dict[complex, list[str]] = {}
        for cluster in np.unique(labels):
            spot = complex(*np.median(points[labels == cluster], axis=0))
            spot = next((other for other in spots if abs(other - spot) < _SAME_SPOT), spot)
            spots.setdefault(spot, []).append(str(cluster))
        for spot, numbers in spots.items():
            style: dict[str, Any] = {"ha": "center", "va": "center", "color": INK, "clip_on": True}
            ax.text(spot.real, spot.imag, ", ".join(numbers), path_effects=halo, **style)
        add_legend(ax, numbered(clustering.cluster_names_), colors, "cluster")
    return ax
