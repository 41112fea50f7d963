"""The adapter for table files, and for whatever else the table reader has read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ..columns import Schema
from ..columns.schema import TRANSFORMED
from ..columns.transforms import Arcsinh
from ..engine.source import Source
from ..tables.channels import look_transformed
from ..tables.options import TableOptions
from ..tables.remembered import fingerprint
from . import arrays
from .dataset import Dataset
from .files import Scan, TableRows, read_features
from .samples import Samples
from .spool import Spool, SpooledRows


def read(X: Any, schema: Schema | None, y: Any, weights: Any, shown: Sequence[str] = ()) -> Dataset:
    """The columns named in `shown` are kept beside the features too."""
    if isinstance(X, Spool):
        return dataset_of(X, schema).beside(y, weights)
    scan = X if isinstance(X, Scan) else Scan(X)
    options = scan.options.for_training() if schema is None else scan.options.for_model(schema)
    names = [name for name in (y, weights, *shown) if isinstance(name, str)]
    rows = replace(scan, options=options).read(schema, names)
    data = dataset_of(rows.features, schema)
    data.samples = pixels_of(rows)
    if data.samples:
        y, weights = data.samples.flat(y), data.samples.flat(weights)
    y, weights = (rows.aside[one] if isinstance(one, str) else one for one in (y, weights))
    schema = schema or with_reading(data.schema, rows, scan.options)
    return replace(data, schema=schema, y=y, weights=weights, columns=rows.aside)


def pixels_of(rows: TableRows) -> Samples | None:
    """The shape of the rows, if they are those of one raster."""
    raster = rows.sample.cells.raster
    is_one = raster and raster.height * raster.width == rows.n_rows
    return Samples((raster.height, raster.width)) if raster and is_one else None


def dataset_of(features: pd.DataFrame | Spool, schema: Schema | None = None) -> Dataset:
    """The features that the table reader gave, under a fitted map's schema or with the columns they have."""
    if not isinstance(features, Spool):
        return arrays.read(features, schema, None, None)
    schema = schema or features.features()
    raw = Source(SpooledRows(schema, features), names=schema.names and schema.feature_names)
    return Dataset(schema, raw, features)


def with_reading(schema: Schema, rows: TableRows, options: TableOptions) -> Schema:
    """The schema of a table's features, with all that it takes to read other tables in the same way."""
    selection, table = rows.selection, rows.sample
    measurements = tuple(
        place
        for place, name in enumerate(schema.column_names)
        if place not in schema.categories and name not in selection.dates and table.is_measurement(name)
    )
    arcsinh = options.arcsinh and measurements and [Arcsinh.with_cofactor(measurements, options.arcsinh)]
    names_rows = options.sheet or options.skip_rows or options.keep_rows  # which fit that file alone
    schema = replace(
        schema,
        transforms=tuple(arcsinh or ()),
        missing=options.missing,
        dates=tuple(selection.dates),
        limits=selection.limits,
        left_out=selection.left_out,
        reading=options.to_remember() | ({"file": fingerprint(table.source)} if names_rows else {}),
    )
    return _with_channels(schema, rows, options)


def _with_channels(schema: Schema, rows: TableRows, options: TableOptions) -> Schema:
    """The schema with what a cytometer's files say of their channels."""
    table, frame = rows.sample, rows.selection.frame
    if (panel := table.cells.panel) is None:
        if options.compensate not in (None, "auto", "none"):
            raise table.error("--compensate is for FCS files.")
        return replace(schema, compensation=options.compensate or "auto")
    kinds = {name: kind for name, kind in panel.measured.items() if name in frame}
    if look_transformed(frame[name].to_numpy() for name in kinds):
        kinds = dict.fromkeys(kinds, TRANSFORMED)
    panels = [part.cells.panel for part in table.parts or [table]]
    known = {"detectors": panel.detectors, "compensated": any(one and one.applied for one in panels)}
    return replace(
        schema,
        channels={place: kinds[name] for place, name in enumerate(schema.column_names) if name in kinds},
        compensation=panel.asked or "auto",
        reading=schema.reading | known,
    )


def read_like_training(schema: Schema, frame: Any) -> pd.DataFrame:
    """A frame's columns, one for each of the schema's, read as their file would be: dates, marks and all."""
    frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
    named = frame.set_axis(schema.column_names, axis="columns")
    rows = read_features(named, TableOptions().for_model(schema), schema, whole=True)
    return rows.selection.frame.set_axis(frame.index)
