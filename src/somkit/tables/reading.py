"""From a path to a table."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..columns.schema import COMPENSATION
from ..notes import warn
from ..types import FilePath
from .cells import is_text
from .compensation import Spillover
from .options import TableOptions
from .readers.failures import naming
from .readers.formats import format_of
from .readers.unpacking import read_bytes
from .remembered import read_as_in_training
from .table import Table, frame_of
from .totals import refuse_totals


def read_table(path: FilePath, **options: object) -> pd.DataFrame:
    """Read a table into a pandas frame of numbers, text and dates, with NaN where a cell is missing.

    The layout is found from the file. Where that can be read in two ways, a ValueError names the place
    and the option that settles it.

    Parameters
    ----------
    path : a CSV, TSV or space-aligned text file, a workbook (xlsx, xls, ods), or a file of Parquet, Arrow,
        NumPy, MATLAB, R, SPSS, Stata, SAS, Weka (ARFF), a cytometer (FCS), AnnData, SOM_PAK or ESOM. It may
        be packed with gzip, bzip2 or xz, and "-" is standard input.
    **options : the fields of `TableOptions`, so that ``--header-row 5`` is ``header_row=5``
    """
    table = open_table(path, TableOptions.from_keywords(**options))
    if table.options.samples is not None:
        raise TypeError("read_table reads one file, so it takes no sheet of samples.")
    frame = table.frame()
    refuse_totals(table, frame)
    for note in (*table.notes, *table.censored_notes()):
        warn(f"{table.source}: {note}")
    columns = {name: table.transformed(name, values) for name, values in frame.items()}
    columns |= {name: _whole(values) for name, values in columns.items() if is_text(table.written(name))}
    result = frame_of(columns)
    if table.cells.panel:
        result.attrs = table.cells.panel.to_attrs()
    if cofactor := table.options.arcsinh:  # so that a model which applies it by itself can undo it first
        changed = [name for name in columns if frame[name].dtype.kind in "iuf" and table.is_measurement(name)]
        result.attrs["arcsinh"] = dict.fromkeys(changed, cofactor)
    return result


def _whole(values: pd.Series) -> pd.Series:
    """Whole numbers as integers."""
    if values.dtype.kind != "f":
        return values
    array = values.to_numpy()
    whole = all((np.round(part) == part).all() and np.abs(part).max() < 2**53 for part in (array[:20], array))
    return values.astype(np.int64) if whole else values


def open_table(path: FilePath, options: TableOptions | None = None, may_be_empty: bool = False) -> Table:
    """Read a file's cells. The table gives their values, and keeps them for writing back."""
    options = with_spillover(options or TableOptions())
    source = "standard input" if str(path) == "-" else str(path)

    def read(options: TableOptions) -> Table:
        table = Table(format_of(path, data, options).read(data, options), options, source)
        refuse_totals(table)
        return table if may_be_empty else table.refusing_empty()

    with naming(source):
        data = read_bytes(path)
        return read_as_in_training(read, options, path)


def with_spillover(options: TableOptions) -> TableOptions:
    """The options as a model keeps them: with the matrix itself where `compensate` is a file or a frame."""
    given = options.compensate
    if given is None or (isinstance(given, str) and re.match(COMPENSATION, given)):
        return options
    if not isinstance(given, str | os.PathLike):
        return replace(options, compensate=Spillover.from_frame(given, "The frame").text)
    if not Path(given).expanduser().is_file():
        raise ValueError(f"--compensate takes auto, always, none or a CSV file; there is no file '{given}'.")
    return replace(options, compensate=Spillover.from_frame(open_table(given).frame(), str(given)).text)
