"""The data files of SPSS, Stata and SAS."""

import io
from collections.abc import Mapping

import pandas as pd

from ...columns.names import listed, loosely
from ...extras import needing
from ..cells import Cells
from ..options import TableOptions
from .binary import frame_cells
from .failures import reading_as


def read_spss(data: bytes, options: TableOptions) -> Cells:
    """Read a .sav or .zsav file. The values that it declares missing are missing."""
    return _read("sav", "SPSS", data, options)


def read_stata(data: bytes, options: TableOptions) -> Cells:
    """Read a .dta file."""
    return _read("dta", "Stata", data, options)


def read_sas(data: bytes, options: TableOptions) -> Cells:
    """Read a .sas7bdat or .xpt file."""
    return _read("xport" if data.startswith(b"HEADER") else "sas7bdat", "SAS", data, options)


def _read(extension: str, program: str, data: bytes, options: TableOptions) -> Cells:
    with needing("formats", f"A file of {program}"):
        import pyreadstat
    read = getattr(pyreadstat, f"read_{extension}")
    with reading_as(f"a file of {program}"):
        frame, about = read(io.BytesIO(data), encoding=options.encoding, dates_as_pandas_datetime=True)
    numeric = {loosely(part) for name in options.numeric for part in (name, *name.split(","))}
    labelled = [
        name
        for name, labels in about.variable_value_labels.items()
        if loosely(name) not in numeric
        and about.variable_measure.get(name) != "ordinal"
        and _all_have_labels(frame[name], labels)
    ]
    cells = frame_cells(frame.assign(**{n: frame[n].map(about.variable_value_labels[n]) for n in labelled}))
    if labelled:
        cells.notes.append(
            f"Read the labels of {listed(labelled)}; --numeric takes a column's codes instead."
        )
    return cells


def _all_have_labels(codes: pd.Series, labels: Mapping[object, str]) -> bool:
    """Labels on some values only, such as the ends of a scale, leave a column numbers."""
    return bool(codes.dropna().isin(list(labels)).all())
