"""From bytes to text."""

import io
from collections.abc import Iterator

import charset_normalizer

from ..options import TableOptions


def to_utf8(data: bytes, options: TableOptions) -> bytes:
    """Decode a file, and return it as UTF-8 without a byte order mark."""
    if options.encoding:
        try:
            return data.decode(options.encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding {options.encoding} does not fit: {error}.") from None
    encodings = ["utf_8", "utf_16", options.known.reading.get("encoding", "cp1252")]
    # Tables are full of symbols, so the scoring of how much they look like prose gets nothing to score.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise ValueError("This is not text in UTF-8, UTF-16 or Windows-1252. If it is text, pass --encoding.")
    utf8 = data if match.encoding == "utf_8" else str(match).encode()
    return utf8.removeprefix("\ufeff".encode())


def lines_of(data: bytes) -> Iterator[str]:
    """The lines of UTF-8 text with their ends, of whichever kind."""
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
