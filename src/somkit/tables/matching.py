"""Finding a trained model's columns in another table, and reading them as in training."""

from collections.abc import Sequence

import pandas as pd

from ..columns import Schema
from ..columns.names import fold, listed, match_columns, pair_columns
from .cells import Kind
from .features import read_as
from .inference.categories import respelled
from .objections import objection
from .readers.failures import naming
from .table import Table


def model_features(table: Table, schema: Schema, columns: Sequence[str] = ()) -> pd.DataFrame:
    """The features of a trained map in a table, under the map's own names, and any errors that it names.

    `columns` names the table's column for each feature, in order, where the names differ. A map without
    column names takes the table's numeric columns in order. Categories that it has not seen get a note.
    """
    names = table.find_all(columns) or schema.names or _positional_names(table, schema.n_columns)
    if len(names) != schema.n_columns:
        raise ValueError(f"--columns names {len(names)} columns, but the model has {schema.n_columns}.")
    sources = _matching_columns(table, names)
    source_of = dict(zip(schema.column_names, sources, strict=True))
    categories = {sources[place]: known for place, known in schema.categories.items()}
    table.findings.known_limits = {source_of[name]: limit for name, limit in schema.limits.items()}
    kinds: dict[str, Kind] = {name: "text" if name in categories else "numbers" for name in sources}
    kinds |= dict.fromkeys((source_of[name] for name in schema.dates), "dates")

    def text(name: str) -> pd.Series:
        return respelled(table.text(name, categories[name]), categories[name])

    frame = read_as(table, kinds, text)
    frame.columns = names
    is_whole = table.findings.reread is None and len(table) > 1
    if is_whole and (empty := [name for name, column in frame.items() if not column.count()]):
        table.note(f"No row has a value in {listed(empty)}, so the results rest on the other columns.")
    for place, known in schema.categories.items():
        _note_unseen(table, names[place], frame[names[place]], known)
    frame.columns = schema.names or range(schema.n_columns)
    if errors := schema.error_columns:
        frame[errors] = read_as(table, dict.fromkeys(_matching_columns(table, errors), "numbers"), text)
    return frame


def _matching_columns(table: Table, names: Sequence[str]) -> list[str]:
    """The table's column for each of a model's features."""
    in_order = [name for name in table.names if name not in table.cells.not_features]
    is_unnamed = len(in_order) == len(names) and not any(table.cells.names[: len(names)])
    if is_unnamed and not paired(table, names, in_order):
        table.note("The columns have no names, so they were taken in the model's order.")
        return in_order
    with naming(table.source):
        return [table.names[place] for place in match_columns(names, table.names, table.note)]


def paired(table: Table, wanted: Sequence[str], offered: Sequence[str]) -> dict[str, str]:
    """`pair_columns` for some of a table's columns, with its notes and errors in the table's."""
    with naming(table.source):
        return pair_columns(wanted, offered, table.note)


def _positional_names(table: Table, count: int) -> list[str]:
    frame = table.frame([name for name in table.names if name not in table.cells.not_features])
    names = [name for name, column in frame.items() if column.dtype.kind in "iuf"]
    if len(names) > count:
        names = [name for name in names if frame[name].count()]
        names = [name for name in names if objection(table, name, frame[name]) in (None, "constant")]
    if len(names) != count:
        raise table.error(
            f"The model has {count} features without names, so it needs exactly {count} columns of numbers, "
            f"but the table has {len(names)}: {listed(names)}."
        )
    return names


def _note_unseen(table: Table, name: str, texts: pd.Series, known: Sequence[str]) -> None:
    folded = set(map(fold, known))
    if unseen := [text for text in texts.unique().dropna() if fold(text) not in folded]:
        table.note(f"In {name!r}, the model does not know {listed(unseen, 3)}, read as missing.")
