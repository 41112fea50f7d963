"""The units on their minimum spanning tree, as stars or pies, like FlowSOM (Van Gassen et al. 2015)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from ..data.dataset import Data, Labels
from ..estimators.model import AnyModel, Model
from ..metrics.cells import as_texts, class_counts, hits
from ..metrics.remembered import remembered_hits
from ..metrics.tree import spanning_tree
from ..types import Floats, Indices
from .canvas import FAINT, add_legend, chart_axes, plain, set_title
from .classes import few_classes, name_of, wedge_outlines, wedges
from .colors import INK, class_colors, paler
from .components import Features, feature_places, most_varied
from .painter import add_shapes

_MOST_RAYS = 16
_RADII = (0.15, 0.55)  # of an empty unit and of the fullest, where a link is about 1 long
_HALO = 0.17
_CIRCLE = wedge_outlines(np.zeros(1), np.ones(1), np.ones(1))[:, 1:]

type Wedges = tuple[Indices, Indices, Floats, Floats]  # each one's unit, code and outline; the codes' colours


def tree(
    model: AnyModel,
    X: Data | None = None,
    labels: Labels | None = None,
    *,
    features: Features | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The units on their minimum spanning tree, sized by their hits, on the colours of their clusters.

    Each unit is a star, whose wedges reach from the lowest value of a feature on the map to the highest; or,
    with `labels` for the rows `X`, a pie. `features` are by default the 16 that vary most over the map.
    """
    whole, (edges, _, places) = Model.of(model), spanning_tree(model)
    counts = remembered_hits(model) if X is None else hits(model, X)
    sizes = np.ones(len(places)) if counts is None else np.sqrt(counts.ravel() / max(int(counts.max()), 1))
    radii, extent = np.interp(sizes, (0, 1), _RADII), np.ptp(places, axis=0) + 2
    ax = chart_axes(ax, (14, np.clip(11 * extent[1] / extent[0], 5.5, 10)))
    ax.add_collection(LineCollection(list(places[edges]), colors=FAINT, linewidths=0.7, zorder=1.5))
    if whole.clustering_:
        _add_clusters(ax, whole.clustering_.unit_labels_, places, radii)
    discs = _CIRCLE * radii[:, None, None]
    add_shapes(ax, discs, places, facecolors="white", edgecolors=INK, linewidths=0.3, zorder=2)
    if labels is None:
        units, codes, outlines, colors = _stars(ax, whole, features)
    elif X is None:
        raise ValueError("Pies show the labels of rows, so give the rows too.")
    else:
        units, codes, outlines, colors = _pies(ax, whole, X, labels)
    outlines = outlines * radii[units, None, None]
    add_shapes(ax, outlines, places[units], facecolors=colors[codes], zorder=3, linewidths=0)
    low, high = places.min(axis=0) - 1.2, places.max(axis=0) + 1.2
    ax.set(
        xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", xticks=[], yticks=[], frame_on=False
    )
    set_title(ax, "The units on their spanning tree, sized by hits")
    return ax


def _add_clusters(ax: Axes, clusters: Indices, places: Floats, radii: Floats) -> None:
    """A halo around each unit, and each cluster's number beside its largest unit."""
    colors = class_colors(int(clusters.max()) + 1)
    halos = _CIRCLE * (radii + _HALO)[:, None, None]
    add_shapes(ax, halos, places, facecolors=paler(colors, 0.45)[clusters], zorder=1, linewidths=0)
    around = np.exp(2j * np.pi * np.arange(12) / 12)
    taken = places @ [1, 1j]
    for cluster in np.unique(clusters):
        unit = np.where(clusters == cluster, radii, 0).argmax()
        spots = taken[unit] + (radii[unit] + 4 * _HALO) * around
        spot = spots[np.abs(spots[:, None] - np.delete(taken, unit)).min(axis=1, initial=9).argmax()]
        taken = np.append(taken, spot)
        box = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "edgecolor": colors[cluster]}
        ax.text(
            spot.real, spot.imag, str(cluster), ha="center", va="center", size="small", bbox=box, zorder=4
        )


def _stars(ax: Axes, model: Model, features: Features | None) -> Wedges:
    """A wedge for each unit and feature. The key is a star too."""
    codebook = model.som_.search_.codebook
    shown = feature_places(model.som_, features) if features else sorted(most_varied(model.som_, _MOST_RAYS))
    scaled = (codebook - codebook.min(axis=0))[:, shown]
    reach = scaled.max(axis=0)
    if (
        len(model.schema.channels) == codebook.shape[1]
    ):  # they share a scale, on which an unstained one stays small
        reach = reach.clip(reach.max() / 2)
    lengths, colors = scaled / np.where(reach > 0, reach, 1), class_colors(len(shown))
    units, codes = np.indices(lengths.shape).reshape(2, -1)
    edges = np.arange(len(shown) + 1) / len(shown)
    key = ax.inset_axes((1.02, 0.25, 0.28, 0.5), xlim=(-2, 2), ylim=(2, -2), aspect="equal")
    key.set_axis_off()
    key.add_patch(Circle((0, 0), 1, fill=False, linewidth=0.3))
    rays = wedge_outlines(edges[:-1], edges[1:], np.ones(len(shown)))
    add_shapes(key, rays, np.zeros((len(shown), 2)), facecolors=colors, linewidths=0)
    for place, (x, y) in zip(shown, 1.15 * rays[:, rays.shape[1] // 2], strict=True):
        name = plain(model.schema.feature_names[place], 16)
        key.text(
            x, y, name, ha="center" if abs(x) < 0.1 else "left" if x > 0 else "right", va="center", size=9
        )
    return units, codes, wedge_outlines(edges[codes], edges[codes + 1], lengths.ravel()), colors


def _pies(ax: Axes, model: Model, X: Data, labels: Labels) -> Wedges:
    classes, table = class_counts(model, X, labels)
    counts = table.reshape(-1, len(classes))
    codes, names, colors = few_classes(np.arange(len(classes)), counts.sum(axis=0), as_texts(classes))
    counts = counts @ (codes[:, None] == np.arange(len(names)))
    add_legend(ax, names, colors, name_of(labels, None))
    return *wedges(counts, np.ones(len(counts))), colors
