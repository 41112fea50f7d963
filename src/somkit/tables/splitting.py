"""Cutting a large file into parts that any process can read without the rest."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import IO

from .cells import Cells
from .limits import MAX_CELL_BYTES, check_packing
from .options import TableOptions
from .readers.failures import naming
from .readers.formats import TEXT, TOP_BYTES, Format, format_of
from .readers.sections import Sections
from .readers.text import count_rows, read_more_text, read_text
from .readers.unpacking import packing_of, read_block
from .reading import open_table
from .remembered import has_layout, read_as_in_training
from .table import Table
from .tidying import used_columns
from .totals import refuse_totals

# Gives one chunk of a file, or several that follow each other.
Part = Callable[[], Iterator[Table]]

CHUNK_BYTES = 1 << 24  # of text
CHUNK_CELLS = 1 << 22  # of a binary file
_CHUNKS_PER_PART = 4
_USUAL_PACKING = 4  # how many times smaller a packed table is


def size_in_memory(file: Path, options: TableOptions) -> int:
    """Roughly how many bytes the cells of a file take; 0 for standard input or a pipe."""
    if not file.is_file():
        return 0
    with naming(file):
        (kind, packing), size = _peek(file, options), file.stat().st_size
        if packing or not (kind.sections and kind.is_compressed):
            return size * (_USUAL_PACKING if packing else 1)
        sections = kind.sections(file, options)
    return max(size, 8 * sections.n_records * sections.width)


def parts_of_file(file: Path, options: TableOptions) -> Iterable[tuple[Part, float]]:
    """The parts of a file, each with the share of the file that is read after it."""
    if file.is_file():  # or else standard input, a pipe, or a mistake that the reader will name
        kind, packing = _peek(file, options)
        if kind.sections and not packing:
            return _binary_parts(kind.sections(file, options))
        if kind is TEXT and (packing or file.stat().st_size > CHUNK_BYTES):
            return _text_parts(file, options, packing)
    return [(partial(_whole, file, options), 1.0)]


def _peek(file: Path, options: TableOptions) -> tuple[Format, ModuleType | None]:
    """A file's format, and the module that unpacks it."""
    with file.open("rb") as opened:
        top = opened.read(TOP_BYTES)
    if packing := packing_of(top):
        with packing.open(file) as unpacked:
            top = read_block(unpacked, TOP_BYTES)
    kind = format_of(file, top, options)
    # In UTF-16 a byte that looks like a line end may be half of a letter, so it cannot be cut like `TEXT`.
    return Format(read_text) if kind is TEXT and b"\0" in top[:16] else kind, packing


def _whole(file: Path, options: TableOptions) -> Iterator[Table]:
    return filter(len, [open_table(file, options, may_be_empty=True)])


def _binary_parts(sections: Sections) -> Iterator[tuple[Part, float]]:
    step = max(CHUNK_CELLS // sections.width, sections.fewest_rows // sections.rows_per_record, 1)
    start, starts = 0, sections.starts
    while start < sections.n_records:
        following = bisect_left(starts, start + _CHUNKS_PER_PART * step)
        stop = starts[following] if following < len(starts) else sections.n_records
        yield partial(_binary_chunks, sections, range(start, stop, step)), stop / sections.n_records
        start = stop


def _binary_chunks(sections: Sections, records: range) -> Iterator[Table]:
    n_before = records.start * sections.rows_per_record
    with naming(sections.file):
        for cells in sections.read(records):
            cells.row_numbers += n_before
            n_before += len(cells.row_numbers)
            if len(table := Table(cells, sections.options, str(sections.file))):
                yield table


def _text_parts(
    file: Path, options: TableOptions, packing: ModuleType | None
) -> Iterator[tuple[Part, float]]:
    row, offset, top = 1, 0, None
    with file.open("rb") as raw:
        for data, is_last in _runs_of_lines(packing.open(raw) if packing else raw):
            check_packing(offset, raw.tell())
            if top is None and has_layout(options):
                options = read_as_in_training(partial(_top_of, data, file), options, file).options
            # A packed file cannot be entered in the middle, so its parts carry their bytes.
            lines = data if packing else (offset, len(data))
            share = raw.tell() / file.stat().st_size
            yield partial(_text_chunk, file, lines, row, is_last, top, options), share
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
            cells = read_text(lines, options)
        else:
            layout, used = top
            cells = read_more_text(lines, row, layout, options)
            if late := sorted({*used_columns(cells)} - {*used}):
                raise ValueError(
                    f"Column {late[0] + 1} has no name, and no cells before row {row}. Give it a name."
                )
            cells.keep_columns(used)
        table = Table(replace(cells, is_last=is_last), options, str(file))
    refuse_totals(table)
    return filter(len, [table])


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
