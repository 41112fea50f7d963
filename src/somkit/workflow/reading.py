"""From a table to a dataset, for training or for a trained model."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from .. import tables
from ..columns.chunk_file import Values
from ..columns.embedding import embeds
from ..data import arrays, scans
from ..data.dataset import Dataset
from ..data.errors import error_columns
from ..data.files import Aside, TableRows, read_features, survey
from ..data.spool import Spool
from ..data.transformed import refuse_transformed
from ..estimators.model import Model
from ..io.models import load
from ..notes import warn
from ..tables import are_paths
from .fields import is_field_for, read_field
from .options import ColumnOptions
from .resources import use_threads


def opened(model: object, jobs: int | None = None, device: str | None = None) -> Model:
    """A model, or that in a file, set to work on these threads and this device. The given one stays."""
    use_threads(jobs)
    whole = Model.of(load(model) if isinstance(model, str | os.PathLike) else model)
    som = copy.copy(whole.som_).set_params(device=device or whole.som_.device)
    if jobs is not None or isinstance(model, str | os.PathLike):  # a file's threads are another machine's
        som.set_params(n_jobs=jobs)
    return whole.with_map(som)


def inputs_of(*given: object) -> list[Path]:
    """The files behind these tables and models, which no output may replace."""
    return [file for one in given if are_paths(one) for file in tables.files_of(one)]


def tell(notes: Iterable[str]) -> None:
    """Pass on what a user should check."""
    for note in notes:
        warn(note)


def read_for_training(
    table: tables.TableLike,
    reading: tables.TableOptions,
    choice: ColumnOptions,
    roles: Mapping[str, str],
    aside: Callable[[tables.Table, Mapping[str, str]], Mapping[str, Values]],
    *,
    whole: bool = False,
    spools: bool = True,
    metric: str | None = None,
) -> TableRows:
    """Read a table and choose its features.

    `roles` names the columns with another job, such as {"label": "species"}, which are never features.
    `aside` reads other columns from each chunk, given why those were left out. See `survey` for the rest.
    """
    if choice.along or choice.area:
        raise ValueError("--along and --area are for gridded data, such as a NetCDF file, not for a table.")
    left_out: dict[str, str] = {}

    def choose(chunk: tables.Table) -> tables.Selection:
        reserved: dict[str, str] = {}
        for role, name in roles.items():
            for found in chunk.find_all([name]) if role == "target" else [chunk.find(name)]:
                if (other := reserved.setdefault(found, role)) != role and role != "group":
                    option = role.replace("_", "-")
                    raise chunk.error(f"Column {found!r} cannot be both --{other} and --{option}.")
        errors = error_columns(choice.error_names, chunk.names) if choice.errors else []
        columns, include = choice.columns and (*choice.columns, *errors), (*choice.include, *errors)
        chosen = partial(
            tables.choose_features, chunk, columns=columns, ignore=choice.ignore, reserved=reserved
        )
        selection = chosen(include=include)
        if embeds(metric):
            selection = chosen(include=(*include, *_parts_of_a_row(chunk, selection)))
        left_out.update(selection.left_out)
        return selection

    options = reading.for_training()
    rows = survey(table, options, choose, lambda chunk: aside(chunk, left_out), whole=whole, spools=spools)
    tell(rows.notes)
    return rows


def _parts_of_a_row(chunk: tables.Table, selection: tables.Selection) -> list[str]:
    """Columns left out that a series or a square table needs. The first may number the rows."""
    names = [name for name, why in selection.left_out.items() if why in ("constant", "row counter")]
    names = [name for name in names if chunk.kind(name) == "numbers"]
    is_square = selection.frame.shape[1] + len(names) == len(chunk)
    counts_rows = not is_square and selection.left_out.get(chunk.names[0]) == "row counter"
    return names[counts_rows:]


def read_for_model(
    model: Model,
    table: tables.TableLike,
    reading: tables.TableOptions,
    columns: Sequence[str] = (),
    aside: Aside = lambda _: {},
) -> tuple[Dataset, tables.Table]:
    """A table read as the model's training table was, and its first rows, for its name and columns.

    `columns` names the table's column for each of the model's features, in order, where names differ.
    `aside` reads other columns from each chunk, which become the dataset's `columns`.
    """
    if is_field_for(model, table, columns):
        return read_field(table, reading, aside, model.schema)
    rows = read_features(
        as_written(model, table), reading.for_model(model.schema), model.schema, columns, aside
    )
    tell(rows.notes)
    data = dataset_for(model, rows.features, table)
    return replace(data, columns=rows.aside, samples=scans.pixels_of(rows)), rows.sample


def as_written(model: Model, table: tables.TableLike) -> tables.TableLike:
    """A frame from `read_table` as the model would have read its file."""
    return arrays.as_read_for(model.schema, table) if isinstance(table, pd.DataFrame) else table


def dataset_for(model: Model, features: pd.DataFrame | Spool, table: tables.TableLike) -> Dataset:
    """The model's `features` in a `table`, or in a chunk of it, as a dataset."""
    data = model.som_.dataset(scans.dataset_of(features, model.schema))
    if model.schema.channels or not are_paths(table):
        refuse_transformed(data, model.som_.search_)
    return data.for_many_passes()
