"""The history of training, and a map at a glance."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..data.dataset import Data
from ..estimators.model import AnyModel, Model, map_of
from ..estimators.som import SOM
from ..metrics.remembered import remembered_hits
from . import classes, glyphs, maps
from .canvas import Picture, chart_axes, frame_of, set_title, without_pyplot
from .colors import class_colors
from .components import most_varied, plane_pitch, planes
from .fields import fields, has_panel

_MOST_PLANES = 18
_MOST_FEATURES_FOR_PLANES = 60
_WIDTH_INCHES = 10.0


def history(model: AnyModel, *, ax: Axes | None = None) -> Axes:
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


def overview(model: AnyModel, X: Data | None = None, *, figure: Figure | None = None) -> Figure:
    """The U-matrix with hits, predictions and clusters, where there are any, and the features below.

    For a map of gridded fields it is the panel that `fields` draws. It needs no rows. Unless a `figure` is
    given, pyplot is not involved: the result shows itself in a notebook, and `save` writes it.
    """
    whole = Model.of(model)
    if has_panel(whole.som_):
        return _overview_of_fields(whole, X, figure)
    som, panels = whole.som_, [lambda ax: maps.u_matrix(model, ax=ax)]
    if X is not None or remembered_hits(som) is not None:
        panels.append(lambda ax: maps.hits(model, X, ax=ax))
    if whole.predictor_ is not None:
        panels.append(lambda ax: maps.predictions(model, ax=ax))
    if whole.clustering_ is not None:
        panels.append(lambda ax: classes.clusters(model, ax=ax))
    _, (width, height) = frame_of(som.grid_)
    n_across = 3 if len(panels) == 3 and whole.predictor_ is None else min(len(panels), 2)
    heights = [min(0.78 / max(n_across, 2) * _WIDTH_INCHES * height / width, 4.5) + 0.6]
    heights = heights * -(-len(panels) // n_across) + [_height_of_features(som)]
    figure = Picture() if figure is None else figure
    figure.set_size_inches(_WIDTH_INCHES, sum(heights) + 0.3)
    figure.set_layout_engine("constrained")
    slots = figure.add_gridspec(len(heights), n_across, height_ratios=heights)
    for number, panel in enumerate(panels):
        row, column = divmod(number, n_across)
        panel(figure.add_subplot(slots[row, column:] if number == len(panels) - 1 else slots[row, column]))
    # In a figure of their own, the planes are not narrowed by the keys of the panels above.
    _features(som, figure.add_subfigure(slots[-1, :]).add_subplot())
    n_rows, n_columns = som.grid_.shape
    figure.suptitle(f"{n_rows} x {n_columns} {som.grid_.topology} map of {_counted(som)}", fontsize="medium")
    return figure


def _overview_of_fields(model: Model, X: Data | None, figure: Figure | None) -> Figure:
    if figure is not None:
        fields(model, X, ax=figure.add_subplot())
        return figure
    with without_pyplot():
        return cast(Figure, fields(model, X).figure)


def _counted(som: SOM) -> str:
    noun = "column" if som.features_.categories else "feature"  # each category is a feature
    return f"{som.n_features_in_:,} {noun}{'s' if som.n_features_in_ > 1 else ''}"


def _height_of_features(som: SOM) -> float:
    """In inches, for rows of four to six planes."""
    if som.features_.embedding:
        return _WIDTH_INCHES * min(som.grid_.shape[0] / som.grid_.shape[1], 1) + 0.3
    n_planes, (width, height) = min(som.search_.codebook.shape[1], _MOST_PLANES), plane_pitch(som.grid_)
    n_across = int(np.clip(-(-n_planes // 3), 4, 6))
    return -(-n_planes // n_across) * _WIDTH_INCHES / n_across * height / width + 0.3


def _features(som: SOM, ax: Axes) -> Axes:
    """The planes that vary most over the map or, for a long unscaled vector, the vectors themselves."""
    if embedding := som.features_.embedding:
        return classes.medoids(som, ax=ax) if embedding.series is None else glyphs.lines(som, ax=ax)
    n_features = som.search_.codebook.shape[1]
    if n_features > _MOST_FEATURES_FOR_PLANES and som.scale is None and not som.features_.categories:
        return glyphs.lines(som, ax=ax)
    planes(som, sorted(most_varied(som, _MOST_PLANES)), ax=ax)
    if n_features > _MOST_PLANES:
        set_title(ax, f"The {_MOST_PLANES} of {n_features:,} features that vary most")
    return ax
