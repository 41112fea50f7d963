"""Which columns of a table are features, and why the others are not."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..columns.names import TEXT, fold, listed
from .cells import COORDINATE, in_threads
from .chunks import FILE_NAME
from .inference.categories import merge_spellings, respelled
from .inference.dates import days
from .limits import MAX_CATEGORIES
from .matching import matching_columns
from .readers.advice import skip_rows
from .table import Table, frame_of
from .totals import refuse_totals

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


@dataclass
class Selection:
    """The features of a table, ready for `SOM.fit`."""

    frame: pd.DataFrame
    left_out: dict[str, str]  # the reason for each other column
    dates: list[str]  # the features that are dates, counted in days
    limits: dict[str, float] = field(default_factory=dict)  # of detection, for the features that have any


def choose_features(
    table: Table,
    *,
    columns: Sequence[str] = (),
    include: Sequence[str] = (),
    ignore: Sequence[str] = (),
    reserved: Mapping[str, str] | None = None,
) -> Selection:
    """Choose the columns that describe the rows.

    `columns` are the only features if given; `include` adds to the automatic choice and `ignore` takes
    from it. `reserved` maps columns that are never features, such as the label, to their role.
    """
    asked = dict.fromkeys(table.find_all([*columns, *include]))
    unwanted = table.cells.not_measured | _added_by_map(table) | table.cells.not_features
    sources = {name: why for name, why in unwanted.items() if why == FILE_NAME}
    unwanted = dict.fromkeys(table.names, "not in --columns") if columns else unwanted
    reasons = {name: reason for name, reason in unwanted.items() if name not in asked} | sources
    reasons |= dict.fromkeys(table.find_all(ignore), "ignored")
    reasons |= {table.find(name): role for name, role in (reserved or {}).items()}
    names = [name for name in (asked if columns else table.names) if name not in reasons]
    kinds = dict(zip(names, in_threads(table.kind, names, len(table)), strict=True))
    stated = {*asked, *table.find_all([*table.options.categorical, *table.options.numeric])}
    reasons |= {name: "date or time" for name in names if kinds[name] == "dates" and name not in stated}
    names = [name for name in names if name not in reasons]
    values = dict(zip(names, in_threads(table.values, names, len(table)), strict=True))
    _refuse_totals(table, frame_of(dict(islice(values.items(), 100))))
    features, dates = {}, []
    for name, column in values.items():
        if pd.isna(column.array).all():
            reasons[name] = "empty"
        elif name not in stated and (reason := _objection(table, name, column)):
            reasons[name] = reason
        elif kinds[name] == "dates":
            features[name] = days(table.dates(name))
            dates.append(name)
        else:
            features[name] = _feature(table, name, column)
    if len(places := _coordinates(features) - asked.keys()) < len(features):
        reasons |= dict.fromkeys(places, COORDINATE)
        features = {name: column for name, column in features.items() if name not in places}
    if not features:
        why = ", ".join(f"{name!r} ({reason})" for name, reason in list(reasons.items())[:8])
        raise table.error(f"No column is left to train on: {why}. --columns names the features.")
    left_out = {name: reasons[name] for name in table.names if name in reasons}
    found = {name: table.detection_limit(name) for name in features if kinds[name] == "numbers"}
    limits = {name: limit for name, limit in found.items() if limit is not None}
    return Selection(frame_of(features), left_out, dates, limits)


def _added_by_map(table: Table) -> dict[str, str]:
    """The columns of a table that `map` wrote, which say where its rows came from and where they went."""
    stems, added = "\n".join(re.sub("^(som_)+", "", name) for name in table.names), dict[str, str]()
    for match in _ADDED_BY_MAP.finditer(stems):
        start = stems.count("\n", 0, match.start())
        stop = start + match[0].count("\n") + 1
        if stems[: match.start()].endswith("\nsource\n"):
            start -= bool(Path(str(table.written(table.names[start - 1])[0])).suffix[1:].isalpha())
        added |= dict.fromkeys(table.names[start:stop], "written by somkit map")
    return added


def _coordinates(features: Mapping[str, pd.Series]) -> set[str]:
    """Places on the earth. A short name, which could be a latency or a length, needs its partner."""
    found: set[str] = set()
    pairs: dict[tuple[str, ...], dict[str, str]] = {}
    for name, column in features.items():
        words = _words(name) if re.search("(?i)lat|lo?ng?|thing|sting", name) else []
        if column.dtype.kind in "iuf" and _COORDINATES.intersection(words):
            found.add(name)
        for word in _SHORT_COORDINATES.keys() & words if column.dtype.kind in "iuf" else ():
            if column.abs().max() <= (90 if word == "lat" else 360):
                rest = tuple(other for other in words if other not in (word, "n", "e", "s", "w"))
                pairs.setdefault(rest, {})[_SHORT_COORDINATES[word]] = name
    return found | {name for pair in pairs.values() if len(pair) == 2 for name in pair.values()}


def _refuse_totals(table: Table, frame: pd.DataFrame) -> None:
    """Each file of a table may end in its own totals."""
    start = 0
    for part in table.parts or [table]:
        if part.cells.is_first or part.cells.is_last:
            refuse_totals(part, frame.iloc[start : start + len(part)])
        start += len(part)


def model_features(
    table: Table,
    names: Sequence[str] | int,
    categories: Mapping[int, Sequence[str]],
    dates: Sequence[str] = (),
    limits: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """Read the features of a trained model from another table, each as the type it had in training.

    A model without column names gives their number instead, and takes the table's numeric columns in order.
    Categories that the model has not seen are added to the table's notes. `limits` are those of `Selection`.
    """
    if isinstance(names, int):
        names = _positional_names(table, names)
    sources = matching_columns(table, names)
    source_of = dict(zip(names, sources, strict=True))
    table.findings.known_limits = {source_of[name]: limit for name, limit in (limits or {}).items()}

    def read(index: int) -> pd.Series:
        name = sources[index]
        if index in categories:
            return respelled(table.text(name, categories[index]), categories[index])
        if names[index] in dates:
            return days(table.dates(name))
        return table.numbers(name)

    columns = dict(zip(names, in_threads(read, range(len(names)), len(table)), strict=True))
    _refuse_totals(table, frame_of(columns))
    is_whole = table.findings.reread is None and len(table) > 1
    if is_whole and (empty := [name for name, column in columns.items() if not column.count()]):
        table.notes.append(
            f"No row has a value in {listed(empty)}, so the results rest on the other columns."
        )
    for index, name in enumerate(names):
        if index in categories:
            _note_unseen(table, name, columns[name], categories[index])
        elif name not in dates:
            columns[name] = _feature(table, sources[index], columns[name])
    return frame_of(columns)


@dataclass
class FeatureReader:
    """Reads the same features, as the same kinds, from each chunk of a table."""

    kinds: dict[str, str]  # "number", "date" or "text", by name
    spellings: dict[str, dict[str, str]] | None = field(compare=False)  # None leaves them as they are

    @classmethod
    def of(cls, selection: Selection, merge: bool) -> FeatureReader:
        kinds = {
            name: "number" if column.dtype.kind in "iuf" else "text"
            for name, column in selection.frame.items()
        }
        spellings: dict[str, dict[str, str]] = {name: {} for name, kind in kinds.items() if kind != "number"}
        for name, usual in spellings.items() if merge else ():
            merge_spellings(selection.frame[name].drop_duplicates().astype(TEXT), usual)
        return cls(kinds | dict.fromkeys(selection.dates, "date"), spellings if merge else None)

    def __call__(self, table: Table) -> pd.DataFrame:
        columns = in_threads(partial(self._read, table), self.kinds, 0 if table.cells.typed else len(table))
        _refuse_totals(table, frame := frame_of(dict(zip(self.kinds, columns, strict=True))))
        return frame

    def _read(self, table: Table, name: str) -> pd.Series:
        kind = self.kinds[name]
        if kind == "number":
            return _feature(table, name, table.numbers(name))
        if kind == "date":
            return days(table.dates(name))
        texts = table.text(name)
        return (
            texts if self.spellings is None else merge_spellings(texts, self.spellings.setdefault(name, {}))
        )


def _positional_names(table: Table, count: int) -> list[str]:
    frame = table.frame([name for name in table.names if name not in table.cells.not_features])
    names = [name for name, column in frame.items() if column.dtype.kind in "iuf"]
    if len(names) > count:
        names = [name for name in names if frame[name].count()]
        names = [name for name in names if _objection(table, name, frame[name]) in (None, "constant")]
    if len(names) != count:
        raise table.error(
            f"The model has {count} features without names, so it needs exactly {count} columns of numbers, "
            f"but the table has {len(names)}: {listed(names)}."
        )
    return names


def _note_unseen(table: Table, name: str, texts: pd.Series, known: Sequence[str]) -> None:
    folded = {fold(str(category)) for category in known}
    if unseen := [text for text in texts.dropna().unique() if fold(text) not in folded]:
        table.notes.append(f"In {name!r}, the model does not know {listed(unseen, 3)}, read as missing.")


def _feature(table: Table, name: str, column: pd.Series) -> pd.Series:
    if _is_category(column):
        if (count := column.nunique()) > MAX_CATEGORIES:
            raise table.error(f"Column {name!r} has {count:,} categories; the limit is {MAX_CATEGORIES:,}.")
        return merge_spellings(column)
    if column.dtype.kind == "f" and (infinite := np.isinf(column.to_numpy())).any():
        row = table.cells.row_numbers[infinite.argmax()]
        raise table.error(
            f"Row {row}, column {name!r} is infinite. Pass --missing={column.iloc[infinite.argmax()]} to "
            f"read it as missing, or {skip_rows(table.options, [row])}.",
            int(infinite.argmax()),
        )
    return table.transformed(name, column)


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def _objection(table: Table, name: str, column: pd.Series) -> str | None:
    """Why a column is no feature unless asked for."""
    if _is_category(column):
        return _objection_to_text(column.dropna(), len(column))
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


def _objection_to_text(texts: pd.Series, n_rows: int) -> str | None:
    count = texts.nunique()
    if n_rows > 1 and count <= _USUAL_CATEGORIES and merge_spellings(texts).nunique() == 1:
        return "constant"
    distinct = (count > 2 and count >= 0.9 * len(texts)) or (count > 20 and count > len(texts) / 2)
    sparse = len(texts) < n_rows / 2
    if (distinct or sparse or count > _USUAL_CATEGORIES) and texts[:1000].str.count(" ").mean() >= 3:
        return "free text"
    if distinct:
        return "identifier"
    if count > _USUAL_CATEGORIES:
        return f"more than {_USUAL_CATEGORIES} categories"
    return "mostly empty text" if sparse else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def _objection_to_numbers(name: str, values: np.ndarray, follows: np.ndarray) -> str | None:
    words = _words(name)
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
