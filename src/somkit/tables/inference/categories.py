"""Columns of text: which cells are missing, and which spellings are one category."""

import unicodedata
from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...columns.names import TEXT, spelled_as
from ..cells import NO_TEXT
from .column import Column
from .numbers import DASHES_AND_DOTS, SPREADSHEET_ERRORS

# Fewer than in a column of numbers, and in this letter case only: None, Na and Nan can be real.
USUAL_MARKS = frozenset(
    (
        *("", "NA", "N/A", "n/a", "na", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"),
        *SPREADSHEET_ERRORS,
        *DASHES_AND_DOTS,
    )
)
_REGIONS = {"EMEA", "APAC", "LATAM"}


def missing_marks(others: Sequence[str]) -> frozenset[str]:
    """The marks of a missing cell in a column of text whose other cells are these."""
    marks = USUAL_MARKS
    if sum(len(text) == 2 and text.isupper() for text in others) > len(others) / 2 or _REGIONS & {*others}:
        marks -= {"NA"}  # Namibia or North America
    if any(len(text) == 1 and not text.isalnum() for text in others):
        marks -= {*DASHES_AND_DOTS}  # - beside +, or ? beside #
    return marks


def clean_text(column: Column, missing: Iterable[str]) -> pd.Series:
    """The cells without padding, and with NaN for the `missing` marks."""
    coded = column.coded
    texts = pc.utf8_trim(pc.utf8_trim_whitespace(column.cells if coded is None else coded.dictionary), "\0")
    if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        odd = pc.unique(texts.filter(pc.invert(pc.string_is_ascii(texts))))
        normal = [unicodedata.normalize("NFC", text).replace("\xa0", " ") for text in odd.to_pylist()]
        texts = pc.coalesce(pa.array(normal, texts.type).take(pc.index_in(texts, odd)), texts)
    texts = pc.if_else(pc.is_in(texts, pa.array(list(missing), texts.type)), NO_TEXT, texts)
    texts = texts.cast(pa.large_string())
    return pd.Series(texts if coded is None else texts.take(coded.indices), dtype=TEXT)


def holds_text(values: pd.Series) -> bool:
    """Whether a column was read as categories."""
    return isinstance(values.dtype, pd.StringDtype)


def merge_spellings(texts: pd.Series, usual: dict[str, str] | None = None) -> pd.Series:
    """Give male, Male and MALE their most frequent spelling.

    Short codes and mixed case stay apart, as the vowels i and I, or hid and hId, must. `usual` carries
    the choices from one chunk of a column to the next.
    """
    usual = {} if usual is None else usual
    changes = {}
    for text in texts.value_counts().index:
        if (key := _spelling_key(text)) and usual.setdefault(key, text) != text:
            changes[text] = usual[key]
    return texts.map(changes).fillna(texts).astype(TEXT) if changes else texts


def _spelling_key(text: str) -> str | None:
    """What the spellings of one category share; None for a text that must stay as it is."""
    is_plain = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    key = unicodedata.normalize("NFKC", text).lower().removesuffix(".")
    return key if is_plain and (len(key) > 2 or key == "no") else None


def respelled(texts: pd.Series, known: Sequence[str]) -> pd.Series:
    """Each text as the known category that it equals, such as "1" for "1.0"; the others as they are."""
    distinct = texts.dropna().unique().tolist()
    spelled = spelled_as(distinct, list(known))
    if unknown := set(spelled).difference(known):
        by_key = {key: text for text in known if (key := _spelling_key(text))}
        spelled = [
            by_key.get(_spelling_key(text) or "", text) if text in unknown else text for text in spelled
        ]
    return texts if spelled == distinct else texts.map(dict(zip(distinct, spelled, strict=True))).astype(TEXT)
