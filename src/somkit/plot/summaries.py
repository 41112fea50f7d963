"""The course of training, and a map at a glance."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..estimators.model import Model, map_of
from ..estimators.som import SOM
from ..metrics.shifts import remembered_hits
from . import classes, components, glyphs, maps
from .canvas import Picture, chart_axes, frame_of, set_title
from .colors import class_colors

_MOST_PLANES = 16
_MOST_FEATURES_FOR_PLANES = 60
_WIDTH_INCHES = 10.0


def history(model: Any, *, ax: Axes | None = None) -> Axes:
    """The quantization error at each epoch, and the radius that drives it down."""
    record = map_of(model).history_
    if not record["radius"]:
        raise ValueError("This map has no history: it was not trained by somkit, or for no epochs.")
    ax, epochs = chart_axes(ax, (6, 3.6)), np.arange(1, len(record["radius"]) + 1)
    curves = zip(
        (ax, ax.twinx()), ("quantization_error", "radius"), class_colors(6)[[0, 5]], "-:", strict=True
    )
    for axes, name, color, dashes in curves:
        axes.plot(epochs, record[name], dashes, color=color, marker="." if len(epochs) <= 60 else "")
        axes.set_ylabel(name.replace("_", " "), color=color)
        axes.set_ylim(bottom=0)
        axes.spines["top"].set_visible(False)
    ax.set_xlabel("epoch")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    set_title(ax, "Training")
    return ax


def overview(model: Any, X: Any = None, *, figure: Figure | None = None) -> Figure:
    """The U-matrix beside the features; with them hits, predictions and clusters, where there are any.

    It needs no rows. Unless a `figure` is given, pyplot is not involved: the result shows itself in a
    notebook, and `save` writes it.
    """
    parts = Model.of(model)
    som, panels = parts.som_, [lambda ax: maps.u_matrix(model, ax=ax)]
    if X is not None or remembered_hits(som) is not None:
        panels.append(lambda ax: maps.hits(model, X, ax=ax))
    if parts.predictor_ is not None:
        panels.append(lambda ax: maps.predictions(model, ax=ax))
    if parts.clustering_ is not None:
        panels.append(lambda ax: classes.clusters(model, ax=ax))
    panels.append(lambda ax: _features(model, ax))
    _, (width, height) = frame_of(som.grid_)
    heights = [min(0.39 * _WIDTH_INCHES * height / width, 4.5) + 0.6] * -(-len(panels) // 2)
    if len(panels) % 2:
        heights[-1] *= 1.2 if som.search_.codebook.shape[1] > 4 else 0.75
    beside = len(panels) == 2 and som.search_.codebook.shape[1] > 4
    heights[-1] = max(heights[-1], 4.2) if beside else heights[-1]
    figure = Picture() if figure is None else figure
    figure.set_size_inches(_WIDTH_INCHES, sum(heights) + 0.3)
    figure.set_layout_engine("constrained")
    slots = figure.add_gridspec(
        len(heights), 2, height_ratios=heights, width_ratios=[1, 1.7 if beside else 1]
    )
    for number, panel in enumerate(panels):
        row, column = divmod(number, 2)
        panel(figure.add_subplot(slots[row, column:] if number == len(panels) - 1 else slots[row, column]))
    n_rows, n_columns = som.grid_.shape
    figure.suptitle(f"{n_rows} x {n_columns} {som.grid_.topology} map of {_counted(som)}", fontsize="medium")
    return figure


def _counted(som: SOM) -> str:
    noun = "column" if som.features_.categories else "feature"  # each category is a feature
    return f"{som.n_features_in_:,} {noun}{'s' if som.n_features_in_ > 1 else ''}"


def _features(model: Any, ax: Axes) -> Axes:
    """The planes that vary most over the map or, for a long unscaled vector, the vectors themselves."""
    som = map_of(model)
    n_features = som.search_.codebook.shape[1]
    if n_features > _MOST_FEATURES_FOR_PLANES and som.scale is None and not som.features_.categories:
        return glyphs.lines(som, ax=ax)
    spreads = som.search_.codebook.std(axis=0) * som.space_.scale
    components.planes(model, np.sort(np.argsort(-spreads, kind="stable")[:_MOST_PLANES]).tolist(), ax=ax)
    if n_features > _MOST_PLANES:
        set_title(ax, f"The {_MOST_PLANES} of {n_features:,} features that vary most")
    return ax
