"""Two features against each other, with the clusters over them: the plot that cytometrists gate on."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from ..data.dataset import Data
from ..estimators.model import AnyModel, Model
from ..sampling import stratified
from .axis import ColorAxis, number_text
from .canvas import add_legend, chart_axes, numbered, plain
from .colors import INK, class_colors
from .components import Features, feature_places, most_varied
from .lettering import write

_MOST_POINTS = 20_000
_SAME_SPOT = 0.05  # of an axis
_CUT_OFF = 0.0005  # of the rows at each end of an axis


def scatter(model: AnyModel, X: Data, features: Features | None = None, *, ax: Axes | None = None) -> Axes:
    """A sample of the rows over two features, in the colours of their clusters, each numbered at its median.

    The axes are in the columns' own units, spaced as the map sees them. `features` are by default the two
    that vary most over the map.
    """
    whole = Model.of(model)
    som, schema, clustering = whole.som_, whole.schema, whole.clustering_
    places = feature_places(som, features) if features else most_varied(som, 2)
    if len(places) != 2:
        raise ValueError(f"A scatter plot takes two features, not {len(places)}.")
    data = som.dataset(X)
    data = data.take(stratified(len(data), _MOST_POINTS))
    values = np.array(data.values().all_rows()[:, places], np.float64)
    labels = clustering.predict(data) if clustering else np.zeros(len(data), np.intp)
    known = np.flatnonzero(~np.isnan(values).any(axis=1) & (labels >= 0))
    known = np.random.default_rng(0).permutation(known)  # so that no part of the table covers the rest
    if not len(known):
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
            write(ax, spot.real, spot.imag, ", ".join(numbers), INK, "medium").set(
                path_effects=halo, clip_on=True
            )
        add_legend(ax, numbered(clustering.cluster_names_), colors, "cluster", longest=48)
    return ax
