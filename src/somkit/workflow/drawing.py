"""From a model and a table to a picture."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import metrics
from .. import plot as draw
from ..columns.chunk_file import Values
from ..estimators.model import Model
from ..estimators.som import SOM
from ..plot.axis import Limits
from ..tables import Table, TableLike, TableOptions
from . import drawing_places
from .answers import as_labels, label_texts, remembered
from .grouping import GROUP, read_groups
from .monitoring import time_cells
from .options import split_names
from .plot_options import PlotOptions
from .reading import opened, read_for_model
from .segments import others_of, read_with_others
from .weights import read_reference, read_weights, remembered_weight_cells

_SHOW_A_COLUMN = ("labels", "pies", "variable")
_FOLLOW_TIME = ("trajectory", "control-chart")


def draw_table(
    kind: str,
    given: object,
    table: TableLike | None,
    options: PlotOptions,
    reading: TableOptions,
    columns: Sequence[str] = (),
    jobs: int | None = None,
) -> Axes | Figure:
    """The picture that `somkit plot --kind KIND` writes; `options` are those that belong to some kinds."""
    X: Any  # `PlotOptions.check` has seen to it that the kinds that need rows have some
    values: Any
    reference: Any
    model, X, values, weights, reference = opened(given, jobs), None, None, None, options.reference
    if layers := options.layer:
        model = Model.of(model.som_.layer(*split_names(layers)))
    if kind in drawing_places.KINDS:
        limits = _limits(model, options.limits)
        return drawing_places.draw_places(kind, model, table, options, limits, reading, columns)
    if kind == "boxes" and table is not None:
        data = read_with_others(model, table, reading, columns, others=bool(options.features))
        profile = metrics.profile(model, data, data.weights, others=others_of(data))
        return draw.boxes(model, profile, _feature_names(model.som_, options.features))
    if kind in ("shares", "contrast") and table is not None:
        data = read_groups(model, table, reading, columns, options.group)
        if kind == "shares":
            return draw.shares(model, data, data.columns[GROUP], sample_weight=data.weights)
        between = list(split_names(options.between))
        return draw.contrast(model, data, data.columns[GROUP], between, sample_weight=data.weights)
    times = None
    if table is not None:
        X, top = read_for_model(
            model, table, reading, columns, partial(_cells, kind, model, options.column or options.time)
        )
        values, weights = X.columns.get("values"), read_weights(X.columns, top)
        times = X.columns.get("time")
        if values is not None and values.dtype.kind not in "fiub":
            values = as_labels(values, model, top)
    if reference is not None:
        reference = read_reference(model, reference, reading, columns)
    features = _feature_names(model.som_, options.features)
    tile = options.tile and tuple(map(int, options.tile.lower().split("x")))
    several_targets = model.regressor and len(model.regressor.targets_) > 1
    pictures: dict[str, Callable[[], Axes | Figure]] = {
        "overview": lambda: draw.overview(model, X),
        "u-matrix": lambda: draw.u_matrix(model),
        "expanded": lambda: draw.u_matrix(model, expanded=True),
        "u-star": lambda: draw.u_star_matrix(model, X),
        "p-matrix": lambda: draw.p_matrix(model, X),
        "planes": lambda: _planes(model, features, options),
        "hits": lambda: draw.hits(model, X),
        "labels": lambda: draw.labels(model, X, values),
        "medoids": lambda: draw.medoids(model),
        "pies": lambda: draw.pies(model, X, values),
        "variable": lambda: draw.variable(model, X, values),
        "predictions": lambda: draw.predictions(model, target=options.column if several_targets else None),
        "clusters": lambda: draw.clusters(model),
        "profile": lambda: draw.profile(model),
        "dendrogram": lambda: draw.dendrogram(model, X, weights),
        "cluster-counts": lambda: draw.cluster_counts(model, X, weights),
        "lines": lambda: draw.lines(model),
        "bars": lambda: draw.bars(model),
        "tiles": lambda: draw.tiles(model, tile or None),
        "net": lambda: draw.net(model, X, features=features),
        "tree": lambda: draw.tree(model, X, values, features=features),
        "scatter": lambda: draw.scatter(model, X, features),
        "trajectory": lambda: draw.trajectory(
            model, X, times=times, rows=_row_range(options.rows), smooth=options.smooth
        ),
        "control-chart": lambda: draw.control_chart(model, X, times=times),
        "drift": lambda: draw.drift(model, X, reference, sample_weight=weights),
        "history": lambda: draw.history(model),
    }
    return pictures[kind]()


def _planes(model: Model, features: list[str] | None, options: PlotOptions) -> Axes | Figure:
    style = {
        name: given for name in ("order", "cmap", "log") if (given := getattr(options, name)) is not None
    }
    return draw.planes(model, features, limits=_limits(model, options.limits), **style)


def _limits(model: Model, texts: Sequence[str] | None) -> dict[str, Limits]:
    limits: dict[str, Limits] = {}
    for text in texts or ():
        name, _, pair = text.rpartition("=")
        try:
            low, high = (float(end) if end else None for end in pair.split(":"))
        except ValueError:
            raise ValueError(f"--limits needs two numbers, such as 0:50 or As=0:50, not {text!r}.") from None
        limits |= dict.fromkeys([name] if name else model.schema.feature_names, (low, high))
    return limits


def _row_range(text: str | None) -> slice:
    if not (match := re.fullmatch(r"(-?\d+)?:(-?\d+)?", text or ":")):
        raise ValueError(f"--rows needs the first row and the end, such as 140:220, not {text!r}.")
    return slice(*(end and int(end) for end in match.groups()))


def _feature_names(som: SOM, given: tuple[str, ...] | None) -> list[str] | None:
    known = {*som.features_.column_names, *som.features_.feature_names}
    return [part for name in given or () for part in ([name] if name in known else name.split(","))] or None


def _cells(kind: str, model: Model, given: str | None, table: Table) -> dict[str, Values]:
    """The column to show, the weights or the times, if this kind needs any, from a chunk of a table."""
    if kind in ("drift", "dendrogram", "cluster-counts"):
        return remembered_weight_cells(model, table)
    if kind in _FOLLOW_TIME:
        return time_cells(table, given)
    if kind not in _SHOW_A_COLUMN and not (kind == "tree" and given):
        return {}
    label = remembered(model, table, "label")
    usual = (kind == "variable" and remembered(model, table, "target")) or label
    name = table.find(given) if given else usual
    if name is None:
        raise ValueError(f"--kind {kind} shows a column of the table. Name it with --column.")
    if kind == "variable" and name != label and (values := table.values(name)).dtype.kind in "fiub":
        return {"values": values.rename(name)}
    return {"values": label_texts(model, table, name)}
