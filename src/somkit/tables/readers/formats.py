"""The formats of table that are read, and how a file's is known."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...types import FilePath
from ..cells import Cells
from ..options import TableOptions
from . import cytometry
from .anndata import H5adSections, read_h5ad
from .arff import is_arff, read_arff
from .binary import NpySections, read_arrow, read_npy
from .failures import UTF16_MARKS, why_not_text
from .geotiff import GeoTiffSections, read_geotiff
from .parquet import ParquetSections, read_parquet
from .sections import Sections
from .som_data import is_lrn, is_som_pak, read_dat, read_lrn
from .statistical import read_statistical
from .text import read_text
from .variables import read_mat, read_r
from .workbook import read_workbook, read_zip

TOP_BYTES = 2**16  # of a file, from which its format is told


class Format(NamedTuple):
    """How the files of one format are read."""

    read: Callable[[bytes, TableOptions], Cells]
    sections: type[Sections] | None = None  # for a large file
    has_sheets: bool = False  # whether a file may hold several tables
    is_compressed: bool = False  # so that the size of a file does not tell that of its sections


def _refuse(data: bytes, options: TableOptions) -> Cells:
    raise ValueError(why_not_text(data[:TOP_BYTES], options.encoding))


TEXT = Format(read_text)
_PARQUET = Format(read_parquet, ParquetSections, is_compressed=True)
_MATLAB = Format(read_mat, has_sheets=True)
_R = Format(read_r, has_sheets=True)

# Formats are known by their first bytes or lines, which also works on standard input.
_BY_SIGNATURE = {
    rb"PK\x03\x04": Format(read_zip, has_sheets=True),
    rb"\xd0\xcf\x11\xe0": Format(read_workbook, has_sheets=True),
    rb"PAR1\x15": _PARQUET,
    rb"ARROW1\0\0|\xff{4}..\0\0": Format(read_arrow),
    rb"\x93NUMPY": Format(read_npy, NpySections),
    rb"II[*+]\0|MM\0[*+]": Format(read_geotiff, GeoTiffSections, is_compressed=True),
    cytometry.SIGNATURE: Format(cytometry.read_fcs, cytometry.FcsSections, has_sheets=True),
    rb"MATLAB 5\.0 MAT|(?!MATLAB 7).{124}(\0\x01IM|\x01\0MI)": _MATLAB,
    rb"RD[AX][23]\r?\n[AX]\r?\n|X\n\0\0\0": _R,
    rb"\$FL[23]@": Format(partial(read_statistical, "SPSS")),
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0": Format(partial(read_statistical, "Stata")),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": Format(partial(read_statistical, "SAS")),
}
_BY_FIRST_LINES = {is_arff: Format(read_arff), is_som_pak: Format(read_dat), is_lrn: Format(read_lrn)}
# For the files that their start does not give away, so that a damaged one gets its own format's message.
_BY_EXTENSION = {".dat": Format(read_dat), ".lrn": Format(read_lrn), ".parquet": _PARQUET, ".rds": _R}


def format_of(path: FilePath, top: bytes, options: TableOptions) -> Format:
    """The format of a file that starts with these bytes, once unpacked."""
    extension = Path(re.sub(r"\.(gz|bz2|xz)$", "", str(path).lower())).suffix
    found = _found(extension, top[:TOP_BYTES], options)
    if options.sheet is not None and not found.has_sheets:
        raise ValueError("This file holds one table only, so leave out --sheet.")
    return found


def _found(extension: str, top: bytes, options: TableOptions) -> Format:
    for signature, known in _BY_SIGNATURE.items():
        if re.match(signature, top, re.DOTALL):
            return known
    if extension == ".h5ad":  # its signature is that of any HDF5 file
        return Format(read_h5ad, H5adSections, has_sheets=True, is_compressed=True)
    if extension == ".mat" and b"\0" in top[:4]:  # version 4 has no signature
        return _MATLAB
    if extension != ".parquet" and why_not_text(top, options.encoding):
        return Format(_refuse, has_sheets=True)
    if options.header_row is None:  # with it, a user asks for plain text
        lines = top.decode("utf-16" if top.startswith(UTF16_MARKS) else "utf-8-sig", "replace")
        for starts_so, known in _BY_FIRST_LINES.items():
            if starts_so(lines.replace("\r", "\n")):
                return known
    return _BY_EXTENSION.get(extension, TEXT)
