"""Numbers as people write them: either decimal mark, grouped digits, percent and currency signs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...columns.schema import is_among, numbers_among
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
# Below a limit of detection that the cell does not state; and whether it could also mean "no data".
UNDETECTED = dict.fromkeys(("nd", "n.d.", "n.d"), True) | dict.fromkeys(
    (
        *("not detected", "non-detect", "undetected", "bdl", "b.d.l.", "blq", "bql", "blod", "bloq"),
        *(less + limit for less in ("<", "< ") for limit in ("lod", "loq", "lloq", "dl", "mdl", "rl", "lor")),
    ),
    False,
)
CENSOR = "^[<>≤≥]=?[ \N{NO-BREAK SPACE}]*"

SIGN = "(?:[%‰$€£¥₹₩₽₺₪¢]|[A-Z]{1,2}[$]|USD|EUR|GBP|CHF|JPY|CNY|INR|SEK|NOK|DKK|PLN|kr[.]?|zł|Kč|Kc\u030c)"
_NOWHERE = np.empty(0, np.intp)
_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}"
_MINUS = "\N{MINUS SIGN}\N{EN DASH}"


def _digits(decimal: str) -> str:
    group = f"[{_GROUPING}{',' if decimal == '.' else '.'}]"
    # Groups of two before the last are the Indian style.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+\-{_MINUS}]?\d+)?"


def _pattern(decimal: str) -> str:
    sign = f"[+\\-{_MINUS}]"
    amount = rf"(?:{SIGN} ?)?{_digits(decimal)}(?: ?{SIGN})?"
    signed = rf"(?:{sign} ?)?{amount}|{SIGN} ?{sign}{_digits(decimal)}"
    accounting = rf"(?:{SIGN} ?)?\({amount}\)"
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
    """Whether a cell is neither a number, nor a limit like <0.01, nor a mark of a missing one."""
    is_mark = (lower := cell.strip().lower()) in MISSING_MARKS or lower in UNDETECTED
    return not is_mark and not is_number(cell.strip().lstrip("<>≤≥="))


def decimal_marks(cell: str) -> str:
    """The decimal marks with which a cell is a number: "," for 1,5 and 1.234,5, and both for 1,234."""
    return "".join(mark for mark, pattern in _COMPILED.items() if pattern.match(cell.strip()))


def unit_of(cell: str) -> str:
    """The unit of a cell like 39.1 mm, or nothing."""
    return match[1] or match[2] if (match := _AMOUNT.fullmatch(cell)) else ""


class NumberFormat(NamedTuple):
    """How a column writes its numbers."""

    decimal: str | None  # None if every cell with a mark is like 1,234
    unit: str
    usual_sign: str | None  # of percent or a currency, where not all cells have the same
    needs_sign: bool  # whether a cell without one differs too


class Parsed(NamedTuple):
    """The numbers that a column states, and the positions of the cells that are more or less than one."""

    values: np.ndarray  # NaN where missing or not a number
    words: np.ndarray = _NOWHERE  # neither numbers nor missing
    other_signs: np.ndarray = _NOWHERE
    below: np.ndarray = _NOWHERE  # like <0.01
    above: np.ndarray = _NOWHERE
    undetected: np.ndarray = _NOWHERE  # like ND
    is_plain: bool = False  # every cell is empty or a number as a program writes it, with a decimal point


def parse_plain(cells: pa.ChunkedArray, decimal: str, missing: Sequence[str]) -> Parsed | None:
    """The values if every cell is missing or a number as a program writes it."""
    if (values := plain_numbers(cells, decimal)) is not None:
        return Parsed(without_marks(values, missing), is_plain=decimal == ".")
    marks = [*MISSING_MARKS, *missing]
    if plain_numbers(without_words(cells[:100], marks), decimal) is None:
        return None
    values = plain_numbers(without_words(cells, marks), decimal)
    return None if values is None else Parsed(without_marks(values, missing))


def parse_numbers(cells: pa.ChunkedArray, style: NumberFormat, missing: Sequence[str]) -> Parsed:
    """Read every cell strictly, with its grouped digits, sign and unit."""
    cells = without_words(cells, [*MISSING_MARKS, *missing]).cast(pa.large_string())
    coded = cells.combine_chunks().dictionary_encode()
    written = coded.dictionary

    def rows_with(found: pa.Array) -> np.ndarray:
        return flags(found.take(coded.indices)) if pc.any(found).as_py() else np.zeros(len(coded), bool)

    amounts = pc.replace_substring_regex(written, CENSOR, "")
    if style.unit:
        amounts = pc.replace_substring_regex(amounts, rf"(\d)[\s\x{{a0}}]*\Q{style.unit}\E$", r"\1")
    stated = np.asarray(_dressed_numbers(amounts, style.decimal or ".").take(coded.indices))
    values = without_marks(stated, missing)
    undetected = rows_with(pc.is_in(pc.utf8_lower(written), pa.array(list(UNDETECTED), written.type)))
    words = np.isnan(stated) & flags(coded.is_valid()) & ~undetected
    other_signs = np.zeros(len(coded), bool)
    if style.usual_sign is not None:
        signs = pc.struct_field(pc.extract_regex(amounts, f"(?P<sign>{SIGN})"), "sign")
        signs = signs.fill_null("" if style.needs_sign else style.usual_sign)
        other_signs = rows_with(pc.not_equal(signs, style.usual_sign)) & (np.abs(values) > 0)
    below, above = (rows_with(pc.match_substring_regex(written, f"^[{side}]")) for side in ("<≤", ">≥"))
    has_value = ~np.isnan(values)
    found = words, other_signs, below & has_value, above & has_value, undetected
    return Parsed._make([values, *map(np.flatnonzero, found), False])


def without_words(cells: pa.ChunkedArray, words: Sequence[str]) -> pa.ChunkedArray:
    """The cells without padding, and null for these words in any letter case."""
    cells = pc.utf8_trim_whitespace(cells)
    marks = pa.array([word.strip().lower() for word in words], cells.type)
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), marks), NO_TEXT, cells)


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
    if (values := plain_numbers(pa.chunked_array([cells]), decimal)) is not None:
        return pa.array(values)
    cells = pc.utf8_normalize(cells, "NFKC")  # no-break spaces and full-width digits
    cells = pc.if_else(pc.match_substring_regex(cells, NUMBER[decimal]), cells, pa.scalar(None, cells.type))
    grouping = "," if decimal == "." else "."
    cells = pc.replace_substring_regex(cells, f"{SIGN}|[{_GROUPING}{grouping})+]", "")
    cells = pc.replace_substring_regex(cells, f"[({_MINUS}]", "-")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def without_marks(values: np.ndarray, missing: Sequence[str]) -> np.ndarray:
    """The values with NaN for those that equal a numeric mark."""
    if (numbers := numbers_among(missing)) and (marked := is_among(values, numbers)).any():
        return np.where(marked, np.nan, values)
    return values
