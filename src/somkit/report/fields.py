"""The page about a map of gridded fields: its standard figures, in place of a plane for each cell."""

import base64
import io
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import plot
from ..data.dataset import Dataset
from ..estimators.model import Model
from ..metrics.diagnosis import Diagnosis
from ..metrics.sequences import Period, StateSequence, Transitions
from ..plot.canvas import without_pyplot
from ..plot.fields import MOST_MAPS, has_panel
from ..plot.sequences import frequency_table, transition_table
from .template import filled

_MOST_VARIABLES = 6
_DPI = 130


class Picture(NamedTuple):
    title: str
    caption: str
    png: str  # in base64
    is_wide: bool = False


def field_page(model: Model, data: Dataset, title: str, diagnosis: Diagnosis) -> str:
    """The HTML. It has pictures and a table, and no script."""
    som, field, samples = model.som_, model.schema.gridded, data.samples
    assert field is not None
    if som.grid_.n_units > MOST_MAPS:
        raise ValueError(f"The page about a field shows up to {MOST_MAPS} units, not {som.grid_.n_units:,}.")
    found = som.winners(data)
    winners, distances = found[0][:, 0], found[1][:, 0]
    if (winners < 0).all():
        raise ValueError("No row has a usable value, so there is nothing to report.")
    history = StateSequence.of(model, data) if samples and samples.time else None
    transitions = history and history.transitions()
    transitions = transitions if transitions and transitions.counts.any() else None
    with without_pyplot():
        pictures = list(_pictures(model, data, history, transitions))
    units = pd.DataFrame({"Samples": np.bincount(winners[winners >= 0], minlength=som.grid_.n_units)})
    units["Frequency"] = (units["Samples"] / units["Samples"].sum()).map("{:.1%}".format)
    if model.clustering_:
        units["Cluster"] = np.ravel(model.clustering_.unit_labels_)
    if transitions:
        others = transitions.counts * (1 - np.eye(len(units), dtype=int))
        units["Persistence"] = pd.Series(transitions.persistence).map("{:.0%}".format, na_action="ignore")
        durations = pd.Series(transitions.mean_duration).replace(np.inf, np.nan)
        units["Mean stay (steps)"] = durations.map("{:.1f}".format, na_action="ignore")
        units["Most often next"] = pd.Series(others.argmax(axis=1), dtype=object).where(others.any(axis=1))
    if samples and samples.dims:
        nearest = pd.Series(distances).dropna().groupby(winners[winners >= 0]).idxmin()
        where = samples.frame()[list(samples.dims)].iloc[nearest].astype(str)
        units["Most typical sample"] = where.agg(", ".join, axis=1).set_axis(nearest.index)
    return filled(
        "fields.html",
        ("page", "fields"),
        None,
        title=title,
        grid=som.grid_,
        variables=field.variables,
        dims=samples.dims if samples else (),
        n_samples=len(data),
        n_placed=int(units["Samples"].sum()),
        breaks=transitions and transitions.breaks,
        diagnosis=diagnosis,
        pictures=pictures,
        units=units.astype(object).fillna(""),
    )


def _pictures(
    model: Model, data: Dataset, history: StateSequence | None, transitions: Transitions | None
) -> Iterator[Picture]:
    som, field = model.som_, model.schema.gridded
    assert field is not None
    for name in [name for name, one in field.variables.items() if one.dims][:_MOST_VARIABLES]:
        caption = "Each map is one unit, under the share of the samples that it wins. Neighbours are alike."
        yield Picture(f"Patterns of {name}", caption, _png(plot.fields(model, data, variable=name)), True)
        own = som.codebook_[:, field.spans[name]]
        if own.mean(axis=0).var() > own.var(axis=0).mean():  # what all units share hides how they differ
            anomalies = plot.fields(model, data, variable=name, anomalies=True)
            yield Picture(f"Anomalies of {name}", "The same units, less their mean.", _png(anomalies), True)
    if not has_panel(som):
        yield Picture("The map", "Each variable over the map.", _png(plot.planes(model)), True)
    periods: tuple[Period, ...] = ("season", "year")
    for by in periods if history and history.has_dates else ():
        table = history.frequencies(by) if history else pd.DataFrame()
        if len(table) > 1 and (by == "season" or 2 * len(table) < len(data)):
            caption = f"The share of each {by}'s samples that each unit wins."
            yield Picture(f"By {by}", caption, _png(frequency_table(table, "units", None)))
    if transitions:
        caption = "The chance of each unit one step after each other. None is counted across a break in time."
        yield Picture("Transitions", caption, _png(transition_table(transitions, "units", None)))
    if model.clustering_:
        yield Picture("Clusters", "The groups that the units form.", _png(plot.clusters(model)))
    caption = "The units, as far apart as their patterns are. A net without folds is a well-ordered map."
    yield Picture("Sammon projection", caption, _png(plot.sammon(model)))


def _png(ax: Axes) -> str:
    cast(Figure, ax.figure).savefig(png := io.BytesIO(), format="png", dpi=_DPI, bbox_inches="tight")
    return base64.b64encode(png.getvalue()).decode()
