"""The data files of SPSS, Stata and SAS."""

import io
from collections.abc import Iterable
from typing import Literal

import pandas as pd

from ...columns.names import listed, loosely
from ...extras import needing
from ..cells import Cells
from ..options import TableOptions
from .binary import frame_cells
from .failures import reading_as


def read_statistical(program: Literal["SPSS", "Stata", "SAS"], data: bytes, options: TableOptions) -> Cells:
    """Read a .sav or .zsav, a .dta, or a .sas7bdat or .xpt file. What it declares missing is missing."""
    with needing("formats", f"A file of {program}"):
        import pyreadstat
    sas = pyreadstat.read_xport if data.startswith(b"HEADER") else pyreadstat.read_sas7bdat
    read = {"SPSS": pyreadstat.read_sav, "Stata": pyreadstat.read_dta, "SAS": sas}[program]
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


def _all_have_labels(codes: pd.Series, labels: Iterable[float]) -> bool:
    """Labels on some values only, such as the ends of a scale, leave a column numbers."""
    return bool(codes.dropna().isin(list(labels)).all())
