"""The adapter for what is in memory: arrays, lists, and pandas or Polars frames."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from narwhals.typing import IntoFrame
from numpy.typing import ArrayLike

from ..columns import Schema
from ..columns.encoding import encode, learn_schema
from ..columns.frames import Frame
from ..columns.names import Names
from ..columns.schema import TRANSFORMED
from ..engine.source import Source
from .dataset import Dataset, Labels, Weights


def read(
    X: ArrayLike | IntoFrame | Frame, schema: Schema | None, y: Labels | None, weights: Weights | None
) -> Dataset:
    """The rows are encoded on request, so a plain array or a large frame is not copied."""
    noted = X.attrs if isinstance(X, pd.DataFrame) else {}  # by `read_table`
    table = Frame.of(as_read_for(schema, X) if schema and noted else X)
    if isinstance(y, str) or isinstance(weights, str):
        places = {name: place_of(name, table.names) for name in (y, weights) if isinstance(name, str)}
        y, weights = (table.column(places[one]) if isinstance(one, str) else one for one in (y, weights))
        if not (schema and schema.names):  # else it finds its columns by name, and may use these too
            table = table.without(list(places.values()))
    if schema is None:
        asked = noted and json.loads(noted.get("fcs", "{}")).get("asked")
        schema = replace(learn_schema(table), compensation=asked or "auto")
    if schema.reading and table.is_frame:
        table = _as_in_a_file(schema, table)
    raw = Source(encode(schema, table), names=schema.names and schema.feature_names)
    return Dataset(schema, raw, table, y, weights)


def place_of(name: str, names: Sequence[str] | None) -> int:
    """Where a table has the column that `y` or `sample_weight` names."""
    if not names:
        raise ValueError(f"The column {name!r} is asked for by name, but X has no column names.")
    return names.index(Names(names).find(name))


def _as_in_a_file(schema: Schema, table: Frame) -> Frame:
    """A frame for a model that was trained on a table: its dates, marks and other text are read alike."""
    places = schema.places_in(table)
    if all(own in schema.categories or table.holds_numbers(place) for own, place in enumerate(places)):
        return table
    from .files import read_like_training  # it brings in the table readers

    read = read_like_training(schema, list(map(table.column, places)))
    numbers = {place: read.iloc[:, own] for own, place in enumerate(places) if own not in schema.categories}
    return Frame.of(table.with_columns(numbers, keep_others=True))


def as_read_for(schema: Schema, frame: pd.DataFrame) -> pd.DataFrame:
    """A frame on which `read_table` has noted its work, as the model would have read the file.

    An arcsinh is undone if the schema will transform the values itself, and they get its compensation.
    """
    from ..tables.compensation import as_compensated

    transforms_itself = schema.reading.get("arcsinh") or {*schema.channels.values()} - {TRANSFORMED}
    if transforms_itself and (cofactors := frame.attrs.get("arcsinh")):
        frame = frame.assign(
            **{name: np.sinh(frame[name]) * size for name, size in cofactors.items() if name in frame}
        )
        del frame.attrs["arcsinh"]
    return as_compensated(frame, schema.compensation)
