"""Whether a column's cells are amounts, codes, categories or words."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import flags, is_text
from .numbers import Parsed, is_number, is_word

SAMPLE = 64


def first_cells(cells: pa.ChunkedArray, size: int = SAMPLE) -> list[str]:
    """The first cells of a text column that are not empty."""
    if not is_text(cells):
        return []
    top = [cell for cell in cells[: 2 * size].to_pylist() if cell is not None][:size]
    if len(top) < size < len(cells) / 2:
        top = cells.drop_null()[:size].to_pylist()
    return [cell.strip() for cell in top]


def holds_numbers(cells: pa.ChunkedArray) -> bool:
    kind = cells.type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def are_words(cells: pa.ChunkedArray, sample: Sequence[str]) -> bool:
    """Whether cells spread over a long column are all words, which saves trying every cell as a number."""
    if len(cells) < 10_000 or not all(map(is_word, sample[:8])):
        return False
    spread = cells.take(np.linspace(0, len(cells) - 1, 500, dtype=int)).drop_null().to_pylist()
    return sum(map(is_word, spread)) > 100 and not any(map(is_number, spread))


def are_codes(cells: pa.ChunkedArray, sample: Sequence[str]) -> bool:
    """Digits that are not an amount: 007 and 01234, or more of them than a float can hold."""
    if not any(map(str.isdigit, sample)) or any(re.search(r"\d[.,]\d|^-\d", cell) for cell in sample):
        return False
    # Short numbers of several lengths, none padded: no need to look at the rest.
    if (
        len(set(map(len, sample))) > 1
        and len(sample) == SAMPLE
        and not re.search(r" 0\d|\d{16}", " ".join(["", *sample]))
    ):
        return False
    cells = pc.utf8_trim_whitespace(cells)
    digits = cells.filter(pc.ascii_is_decimal(cells))
    if len(digits) < (len(cells) - cells.null_count) / 2:
        return False
    lengths = np.asarray(pc.binary_length(digits))
    padded = flags(pc.starts_with(digits, "0")) & (lengths > 1)
    same_length = lengths.min() == lengths.max()
    return bool(
        lengths.min() > 15 or (padded.any() and same_length) or padded.sum() > max(1, len(digits) / 5)
    )


def are_categories(cells: pa.ChunkedArray, parsed: Parsed) -> bool:
    """Whether a column with words is text (1, 2, x or ticket codes) rather than numbers with odd cells."""
    numbers = parsed.values[~np.isnan(parsed.values)]
    n_words = len(parsed.words)
    if n_words < len(numbers) / 4 or n_words < min(3, len(numbers) + 1):
        return False
    words = pc.unique(cells.take(parsed.words))
    if pc.all(pc.match_substring_regex(words, r"^\s*[<>≤≥~]")).as_py():  # limits of detection
        return False
    if not (numbers == np.round(numbers)).all():
        return len(words) > 3 and len(numbers) < n_words / 4
    return len(np.unique(numbers)) <= 3 or len(words) > 10 or (len(words) > 3 and len(numbers) < n_words / 4)
