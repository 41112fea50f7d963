"""Cutting a large file into chunks that any process can read without the rest."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ..columns.names import loosely
from .cells import Cells
from .limits import ALWAYS_UNPACKED_BYTES, MAX_CELL_BYTES, MAX_PACKING_RATIO
from .options import TableOptions
from .readers.binary import arrow_cells, npy_cells, read_npy, read_parquet
from .readers.text import read_more_text, read_text
from .reading import naming, open_table, reader_for
from .table import Table
from .tidying import used_columns
from .totals import refuse_totals

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

# Gives one chunk of a file, or several that follow each other.
Part = Callable[[], Iterator[Table]]

CHUNK_BYTES = 1 << 24
CHUNK_CELLS = 1 << 22
_CHUNKS_PER_PART = 4
_GZIP = b"\x1f\x8b"


def size_in_memory(file: Path) -> int:
    """Roughly how many bytes the cells of a file take; 0 for standard input or a pipe."""
    if not file.is_file():
        return 0
    with file.open("rb") as opened:
        top = opened.read(4)
    size = file.stat().st_size * (4 if top.startswith(_GZIP) else 1)
    if top != b"PAR1":
        return size
    with naming(file):
        metadata = _parquet_file(file).metadata
    return max(size, 8 * metadata.num_rows * metadata.num_columns)


def parts_of_file(file: Path, options: TableOptions, only: Sequence[str]) -> Iterator[tuple[Part, float]]:
    """The parts of a file, each with the share of the file that is read after it."""
    whole = [(partial(_whole, file, options), 1.0)]
    if not file.is_file():  # standard input, a pipe, or a mistake that the reader will name
        return iter(whole)
    with file.open("rb") as opened:
        top = opened.read(16)
    reader, is_small = reader_for(file, top, options), file.stat().st_size <= CHUNK_BYTES
    if top.startswith(_GZIP):
        with gzip.open(file) as unpacked:
            top = _read(unpacked, 16)
        is_text = reader_for(file, top, options) is read_text and b"\0" not in top
        return _text_parts(file, options, packed=True) if is_text else iter(whole)
    if reader is read_parquet:
        return _parquet_parts(file, options, only)
    if reader is read_npy and not is_small:
        return _npy_parts(file, options)
    # In UTF-16 a byte that looks like a line end may be half of a letter.
    is_text = reader is read_text and b"\0" not in top
    return _text_parts(file, options, packed=False) if is_text and not is_small else iter(whole)


def _whole(file: Path, options: TableOptions) -> Iterator[Table]:
    yield open_table(file, options)


def _table(cells: Cells, file: Path, options: TableOptions, n_before: int = 0) -> Iterator[Table]:
    cells.row_numbers += n_before
    cells.is_first &= not n_before
    cells.is_last &= not cells.typed
    with naming(file):
        table = Table(cells, options, str(file))
    if len(table):
        refuse_totals(table)
        yield table


def _parquet_file(file: Path) -> "ParquetFile":
    import pyarrow.parquet

    try:
        return pyarrow.parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"This is not a Parquet file that can be read: {error}") from None


def _parquet_parts(file: Path, options: TableOptions, only: Sequence[str]) -> Iterator[tuple[Part, float]]:
    metadata = _parquet_file(file).metadata
    groups, n_before, n_rows = [], 0, 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        n_rows += metadata.row_group(group).num_rows
        is_full = (n_rows - n_before) * metadata.num_columns >= _CHUNKS_PER_PART * CHUNK_CELLS
        if n_rows > n_before and (is_full or n_rows == metadata.num_rows):
            yield partial(_parquet_chunks, file, groups, n_before, options, only), n_rows / metadata.num_rows
            groups, n_before = [], n_rows


def _parquet_chunks(
    file: Path, groups: list[int], n_before: int, options: TableOptions, only: Sequence[str]
) -> Iterator[Table]:
    with naming(file), _parquet_file(file) as opened:
        names, metadata = opened.schema_arrow.names, opened.schema_arrow.metadata
        wanted = _wanted(names, only)
        n_rows = max(CHUNK_CELLS // opened.metadata.num_columns, 256)
        try:
            for batch in opened.iter_batches(n_rows, groups, wanted):
                rows, unread = pa.table(batch), pa.nulls(batch.num_rows)
                if wanted:
                    rows = pa.table([rows[name] if name in wanted else unread for name in names], names)
                rows = rows.replace_schema_metadata(metadata)
                yield from _table(arrow_cells(rows), file, options, n_before)
                n_before += batch.num_rows
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"The Parquet file is damaged after row {n_before:,}: {error}") from None


def _wanted(names: list[str], only: Sequence[str]) -> list[str] | None:
    """The columns that `Table.find_all` could take for `only`; None, for all, where that is not plain."""
    keys, own = set(map(loosely, only)), list(map(loosely, names))
    if not keys or not keys <= set(own) or len(set(own)) < len(own):
        return None
    return [name for name, key in zip(names, own, strict=True) if key in keys]


def _npy_parts(file: Path, options: TableOptions) -> Iterator[tuple[Part, float]]:
    array = np.load(file, mmap_mode="r")
    step = max(CHUNK_BYTES * len(array) // array.nbytes, 1)
    for start in range(0, len(array), step):
        yield partial(_npy_chunk, file, start, step, options), min((start + step) / len(array), 1)


def _npy_chunk(file: Path, start: int, n_rows: int, options: TableOptions) -> Iterator[Table]:
    with naming(file):  # mapped anew each time, so that the pages read do not stay resident
        cells = npy_cells(np.load(file, mmap_mode="r")[start : start + n_rows])
    return _table(cells, file, options, start)


def _text_parts(file: Path, options: TableOptions, packed: bool) -> Iterator[tuple[Part, float]]:
    row, offset, top = 1, 0, None
    with file.open("rb") as raw:
        for data, is_last in _runs_of_lines(gzip.open(raw) if packed else raw):  # noqa: SIM115
            if packed and offset > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * raw.tell()):
                raise ValueError(f"The file unpacks to over {MAX_PACKING_RATIO} times its size, the limit.")
            # A packed file cannot be entered in the middle, so its parts carry their bytes.
            lines = data if packed else (offset, len(data))
            yield (
                partial(_text_chunk, file, lines, row, is_last, top, options),
                raw.tell() / file.stat().st_size,
            )
            if top is None and not is_last:
                cells = read_text(data, options)
                top = cells.without_rows(), used_columns(cells)
            row, offset = row + (data.count(b"\n") or data.count(b"\r")), offset + len(data)


def _text_chunk(
    file: Path,
    lines: bytes | tuple[int, int],
    row: int,
    is_last: bool,
    top: tuple[Cells, list[int]] | None,
    options: TableOptions,
) -> Iterator[Table]:
    """`top` has the layout that the first chunk showed, and the columns that it used."""
    if not isinstance(lines, bytes):
        with file.open("rb") as opened:
            opened.seek(lines[0])
            lines = opened.read(lines[1])
    with naming(file):
        if top is None:
            return _table(replace(read_text(lines, options), is_last=is_last), file, options)
        layout, used = top
        more = read_more_text(lines, row, layout.names, layout.delimiter or ",", options)
        cells = replace(
            layout, columns=more.columns, row_numbers=more.row_numbers, short_rows=more.short_rows
        )
        cells.is_last = is_last
        if late := sorted({*used_columns(cells)} - {*used}):
            raise ValueError(
                f"Column {late[0] + 1} has no name, and no cells before row {row}. Give it a name."
            )
    cells.keep_columns(used)
    return _table(cells, file, options)


def _runs_of_lines(file: IO[bytes] | gzip.GzipFile) -> Iterator[tuple[bytes, bool]]:
    """Whole rows, and whether they are the last. Those are never few, so notes below them stand out."""
    data = _read(file, CHUNK_BYTES)
    while len(more := _read(file, CHUNK_BYTES)) == CHUNK_BYTES:
        end = _end_of_last_row(data)
        yield data[:end], False
        data = data[end:] + more
    yield data + more, True


def _read(file: IO[bytes] | gzip.GzipFile, size: int) -> bytes:
    try:
        return file.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"The gzip file is damaged: {error}.") from None


def _end_of_last_row(data: bytes) -> int:
    """After the last line end that is outside quotes; a quote that stays open too long is a stray one."""
    line_end = b"\n" if b"\n" in data else b"\r"
    if not (last := data.rfind(line_end) + 1):
        raise ValueError(f"A row is longer than {CHUNK_BYTES:,} bytes, which is the limit.")
    end, n_quotes = last, data.count(b'"', 0, last) if b'"' in data else 0
    while n_quotes % 2 and end > last - MAX_CELL_BYTES:
        earlier = data.rfind(line_end, 0, data.rfind(b'"', 0, end)) + 1
        end, n_quotes = earlier, n_quotes - data.count(b'"', earlier, end)
    return end if end > max(last - MAX_CELL_BYTES, 0) else last
