"""The adapter for table files, and for whatever else the table reader has read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, cast

import pandas as pd

from ..columns import Schema
from ..columns.encoding import learn_schema
from ..columns.frames import Frame
from ..columns.schema import TRANSFORMED
from ..columns.transforms import Arcsinh
from ..engine.source import Source
from ..notes import warn
from ..tables.channels import look_transformed
from ..tables.options import TableOptions
from ..tables.remembered import fingerprint
from ..tables.selection import Selection
from ..tables.table import Table
from ..types import Paths
from . import arrays
from .dataset import Data, Dataset, Labels, Weights
from .files import TableRows, read_features, survey
from .samples import Samples
from .spool import Spool, SpooledRows


@dataclass(frozen=True)
class Scan:
    """Table files that a map reads chunk by chunk. `scan_table` makes one."""

    ADAPTER: ClassVar[str] = "scans"

    paths: Paths
    columns: Sequence[str] = ()
    options: TableOptions = field(default_factory=TableOptions)

    def read(self, schema: Schema | None = None, aside: Sequence[str] = ()) -> TableRows:
        """All the columns as features, or those of a fitted map. Those in `aside` are kept beside them."""

        def others(chunk: Table) -> dict[str, pd.Series]:
            return {name: chunk.values(chunk.find(name)) for name in aside}

        names = (schema and schema.names) or self.columns
        only = [*names, *aside, *(schema.error_columns if schema else ())] if names else []
        options = self.options.knowing(self.options.known._replace(needed=only))
        if schema is None:
            choose = partial(_plain_columns, self.columns, aside)
            rows = survey(self.paths, options, choose, others, merge=False)
        else:
            columns = () if schema.names else self.columns
            rows = read_features(self.paths, options, schema, columns, others, reserved=aside)
        for note in rows.notes:
            warn(note)
        return rows


def scan_table(paths: Paths, columns: Sequence[str] = (), **options: object) -> Scan:
    """Name table files of any size for `SOM.fit`, `predict` and the others, without reading them yet.

    Where neither columns nor options are needed, the path itself will do as `X`.

    Parameters
    ----------
    paths : a file, a folder, a glob or a list of these
    columns : the names of the features; by default all columns are
    **options : the fields of `TableOptions`, as in `read_table`
    """
    names = [columns] if isinstance(columns, str) else list(columns)
    return Scan(paths, names, TableOptions.from_keywords(**options))


def _plain_columns(columns: Sequence[str], aside: Sequence[str], table: Table) -> Selection:
    unwanted = table.cells.unwanted
    names = table.find_all(columns) or [name for name in table.names if name not in unwanted]
    frame = table.frame([name for name in names if name not in map(table.find, aside)])
    learn_schema(Frame.of(frame))  # refuses what a map would refuse in memory
    return Selection(frame, {}, [])


def read(
    X: Data, schema: Schema | None, y: Labels | None, weights: Weights | None, shown: Sequence[str] = ()
) -> Dataset:
    """The columns named in `shown` are kept beside the features too."""
    if isinstance(X, Spool):
        return dataset_of(X, schema).beside(y, weights)
    scan = X if isinstance(X, Scan) else Scan(cast(Paths, X))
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
    schema = schema or features.schema()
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
        if table.options.compensate not in (None, "auto", "none"):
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
