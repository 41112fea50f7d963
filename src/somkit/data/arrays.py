"""The adapter for what is in memory: arrays, lists, and pandas or Polars frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..columns import Schema
from ..columns.encoding import encode, learn_schema
from ..columns.frames import Frame
from ..columns.names import find, listed
from ..engine.source import Source
from .dataset import Dataset


def read(X: Any, schema: Schema | None, y: Any, weights: Any) -> Dataset:
    table = Frame.of(X)
    if isinstance(y, str) or isinstance(weights, str):
        places = {name: place_of(name, table.names) for name in (y, weights) if isinstance(name, str)}
        y, weights = (table.column(places[one]) if isinstance(one, str) else one for one in (y, weights))
        table = table.without(list(places.values()))
    schema = schema or learn_schema(table)
    if schema.reading and table.is_frame:
        table = _as_in_a_file(schema, table)
    raw = Source(encode(schema, table), names=schema.names and schema.feature_names)
    return Dataset(schema, raw, table, y, weights)


def place_of(name: str, names: Sequence[str] | None) -> int:
    """Where a table has the column that `y` or `sample_weight` names."""
    if not names:
        raise ValueError(f"The column {name!r} is asked for by name, but X has no column names.")
    if len(places := find([name], names)[0]) != 1:
        raise ValueError(f"The column {name!r} is asked for, but X has {listed(names)}.")
    return places[0]


def _as_in_a_file(schema: Schema, table: Frame) -> Frame:
    """A frame for a model that was trained on a table: its dates, marks and other text are read alike."""
    if isinstance(table.data, pd.DataFrame):
        table = Frame(before_arcsinh(schema, table.data), table.names)
    places = schema.places_in(table)
    if all(own in schema.categories or table.holds_numbers(place) for own, place in enumerate(places)):
        return table
    from .scans import read_like_training

    read = read_like_training(schema, table.only(places))
    numbers = {place: read.iloc[:, own] for own, place in enumerate(places) if own not in schema.categories}
    return Frame.of(table.with_columns(numbers, keep_others=True))


def before_arcsinh(schema: Schema, frame: pd.DataFrame) -> pd.DataFrame:
    """Undo `read_table(arcsinh=)`, which notes its work on the frame, if the schema will do it again."""
    if not (schema.reading.get("arcsinh") and (cofactors := frame.attrs.get("arcsinh"))):
        return frame
    undone = frame.assign(
        **{name: np.sinh(frame[name]) * size for name, size in cofactors.items() if name in frame}
    )
    undone.attrs = {}
    return undone
