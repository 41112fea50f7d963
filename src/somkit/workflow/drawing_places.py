"""The pictures of `somkit plot` that are about space and time."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from .. import metrics, plot
from ..checks import one_of
from ..columns.chunk_file import Values
from ..columns.chunked import part
from ..data.fields import scan_field
from ..estimators.model import Model
from ..plot.axis import Limits
from ..plot.sites import site_columns
from ..tables import Table, TableLike, TableOptions
from .fields import is_field
from .monitoring import time_cells
from .options import split_names
from .plot_options import PlotOptions
from .reading import read_for_model

KINDS = ("fields", "frequencies", "transitions", "sammon", "sites")


def draw_places(
    kind: str,
    model: Model,
    table: TableLike | None,
    options: PlotOptions,
    limits: Mapping[str, Limits],
    reading: TableOptions,
    columns: Sequence[str],
) -> Axes:
    """One of these `KINDS`; see `drawing.draw_table`."""
    by: Any = options.by  # the plots check it
    names = list(split_names(options.features))
    if kind == "sammon":
        return plot.sammon(model)

    def aside(chunk: Table) -> dict[str, Values]:
        if kind != "sites":
            return {} if kind == "fields" or is_field(table) else time_cells(chunk, options.time)
        if len(pair := chunk.find_all(names) or site_columns(chunk.names)) != 2:
            raise ValueError("For sites, --features names the east and the north coordinate, such as x,y.")
        return {role: chunk.numbers(name).rename(name) for role, name in zip("xy", pair, strict=True)}

    X = None if table is None else read_for_model(model, table, reading, columns, aside)[0]
    if kind == "fields":
        if len(names) > 1 or (X is None and options.composite):
            raise ValueError("--kind fields shows one variable, and --composite needs the samples too.")
        other = options.composite and scan_field(options.composite, variables=names)
        return plot.fields(
            model,
            X,
            None if X is None or other is None else metrics.composites(model, X, other),
            variable=names[0] if names else None,
            anomalies=bool(options.anomalies),
            cmap=options.cmap,
            limits=next(iter(limits.values()), None),
        )
    assert X is not None
    if kind == "sites":
        return plot.sites(model, X, X.columns["x"], X.columns["y"], by=by)
    times = options.time if is_field(table) else part(X.columns.get("time"), slice(None))
    if kind == "frequencies":
        return plot.frequencies(model, X, by or "season", times)
    one_of("--by", by or "place", ("place", "cluster"))
    return plot.transitions(model, X, times, of="clusters" if by == "cluster" else "units")
