"""Why a column is no feature unless it is asked for: identifiers, counters, free text, places, and others."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..columns.names import words_of
from ..types import Mask, Numbers
from .inference.categories import holds_text, merge_spellings
from .table import Table

_MOSTLY_CENSORED = 0.8
_USUAL_CATEGORIES = 100  # a column with more is a feature only if asked for
_ID_WORDS = {"id", "uid", "uuid", "zip", "zipcode", "postcode", "plz"}
_ID_WORDS_IF_DISTINCT = {"no", "nr", "num", "number", "key", "code", "idx", "#"}
_ID_WORDS_IF_LONG = {"phone", "telephone", "telefon", "tel", "fax", "isbn", "ean", "barcode", "sku", "ssn"}
_ID_OWNERS = {"customer", "contact"}  # after any other word it may be an amount, as in "Sales Phone"
_SHORTEST_LONG_ID = 10_000_000

_COORDINATES = {"latitude", "longitude", "easting", "northing", "eastings", "northings"}
_SHORT_COORDINATES = {"lat": "lat", "lon": "lon", "long": "lon", "lng": "lon"}
# What `map` adds to a table, with som_ before any name that was taken.
_ADDED_BY_MAP = re.compile(
    r"(?<![^\n])unit\nrow\ncolumn\ndistance"
    r"(\n((prediction|imputed|quantile_0\.\d+)(_.+)?|medoid|probability|"
    r"cluster(_name)?|firmness|novelty(\nunusual_columns)?(\nweight)?)(?![^\n]))*(?![^\n])"
)


def objection(table: Table, name: str, column: pd.Series) -> str | None:
    """Why the column with these values is no feature; None if it is one."""
    if holds_text(column):
        return _objection_to_text(column)
    if (censored := table.censored_share(name)) == 1:
        return "never above its limit of detection"
    if censored > _MOSTLY_CENSORED and len(np.unique((parsed := table.parse(name)).values[parsed.below])) > 1:
        return "mostly below limits of detection that differ"  # the map would sort the rows by laboratory
    values, positions = column.to_numpy(), table.positions
    # In a sample, only some rows follow each other as they do in the table.
    follows = np.ones(len(values), bool) if positions is None else np.diff(positions, prepend=0) == 1
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        values, follows = values[~missing], follows[~missing]
    if len(column) > 1 and values.min() == values.max():
        return "constant"
    is_component = table.cells.typed and name.endswith("]")  # of a list, such as an embedding
    return (
        None if values.dtype.kind == "b" or is_component else _objection_to_numbers(name, values, follows[1:])
    )


def _objection_to_text(column: pd.Series) -> str | None:
    texts = column.dropna()
    count = len(different := pd.Series(texts.unique()))
    if len(column) > 1 and count <= _USUAL_CATEGORIES and merge_spellings(different).nunique() == 1:
        return "constant"
    distinct = (count > 2 and count >= 0.9 * len(texts)) or (count > 20 and count > len(texts) / 2)
    sparse = len(texts) < len(column) / 2
    if (distinct or sparse or count > _USUAL_CATEGORIES) and texts[:1000].str.count(" ").mean() >= 3:
        return "free text"
    if distinct:
        return "identifier"
    if count > _USUAL_CATEGORIES:
        return f"more than {_USUAL_CATEGORIES} categories"
    return "mostly empty text" if sparse else None


def _objection_to_numbers(name: str, values: Numbers, follows: Mask) -> str | None:
    words = words_of(name)
    if words in (["time"], ["timestamp"], ["datetime"]) and (values[1:] >= values[:-1]).all():
        return "date or time"
    # Spreadsheet serial numbers, 20240131 and Unix time are all above this.
    if {"date", "timestamp", "datetime", "datum"} & {words[0], words[-1]} and values.min() > 10_000:
        return "date or time"
    if not all((part == np.round(part)).all() for part in (values[:20], values)):
        return None
    if follows.sum() >= 7 and (np.diff(values.astype(np.float64)) == 1)[follows].mean() >= 0.9:
        return "row counter"
    if words[-1] in _ID_WORDS or words[0] == "id":
        return "identifier"
    if words[-1].endswith("code") and np.median(values) >= 10_000:
        return "identifier"
    if words[-1] in _ID_WORDS_IF_LONG and set(words[:-1]) <= _ID_OWNERS and values.min() >= _SHORTEST_LONG_ID:
        return "identifier"
    named = words[-1] in _ID_WORDS_IF_DISTINCT or words in (["index"], ["row"], ["unnamed", "0"])
    return "identifier" if named and len(np.unique(values)) > 0.95 * len(values) else None


def added_by_map(table: Table) -> dict[str, str]:
    """The columns of a table that `map` wrote, which say where its rows came from and where they went."""
    stems, added = "\n".join(re.sub("^(som_)+", "", name) for name in table.names), dict[str, str]()
    for match in _ADDED_BY_MAP.finditer(stems):
        start = stems.count("\n", 0, match.start())
        stop = start + match[0].count("\n") + 1
        if stems[: match.start()].endswith("\nsource\n"):
            start -= bool(Path(str(table.written(table.names[start - 1])[0])).suffix[1:].isalpha())
        added |= dict.fromkeys(table.names[start:stop], "written by somkit map")
    return added


def coordinates(features: Mapping[str, pd.Series]) -> set[str]:
    """Places on the earth. A short name, which could be a latency or a length, needs its partner."""
    found: set[str] = set()
    pairs: dict[tuple[str, ...], dict[str, str]] = {}
    for name, column in features.items():
        words = words_of(name) if re.search("(?i)lat|lo?ng?|thing|sting", name) else []
        if column.dtype.kind in "iuf" and _COORDINATES.intersection(words):
            found.add(name)
        for word in _SHORT_COORDINATES.keys() & words if column.dtype.kind in "iuf" else ():
            if column.abs().max() <= (90 if word == "lat" else 360):
                rest = tuple(other for other in words if other not in (word, "n", "e", "s", "w"))
                pairs.setdefault(rest, {})[_SHORT_COORDINATES[word]] = name
    return found | {name for pair in pairs.values() if len(pair) == 2 for name in pair.values()}
