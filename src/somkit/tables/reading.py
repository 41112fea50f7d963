"""From a path to a table."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import numpy as np
import pandas as pd

from ..notes import warn
from .cells import Cells, is_text
from .cytometry import read_fcs
from .limits import check_unpacked
from .options import TableOptions
from .readers.anndata import read_h5ad
from .readers.arff import is_arff, read_arff
from .readers.binary import read_arrow, read_npy, read_parquet
from .readers.failures import UTF16_MARKS, why_not_text
from .readers.geotiff import TIFF, read_geotiff
from .readers.som_data import is_lrn, is_som_pak, read_dat, read_lrn
from .readers.statistical import read_sas, read_spss, read_stata
from .readers.text import read_text
from .readers.variables import read_mat, read_r
from .readers.workbook import read_workbook, read_zip
from .remembered import read_as_in_training
from .table import Table, frame_of
from .totals import refuse_totals

Reader = Callable[[bytes, TableOptions], Cells]

FCS_SIGNATURE = rb"FCS[23]\.\d  "
TOP_BYTES = 2**16  # of a file, from which `reader_for` tells its format

# Formats are known by their first bytes or lines, which also works on standard input.
_SIGNATURES: dict[bytes, Reader] = {
    rb"PK\x03\x04": read_zip,
    rb"\xd0\xcf\x11\xe0": read_workbook,
    rb"PAR1\x15": read_parquet,
    rb"ARROW1\0\0|\xff{4}..\0\0": read_arrow,
    rb"\x93NUMPY": read_npy,
    TIFF: read_geotiff,
    FCS_SIGNATURE: read_fcs,
    rb"MATLAB 5\.0 MAT|(?!MATLAB 7).{124}(\0\x01IM|\x01\0MI)": read_mat,
    rb"RD[AX][23]\r?\n[AX]\r?\n|X\n\0\0\0": read_r,
    rb"\$FL[23]@": read_spss,
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0": read_stata,
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": read_sas,
}
_FIRST_LINES: dict[Callable[[str], bool], Reader] = {
    is_arff: read_arff,
    is_som_pak: read_dat,
    is_lrn: read_lrn,
}
# For the files that their start does not give away, so that a damaged one gets its own format's message.
_EXTENSIONS: dict[str, Reader] = {
    ".dat": read_dat,
    ".lrn": read_lrn,
    ".parquet": read_parquet,
    ".rds": read_r,
}
_WITH_SEVERAL_TABLES = (read_zip, read_workbook, read_fcs, read_h5ad, read_mat, read_r)
_PACKINGS = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ": lzma}


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a table into a pandas frame of numbers, text and dates, with NaN where a cell is missing.

    `path` is a CSV, TSV or space-aligned text file, a workbook (xlsx, xls, ods), or a file of Parquet,
    Arrow, NumPy, MATLAB, R, SPSS, Stata, SAS, Weka (ARFF), a cytometer (FCS), AnnData, SOM_PAK or ESOM.
    It may be packed with gzip, bzip2 or xz, and "-" is standard input.

    The layout is found from the file. Where that can be read in two ways, a ValueError names the place
    and the option that settles it. Each option is a keyword here, so `--header-row 5` is `header_row=5`:
    `sheet`, `delimiter`, `decimal`, `encoding`, `header_row`, `skip_rows`, `keep_rows`, `missing`,
    `censored`, `numeric`, `categorical`, `date_order`, `number_duplicates`, `compensate` and `arcsinh`.
    `TableOptions` describes them.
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


def open_table(path: str | os.PathLike[str], options: TableOptions | None = None) -> Table:
    """Read a file's cells. The table gives their values, and keeps them for writing back."""
    options = options or TableOptions()
    source = "standard input" if str(path) == "-" else str(path)

    def read(options: TableOptions) -> Table:
        table = Table(reader_for(path, data, options)(data, options), options, source)
        refuse_totals(table)
        return table

    with naming(source):
        data = read_bytes(path)
        return read_as_in_training(read, options, path, data)


def reader_for(path: str | os.PathLike[str], top: bytes, options: TableOptions) -> Reader:
    """The reader for a file that starts with these bytes, once unpacked."""
    extension = Path(re.sub(r"\.(gz|bz2|xz)$", "", str(path).lower())).suffix
    reader = _reader_for(extension, top[:TOP_BYTES], options)
    if options.sheet is not None and reader not in (*_WITH_SEVERAL_TABLES, _refuse):
        raise ValueError("This file holds one table only, so leave out --sheet.")
    return reader


def _reader_for(extension: str, top: bytes, options: TableOptions) -> Reader:
    for start, reader in _SIGNATURES.items():
        if re.match(start, top, re.DOTALL):
            return reader
    if extension == ".h5ad":  # its signature is that of any HDF5 file
        return read_h5ad
    if extension == ".mat" and b"\0" in top[:4]:  # version 4 has no signature
        return read_mat
    if extension != ".parquet" and why_not_text(top, options.encoding):
        return _refuse
    if options.header_row is None:  # with it, a user asks for plain text
        lines = top.decode("utf-16" if top.startswith(UTF16_MARKS) else "utf-8-sig", "replace").replace(
            "\r", "\n"
        )
        for starts_so, reader in _FIRST_LINES.items():
            if starts_so(lines):
                return reader
    return _EXTENSIONS.get(extension, read_text)


def _refuse(data: bytes, options: TableOptions) -> Cells:
    raise ValueError(why_not_text(data[:TOP_BYTES], options.encoding))


@contextmanager
def naming(source: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The contents of a file or of standard input, unpacked if it is gzip, bzip2 or xz."""
    if str(path) == "-":
        data = sys.stdin.buffer.read()
        check_unpacked(len(data), len(data))
    else:
        file = Path(path).expanduser()
        check_unpacked(size := file.stat().st_size, size)
        data = file.read_bytes()
    if not data:
        raise ValueError("The file is empty.")
    if (packing := packing_of(data)) is None:
        return data
    unpacked = io.BytesIO()
    with packing.open(io.BytesIO(data)) as packed:
        while block := read_block(packed, 2**24):
            unpacked.write(block)
            check_unpacked(unpacked.tell(), len(data))
    return unpacked.getvalue()


def packing_of(top: bytes) -> ModuleType | None:
    """The module whose `open` unpacks a file that starts with these bytes."""
    return next((module for start, module in _PACKINGS.items() if re.match(start, top)), None)


def read_block(file: IO[bytes], size: int) -> bytes:
    """The next bytes of a file that may be packed, and may be damaged."""
    try:
        return file.read(size)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise ValueError(f"The {type(file).__module__} file is damaged: {error}.") from None
