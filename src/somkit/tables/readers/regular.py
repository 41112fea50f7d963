"""Splitting text on all cores where every line is one full row. Each function returns None otherwise."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..cells import in_threads


def split_regular(
    data: bytes, start: int, end: int, delimiter: str, width: int, quote: str | bool = '"'
) -> list[pa.ChunkedArray] | None:
    """The columns of the lines in data[start:end], with a row of nulls for an empty line."""
    keys = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:end]),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=max(2**22, 2**12 * width)),
            pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quote, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quote and data.find(b'"', start, end) >= 0:
        # A quote that is still open runs over line ends: the rows are too few, or the last holds one.
        last = table.columns[-1][-1].as_py() or ""
        if table.num_rows != _count_lines(data, start, end) or last.endswith(("\n", "\r")):
            return None
    return table.columns


def _count_lines(data: bytes, start: int, end: int) -> int:
    count = data.count(b"\n", start, end) + (data[end - 1] not in b"\r\n")
    if data.find(b"\r", start, end) >= 0:
        count += data.count(b"\r", start, end) - data.count(b"\r\n", start, end)
    return count


def split_regular_blanks(data: bytes, start: int, width: int) -> list[pa.ChunkedArray] | None:
    """The columns of the lines from `start` on, separated by runs of blanks."""
    end = len(data)
    while end > start and data[end - 1] in b" \t\r\n":
        end -= 1
    plain = data.find(b'"', start) < 0 and data.find(b"# ", start) < 0
    if not plain or not (lines := split_regular(data, start, end, "\x01", 1, quote=False)):
        return None

    def split(chunk: pa.Array) -> list[pa.Array] | None:
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(chunk))
        if not (np.asarray(pc.list_value_length(rows)) == width).all():
            return None
        cells = rows.flatten()
        return [cells.take(np.arange(index, len(cells), width)) for index in range(width)]

    blocks = [block for block in in_threads(split, lines[0].chunks, len(lines[0])) if block]
    if len(blocks) < lines[0].num_chunks:
        return None
    return [pa.chunked_array(chunks) for chunks in zip(*blocks, strict=True)]
