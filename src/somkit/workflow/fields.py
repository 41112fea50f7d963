"""Gridded data in the workflow: its cells are the features, and its samples' coordinates the table."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from .. import tables
from ..columns import Schema
from ..columns.chunk_file import Values
from ..data import adapters
from ..data.dataset import Dataset
from ..data.fields import FieldScan
from ..estimators.model import Model
from .options import ColumnOptions, PageOptions, split_names


def is_field(table: object) -> bool:
    return adapters.adapter_name(table) == "xarray"


def is_field_for(model: Model, table: object, columns: Sequence[str]) -> bool:
    """Whether a model's rows are gridded data, as they must be if it was trained on such."""
    if model.schema.gridded and not is_field(table):
        raise ValueError(
            "This map was trained on gridded data, so it takes NetCDF, Zarr or xarray's objects."
        )
    if columns and is_field(table):
        raise ValueError("--columns is for tables. Give the variables the names that they had in training.")
    return is_field(table)


def check_page(page: PageOptions, table: object) -> None:
    if is_field(table) and (page.show or page.no_rows or page.max_rows):
        raise ValueError(
            "The page about a field lists no rows, so it takes no --show, --no-rows or --max-rows."
        )


def read_field(
    given: object,
    reading: tables.TableOptions,
    aside: Callable[[tables.Table], Mapping[str, Values]],
    schema: Schema | None = None,
    choice: ColumnOptions | None = None,
    roles: Iterable[str] = (),
) -> tuple[Dataset, tables.Table]:
    """The rows under a model's `schema` or, to train, by the `choice`; and their coordinates as a table."""
    choice = choice or ColumnOptions()
    options = vars(reading) | {"include": choice.include}
    if odd := [name for name, value in options.items() if value and name != "missing"]:
        raise ValueError(f"--{odd[0].replace('_', '-')} is for tables, not for gridded data.")
    try:
        missing = tuple(map(float, reading.missing))
    except ValueError:
        raise ValueError("In gridded data, --missing needs a number.") from None
    scan = given if isinstance(given, FieldScan) else FieldScan(given)
    scan = replace(
        scan,
        along=split_names(choice.along) or scan.along,
        variables=split_names(choice.columns) or scan.variables,
        ignore=split_names(choice.ignore) or scan.ignore,
        reserved=split_names(roles),
        missing=missing or scan.missing,
        area=scan.area if choice.area is None else choice.area != "none" and choice.area,
    )
    data = adapters.read(scan, schema)
    assert data.samples is not None
    [top] = tables.Chunks(data.samples.frame(), tables.TableOptions(), whole=True)
    top.source = str(scan.data) if isinstance(scan.data, str | os.PathLike) else "the field"
    return replace(data, columns=aside(top)), top
