"""The options that settle what a file leaves open."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Self, SupportsInt

if TYPE_CHECKING:
    from ..columns import Schema

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}

# The share of its limit that a cell like <0.01 counts as, and how a note says so.
CENSORED = {
    "half": (0.5, "Those below count as half the limit, those above as the limit"),
    "limit": (1.0, "They count as the limit"),
    "zero": (0.0, "Those below count as 0, those above as the limit"),
    "missing": (float("nan"), "They count as missing"),
}


MOST_ROWS_LISTED = 100  # in the advice of a message


class RowNumbers:
    """The rows that an option names, as in ``--skip-rows 2,40-45,200-``."""

    def __init__(self, option: str, text: str | None) -> None:
        self._option, self._text = option, text
        self.spans: list[range] = []
        for part in text.split(",") if text else ():
            match = re.fullmatch(r"\s*(\d{1,12})(-(\d{0,12}))?\s*", part)
            if not match or (match[3] and int(match[3]) < int(match[1])):
                raise ValueError(f"{text!r} does not name rows. Write them like 7, 5-7 or 2,200-.")
            last = int(match[3] or sys.maxsize - 1) if match[2] else int(match[1])
            self.spans.append(range(int(match[1]), last + 1))

    def __contains__(self, row: SupportsInt) -> bool:
        return any(int(row) in span for span in self.spans)

    def including(self, rows: Iterable[int] | str) -> str:
        """The option to type so that it names these rows too. It replaces the one given, so repeats that."""
        if not isinstance(rows, str):
            groups = groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
            runs = ([str(row) for _, row in run] for _, run in groups)
            rows = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
        return f"{self._option} {self._text},{rows}" if self._text else f"{self._option} {rows}"


class Known(NamedTuple):
    """What is known of a table before it is read: from a model, the other files of a study, or the job."""

    reading: Mapping[str, Any] = {}  # a `Schema.reading`
    columns: Sequence[str] = ()  # the model's
    needed: Sequence[str] = ()  # if not all columns are; a large Parquet file's others come out empty


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a table. Rows count from 1, as an editor or a spreadsheet shows them.

    Parameters
    ----------
    sheet
        The sheet of a workbook: its name, or its number from 1. For AnnData, a layer or an obsm key.
    delimiter
        The character between cells, or "tab" or "space".
    decimal
        The decimal mark: "." or ",".
    encoding
        The text encoding, if not UTF-8, UTF-16 or Windows-1252.
    header_row
        The row of column names; a range such as 5-7 joins several; 0 means there is none.
    skip_rows
        Rows that are not data, such as 2,40-45 or 200- (to the end).
    keep_rows
        Rows that are data although they look like totals or notes.
    missing
        A further mark of a missing value, such as -200. Repeat for several.
    censored
        What a cell like <0.01 or ND counts as: "half" its limit (the default), "limit", "zero" or "missing".
    numeric
        Columns to read as numbers although they look like codes or text.
    categorical
        Columns to read as categories although they hold numbers.
    date_order
        Whether 01/02/2024 has the day or the month first: "dmy" or "mdy".
    number_duplicates
        Tell columns of the same name apart: x, x (2), x (3).
    samples
        A table with a row for each file, by its name, whose other columns are added to that file's rows.
    compensate
        For FCS files: "auto" (the default) by each file's own spillover matrix unless that has been done,
        "always", "none", or a CSV file with the matrix to use.
    arcsinh
        Turn each FCS channel, or each numeric column, into arcsinh(value / this cofactor).
    """

    sheet: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: str | None = None
    skip_rows: str | None = None
    keep_rows: str | None = None
    missing: tuple[str, ...] = ()
    censored: str | None = None
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    date_order: str | None = None
    number_duplicates: bool = False
    samples: str | None = None
    compensate: str | None = None
    arcsinh: float | None = None

    known = Known()  # no option, so no field; `knowing` sets it

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"--delimiter must be one character, 'tab' or 'space', not {self.delimiter!r}.")
        if self.censored not in (None, *CENSORED):
            raise ValueError(f"--censored must be half, limit, zero or missing, not {self.censored!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise ValueError(f"--date-order must be dmy or mdy, not {self.date_order!r}.")
        if self.arcsinh is not None and not 0 < self.arcsinh < float("inf"):
            raise ValueError(f"--arcsinh needs a positive cofactor, such as 5 or 150, not {self.arcsinh}.")

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Accept what is natural in Python: numbers for rows and marks, one value for a list."""
        known = [option.name for option in fields(cls)]
        for key, value in keywords.items():
            if key not in known:
                raise TypeError(f"A table has no option {key!r}. The options are {', '.join(known)}.")
            if value is None:
                continue
            texts = tuple(map(str, value if isinstance(value, list | tuple | set | range) else [value]))
            if key in ("missing", "numeric", "categorical"):
                keywords[key] = texts
            elif key in ("sheet", "header_row", "skip_rows", "keep_rows"):
                keywords[key] = ",".join(texts)
        return cls(**{key: value for key, value in keywords.items() if value is not None})

    @property
    def separator(self) -> str | None:
        """The delimiter as a character."""
        return self.delimiter and _DELIMITER_NAMES.get(self.delimiter.lower(), self.delimiter)

    @cached_property
    def header(self) -> RowNumbers:
        """The rows of `header_row`."""
        return RowNumbers("--header-row", self.header_row)

    @cached_property
    def skipped(self) -> RowNumbers:
        """The rows of `skip_rows`."""
        return RowNumbers("--skip-rows", self.skip_rows)

    @cached_property
    def kept(self) -> RowNumbers:
        """The rows of `keep_rows`."""
        return RowNumbers("--keep-rows", self.keep_rows)

    def to_remember(self) -> dict[str, object]:
        """The options that were given, for a model's schema."""
        own = (option for option in fields(TableOptions) if option.name not in ("samples", "compensate"))
        given = {one.name: value for one in own if (value := getattr(self, one.name)) != one.default}
        return given | {"arcsinh": self.arcsinh}

    def for_training(self) -> Self:
        """The options to read a training table with. The arcsinh is left to the model's schema."""
        return replace(self, arcsinh=None)

    def knowing(self, known: Known) -> TableOptions:
        """The same options, with what is known of the table."""
        given = {option.name: getattr(self, option.name) for option in fields(TableOptions)}
        return _KnowingOptions(**given, known=known)

    def for_model(self, schema: Schema) -> TableOptions:
        """The options to read a model's features with, given how its training table was read."""
        options = self.knowing(Known(schema.reading, schema.names or ()))
        if self.compensate is None:
            options = replace(options, compensate=schema.compensation)
        if not schema.reading:
            return options
        cofactor = schema.reading["arcsinh"]
        if self.arcsinh not in (None, cofactor):
            trained = f"with --arcsinh {cofactor:g}" if cofactor else "without --arcsinh"
            raise ValueError(f"The model was trained {trained} and remembers it: leave --arcsinh out.")
        censored = self.censored or schema.reading.get("censored")
        return replace(options, missing=(*self.missing, *schema.missing), censored=censored, arcsinh=None)


@dataclass(frozen=True, kw_only=True)
class _KnowingOptions(TableOptions):
    known: Known
