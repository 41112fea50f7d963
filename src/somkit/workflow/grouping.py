"""From a model and a table to what each group of its rows holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from .. import tables
from ..columns.chunked import Column, derived, factorized, pair_counts
from ..columns.names import TEXT
from ..data.dataset import Dataset
from ..estimators.model import Model
from ..io import writers
from ..metrics.groups import by_group, group_codes
from ..tables.cells import FILE_NAME
from ..types import FilePath
from .answers import as_labels, remembered
from .options import names_of, reading_from
from .outputs import check_outputs
from .reading import inputs_of, opened
from .weights import read_weighted

GROUP, _FILE = "group", "file"


def group_cells(chunk: tables.Table, name: str | None, needed: bool = False) -> dict[str, pd.Series]:
    """Each row's group, from a chunk: the column `name`, or else the row's file, if any. See `groups_in`."""
    files = [column for column, why in chunk.cells.not_features.items() if why == FILE_NAME]
    if needed and (mapped := chunk.match("source")):  # as `map` has written it
        files.append(mapped)
    if (found := chunk.find(name) if name else next(iter(files), None)) is not None:
        return {_FILE if found in files else GROUP: chunk.text(found).rename(found)}
    if needed and chunk.cells.panel:  # a study of one sample
        return {_FILE: pd.Series(Path(chunk.source).name, range(len(chunk)), "str", "source")}
    if needed:
        raise chunk.error("Its rows are from one file, so name the column of their groups with --group.")
    return {}


def groups_in(data: Dataset) -> Column:
    """What `group_cells` read. Files are told apart by their exact names."""
    return data.columns[_FILE] if _FILE in data.columns else _in_one_spelling(data.columns[GROUP])


def group_table(
    model: object,
    table: tables.TableLike,
    *,
    output: FilePath | None = None,
    group: str | None = None,
    by: Literal["cluster", "unit"] | None = None,
    medians: bool = False,
    compare: str | None = None,
    paired: str | None = None,
    columns: Sequence[str] | None = None,
    jobs: int | None = None,
    **reading: object,
) -> pd.DataFrame:
    """The count and the share of each group's rows in each cluster or unit, as `somkit groups` writes them.

    Parameters
    ----------
    model : any fitted model, or the path of a saved one
    table : a path, a folder, a glob or a list of these, or a pandas or Polars frame
    output : a .csv, .tsv, .parquet or .xlsx file to write the result to as well
    group : the column that says which group a row is in; by default that of training, or else its file
    by : by default "cluster" if the model has clusters, and else "unit"
    medians : whether to add the median of each numeric feature
    compare : a column that puts each group in one of two conditions. The result then has a row for each
        cluster, with its change and a rank test over the groups; see `metrics.ByGroup.compare`.
    paired : with `compare`, the column that ties a group of one condition to one of the other
    columns, jobs, reading : as in `map_table`
    """
    options, path = reading_from(reading, "group_table"), None if output is None else Path(output)
    if (paired and not compare) or (medians and compare):
        raise ValueError("--paired needs --compare, and --medians does not go with it.")
    check_outputs([path], inputs_of(model, table, options.samples))
    if path is not None:
        writers.check_table_output(path)
    whole = opened(model, jobs)
    data = read_groups(whole, table, options, names_of(columns), group, compare=compare, paired=paired)
    found = by_group(whole, data, data.columns[GROUP], by=by, sample_weight=data.weights)
    if compare:
        pairs = _of_groups(data, "paired") if paired else None
        result = found.compare(_of_groups(data, "compare"), pairs).reset_index()
    else:
        result = found.table(medians)
    if path is not None:
        writers.write_columns(dict(result.items()), path)
    return result


def read_groups(
    model: Model,
    table: tables.TableLike,
    reading: tables.TableOptions,
    columns: Sequence[str],
    group: str | None,
    **others: str | None,
) -> Dataset:
    """A table with its weights and groups. `others` names further columns of text, by their role."""

    def aside(chunk: tables.Table) -> dict[str, pd.Series]:
        texts = {role: chunk.text(chunk.find(name)).rename(name) for role, name in others.items() if name}
        groups = group_cells(chunk, group or remembered(model, chunk, GROUP), needed=True)
        return texts | groups

    data, _ = read_weighted(model, table, reading, columns, aside)
    texts = {role: _in_one_spelling(data.columns[role]) for role, name in others.items() if name}
    return replace(data, columns={**data.columns, **texts, GROUP: groups_in(data)})


def _in_one_spelling(groups: Column) -> Column:
    """Town, town and TOWN are one group, as they are one label."""
    return derived(lambda some: some.astype(TEXT), as_labels(groups))


def _of_groups(data: Dataset, role: str) -> pd.Series:
    """Each group's value in a column that `read_groups` has read, in the groups' order."""
    column = data.columns[role]
    (codes, names), (places, values) = group_codes(data.columns[GROUP], len(data)), factorized(column)
    codes, places, _ = pair_counts(codes, places, max(len(values), 1))
    if (n_values := np.bincount(codes, minlength=1)).max() > 1:
        raise ValueError(
            f"The group {names[n_values.argmax()]!r} has several values in {column.name!r}. Each needs one, "
            "since the test is over groups. --group names their column."
        )
    return pd.Series(np.asarray(values)[places], names[codes])
