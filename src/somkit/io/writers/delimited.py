"""Writing tables as CSV, Parquet or xlsx, with the cells of the input unchanged."""

import gzip
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from ...atomic import replacing
from ...columns.names import free_names
from ...progress import report
from ...tables.cells import as_text, in_threads, is_text
from ...tables.inference.numbers import NUMBER, plain_numbers
from ...tables.readers.binary import arrow_column
from ...tables.table import Table
from .chunk import Chunk

_TEXT_EXTENSIONS = (".csv", ".tsv", ".txt")
_TYPED_EXTENSIONS = (".parquet", ".xlsx")
_FORMULA = r"^[\s\x{a0}\x{feff}]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]"
_HARMLESS = r"^[\s+\-]*$|^-(?i:nan)$"


def check_table_output(path: str | os.PathLike[str]) -> str:
    """The format of an output file, from its extension; "-" is CSV on standard output."""
    name = str(path).lower()
    extension = ".csv" if name == "-" else Path(name.removesuffix(".gz")).suffix
    if extension not in _TEXT_EXTENSIONS and (extension not in _TYPED_EXTENSIONS or name.endswith(".gz")):
        raise ValueError(
            f"Cannot tell the format of {path}: end it in .csv, .tsv, .csv.gz, .parquet or .xlsx."
        )
    return extension


def write_rows(table: Table, added: Mapping[str, ArrayLike], path: str | os.PathLike[str]) -> list[str]:
    """Write a table's rows with columns added, and return the names that those got.

    An added column whose name the table already has gets `som_` before it. NaN, None and masked values
    become empty cells.
    """
    return write_chunks([(table, added)], path)


def write_chunks(
    chunks: Iterable[tuple[Table, Mapping[str, ArrayLike]]], path: str | os.PathLike[str]
) -> list[str]:
    """`write_rows` for a table in chunks, each with its own added cells. A workbook takes only one chunk."""
    others = iter(chunks)
    first = next(others)
    names = free_names(first[1], first[0].names)
    renamed = (
        (table, dict(zip(names, added.values(), strict=True))) for table, added in chain([first], others)
    )
    _write(path, first[0], renamed)
    return names


def write_columns(columns: Mapping[str, ArrayLike], path: str | os.PathLike[str]) -> None:
    """Write arrays of equal length as a table."""
    _write(path, None, [(None, columns)])


def _write(
    path: str | os.PathLike[str],
    table: Table | None,
    given: Iterable[tuple[Table | None, Mapping[str, ArrayLike]]],
) -> None:
    """`table` is the first chunk, whose layout and order of columns all follow."""
    extension = check_table_output(path)
    chunks = ((rows, {name: arrow_column(values) for name, values in added.items()}) for rows, added in given)
    if extension in _TYPED_EXTENSIONS:
        if extension == ".parquet":  # each brings in a library that CSV does not need
            from .parquet import write_parquet as write
        else:
            from .xlsx import write_xlsx as write
        with replacing(path) as draft:
            write(draft, chunks)
        return
    # Semicolons, decimal commas and the byte order mark stay, so the output opens where the input did.
    delimiter = "\t" if extension == ".tsv" else ";" if table and table.cells.delimiter == ";" else ","
    blocks = _csv_of_chunks(table, chunks, delimiter)
    if str(path) == "-":
        sys.stdout.buffer.writelines(map(_for_a_terminal, blocks) if sys.stdout.isatty() else blocks)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as draft:
        packed = draft.suffix.lower() == ".gz"
        with gzip.open(draft, "wb", compresslevel=1) if packed else draft.open("wb") as file:
            file.write("\ufeff".encode() if table and table.cells.byte_order_mark else b"")
            file.writelines(blocks)


def _for_a_terminal(block: bytes | pa.Buffer) -> bytes:
    """The text with its control characters spelled out."""
    return re.sub(
        r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], bytes(block).decode()
    ).encode()


def _csv_of_chunks(
    first: Table | None, chunks: Iterable[Chunk], delimiter: str
) -> Iterator[bytes | pa.Buffer]:
    names, decimal = (first.names, first.decimal) if first else ([], ".")
    for number, (table, added) in enumerate(chunks):
        if not number:
            header = [*(first.cells.names if first and any(first.cells.names) else names), *added]
            fields = _fields(pa.chunked_array([pa.array(header, pa.string())]), delimiter, decimal)
            yield (delimiter.join(fields.to_pylist()) + "\n").encode()
        columns = [*(map(table.written, names) if table else ()), *added.values()]
        plain = {place for place, name in enumerate(names) if table and table.column(name).is_plain}
        yield from _csv_blocks(columns, plain, delimiter, decimal)


def _csv_blocks(
    columns: Sequence[pa.ChunkedArray], plain: set[int], delimiter: str, decimal: str
) -> Iterator[bytes | pa.Buffer]:
    """The columns at the places in `plain` are known to hold numbers alone, which need no quotes."""
    n_rows = len(columns[0])
    step = max(256, 2**19 // len(columns))

    def block(start: int) -> pa.Buffer:
        fields = [
            pa.concat_arrays(cells.chunks) if place in plain else _fields(cells, delimiter, decimal)
            for place, cells in enumerate(column[start : start + step] for column in columns)
        ]
        fields[-1] = pc.binary_join_element_wise(fields[-1].fill_null(""), "\n", "")
        lines = pc.binary_join_element_wise(*fields, delimiter, null_handling="replace")
        return _bytes_of(lines)

    starts = range(0, n_rows, step)
    for start, lines in zip(starts, in_threads(block, starts, n_rows), strict=True):
        yield lines
        report("Writing", min(start + step, n_rows), n_rows)


def _fields(column: pa.ChunkedArray, delimiter: str, decimal: str) -> pa.Array:
    """A column as CSV fields: quoted where needed, and never a formula."""
    texts = pa.concat_arrays(as_text(column).chunks)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        if decimal == ".":
            return texts
        texts = pc.replace_substring(texts, ".", decimal)
    content = _bytes_of(texts).to_pybytes()
    # Searching the bytes first spares nearly every column the regular expressions.
    signs = any(sign in content for sign in (b"-", b"=", b"+", b"@", b"\xef"))
    if signs and not (is_text(column) and plain_numbers(texts, decimal) is not None):
        texts = _defused(texts)
    if any(special.encode() in content for special in (delimiter, '"', "\n", "\r")):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, f'[{re.escape(delimiter)}"\r\n]'), quoted, texts)
    return texts


def _defused(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before the cells that a spreadsheet would run."""
    risky = pc.match_substring_regex(texts, _FORMULA).fill_null(False)
    suspects = pc.utf8_trim_whitespace(texts.filter(risky))
    suspects = pc.replace_substring_regex(suspects, r"[\x{a0}\x{202f}\x{2009}]", " ")
    safe = pc.match_substring_regex(suspects, "|".join((*NUMBER.values(), _HARMLESS)))
    if pc.all(safe, min_count=0).as_py():
        return texts
    risky = pc.replace_with_mask(risky, risky, pc.invert(safe))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def _bytes_of(texts: pa.Array) -> pa.Buffer:
    """The texts one after the other, without copying them."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, dtype=np.int32)
    return (data or pa.py_buffer(b""))[ends[texts.offset] : ends[texts.offset + len(texts)]]
