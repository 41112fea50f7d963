"""From a path to a table."""

import gzip
import io
import os
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .cells import Cells, is_text
from .limits import check_unpacked
from .options import TableOptions
from .readers.binary import read_fcs, read_npy, read_parquet, read_workbook
from .readers.som_data import read_dat, read_lrn
from .readers.text import read_text
from .table import Table, frame_of
from .totals import refuse_totals

Reader = Callable[[bytes, TableOptions], Cells]

# Binary formats are known by their first bytes, which also works on standard input.
_SIGNATURES: dict[tuple[bytes, ...], Reader] = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): read_workbook,
    (b"PAR1\x15",): read_parquet,
    (b"\x93NUMPY",): read_npy,
    (b"FCS2.0  ", b"FCS3.0  ", b"FCS3.1  ", b"FCS3.2  "): read_fcs,
}
_EXTENSIONS: dict[str, Reader] = {".dat": read_dat, ".lrn": read_lrn, ".parquet": read_parquet}


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table into a pandas frame of numbers, text and dates, with NaN where a cell is missing.

    `path` is a CSV, TSV or space-aligned text file, a workbook (xlsx, xls, ods), or a Parquet, .npy, FCS,
    SOM_PAK .dat or ESOM .lrn file. It may be gzipped, and "-" is standard input.

    The layout is found from the file. Where that can be read in two ways, a ValueError names the place
    and the option that settles it. Each option is a keyword here, so `--header-row 5` is `header_row=5`:
    `sheet`, `delimiter`, `decimal`, `encoding`, `header_row`, `skip_rows`, `keep_rows`, `missing`,
    `numeric`, `categorical`, `date_order`, `number_duplicates` and `arcsinh`. `TableOptions` describes them.
    """
    table = open_table(path, TableOptions.from_keywords(**options))
    frame = table.frame()
    refuse_totals(table, frame)
    for note in table.notes:
        warnings.warn(f"{table.source}: {note}", stacklevel=2)
    columns = {name: table.transformed(name, values) for name, values in frame.items()}
    columns |= {name: _whole(values) for name, values in columns.items() if is_text(table.written(name))}
    return frame_of(columns)


def _whole(values: pd.Series) -> pd.Series:
    """Whole numbers as integers."""
    if values.dtype.kind != "f":
        return values
    array = values.to_numpy()
    whole = all((np.round(part) == part).all() and np.abs(part).max() < 2**53 for part in (array[:20], array))
    return values.astype(np.int64) if whole else values


def open_table(path: str | os.PathLike[str], options: TableOptions | None = None) -> Table:
    """Read a file's cells. The table gives their values, and keeps them for writing back."""
    options = options or TableOptions()
    source = "standard input" if str(path) == "-" else str(path)
    with naming(source):
        data = read_bytes(path)
        table = Table(reader_for(path, data, options)(data, options), options, source)
    refuse_totals(table)
    return table


def reader_for(path: str | os.PathLike[str], top: bytes, options: TableOptions) -> Reader:
    """The reader for a file that starts with these bytes, once unpacked."""
    extension = Path(str(path).lower().removesuffix(".gz")).suffix
    by_signature = (reader for starts, reader in _SIGNATURES.items() if top.startswith(starts))
    reader = next(by_signature, _EXTENSIONS.get(extension, read_text))
    if options.sheet is not None and reader is not read_workbook:
        raise ValueError("--sheet is for workbooks, and this is not one.")
    return reader


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The contents of a file or of standard input, unpacked if gzipped."""
    if str(path) == "-":
        data = sys.stdin.buffer.read()
        check_unpacked(len(data), len(data))
    else:
        file = Path(path).expanduser()
        check_unpacked(size := file.stat().st_size, size)
        data = file.read_bytes()
    if not data:
        raise ValueError("The file is empty.")
    if not data.startswith(b"\x1f\x8b"):
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as packed:
            while block := packed.read(2**24):
                unpacked.write(block)
                check_unpacked(unpacked.tell(), len(data))
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"The gzip file is damaged: {error}.") from None
    return unpacked.getvalue()
