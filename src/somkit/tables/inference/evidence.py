"""What the cells of a text column show about how to read it, however they are cut into chunks.

Most of it is a count of forms. A cell's form has 1 for each digit, but for a 0 that leads: 2.406,5 is
1.111,1 and 007 is 011. A column of numbers has few forms, and they say all about its marks, signs and units.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..cells import Kind, flags
from .categories import missing_marks
from .column import Column
from .dates import DateFormat, look_like_dates, proven_order
from .numbers import (
    CENSOR,
    MISSING_MARKS,
    SIGN,
    UNDETECTED,
    NumberFormat,
    decimal_marks,
    is_number,
    unit_of,
    without_words,
)

_HEAD = 64
_MOST_WORDS, _MOST_FORMS = 1000, 10_000  # a column with more is text, and is looked at no further
_FEW = 3
# A fraction as programs write it, and not like 1.234, whose mark could group thousands.
_FRACTION = re.compile(r"(?m)^(?!-?[1-9]\d?\d?[.,]\d{3}(?!\d))-?\d*([.,])\d+(?:[eE][+-]?\d+)?$")


class Form(NamedTuple):
    """A number as it is written, or a mark such as ND, which has no `digits`."""

    digits: str
    is_censored: bool
    unit: str
    sign: str  # of percent or a currency
    marks: str  # the decimal marks that it can be read with
    may_mean_no_data: bool = False


@lru_cache(_MOST_FORMS)
def _form(text: str) -> Form | Literal["missing", "word"]:
    if (lower := text.strip().lower()) in MISSING_MARKS:
        return "missing"
    if lower in UNDETECTED:
        return Form("", True, "", "", "", UNDETECTED[lower])
    digits, n_censors = re.subn(CENSOR, "", text.strip())
    if unit := "" if is_number(digits) else unit_of(digits):
        digits = digits.removesuffix(unit)
    if not is_number(digits := " ".join(unicodedata.normalize("NFKC", digits).split())):
        return "word"
    sign = re.search(SIGN, digits)
    return Form(digits, bool(n_censors), unit, sign[0] if sign else "", decimal_marks(digits))


def _forms_of(cells: pa.Array) -> pa.Array:
    _, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    text = np.frombuffer(data or b"", np.uint8)[: starts[-1]]
    is_digit = text - np.uint8(ord("0")) < 10
    follows_digit = np.concatenate([[False], is_digit])
    follows_digit[starts] = False
    is_one = is_digit & (follows_digit[:-1] | (text != ord("0")))
    forms = text - is_one * (text - np.uint8(ord("1")))
    return pa.Array.from_buffers(
        cells.type, len(cells), [None, offsets, pa.py_buffer(forms)], 0, cells.offset
    )


class Evidence:
    """`add` takes a column chunk by chunk. The other methods answer for the cells so far."""

    def __init__(self, has_padding: bool | None = None) -> None:
        self._head, self._n_head = "", 0  # the first cells, a line each
        self._forms = Counter[Form]()  # all three in the order in which they first occur
        self._numbers: dict[str, None] = {}
        self._words: dict[str, None] = {}
        self._n_words = 0
        self._date_order: str | None = None
        self.has_padding = has_padding  # None until someone asks, since it is slow to find out

    def add(self, column: Column) -> None:
        cells = column.cells
        if (lacking := _HEAD - self._n_head) and cells.null_count < len(cells):
            top = (cells.drop_null() if cells[:lacking].null_count else cells)[:lacking].to_pylist()
            self._head, self._n_head = "\n".join([self._head, *top]), self._n_head + len(top)
        if self._is_varied or self._add_measurements(column):
            pass
        elif (coded := column.coded) is not None:
            counts = np.bincount(coded.indices.drop_null(), minlength=len(coded.dictionary))
            self._count(pa.chunked_array([coded.dictionary]), column.missing, counts)
        else:
            for some in cells[: 4 * _MOST_WORDS], cells[4 * _MOST_WORDS :]:  # free text is known early
                if some.null_count < len(some) and not self._is_varied:
                    self._count(some, column.missing)
        if self.has_padding is False:
            self.look_for_padding(cells)
        if self._words and not self._date_order:
            self._date_order = proven_order(cells, next(iter(self._words)))

    def look_for_padding(self, cells: pa.ChunkedArray) -> None:
        """Note whether a number starts like 007, here and in the chunks to come. `stored_type` needs that."""
        digits = pc.ascii_ltrim(cells, "+- ")
        self.has_padding = bool(
            pc.any(pc.and_(pc.greater_equal(digits, "00"), pc.less(digits, "0:"))).as_py()
        )

    def _add_measurements(self, column: Column) -> bool:
        """Below a first fraction, plain numbers can change no answer but by their count."""
        if not (mark := _FRACTION.search(self._head)) or (parsed := column.plain(mark[1])) is None:
            return False
        if max(np.fmax.reduce(parsed.values), -np.fmin.reduce(parsed.values)) >= 1e15:
            return False
        n_zeros = np.count_nonzero(parsed.values == 0)
        for digit, count in ("1", np.count_nonzero(parsed.values == parsed.values) - n_zeros), ("0", n_zeros):
            self._forms[Form(f"{digit}{mark[1]}{digit}", False, "", "", mark[1])] += int(count)
        return True

    def _count(
        self, column: pa.ChunkedArray, missing: Sequence[str], counts: np.ndarray | None = None
    ) -> None:
        """`counts` says how often each cell occurs, if not once."""
        column = without_words(column, missing) if missing else column
        if column.null_count:
            counts, column = None if counts is None else counts[flags(column.is_valid())], column.drop_null()
        if not len(cells := column.cast(pa.large_string()).combine_chunks()):
            return
        coded = _forms_of(cells).dictionary_encode()
        forms, codes = list(map(_form, coded.dictionary.to_pylist())), np.asarray(coded.indices)
        for form, count in zip(forms, np.bincount(codes, counts).astype(int).tolist(), strict=True):
            if isinstance(form, Form):
                self._forms[form] += count
            self._n_words += count * (form == "word")
        are_words = np.array([form == "word" for form in forms])
        are_numbers = np.array([isinstance(form, Form) and not form.unit for form in forms])
        for known, most, chosen in (self._words, _MOST_WORDS, are_words), (self._numbers, _FEW, are_numbers):
            if len(known) <= most and chosen.any():
                _add_distinct(known, cells if chosen.all() else cells.filter(chosen[codes]), most + 1)

    @property
    def _is_varied(self) -> bool:
        return len(self._words) > _MOST_WORDS or len(self._forms) > _MOST_FORMS

    def _total(self, test: Callable[[Form], object]) -> int:
        return sum(count for form, count in self._forms.items() if test(form))

    def kind(self) -> Kind:
        """What the column holds. Numbers with a few odd cells are numbers, and those cells errors."""
        if not self._is_varied and (self._unit() or not (self._are_codes() or self._are_categories())):
            return "numbers"
        are_mostly_words = self._is_varied or self._n_words > 4 * self._forms.total()
        return "dates" if are_mostly_words and look_like_dates(list(self._words)[:_HEAD]) else "text"

    def _unit(self) -> str:
        units = Counter[str]()
        for form, count in self._forms.items():
            units[form.unit] += count * bool(form.digits)
        unit, count = max(units.items(), key=lambda pair: pair[1], default=("", 0))
        return unit if count > 0.8 * (units.total() + self._n_words) else ""

    def _are_codes(self) -> bool:
        """Digits that are not an amount: 007 and 01234, or more of them than a float can hold."""
        digits = {form: count for form, count in self._forms.items() if _is_digits(form)}
        n_digits, lengths = sum(digits.values()), {len(form.digits) for form in digits}
        if not digits or n_digits < (self._forms.total() + self._n_words) / 2:
            return False
        if re.search(r"(?m)[.,]\d|^\s*-\d", self._head):
            return False
        n_padded = self._total(_is_padded)
        return min(lengths) > 15 or (n_padded > 0 and len(lengths) == 1) or n_padded > max(1, n_digits / 5)

    def _are_categories(self) -> bool:
        """Whether a column with words is text (1, 2, x or ticket codes), not numbers with odd cells."""
        with_units = [form for form in self._forms if form.unit]
        n_words = self._n_words + sum(self._forms[form] for form in with_units)
        n_numbers = self._total(lambda form: not form.unit)
        if not self._total(lambda form: not form.unit and not form.is_censored):
            # Limits alone are classes, such as <30 and >30, unless all are limits of detection.
            are_limits = all(cell[0] in "<≤" for cell in self._numbers if cell.lower() not in UNDETECTED)
            has_limit = any(form.digits for form in self._forms)
            return bool(n_words or (n_numbers and not (are_limits and has_limit)))
        if n_words < n_numbers / 4 or n_words < min(3, n_numbers + 1):
            return False
        n_distinct = len(self._words) + len(with_units)
        are_mostly_words = n_distinct > _FEW and n_numbers < n_words / 4
        if any(not form.unit and re.search(r"[.,]\d", form.digits) for form in self._forms):
            return are_mostly_words
        return are_mostly_words or len(self._numbers) <= _FEW or n_distinct > 10

    def number_format(self) -> NumberFormat:
        """The first cell that proves a decimal mark sets it, and the commonest sign is the usual one."""
        proven = next((form.marks for form in self._forms if len(form.marks) == 1), None)
        is_in_doubt = not proven and any(re.search("[.,]", form.digits) for form in self._forms)
        signs = Counter[str]()
        for form, count in self._forms.items():
            signs[form.sign] += count * bool(form.sign or re.match(r"\D*(1|0\D1)", form.digits))  # 0 is 0%
        # Accounts show the currency on some rows only, but 0.05 beside 5% may be on either scale.
        if "%" not in signs:
            del signs[""]
        sign = signs.most_common(1)[0][0] if len(signs) > 1 else None
        return NumberFormat(
            None if is_in_doubt else proven or ".", self._unit(), sign, sign is not None and "%" in signs
        )

    def decimal_shown(self) -> str | None:
        """The decimal mark, if the column is mostly numbers and one of them proves it."""
        proofs = (form.marks for form in self._forms if len(form.marks) == 1)
        return None if self._is_varied or self._n_words >= self._forms.total() else next(proofs, None)

    def date_format(self) -> DateFormat:
        return DateFormat(next(iter(self._words), ""), self._date_order)

    def missing_marks(self) -> frozenset[str]:
        """The marks of a missing cell where the column is read as text."""
        return missing_marks([*self._words, *(() if self._is_varied else self._numbers)])

    def stored_type(self) -> pa.DataType | None:
        """The type of number that holds all that the cells say, if there is one."""
        has_more = self.has_padding or self._total(
            lambda form: (
                form.is_censored
                or form.unit
                or form.sign
                or re.search(r"\(|(?i:inf)|^\W?1{16}1*$", form.digits)
            )
        )
        proofs = {form.marks for form in self._forms if len(form.marks) == 1}
        if self._n_words or has_more or self.kind() != "numbers" or len(proofs) > 1:
            return None
        fraction = f"[{''.join(proofs) or '.,'}eE]"
        if not self._forms or any(re.search(fraction, form.digits) for form in self._forms):
            return pa.float64()
        return pa.int64()

    def n_censored(self) -> int:
        """How many cells are like <0.01 or ND."""
        return self._total(lambda form: form.is_censored)

    def is_censored(self) -> bool:
        return self.n_censored() > 0

    def may_mean_no_data(self) -> bool:
        """Whether the column has ND, and no other sign that it has a limit of detection."""
        return all(form.may_mean_no_data for form in self._forms if form.is_censored)

    def censored_share(self) -> float:
        return self.n_censored() / max(self._forms.total(), 1)


def _is_digits(form: Form) -> bool:
    return form.digits.isdecimal() and not form.unit and not form.is_censored


def _is_padded(form: Form) -> bool:
    return _is_digits(form) and form.digits.startswith("01")


def _add_distinct(known: dict[str, None], cells: pa.Array, most: int) -> None:
    for some in cells[: 8 * most], cells[8 * most :]:
        for cell in (
            pc.utf8_trim_whitespace(pc.unique(some))[: 2 * most].to_pylist() if len(known) < most else ()
        ):
            if len(known) < most:
                known[cell] = None
