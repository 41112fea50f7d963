"""CSV and TSV output. Arrow's own writer quotes every text, and would pass formulas on."""

import gzip
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...atomic import replacing
from ...progress import report
from ...tables.cells import as_text, in_threads, is_text
from ...tables.inference.numbers import NUMBER, plain_numbers
from ...types import FilePath
from .chunk import Chunk

_FORMULA = r"^[\s\x{a0}\x{feff}]*[=+\-@\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]"
_HARMLESS = r"^[\s+\-]*$|^-(?i:nan)$"


def write_delimited(path: FilePath, chunks: Iterable[Chunk], with_tabs: bool) -> None:
    """Write in the first chunk's layout and order of columns; the path "-" is standard output."""
    others = iter(chunks)
    table, added = first = next(others)
    # Semicolons, decimal commas and the byte order mark stay, so the output opens where the input did.
    delimiter = "\t" if with_tabs else ";" if table.cells.delimiter == ";" else ","
    names = pa.array([*(table.cells.names if any(table.cells.names) else table.names), *added], pa.string())
    header = delimiter.join(
        _fields(pa.chunked_array([names]), delimiter, decimal := table.decimal).to_pylist()
    )
    rows = (_csv_blocks(chunk, table.names, delimiter, decimal) for chunk in chain([first], others))
    blocks = chain([f"{header}\n".encode()], chain.from_iterable(rows))
    if str(path) == "-":
        sys.stdout.buffer.writelines(map(_for_a_terminal, blocks) if sys.stdout.isatty() else blocks)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as draft:
        packed = draft.suffix.lower() == ".gz"
        with gzip.open(draft, "wb", compresslevel=1) if packed else draft.open("wb") as file:
            file.write("\ufeff".encode() if table.cells.byte_order_mark else b"")
            file.writelines(blocks)


def _for_a_terminal(block: bytes | pa.Buffer) -> bytes:
    """The text with its control characters spelled out."""
    return re.sub(
        r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], bytes(block).decode()
    ).encode()


def _csv_blocks(chunk: Chunk, names: Sequence[str], delimiter: str, decimal: str) -> Iterator[pa.Buffer]:
    table, added = chunk
    columns = [*map(table.written, names), *added.values()]
    plain = {place for place, name in enumerate(names) if table.column(name).is_plain}  # they need no quotes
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
