"""Cutting a large file into chunks that any process can read without the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import IO, TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ..columns.names import loosely
from .cells import Cells
from .cytometry import Recording, for_study, mapped, read_fcs
from .limits import ALWAYS_UNPACKED_BYTES, MAX_CELL_BYTES, MAX_PACKING_RATIO
from .options import TableOptions
from .readers.anndata import open_h5ad, read_h5ad
from .readers.binary import arrow_cells, list_lengths, npy_cells, read_npy, read_parquet
from .readers.failures import reading_as
from .readers.geotiff import TIFF, open_geotiff, pixel_cells, read_geotiff
from .readers.text import count_rows, read_more_text, read_text
from .reading import FCS_SIGNATURE, TOP_BYTES, naming, open_table, packing_of, read_block, reader_for
from .remembered import has_layout, read_as_in_training
from .table import Table
from .tidying import used_columns
from .totals import refuse_totals

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData, ParquetFile

# Gives one chunk of a file, or several that follow each other.
Part = Callable[[], Iterator[Table]]

CHUNK_BYTES = 1 << 24
CHUNK_CELLS = 1 << 22
_CHUNKS_PER_PART = 4


def size_in_memory(file: Path, options: TableOptions) -> int:
    """Roughly how many bytes the cells of a file take; 0 for standard input or a pipe."""
    if not file.is_file():
        return 0
    with file.open("rb") as opened:
        top = opened.read(16)
    if re.match(TIFF, top):
        with naming(file), open_geotiff(file) as scene:
            return 8 * scene.height * scene.width * (scene.count + 3)
    if file.suffix.lower() == ".h5ad":
        with naming(file), open_h5ad(file, options) as annotated:
            return 8 * len(annotated.obs) * len(annotated.names)
    size = file.stat().st_size * (4 if packing_of(top) else 1)
    if not top.startswith(b"PAR1"):
        return size
    with naming(file):
        metadata = _parquet_file(file).metadata
    return max(size, 8 * metadata.num_rows * _row_width(metadata))


def parts_of_file(file: Path, options: TableOptions, only: Sequence[str]) -> Iterator[tuple[Part, float]]:
    """The parts of a file, each with the share of the file that is read after it."""
    whole = [(partial(_whole, file, options), 1.0)]
    if not file.is_file():  # standard input, a pipe, or a mistake that the reader will name
        return iter(whole)
    with file.open("rb") as opened:
        top = opened.read(TOP_BYTES)
    if packing := packing_of(top):
        with packing.open(file) as unpacked:
            top = read_block(unpacked, TOP_BYTES)
    reader, is_small = reader_for(file, top, options), file.stat().st_size <= CHUNK_BYTES
    if reader is read_parquet and not packing:
        return _parquet_parts(file, options, only)
    if reader is read_geotiff and not packing:
        return _raster_parts(file, options)
    if reader is read_npy and not packing and not is_small:
        return _npy_parts(file, options)
    if reader is read_h5ad and not packing:
        return iter([(partial(_h5ad_chunks, file, options), 1.0)])
    if reader is read_fcs and not packing:
        return _fcs_parts(file, options)
    # In UTF-16 a byte that looks like a line end may be half of a letter.
    is_text = reader is read_text and b"\0" not in top[:16]
    return _text_parts(file, options, packing) if is_text and (packing or not is_small) else iter(whole)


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


def _parquet_file(file: Path) -> ParquetFile:
    import pyarrow.parquet

    with reading_as("a Parquet file"):
        return pyarrow.parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)


def _row_width(metadata: FileMetaData) -> int:
    """The cells of a row, with each item of a list as one."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    if (group := next((group for group in groups if group.num_rows), None)) is None:
        return 1
    return max(sum(group.column(i).num_values for i in range(group.num_columns)) // group.num_rows, 1)


def _list_lengths(file: Path) -> dict[str, int]:
    """Which columns of lists count as several columns. The first rows decide that for all chunks."""
    with _parquet_file(file) as opened, reading_as("a Parquet file"):
        nested = [field.name for field in opened.schema_arrow if pa.types.is_nested(field.type)]
        n_rows = max(CHUNK_CELLS // _row_width(opened.metadata), 256)
        top = next(opened.iter_batches(n_rows, columns=nested), None) if nested else None
        return {} if top is None else list_lengths(pa.table(top))


def _parquet_parts(file: Path, options: TableOptions, only: Sequence[str]) -> Iterator[tuple[Part, float]]:
    metadata = _parquet_file(file).metadata
    chunks, width = partial(_parquet_chunks, file, options, only, _list_lengths(file)), _row_width(metadata)
    groups, n_before, n_rows = [], 0, 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        n_rows += metadata.row_group(group).num_rows
        is_full = (n_rows - n_before) * width >= _CHUNKS_PER_PART * CHUNK_CELLS
        if n_rows > n_before and (is_full or n_rows == metadata.num_rows):
            yield partial(chunks, groups, n_before), n_rows / metadata.num_rows
            groups, n_before = [], n_rows


def _parquet_chunks(
    file: Path,
    options: TableOptions,
    only: Sequence[str],
    lengths: dict[str, int],
    groups: list[int],
    n_before: int,
) -> Iterator[Table]:
    with naming(file), _parquet_file(file) as opened:
        names, metadata = opened.schema_arrow.names, opened.schema_arrow.metadata
        wanted = None if lengths else _wanted(names, only)
        n_rows = max(CHUNK_CELLS // _row_width(opened.metadata), 256)
        try:
            for batch in opened.iter_batches(n_rows, groups, wanted):
                rows, unread = pa.table(batch), pa.nulls(batch.num_rows)
                if wanted:
                    rows = pa.table([rows[name] if name in wanted else unread for name in names], names)
                rows = rows.replace_schema_metadata(metadata)
                yield from _table(arrow_cells(rows, lengths), file, options, n_before)
                n_before += batch.num_rows
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"The Parquet file is damaged after row {n_before:,}: {error}") from None


def _wanted(names: list[str], only: Sequence[str]) -> list[str] | None:
    """The columns that `Table.find_all` could take for `only`; None, for all, where that is not plain."""
    keys, own = set(map(loosely, only)), list(map(loosely, names))
    if not keys or not keys <= set(own) or len(set(own)) < len(own):
        return None
    return [name for name, key in zip(names, own, strict=True) if key in keys]


def _raster_parts(file: Path, options: TableOptions) -> Iterator[tuple[Part, float]]:
    """A part is whole lines of the file's tiles, so that each tile is unpacked once."""
    with open_geotiff(file) as scene:
        height, tile = scene.height, scene.block_shapes[0][0]
        n_lines = max(CHUNK_CELLS // (scene.width * (scene.count + 2)), 1)
    step = -(-n_lines // tile) * tile
    for top in range(0, height, step):
        lines = range(top, min(top + step, height), n_lines)
        yield partial(_raster_chunks, file, lines, options), lines.stop / height


def _raster_chunks(file: Path, lines: range, options: TableOptions) -> Iterator[Table]:
    with naming(file), open_geotiff(file) as scene:
        for top in lines:
            cells = pixel_cells(scene, top, min(top + lines.step, lines.stop))
            yield from _table(cells, file, options, top * scene.width)


def _npy_parts(file: Path, options: TableOptions) -> Iterator[tuple[Part, float]]:
    with reading_as("a .npy file of numbers"):
        array = np.load(file, mmap_mode="r")
    step = max(CHUNK_BYTES * len(array) // array.nbytes, 1)
    for start in range(0, len(array), step):
        yield partial(_npy_chunk, file, start, step, options), min((start + step) / len(array), 1)


def _npy_chunk(file: Path, start: int, n_rows: int, options: TableOptions) -> Iterator[Table]:
    with naming(file):  # mapped anew each time, so that the pages read do not stay resident
        cells = npy_cells((array := np.load(file, mmap_mode="r"))[start : start + n_rows])
    cells.raster = cells.raster and cells.raster._replace(height=len(array))
    return _table(cells, file, options, start * (cells.raster.width if cells.raster else 1))


def _h5ad_chunks(file: Path, options: TableOptions) -> Iterator[Table]:
    with naming(file), open_h5ad(file, options) as annotated:
        step = max(CHUNK_CELLS // len(annotated.names), 1024)  # each chunk costs time for each of many genes
        for start in range(0, len(annotated.obs), step):
            yield from _table(annotated.cells(slice(start, start + step)), file, options, start)


def in_common(files: Sequence[Path], options: TableOptions) -> TableOptions:
    """The options, with what each FCS file among these needs to know of the others."""
    recordings = {}
    for file in (file for file in files if file.is_file() and file.stat().st_size):
        with naming(file), mapped(file) as data:
            if re.match(FCS_SIGNATURE, data):
                recordings[file] = Recording.of(data, options)
    return for_study(recordings, options) if recordings else options


def _fcs_parts(file: Path, options: TableOptions) -> Iterator[tuple[Part, float]]:
    with mapped(file) as data:
        recording = Recording.of(data, options)
    sizes = {number: one.n_events for number, one in recording.data_sets.items()}
    if not (n_events := sum(sizes.values())):
        raise ValueError("The file has no events.")
    step, n_before = max(CHUNK_CELLS // len(recording.stored.kinds), 256), 0
    for number, size in sizes.items():
        for start in range(0, size, step):
            part = partial(
                _fcs_chunk, file, recording, (number, slice(start, start + step)), n_before, options
            )
            n_before += min(step, size - start)
            yield part, n_before / n_events


def _fcs_chunk(
    file: Path, recording: Recording, span: tuple[int, slice], n_before: int, options: TableOptions
) -> Iterator[Table]:
    with naming(file), mapped(file) as data:
        return _table(recording.cells(data, [span]), file, options, n_before)


def _text_parts(
    file: Path, options: TableOptions, packing: ModuleType | None
) -> Iterator[tuple[Part, float]]:
    row, offset, top = 1, 0, None
    with file.open("rb") as raw:
        for data, is_last in _runs_of_lines(packing.open(raw) if packing else raw):
            if packing and offset > max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * raw.tell()):
                raise ValueError(f"The file unpacks to over {MAX_PACKING_RATIO} times its size, the limit.")
            if top is None and has_layout(options):
                options = read_as_in_training(partial(_top_of, data, file), options, file, data).options
            # A packed file cannot be entered in the middle, so its parts carry their bytes.
            lines = data if packing else (offset, len(data))
            yield (
                partial(_text_chunk, file, lines, row, is_last, top, options),
                raw.tell() / file.stat().st_size,
            )
            if is_last:
                return
            if top is None:
                cells = read_text(data, options)
                top = cells.without_rows(), used_columns(cells)
            row, offset = row + count_rows(data, top[0].delimiter or ","), offset + len(data)


def _top_of(data: bytes, file: Path, options: TableOptions) -> Table:
    return Table(replace(read_text(data, options), is_last=False), options, str(file))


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


def _runs_of_lines(file: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Whole rows, and whether they are the last. Those are never few, so notes below them stand out."""
    data = read_block(file, CHUNK_BYTES)
    while len(more := read_block(file, CHUNK_BYTES)) == CHUNK_BYTES:
        end = _end_of_last_row(data)
        yield data[:end], False
        data = data[end:] + more
    yield data + more, True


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
