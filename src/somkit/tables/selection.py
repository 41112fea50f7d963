"""Choosing the columns of a table that are features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import pandas as pd

from .cells import COORDINATE, FILE_NAME, by_name
from .features import as_feature, refuse_totals_by_file
from .inference.dates import days
from .objections import added_by_map, coordinates, objection
from .table import Table, frame_of


@dataclass
class Selection:
    """The features of a table, ready for `SOM.fit`."""

    frame: pd.DataFrame
    left_out: dict[str, str]  # the reason for each other column
    dates: list[str]  # the features that are dates, counted in days
    limits: dict[str, float] = field(default_factory=dict)  # of detection, for the features that have any


def choose_features(
    table: Table,
    *,
    columns: Sequence[str] = (),
    include: Sequence[str] = (),
    ignore: Sequence[str] = (),
    reserved: Mapping[str, str] | None = None,
) -> Selection:
    """Choose the columns that describe the rows.

    `columns` are the only features if given; `include` adds to the automatic choice and `ignore` takes
    from it. `reserved` maps columns that are never features, such as the label, to their role.
    """
    asked = dict.fromkeys(table.find_all([*columns, *include]))
    unwanted = table.cells.unwanted | added_by_map(table) | table.cells.not_features
    sources = {name: why for name, why in unwanted.items() if why == FILE_NAME}
    unwanted = dict.fromkeys(table.names, "not in --columns") if columns else unwanted
    reasons = {name: reason for name, reason in unwanted.items() if name not in asked} | sources
    reasons |= dict.fromkeys(table.find_all(ignore), "ignored")
    reasons |= {table.find(name): role for name, role in (reserved or {}).items()}
    names = [name for name in (asked if columns else table.names) if name not in reasons]
    kinds = by_name(table.kind, names, len(table))
    stated = {*asked, *table.find_all([*table.options.categorical, *table.options.numeric])}
    reasons |= {name: "date or time" for name in names if kinds[name] == "dates" and name not in stated}
    names = [name for name in names if name not in reasons]
    values = by_name(table.values, names, len(table))
    refuse_totals_by_file(table, frame_of(dict(islice(values.items(), 100))))

    def judged(name: str) -> pd.Series | str:
        """The feature, or why the column is none."""
        if pd.isna((column := values[name]).array).all():
            return "empty"
        if name not in stated and (reason := objection(table, name, column)):
            return reason
        return days(table.dates(name)) if kinds[name] == "dates" else as_feature(table, name, column)

    verdicts = by_name(judged, names, len(table))
    reasons |= {name: reason for name, reason in verdicts.items() if isinstance(reason, str)}
    features = {name: verdicts[name] for name in names if name not in reasons}
    if len(places := coordinates(features) - asked.keys()) < len(features):
        reasons |= dict.fromkeys(places, COORDINATE)
        features = {name: column for name, column in features.items() if name not in places}
    if not features:
        why = ", ".join(f"{name!r} ({reason})" for name, reason in list(reasons.items())[:8])
        raise table.error(f"No column is left to train on: {why}. --columns names the features.")
    left_out = {name: reasons[name] for name in table.names if name in reasons}
    found = {name: table.detection_limit(name) for name in features if kinds[name] == "numbers"}
    limits = {name: limit for name, limit in found.items() if limit is not None}
    dates = [name for name in features if kinds[name] == "dates"]
    return Selection(frame_of(features), left_out, dates, limits)
