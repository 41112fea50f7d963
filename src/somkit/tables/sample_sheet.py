"""A sheet that describes the files of a table, a row for each: its patient, its condition, its batch."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

import pandas as pd
import pyarrow as pa

from ..columns.names import fold, listed
from .folders import File
from .reading import open_table


def described(files: Sequence[File], sheet: str | os.PathLike[str] | pd.DataFrame) -> list[File]:
    """The files, each with the cells of its row. One column names the files, with or without extension."""
    if isinstance(sheet, pd.DataFrame):
        where, frame = "The sheet of samples", sheet.reset_index(drop=sheet.index.dtype.kind == "i")
        columns = {str(name): cells.map(str, na_action="ignore") for name, cells in frame.items()}
    else:
        table = open_table(sheet)
        where, columns = table.source, {name: table.text(name) for name in table.names}
    if not files:
        raise ValueError("--samples describes files, so it does not go with a frame. Merge the two instead.")
    rows = {name: _rows_of(files, cells) for name, cells in columns.items()}
    key = max(rows, key=lambda name: sum(map(bool, rows[name])))
    for fault, is_faulty in ("no row", lambda n: not n), ("several rows", lambda n: n > 1):
        if odd := [file.path.name for file, own in zip(files, rows[key], strict=True) if is_faulty(len(own))]:
            raise ValueError(f"{where} has {fault} for {listed(odd)}. It needs one that names each file.")
    others = {name: pa.array(cells, pa.string(), from_pandas=True) for name, cells in columns.items()}
    del others[key]
    return [
        file._replace(description={name: cells[row] for name, cells in others.items()})
        for file, [row] in zip(files, rows[key], strict=True)
    ]


def _rows_of(files: Sequence[File], cells: pd.Series) -> list[list[int]]:
    """For each file, the rows that name it: by its path in the table, or else by its name or its stem."""
    rows: dict[str, list[int]] = {}
    for row, cell in enumerate(cells.fillna("")):
        path = PurePosixPath(fold(cell).replace("\\", "/"))
        for start in range(len(path.parts)):
            rows.setdefault("/".join(path.parts[start:]), []).append(row)
    spellings = ((file.source or "", file.path.name, file.path.stem) for file in files)
    return [next((rows[fold(name)] for name in names if fold(name) in rows), []) for names in spellings]
