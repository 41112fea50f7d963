"""Recognising dates and times of day, and reading those that can be read only one way."""

import re
import warnings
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
    if not re.match(r"\d{4}|.*[A-Za-z]{3}|\d\d?[-/.]\d\d?[-/.]\d", first):
        raise ValueError(f"{first!r} is not a date. Write it like 2024-01-31")
    orders = [order == "dmy"] if order else [True, False]
    orders = orders if re.match(_YEAR_LAST, first) else [False]
    readings = [dates for day_first in orders if (dates := _reading(texts, first, day_first)) is not None]
    if not readings:
        raise ValueError("its dates are not all written the same way. Write them like 2024-01-31")
    if not readings[0].equals(readings[-1]) and not re.match(r"\d\d?\.", first):  # dots go with day first
        raise ValueError(f"{first!r} could have the day or the month first. Pass --date-order dmy or mdy")
    return readings[0]


def _reading(texts: pd.Series, first: str, day_first: bool) -> pd.Series | None:
    layout = "ISO8601" if re.match(r"\d{4}-\d\d", first) else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when the cells overrule `dayfirst`
        layout = layout or pd.tseries.api.guess_datetime_format(first, dayfirst=day_first)
    if short := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d\d", first):
        layout = short[1].join(("%d", "%m", "%y") if day_first else ("%m", "%d", "%y"))
    try:
        return pd.to_datetime(texts, format=layout, utc=True).dt.tz_localize(None) if layout else None
    except ValueError:
        return None


def days(dates: pd.Series) -> pd.Series:
    """Days since 1970, or since midnight."""
    if dates.isna().all():
        return pd.Series(np.nan, dates.index)
    if dates.dtype.kind == "M":
        dates = dates - pd.Timestamp(0, tz=dates.dt.tz).as_unit("s")
    return dates / pd.Timedelta(days=1).as_unit("s")
