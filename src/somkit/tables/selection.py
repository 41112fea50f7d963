"""Which columns of a table are features, and why the others are not."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from ..columns.names import fold, listed
from .cells import in_threads
from .inference.categories import merge_spellings, respelled
from .inference.dates import days, look_like_dates, parse_dates
from .limits import MAX_CATEGORIES
from .matching import matching_columns
from .table import Table, frame_of
from .totals import refuse_totals

_USUAL_CATEGORIES = 100  # a column with more is a feature only if asked for
_ID_WORDS = {"id", "uid", "uuid", "zip", "zipcode", "postcode", "plz"}
_ID_WORDS_IF_DISTINCT = {"no", "nr", "num", "number", "key", "code", "idx", "#"}
_ID_WORDS_IF_LONG = {"phone", "telephone", "telefon", "tel", "fax", "isbn", "ean", "barcode", "sku", "ssn"}
_ID_OWNERS = {"customer", "contact"}  # after any other word it may be an amount, as in "Sales Phone"
_SHORTEST_LONG_ID = 10_000_000


@dataclass
class Selection:
    """The features of a table, ready for `SOM.fit`."""

    frame: pd.DataFrame
    left_out: dict[str, str]  # the reason for each other column
    dates: list[str]  # the features that are dates, counted in days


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
    unwanted = dict.fromkeys(table.names, "not in --columns") if columns else table.cells.not_features
    reasons = {name: reason for name, reason in unwanted.items() if name not in asked}
    reasons |= dict.fromkeys(table.find_all(ignore), "ignored")
    reasons |= {table.find(name): role for name, role in (reserved or {}).items()}
    values = table.frame([name for name in (asked if columns else table.names) if name not in reasons])
    refuse_totals(table, values)
    categorical = table.find_all(table.options.categorical)
    stated = {*asked, *categorical, *table.find_all(table.options.numeric)}
    features, dates = {}, []
    for name, column in values.items():
        if not column.count():
            reasons[name] = "empty"
        elif name not in stated and (reason := _objection(name, column, table.positions)):
            reasons[name] = reason
        elif name not in categorical and _is_date(column):
            features[name] = _days(table, name, column)
            dates.append(name)
        else:
            features[name] = _feature(table, name, column)
    if not features:
        why = ", ".join(f"{name!r} ({reason})" for name, reason in list(reasons.items())[:8])
        raise table.error(f"No column is left to train on: {why}. --columns names the features.")
    left_out = {name: reasons[name] for name in table.names if name in reasons}
    return Selection(frame_of(features), left_out, dates)


def model_features(
    table: Table,
    names: Sequence[str] | int,
    categories: Mapping[int, Sequence[str]],
    dates: Sequence[str] = (),
) -> pd.DataFrame:
    """Read the features of a trained model from another table, each as the type it had in training.

    A model without column names gives their number instead, and takes the table's numeric columns in order.
    Categories that the model has not seen are added to the table's notes.
    """
    if isinstance(names, int):
        names = _positional_names(table, names)
    sources = matching_columns(table, names)

    def read(index: int) -> pd.Series:
        name = sources[index]
        if index in categories:
            return respelled(table.text(name, categories[index]), categories[index])
        if names[index] in dates:
            return _days(table, name, table.values(name))
        return table.numbers(name)

    columns = dict(zip(names, in_threads(read, range(len(names)), len(table)), strict=True))
    refuse_totals(table, frame_of(columns))
    is_whole = table.cells.is_first and table.cells.is_last and len(table) > 1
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
    """Reads the same features, as the same kinds, from each piece of a table."""

    kinds: dict[str, str]  # "number", "date", "flag" or "text", by name
    spellings: dict[str, dict[str, str]] | None = field(compare=False)  # None leaves them as they are

    @classmethod
    def of(cls, selection: Selection, merge: bool) -> "FeatureReader":
        kinds = {
            name: "text" if _is_category(column) else "flag" if column.dtype.kind == "b" else "number"
            for name, column in selection.frame.items()
        }
        spellings: dict[str, dict[str, str]] = {name: {} for name, kind in kinds.items() if kind != "number"}
        for name, usual in spellings.items() if merge else ():
            merge_spellings(selection.frame[name].drop_duplicates().astype("str"), usual)
        return cls(kinds | dict.fromkeys(selection.dates, "date"), spellings if merge else None)

    def __call__(self, table: Table) -> pd.DataFrame:
        columns = in_threads(partial(self._read, table), self.kinds, 0 if table.cells.typed else len(table))
        return frame_of(dict(zip(self.kinds, columns, strict=True)))

    def _read(self, table: Table, name: str) -> pd.Series:
        kind = self.kinds[name]
        if kind == "number":
            return _feature(table, name, table.numbers(name))
        if kind == "date":
            return _days(table, name, table.values(name))
        texts = table.text(name).str.capitalize() if kind == "flag" else table.text(name)
        return (
            texts if self.spellings is None else merge_spellings(texts, self.spellings.setdefault(name, {}))
        )


def _positional_names(table: Table, count: int) -> list[str]:
    frame = table.frame([name for name in table.names if name not in table.cells.not_features])
    names = [name for name, column in frame.items() if column.dtype.kind in "iuf"]
    if len(names) > count:
        names = [name for name in names if frame[name].count()]
        names = [name for name in names if _objection(name, frame[name]) in (None, "constant")]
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
            f"read it as missing, or --skip-rows {row}."
        )
    return table.transformed(name, column)


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def _is_date(column: pd.Series) -> bool:
    return column.dtype.kind in "mM" or (
        _is_category(column) and look_like_dates(column.dropna()[:64].tolist())
    )


def _days(table: Table, name: str, column: pd.Series) -> pd.Series:
    if column.isna().all():
        return pd.Series(np.nan, index=column.index)
    try:
        return days(
            column if column.dtype.kind in "mM" else parse_dates(table.text(name), table.options.date_order)
        )
    except ValueError as error:
        raise table.error(f"Column {name!r}: {error}.") from None


def _objection(name: str, column: pd.Series, positions: np.ndarray | None = None) -> str | None:
    """Why a column is no feature unless asked for."""
    if _is_date(column):
        return "date or time"
    if _is_category(column):
        return _objection_to_text(column.dropna(), len(column))
    values = column.to_numpy()
    # In a sample, only some rows follow each other as they do in the table.
    follows = np.ones(len(values), bool) if positions is None else np.diff(positions, prepend=0) == 1
    if values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        values, follows = values[~missing], follows[~missing]
    if len(column) > 1 and values.min() == values.max():
        return "constant"
    return None if values.dtype.kind == "b" else _objection_to_numbers(name, values, follows[1:])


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


def _objection_to_numbers(name: str, values: np.ndarray, follows: np.ndarray) -> str | None:
    words = re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]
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
    if words[-1] in _ID_WORDS_IF_LONG and set(words[:-1]) <= _ID_OWNERS and values.min() >= _SHORTEST_LONG_ID:
        return "identifier"
    named = words[-1] in _ID_WORDS_IF_DISTINCT or words in (["index"], ["row"], ["unnamed", "0"])
    return "identifier" if named and len(np.unique(values)) > 0.95 * len(values) else None
