"""Splitting text on all cores, where each line is a row."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..cells import flags, in_threads


def split_regular(
    data: bytes, start: int, end: int, delimiter: str, width: int, quote: str | bool = '"'
) -> list[pa.ChunkedArray] | None:
    """The columns of data[start:end], with nulls for an empty line; None if some do not fit."""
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


def trimmed_lines(data: bytes, start: int = 0) -> pa.ChunkedArray:
    """The lines from the byte `start` on, without padding."""
    columns = split_regular(data, start, len(data), "\x01", 1, quote=False)
    lines = columns[0] if columns else pa.chunked_array([pa.array(data[start:].splitlines(), pa.string())])
    lines = lines.fill_null("") if lines.null_count else lines
    return pa.chunked_array(list(in_threads(pc.ascii_trim_whitespace, lines.chunks, len(lines))), pa.string())


def words_in(lines: pa.ChunkedArray) -> pa.ChunkedArray:
    """The list of each line's words, which runs of blanks separate."""
    lists = in_threads(pc.ascii_split_whitespace, lines.chunks, len(lines))
    return pa.chunked_array(list(lists), pa.list_(pa.string()))


def word_columns(words: pa.ChunkedArray, width: int) -> list[pa.ChunkedArray]:
    """The first words of each list as columns, with null where a list is too short."""

    def split(lists: pa.ListArray) -> list[pa.Array]:
        starts, lengths = (offsets := np.asarray(lists.offsets))[:-1], np.diff(offsets)
        shortest = lengths.min(initial=width)
        places = (pa.array(starts + n, mask=None if n < shortest else lengths <= n) for n in range(width))
        return list(map(lists.values.take, places))

    blocks = list(in_threads(split, words.chunks, len(words)))
    return [pa.chunked_array([block[n] for block in blocks], pa.string()) for n in range(width)]


def split_regular_blanks(data: bytes, start: int, width: int) -> list[pa.ChunkedArray] | None:
    """The columns of the lines from `start` on, separated by runs of blanks; None if some do not fit."""
    if data.find(b'"', start) >= 0 or data.find(b"# ", start) >= 0:
        return None
    lines = trimmed_lines(data, start)
    words = words_in(lines[: len(np.trim_zeros(flags(pc.not_equal(lines, "")), "b"))])
    return (
        word_columns(words, width) if pc.all(pc.equal(pc.list_value_length(words), width)).as_py() else None
    )
