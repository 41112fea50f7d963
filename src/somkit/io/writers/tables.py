"""Writing a table in the format that its name asks for, with the cells of the input unchanged."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...atomic import replacing
from ...columns.names import free_names
from ...tables.cells import Cells
from ...tables.options import TableOptions
from ...tables.readers.binary import arrow_column
from ...tables.table import Table
from ...types import FilePath
from .chunk import Chunk
from .delimited import write_delimited

_TEXT_EXTENSIONS = (".csv", ".tsv", ".txt")
_TYPED_EXTENSIONS = (".parquet", ".xlsx")


def check_table_output(path: FilePath) -> str:
    """The format of an output file, from its extension; "-" is CSV on standard output."""
    name = str(path).lower()
    extension = ".csv" if name == "-" else Path(name.removesuffix(".gz")).suffix
    if extension not in _TEXT_EXTENSIONS and (extension not in _TYPED_EXTENSIONS or name.endswith(".gz")):
        raise ValueError(
            f"Cannot tell the format of {path}: end it in .csv, .tsv, .csv.gz, .parquet or .xlsx."
        )
    return extension


def write_chunks(chunks: Iterable[tuple[Table, Mapping[str, ArrayLike]]], path: FilePath) -> list[str]:
    """Write a table's chunks, each with its cells of the added columns; return the names that those got.

    An added column whose name the table already has gets `som_` before it. NaN, None and masked values
    become empty cells. A workbook takes only one chunk.
    """
    others = iter(chunks)
    table, added = first = next(others)
    names = free_names(added, table.names)
    _write((_chunk(rows, names, cells) for rows, cells in chain([first], others)), path)
    return names


def write_columns(columns: Mapping[str, ArrayLike], path: FilePath) -> None:
    """Write arrays of equal length as a table."""
    no_columns = Table(Cells([], [], np.empty(0), typed=True), TableOptions(), str(path))
    _write([_chunk(no_columns, columns, columns)], path)


def _chunk(table: Table, names: Iterable[str], added: Mapping[str, ArrayLike]) -> Chunk:
    return table, dict(zip(names, map(arrow_column, added.values()), strict=True))


def _write(chunks: Iterable[Chunk], path: FilePath) -> None:
    if (extension := check_table_output(path)) in _TEXT_EXTENSIONS:
        write_delimited(path, chunks, with_tabs=extension == ".tsv")
        return
    if extension == ".parquet":  # each brings in a library that CSV does not need
        from .parquet import write_parquet as write
    else:
        from .xlsx import write_xlsx as write
    with replacing(path) as draft:
        write(draft, chunks)
