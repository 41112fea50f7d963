"""Numbers as people write them: either decimal mark, grouped digits, percent and currency signs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import NO_TEXT, flags

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV", "#WERT!")
DASHES_AND_DOTS = ("-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...", "…", "?")
# In a column of numbers, in any letter case.
MISSING_MARKS = frozenset(
    mark.lower()
    for mark in (
        *("", "na", "n/a", "n.a.", "n.a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "\\n"),
        *("none", "nil", "missing", "(blank)", "k.a.", *SPREADSHEET_ERRORS, *DASHES_AND_DOTS),
    )
)

_SIGN = r"(?:[%‰$€£¥₹₩₽₺₪¢]|[A-Z]{1,2}\$|USD|EUR|GBP|CHF|JPY|CNY|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč)"
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}"
_MINUS = "\N{MINUS SIGN}\N{EN DASH}"


def _digits(decimal: str) -> str:
    group = f"[{_GROUPING}{',' if decimal == '.' else '.'}]"
    # Groups of two before the last are the Indian style.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+\-{_MINUS}]?\d+)?"


def _pattern(decimal: str) -> str:
    sign = f"[+\\-{_MINUS}]"
    amount = rf"(?:{_SIGN} ?)?{_digits(decimal)}(?: ?{_SIGN})?"
    signed = rf"(?:{sign} ?)?{amount}|{_SIGN} ?{sign}{_digits(decimal)}"
    accounting = rf"(?:{_SIGN} ?)?\({amount}\)"
    return rf"^(?:{signed}|{accounting}|{sign}?(?i:inf|infinity))$"


# Both Python and Arrow read these patterns.
NUMBER = {decimal: _pattern(decimal) for decimal in ".,"}
_COMPILED = {decimal: re.compile(pattern) for decimal, pattern in NUMBER.items()}
_AMOUNT = re.compile(r"-?[\d.,]*\d(?:\s((?:°|[^\W\d_])[^\s\d.,]{0,6})|([mck]?m|[mk]?g|m?l|m?s|°[CF]?))")


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    cell = " ".join(cell.split())
    return bool(_COMPILED["."].match(cell) or (_COMPILED[","].match(cell) and cell[-1] != ","))


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a mark of a missing one."""
    return cell.strip().lower() not in MISSING_MARKS and not is_number(cell)


def decimal_marks_shown(cells: Iterable[str]) -> set[str]:
    """The marks that some cell proves to be decimal: 1,5 and 1.234,5 do, and 1,234 does not."""
    marks = set()
    for cell in cells:
        fitting = [mark for mark, pattern in _COMPILED.items() if pattern.match(cell.strip())]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks


class Parsed(NamedTuple):
    """A column read with one decimal mark."""

    values: np.ndarray  # NaN where missing or not a number
    words: np.ndarray  # positions of the cells that are neither numbers nor missing
    other_sign: int | None = None  # the first cell whose currency or percent sign is not the usual one
    is_plain: bool = False  # every cell is empty or a number as a program writes it, with a decimal point


def parse_numbers(cells: pa.ChunkedArray, decimal: str, missing: Sequence[str] = ()) -> Parsed:
    """Read every cell strictly, doing only as much cleaning as the column needs."""
    no_words = np.empty(0, dtype=np.intp)
    if (values := plain_numbers(cells, decimal)) is not None:
        return Parsed(without_marks(values, missing), no_words, is_plain=decimal == ".")
    cells = pc.utf8_trim_whitespace(cells)
    marks = pa.array(sorted(MISSING_MARKS | {mark.strip().lower() for mark in missing}))
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), marks), NO_TEXT, cells)
    if (values := plain_numbers(cells, decimal)) is not None:
        return Parsed(without_marks(values, missing), no_words)
    distinct = pc.dictionary_encode(cells.cast(pa.large_string()).combine_chunks())
    values = np.asarray(_dressed_numbers(distinct.dictionary, decimal).take(distinct.indices))
    words = np.flatnonzero(np.isnan(values) & flags(cells.is_valid()))
    values = without_marks(values, missing)
    return Parsed(values, words, None if len(words) else _other_sign(distinct, values))


def _other_sign(cells: pa.DictionaryArray, values: np.ndarray) -> int | None:
    signs = pc.struct_field(pc.extract_regex(cells.dictionary, f"(?P<sign>{_SIGN})"), "sign")
    # Accounts show the currency on some rows only, but 0.05 beside 5% may be on either scale.
    if pc.any(pc.equal(signs, "%")).as_py():
        signs = signs.fill_null("")
    codes = np.asarray(signs.dictionary_encode().indices.take(cells.indices).fill_null(-1))
    positions = np.flatnonzero((codes >= 0) & (np.abs(values) > 0))
    if not len(positions):
        return None
    unusual = positions[codes[positions] != np.bincount(codes[positions]).argmax()]
    return int(unusual[0]) if len(unusual) else None


def shared_unit(cells: Sequence[str]) -> str | None:
    """The unit, if nearly all cells are like 39.1 mm."""
    matches = [_AMOUNT.fullmatch(cell) for cell in cells if cell.lower() not in MISSING_MARKS]
    units = Counter(match[1] or match[2] for match in matches if match).most_common(1)
    return units[0][0] if units and units[0][1] > 0.8 * len(matches) else None


def plain_numbers(cells: pa.ChunkedArray, decimal: str = ".") -> np.ndarray | None:
    """The values if every cell is empty or a number as a program writes it."""
    if decimal == ",":
        cells = pa.chunked_array([_swap_marks(chunk) for chunk in pa.chunked_array(cells).chunks], cells.type)
    try:
        cells[:100].cast(pa.float64())  # a cast goes through every cell before it reports a failure
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _swap_marks(cells: pa.Array) -> pa.Array:
    present, offsets, data = cells.buffers()
    swapped = pa.py_buffer((data.to_pybytes() if data else b"").translate(bytes.maketrans(b".,", b",.")))
    return pa.Array.from_buffers(cells.type, len(cells), [present, offsets, swapped], offset=cells.offset)


def _dressed_numbers(cells: pa.Array, decimal: str) -> pa.Array:
    cells = pc.utf8_normalize(cells, "NFKC")  # no-break spaces and full-width digits
    cells = pc.if_else(pc.match_substring_regex(cells, NUMBER[decimal]), cells, pa.scalar(None, cells.type))
    grouping = "," if decimal == "." else "."
    cells = pc.replace_substring_regex(cells, f"{_SIGN}|[{_GROUPING}{grouping})+]", "")
    cells = pc.replace_substring_regex(cells, f"[({_MINUS}]", "-")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def without_marks(values: np.ndarray, missing: Sequence[str]) -> np.ndarray:
    """Blank the values that equal a numeric mark, so that -200 also stands for -200.0 and -200,0."""
    marks = [mark.replace(",", ".") for mark in missing]
    numbers = [float(mark) for mark in marks if re.fullmatch(r"[+-]?(\d*\.?\d+(e[+-]?\d+)?|inf)", mark, re.I)]
    if not numbers:
        return values
    exact = np.array(numbers, dtype=values.dtype if values.dtype.kind == "f" else np.float64)
    marked = np.isin(values, exact)
    return np.where(marked, np.nan, values) if marked.any() else values
