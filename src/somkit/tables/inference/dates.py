"""Recognising dates and times of day, and reading those that can be read only one way."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-zä]*\.?"
_TIME = r"\d{1,3}[:.]\d\d[:.]\d\d([.,]\d+)?( ?[ap]m)?|\d{1,3}:\d\d( ?[ap]m)?"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?|[12]\d{3}[-/][01]\d"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)"
_NAMED = (
    rf"(\w{{3,9}},? )?(\d\d?(st|nd|rd|th)?\.?[ -]?{_MONTH}|{_MONTH}( \d\d?(st|nd|rd|th)?)?),?[ -]?\d{{2,4}}"
)
_DATE = re.compile(
    rf"({_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED})(,?[T ]+({_TIME}) ?(Z|[A-Z]{{3,4}}|[+-]\d\d:?(\d\d)?)?)?|{_TIME}",
    re.IGNORECASE,
)
_ENGLISH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# The parts of a date that can be told by their form, with their codes for `strptime`.
_CODES = {
    r"\d\d?:\d\d(?=.*[ap]m)": "%I:%M",
    r"(?<![\d+-])\d\d?:\d\d": "%H:%M",
    r"(?<=%M:)\d\d": "%S",
    r"(?<=%S[.,])\d+": "%f",
    r"[ap]m\b": "%p",
    r"(?<=%[MSfp])( ?)(Z|[+-]\d\d:?(\d\d)?)$": r"\1%z",
    r"\d{4}": "%Y",
    _ENGLISH: "%b",
}
# What says nothing: a weekday, a month's later letters, the th of 5th, and UTC.
_NEEDLESS = rf"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)\w*,? |({_ENGLISH})[a-z]*\.?|(\d)(?:st|nd|rd|th)| UTC$"


def look_like_dates(cells: Sequence[str]) -> bool:
    """Whether nearly all of the cells, which are not missing, are dates or times of day."""
    return sum(bool(_DATE.fullmatch(cell)) for cell in cells) > 0.8 * len(cells)


class DateFormat(NamedTuple):
    """The first date of a column, and "dmy" or "mdy" if some date shows which comes first."""

    first: str
    order: str | None


def proven_order(cells: pa.ChunkedArray, first: str) -> str | None:
    """Where dates are like 01/02/2024, the order that the first with a day above 12 has."""
    if not re.match(_YEAR_LAST, first):
        return None
    day = r"(1[3-9]|[23]\d)[-/.]\d"
    if (row := pc.index(pc.match_substring_regex(cells, rf"^\s*(\d\d?[-/.])?{day}"), True).as_py()) < 0:
        return None
    return "dmy" if re.match(day, cells[row].as_py().strip()) else "mdy"


def parse_dates(texts: pd.Series, first: str, order: str | None) -> pd.Series:
    """Timestamps like the `first`, or durations for times of day. A ValueError gives the reason for doubt."""
    if texts.isna().all():
        return pd.Series(pd.NaT, texts.index)
    first = first or texts.dropna().iloc[0]
    if re.fullmatch(r"\d+:\d\d(:\d\d(\.\d+)?)?", first):
        return pd.to_timedelta(texts.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True))
    if not (_DATE.fullmatch(first) or re.match(r"\d{4}(\D|\d{4}|$)", first)):
        raise ValueError(f"{first!r} is not a date. Write it like 2024-01-31")
    if re.search("[A-Za-z]{3}", first):
        texts, first = texts.str.replace(_NEEDLESS, r"\1\2", regex=True), re.sub(_NEEDLESS, r"\1\2", first)
    orders = [order == "dmy"] if order else [True, False]
    orders = orders if re.match(_YEAR_LAST, first) else [False]
    readings = [dates for day_first in orders if (dates := _reading(texts, first, day_first)) is not None]
    if not readings:
        raise ValueError(
            "its dates are not all written one way, or not in English. Write them like 2024-01-31"
        )
    if not readings[0].equals(readings[-1]) and not re.match(r"\d\d?\.", first):  # dots go with day first
        raise ValueError(f"{first!r} could have the day or the month first. Pass --date-order dmy or mdy")
    return readings[0]


def _reading(texts: pd.Series, first: str, day_first: bool) -> pd.Series | None:
    layout = _layout(first, day_first)
    try:
        dates = pd.to_datetime(texts, format=layout, utc=True).dt.tz_localize(None)
    except ValueError, re.PatternError:
        return None
    return dates - dates.dt.normalize() if layout.startswith("%I") else dates


def _layout(date: str, day_first: bool) -> str:
    """The format of a date. The one that pandas guesses fails on what Excel writes, such as 5-Jan-24."""
    if re.match(r"\d{4}(-\d\d|\d{4}|$)", date):
        return "ISO8601"
    for pattern, code in _CODES.items():
        date = re.sub(pattern, code, date, count=1, flags=re.IGNORECASE)
    codes = ["%d"] if "%b" in date else ["%d", "%m"] if day_first else ["%m", "%d"]
    date = date if "%Y" in date else re.sub(r"\d\d(?=\D*$)", "%y", date)
    for code in codes:
        date = re.sub(r"\d\d?", code, date, count=1)
    return date


def days(dates: pd.Series) -> pd.Series:
    """Days since 1970, or since midnight."""
    if dates.isna().all():
        return pd.Series(np.nan, dates.index)
    if dates.dtype.kind == "M":
        dates = dates - pd.Timestamp(0, tz=dates.dt.tz).as_unit("s")
    return dates / pd.Timedelta(days=1).as_unit("s")
