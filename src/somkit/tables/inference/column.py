"""The cells of one column in one chunk, with the work that several readings of them share."""

from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from ..cells import as_text
from .numbers import NumberFormat, Parsed, parse_numbers, parse_plain

_TRIAL = 256


class Column:
    """`missing` are the user's own marks of a missing cell."""

    def __init__(self, written: pa.ChunkedArray, missing: Sequence[str]) -> None:
        self.written, self.missing = written, missing
        self._plain: dict[str, Parsed | None] = {}
        self._parsed: dict[NumberFormat, Parsed] = {}

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        return as_text(self.written)

    @cached_property
    def coded(self) -> pa.DictionaryArray | None:
        """The distinct cells and each row's place among them, where cells repeat enough to gain by it."""
        if len(self.cells) < 4 * _TRIAL or len(pc.unique(self.cells[:_TRIAL])) > _TRIAL / 2:
            return None
        return self.cells.dictionary_encode().combine_chunks()

    def plain(self, decimal: str) -> Parsed | None:
        """The values, if each cell is missing or a number as a program writes it."""
        if decimal not in self._plain:
            self._plain[decimal] = parse_plain(self.cells, decimal, self.missing)
        return self._plain[decimal]

    def parse(self, style: NumberFormat) -> Parsed:
        """The values, with as much cleaning as the cells need."""
        if style not in self._parsed:
            plain = None if style.unit or style.usual_sign else self.plain(style.decimal or ".")
            self._parsed[style] = plain or parse_numbers(self.cells, style, self.missing)
        return self._parsed[style]

    @property
    def is_plain(self) -> bool:
        """Whether the cells have been found to be text that is nothing but numbers with a decimal point."""
        return bool((parsed := self._plain.get(".")) and parsed.is_plain and self.written.type == pa.string())
