"""Finding a trained model's columns in another table."""

from collections.abc import Sequence

from ..columns.names import match_columns, pair_columns
from .reading import naming
from .table import Table


def matching_columns(table: Table, names: Sequence[str]) -> list[str]:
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
